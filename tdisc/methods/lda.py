"""Fisher's rule: Theorem 3.1 of Owczarczuk (2007)."""

from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate, Influence, Method
from tdisc.numerics.arrays import Array, cross_products
from tdisc.numerics.moments import Moments


def least_squares_direction(sample: Sample, w: Array, moments: Moments) -> Array:
    """The whitened slope of y on x. It is parallel to the pooled S^-1 (m1 - m0)."""
    residual = w * (sample.y - np.average(sample.y, weights=w))
    return moments.basis.T @ cross_products(sample.x, residual, moments.mean) / w.sum()


@dataclass(frozen=True, eq=False, kw_only=True)
class LdaEstimate(Estimate):
    scorer: Linear

    def influence(self, sample: Sample, cov_type: str) -> Influence:
        moments = sample.moments

        def scores(rows: slice) -> Array:
            centered = sample.x[rows] - moments.mean
            residual = sample.y[rows] - sample.rate - centered @ self.scorer.coef
            centered *= (sample.w[rows] * residual)[:, None]
            return centered

        return Influence(scores, moments.basis @ moments.basis.T / sample.n, fieller=True)


@dataclass(frozen=True)
class Lda(Method):
    """The best rule when both classes are normal with one covariance matrix."""

    name = "lda"
    title = "Linear discriminant rule"

    def fit(self, sample: Sample, tau: float, seed: int) -> LdaEstimate:
        direction = least_squares_direction(sample, sample.w, sample.moments)
        return LdaEstimate(scorer=Linear(sample.moments.basis @ direction))
