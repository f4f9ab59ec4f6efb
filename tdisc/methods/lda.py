"""Fisher's rule: Theorem 3.1 of Owczarczuk (2007)."""

from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate, Method
from tdisc.numerics.arrays import Array, cross_products
from tdisc.numerics.equations import Equations, Regression, without_intercept
from tdisc.numerics.families import GAUSSIAN
from tdisc.numerics.glm import Glm
from tdisc.numerics.moments import Moments


def least_squares_direction(sample: Sample, w: Array, moments: Moments) -> Array:
    """The whitened slope of y on x. It is parallel to the pooled S^-1 (m1 - m0)."""
    residual = w * (sample.y - np.average(sample.y, weights=w))
    return moments.basis.T @ cross_products(sample.x, residual, moments.mean) / w.sum()


@dataclass(frozen=True, eq=False, kw_only=True)
class LdaEstimate(Estimate):
    scorer: Linear

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        matrix, moments, coef = sample.matrix, sample.moments, self.scorer.coef
        theta = matrix.centered(sample.rate - moments.mean @ coef, coef)
        point = Glm(matrix, sample.y, sample.w, GAUSSIAN).at(theta)
        # The covariance is at hand, unless far rows were left out of it.
        known = sample.tame_w is sample.w
        inverse = sample.whitening @ sample.whitening.T if known else point.inverse
        regression = Regression(matrix, point.residual, sample.w, inverse, sample.w)
        return [Equations(without_intercept(inverse[1:]), regression=regression)]


@dataclass(frozen=True)
class Lda(Method):
    """The best rule when both classes are normal with one covariance matrix."""

    name = "lda"
    title = "Linear discriminant rule"
    sparse = True

    def fit(self, sample: Sample, tau: float, seed: int) -> LdaEstimate:
        direction = least_squares_direction(sample, sample.w, sample.moments)
        return LdaEstimate(scorer=Linear(sample.moments.basis @ direction))
