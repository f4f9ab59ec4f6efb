"""Weighted means and covariances, whitening, and protection from wild rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.numerics.arrays import Array, coordinates, cross_products, gram

_COLLINEAR = 1e-11  # share of a column's variance that earlier columns must leave unexplained
_CONSTANT = 1e-13  # spread, relative to the mean, that is only rounding error
_WILD = 10.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean and the covariance (divided by the total weight) of some rows."""

    mean: Array
    cov: Array

    @classmethod
    def of(cls, x: Array, w: Array) -> "Moments":
        total = w.sum()
        # Measuring from one of the rows makes a constant column's mean exact.
        origin = x[np.argmax(w)]
        mean = origin + cross_products(x, w, origin) / total
        return cls(mean, gram(x, w, mean) / total)

    @cached_property
    def sd(self) -> Array:
        return np.sqrt(np.diag(self.cov))

    @cached_property
    def varies(self) -> Array:
        """Which columns are not constant."""
        return self.sd > _CONSTANT * np.abs(self.mean)

    @cached_property
    def _factor(self) -> tuple[Array, Array]:
        """The correlations' Cholesky factor, skipping columns that earlier ones explain."""
        scale = np.where(self.varies, self.sd, np.inf)
        correlation = self.cov / scale / scale[:, None]
        factor = np.zeros_like(correlation)
        for j in range(len(scale)):
            residual = correlation[j:, j] - factor[j:, :j] @ factor[j, :j]
            if residual[0] > _COLLINEAR:
                factor[j:, j] = residual / np.sqrt(residual[0])
        kept = np.flatnonzero(np.diag(factor))
        return kept, factor[np.ix_(kept, kept)]

    @property
    def independent(self) -> Array:
        """Positions of the columns that are neither constant nor collinear with earlier ones."""
        return self._factor[0]

    @cached_property
    def basis(self) -> Array:
        """The matrix B, columns by rank, for which (x - mean) B has identity covariance.

        A direction `a` in whitened coordinates has the coefficients `B @ a`. Redundant
        columns get zero, so a fold that lacks one level of a category still fits.
        """
        kept, factor = self._factor
        basis = np.zeros((len(self.mean), len(kept)))
        basis[kept] = np.linalg.inv(factor).T / self.sd[kept, None]
        return basis

    def whiten(self, x: Array) -> Array:
        return coordinates(x, self.mean, self.basis)

    def direction(self, coef: Array) -> Array:
        """The whitened direction that gives the same score as `coef`."""
        return self.basis.T @ (self.cov @ coef)


def tameness(x: Array, w: Array, moments: Moments) -> Array | None:
    """A factor per row: 1 for an ordinary row, falling to 0 for a wild one.

    A value is wild when it lies many standard deviations from its column's other values.
    Returns None when no row is.
    """
    # One value among n can be at most sqrt(n) standard deviations from their mean.
    limit = min(_WILD, max(0.7 * np.sqrt(len(x)), 3.0))
    reach = np.maximum(x.max(axis=0) - moments.mean, moments.mean - x.min(axis=0))
    excess = np.ones(len(x))
    for j in np.flatnonzero(moments.varies & (reach > limit * moments.sd)):
        mean, sd = _trimmed(x[:, j], w, moments.mean[j], moments.sd[j], limit)
        np.maximum(excess, np.abs(x[:, j] - mean) / (limit * sd), out=excess)
    return excess**-4.0 if excess.max() > 1 else None


def _trimmed(column: Array, w: Array, mean: float, sd: float, limit: float) -> tuple[float, float]:
    """Mean and spread without the far values; the spread is infinite if they are all there is."""
    for _ in range(5):
        inside = np.abs(column - mean) <= limit * sd
        rest = Moments.of(column[:, None], w * inside)
        if not rest.varies[0]:  # a rare dummy is not an outlier
            return mean, np.inf
        settled = rest.sd[0] > 0.8 * sd
        mean, sd = rest.mean[0], rest.sd[0]
        if settled:
            break
    return mean, sd
