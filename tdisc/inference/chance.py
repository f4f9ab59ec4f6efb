"""The test of "no better than chance": the outcome is unrelated to the rule's columns.

Without a signal the direction is not identified, so no Wald statistic can make this test.
Two tests that stay valid then share the level, by Bonferroni's inequality: a score test of
the class means, and the rule itself, fitted on half of the rows and tried on the others.
"""

import numpy as np
from scipy.special import betainc, fdtrc, stdtr

from tdisc import metrics
from tdisc.core.folds import stratified_labels
from tdisc.core.sample import Sample
from tdisc.inference.covariance import count_units, meat, variance_of_sum
from tdisc.methods.base import Candidate
from tdisc.numerics.arrays import Array, cross_products

DECISIVE = 1e-3  # below the smallest level that tables mark, so the costlier test is skipped
_MEANS_SHARE = 0.7


def chance_pvalue(candidate: Candidate) -> float:
    pvalue = _equal_means(candidate.sample) / _MEANS_SHARE
    if pvalue > DECISIVE:
        pvalue = min(pvalue, _split_halves(candidate) / (1 - _MEANS_SHARE))
    return min(1.0, pvalue)


def _equal_means(sample: Sample) -> float:
    """The logit's score test, with the larger of its pooled and its robust variance."""
    moments, w = sample.tame_moments, sample.tame_w
    residual = w * (sample.y - np.average(sample.y, weights=w))
    total = cross_products(sample.x, residual, moments.mean)
    score, units = moments.basis.T @ total, count_units(sample.n, sample.groups)
    if units <= len(score):
        return 1.0

    def scores(rows: slice) -> Array:
        values = (sample.x[rows] - moments.mean).T * residual[rows]
        return (values - np.outer(total / w.sum(), w[rows])).T

    robust = moments.basis.T @ meat(scores, sample.n, sample.groups) @ moments.basis
    # The robust variance is too small for a rare level with no positives, and the pooled
    # one for a rare level with some, or under clustering.
    sizes, axes = np.linalg.eigh(robust)
    statistic = np.sum((axes.T @ score) ** 2 / np.maximum(sizes, residual @ residual))
    rank = len(score)  # Hotelling's distribution allows for few clusters
    return float(fdtrc(rank, units - rank, statistic * (units - rank) / (rank * (units - 1))))


def _split_halves(candidate: Candidate) -> float:
    """Each half's binomial test of the positives in its top tau, with the other half's rule."""
    sample, tau = candidate.sample, candidate.tau
    labels, pvalues = stratified_labels(sample, 2, candidate.seed), []
    for half in (0, 1):
        rows, train = np.flatnonzero(labels == half), sample.take(np.flatnonzero(labels != half))
        if not (np.ptp(train.y) and train.tame_moments.varies.any()):
            return 1.0
        score = candidate.method.for_folds().fit(train, tau, candidate.seed).scorer(sample.x)[rows]
        y, w = sample.y[rows], sample.w[rows]
        rate = np.average(y, weights=w)
        lean = w * (metrics.selection(score, tau, w) - tau)
        excess = lean * (y - rate)
        variance = np.sum((w * (y - rate)) ** 2) * (lean @ (lean / w)) / w.sum()
        if excess.sum() <= 0 or variance <= 0:
            pvalues.append(1.0)
            continue
        # A binomial count with this mean and variance has the right skew for rare outcomes.
        trials = (tau * w.sum()) ** 2 * rate * (1 - rate) / variance
        hits = min(trials, trials * (rate + excess.sum() / (tau * w.sum())))
        pvalue = betainc(hits, trials - hits + 1, rate)
        if sample.groups is not None:
            groups = sample.groups[rows]
            error = np.sqrt(variance_of_sum(excess - w * excess.sum() / w.sum(), groups)) + 1e-100
            clusters = len(np.unique(groups))
            clustered = stdtr(clusters - 1, -excess.sum() / error) if clusters > 1 else 1.0
            pvalue = max(pvalue, clustered)
        pvalues.append(float(pvalue))
    return min(1.0, 2 * min(pvalues))
