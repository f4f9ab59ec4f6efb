"""Separation: directions in which some rows' outcomes are predicted perfectly."""

from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import LOGISTIC
from tdisc.numerics.glm import Glm, Point

_CERTAIN = 1e-8  # a fitted variance this small, beside the usual one, is a perfect prediction
_NEARLY_PERFECT = 0.3  # of the null model's loss; only a fit below it can hide full separation

COMPLETE = (
    "The outcome is predicted perfectly (separation): there are no finite log odds, and a logit "
    "has no finite estimate."
)
_GLANCE = 20_000  # rows that are enough to tell a nearly perfect fit from an ordinary one


@dataclass(frozen=True, eq=False)
class Separation:
    """What a likelihood's solution cannot estimate.

    Attributes:
        unbounded: For the intercept and each column, whether its coefficient runs off.
        inverse: A generalized inverse of the information, which serves for the others.
    """

    unbounded: Array
    inverse: Array

    @classmethod
    def at(cls, point: Point, sample: Sample) -> "Separation | None":
        """None if the rows that are not predicted perfectly decide every coefficient."""
        glm, matrix = point.glm, point.glm.matrix
        usual = 1.0 if glm.family.binary else abs(np.average(glm.y, weights=glm.w))
        informative = point.curvature > _CERTAIN * usual * glm.w
        if informative.all():
            return None
        whitening = sample.whitening
        lost = _null_space(
            whitening.T @ matrix.gram(sample.tame_w * informative) @ whitening, 1e-10
        )
        if not lost.size:
            return None
        lost = whitening @ np.linalg.qr(lost)[0]
        # The lost directions are given a unit of information, which then leaves the inverse again.
        filling = sample.gram @ lost
        inverse = matrix.invert(matrix.gram(point.curvature) + usual * filling @ filling.T)
        inverse -= lost @ lost.T / usual
        return cls(matrix.involves(lost, sample.tame_moments.sd), inverse)


def _null_space(shares: Array, least: float) -> Array:
    """Columns that span where a semidefinite matrix is below `least`, by pivoted Cholesky."""
    from scipy.linalg import lapack, solve_triangular

    if shares.diagonal().max() <= least:
        return np.eye(len(shares))
    factor, order, rank, _ = lapack.dpstrf(shares.T, tol=least)
    null = np.zeros((len(shares), len(shares) - rank))
    if null.size:
        null[order[:rank] - 1] = -solve_triangular(factor[:rank, :rank], factor[:rank, rank:])
        null[order[rank:] - 1] = np.eye(null.shape[1])
    return null


def of_logit(sample: Sample) -> Separation | None:
    return Separation.at(Glm(sample.matrix, sample.y, sample.w, LOGISTIC).fit()[0], sample)


def is_complete(sample: Sample, log_odds: Array) -> bool:
    """Whether the columns separate the classes. A fit's log odds spare most samples the test."""
    if not sample.binary:
        return False
    null = LOGISTIC.loss(np.array(sample.rate), np.array(LOGISTIC.link(sample.rate)))
    few = slice(None, None, 1 + sample.n // _GLANCE)
    loss = np.average(LOGISTIC.loss(sample.y[few], log_odds[few]), weights=sample.w[few])
    if loss > _NEARLY_PERFECT * null:
        return False
    found = of_logit(sample)
    return found is not None and bool(found.unbounded[sample.matrix.free[1:]].all())


def unbounded_log_odds(sample: Sample) -> Array:
    """The intercept and the columns that a level with a single outcome leaves with no log odds."""
    found = of_logit(sample) if sample.binary and _has_pure_level(sample) else None
    return np.zeros(sample.p + 1, dtype=bool) if found is None else found.unbounded


def _has_pure_level(sample: Sample) -> bool:
    """Whether a combination of columns is constant in one class. That is quicker than a logit."""
    if sample.matrix.runaway(sample.y, 1.0).any():
        return True
    return not sample.shares_every_direction(sample.y == (sample.rate < 0.5), 1e-9)
