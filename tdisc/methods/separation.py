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
        kept = whitening.T @ matrix.gram(sample.tame_w * informative) @ whitening
        shares, axes = np.linalg.eigh(kept)
        lost = shares < 1e-10
        if not lost.any():
            return None
        others = whitening @ axes[:, ~lost]
        inverse = others @ np.linalg.inv(others.T @ matrix.gram(point.curvature) @ others)
        unbounded = matrix.involves(whitening @ axes[:, lost], sample.tame_moments.sd)
        return cls(unbounded, inverse @ others.T)


def of_logit(sample: Sample) -> Separation | None:
    return Separation.at(Glm(sample.matrix, sample.y, sample.w, LOGISTIC).fit()[0], sample)


def is_complete(sample: Sample, log_odds: Array) -> bool:
    """Whether the columns separate the classes. A fit's log odds spare most samples the test."""
    if not sample.binary:
        return False
    null = LOGISTIC.loss(np.array(sample.rate), np.array(LOGISTIC.link(sample.rate)))
    few = slice(None, None, 1 + sample.n // 20_000)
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
    matrix, whitening, w = sample.matrix, sample.whitening, sample.tame_w
    rarer = np.flatnonzero(sample.y == (sample.rate < 0.5))
    shares = np.linalg.eigvalsh(whitening.T @ matrix[rarer].gram(w[rarer]) @ whitening)
    return bool(min(shares[0], 1 - shares[-1]) < 1e-9)
