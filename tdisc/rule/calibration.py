"""From a score to a probability that never falls as the score rises."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit, ndtr

from tdisc.core.folds import stratified_labels
from tdisc.core.parallel import Workers
from tdisc.core.scorers import Parametric
from tdisc.methods.base import Candidate, Estimate
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import LOGISTIC

LINKS = {"logit": expit, "probit": ndtr}

_EVENTS_PER_COEFFICIENT = 50  # with more, overfitting moves the log odds by under 1/sqrt(50)
_FOLDS = 5
_PIECES = (1, 2, 4, 8, 16)  # one piece is Platt's scaling, and many approach isotonic regression
_CELLS = 1024  # of neighbouring rows, which the fit takes as one, so that it costs little


@dataclass(frozen=True, eq=False)
class Calibration:
    """A rising broken line from scores to the `link`'s scale. Its end pieces go on for ever."""

    knots: Array
    values: Array
    link: str = "logit"

    def __call__(self, scores: Array) -> Array:
        slopes = np.diff(self.values) / np.diff(self.knots)
        index = np.interp(scores, self.knots, self.values)
        index += slopes[0] * np.minimum(scores - self.knots[0], 0)
        index += slopes[-1] * np.maximum(scores - self.knots[-1], 0)
        return LINKS[self.link](index)


def calibrate(
    candidate: Candidate,
    estimate: Estimate,
    scores: Array,
    scale: float,
    intercept: float,
    workers: Workers,
) -> Calibration:
    """A logit's or probit's own probabilities, or else a fit to scores that are not overfitted."""
    sample, scorer, name = candidate.sample, estimate.scorer, candidate.method.name
    if name in LINKS and estimate.intercept is not None:
        own, unit = estimate.intercept, np.array([0.0, 1.0])
        return Calibration(intercept + unit * scale, own + unit, name)
    events = min(sample.rate, 1 - sample.rate) * sample.effective_size
    if sample.groups is not None:
        events = min(events, sample.groups.max() + 1)
    if not (
        isinstance(scorer, Parametric) and events >= _EVENTS_PER_COEFFICIENT * len(scorer.coef)
    ):
        scores = _held_out_scores(candidate, scores, workers)
    return rising_logit(scores, sample.y, sample.w * sample.effective_size / sample.n)


def _held_out_scores(candidate: Candidate, scores: Array, workers: Workers) -> Array:
    """For each row, the fitted score at the rank that a fit without the row gives it."""
    folds = stratified_labels(candidate.sample, _FOLDS, candidate.seed)
    tests = [folds == fold for fold in np.unique(folds)]
    ranks = workers.map(partial(_ranks, candidate), tests, "Calibration")
    ordered, held = np.sort(scores), np.empty(len(scores))
    for test, rank in zip(tests, ranks, strict=True):
        held[test] = ordered[rank]
    return held


def _ranks(candidate: Candidate, test: Array) -> Array:
    """The test rows' ranks among all rows, by a fit to the others. Ties get their middle rank."""
    sample, scores = candidate.sample, np.zeros(len(test))
    train = sample.take(np.flatnonzero(~test))
    if np.ptp(train.y) and train.tame_moments.varies.any():
        estimate = candidate.method.for_folds().fit(train, candidate.tau, candidate.seed)
        scores = estimate.scorer(sample.x)
    ordered = np.sort(scores)
    return (
        np.searchsorted(ordered, scores[test]) + np.searchsorted(ordered, scores[test], "right") - 1
    ) // 2


def rising_logit(scores: Array, y: Array, w: Array) -> Calibration:
    """A logit on a rising linear spline of the score, with its number of pieces chosen by AIC.

    The knots are quantiles that count both outcomes equally, so a rare one gets its share.
    """
    positives, negatives = w @ y, w @ (1 - y)
    distinct, position = np.unique(scores, return_inverse=True)
    if len(distinct) == 1:
        return Calibration(np.array([0.0, 1.0]), np.full(2, np.log(positives / negatives)))
    mass = np.bincount(position, w * np.where(y, 0.5 / positives, 0.5 / negatives))
    level = np.cumsum(mass) - mass / 2
    _, first, cell = np.unique((level * _CELLS).astype(int), return_index=True, return_inverse=True)
    lowest, cell = distinct[first], cell[position]
    # Platt's targets: each outcome counts as slightly uncertain, which keeps separation finite.
    target = np.where(y, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    weight = np.bincount(cell, w)
    rate = np.bincount(cell, w * target) / weight
    at = lowest + np.bincount(cell, w * (scores - lowest[cell])) / weight  # exact for equal scores
    fits = []
    for pieces in _PIECES:
        inner = np.interp(np.arange(1, pieces) / pieces, level, distinct)
        fits.append(
            _fit_spline(np.unique([at[0], *inner.clip(at[0], at[-1]), at[-1]]), at, rate, weight)
        )
    return min(fits, key=lambda fit: fit[0])[1]


def _fit_spline(knots: Array, at: Array, rate: Array, w: Array) -> tuple[float, Calibration]:
    """Half the AIC, and the spline. Its parameters are its first value and each piece's rise.

    No rise may be negative. That bound, which most fits reach, is what `Glm.fit` cannot keep.
    """
    from scipy.optimize import minimize

    ramps = np.clip((at[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
    center = np.average(ramps, axis=0, weights=w)
    features = np.column_stack([np.ones(len(at)), ramps - center])

    def loss(theta: Array) -> tuple[float, Array]:
        index = features @ theta
        return float(w @ LOGISTIC.loss(rate, index)), (w * (expit(index) - rate)) @ features

    start = np.r_[logit(np.average(rate, weights=w)), np.zeros(len(center))]
    bounds = [(None, None)] + [(0, None)] * len(center)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
    values = np.cumsum(best.x) - center @ best.x[1:]
    return best.fun + len(knots), Calibration(knots, values)
