"""The test of "no better than chance": the outcome is unrelated to the rule's columns.

Without a signal the direction is not identified, so no Wald statistic can make this test.
Two tests that stay valid then share the level, by Bonferroni's inequality: a score test of
the columns' covariances with the outcome, and the rule itself, fitted on half of the rows and
tried on the others.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import betainc, fdtrc, stdtr

from tdisc import metrics
from tdisc.core.folds import stratified_labels
from tdisc.core.sample import Sample
from tdisc.methods.base import Candidate
from tdisc.numerics.arrays import Array
from tdisc.numerics.cluster_sums import Sums, in_full, side_by_side

FEWEST_CLUSTERS = 5  # with fewer, no signal however strong could reach 5% by flipping signs
_DECISIVE = 1e-3  # below the smallest level that tables mark, so the costlier test is skipped
_SCORE_TESTS_SHARE = 0.7


def chance_pvalue(candidate: Candidate, test: Callable[[Sample], float] | None = None) -> float:
    """NaN if there are too few clusters to test. `test` takes the place of `score_test`."""
    sample = candidate.sample
    if sample.groups is not None and sample.groups.max() + 1 < FEWEST_CLUSTERS:
        return np.nan
    pvalue = (test or score_test)(sample) / _SCORE_TESTS_SHARE
    if pvalue > _DECISIVE:
        halves = stratified_labels(sample, 2, candidate.seed) == 0
        tried = min(_other_half(candidate, half) for half in (halves, ~halves))
        pvalue = min(pvalue, 2 * tried / (1 - _SCORE_TESTS_SHARE))
    return min(1.0, pvalue)


def score_test(sample: Sample) -> float:
    """The regression's score test, with the larger of its pooled and its robust variance."""
    mean = np.average(sample.gain, weights=sample.tame_w)
    return score_pvalue(sample, sample.n, *score_terms(sample, mean, compact=True))


def score_terms(sample: Sample, mean: float, compact: bool = False) -> tuple[Array, float, Sums]:
    """The score, the squared residuals, and the rows' outer products or else each cluster's
    weight and score. All are sums over the rows."""
    matrix, w, groups = sample.matrix, sample.tame_w, sample.groups
    residual = w * (sample.gain - mean)
    if groups is None:
        spread = matrix.gram(residual**2)
    else:
        sums = (matrix.compact_sums if compact else matrix.group_sums)(residual, groups)
        spread = side_by_side([np.bincount(groups, w)[:, None], sums])
    return matrix.sums(residual), float(residual @ residual), spread


def score_pvalue(sample: Sample, n: int, score: Array, squares: float, spread: Sums) -> float:
    """From the `score_terms` of `n` rows that have this sample's moments."""
    whitening = sample.whitening[:, 1:]
    score, pooled = score @ whitening, squares / sample.tame_w.sum()
    rank = len(score)
    if sample.groups is None:
        units, robust = n, whitening.T @ spread @ whitening
        robust -= np.outer(score, score) / units
    else:
        centering = np.vstack([-score / spread[:, [0]].sum(), whitening])
        units, robust = spread.shape[0], centering.T @ in_full(spread.T @ spread) @ centering
    robust *= units / (units - 1)
    if units <= 2 * rank + 1:  # too few to estimate a covariance, so each column is tried alone
        varies, moments = sample.tame_moments.varies, sample.tame_moments
        columns = (moments.cov @ moments.basis)[varies] / moments.sd[varies, None]
        variances = np.maximum(np.vecdot(columns @ robust, columns), pooled)
        best = np.max(np.abs(columns @ score) / np.sqrt(variances))
        return float(2 * len(columns) * stdtr(units - 1, -best))
    # The robust variance is too small for a rare level with no positives, and the pooled
    # one for a rare level with some, or under clustering.
    sizes, axes = np.linalg.eigh(robust)
    statistic = np.sum((axes.T @ score) ** 2 / np.maximum(sizes, pooled))
    return float(fdtrc(rank, units - rank, statistic * (units - rank) / (rank * (units - 1))))


def _other_half(candidate: Candidate, half: Array) -> float:
    """The one-sided test that a rule fitted to `half` picks high gains among the other rows."""
    train, test = (candidate.sample.take(np.flatnonzero(rows)) for rows in (half, ~half))
    if not (np.ptp(train.gain) and train.tame_moments.varies.any()):
        return 1.0
    tau, w = candidate.tau, test.w
    score = candidate.method.for_folds().fit(train, tau, candidate.seed).scorer(test.x)
    lean, residual = metrics.selection(score, tau, w) - tau, w * (test.gain - test.rate)
    effects = lean * residual
    excess, pooled = effects.sum(), residual @ residual * np.average(lean**2, weights=w)
    if excess <= 0 or pooled <= 0:
        return 1.0
    sums = effects - w * excess / test.n
    sums = sums if test.groups is None else np.bincount(test.groups, sums)
    if len(sums) < 2:
        return 1.0
    robust = sums @ sums * len(sums) / (len(sums) - 1)
    pvalue = stdtr(len(sums) - 1, -excess / np.sqrt(max(pooled, robust)))
    if not test.binary:
        return float(pvalue)
    # A binomial count with this mean and variance has the right skew for rare outcomes.
    trials = (tau * test.n) ** 2 * test.rate * (1 - test.rate) / pooled
    hits = min(trials, trials * (test.rate + excess / (tau * test.n)))
    binomial = betainc(hits, trials - hits + 1, test.rate)
    return float(binomial if test.groups is None else max(binomial, pvalue))
