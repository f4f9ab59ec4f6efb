"""Weighted means and covariances, and whitening."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.numerics.arrays import Array, bordered_gram, coordinates
from tdisc.numerics.cholesky import independent_factor, invert_upper

_COLLINEAR = 1e-11  # share of a column's variance that earlier columns must leave unexplained
_CONSTANT = 1e-13  # spread, relative to the mean, that is only rounding error
_ROUNDING = 1e-10  # of a mean square: a variance below it is what cancellation left


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean and the covariance (divided by the total weight) of some rows."""

    mean: Array
    cov: Array

    @classmethod
    def of(cls, x: Array, w: Array) -> "Moments":
        share = w / w.sum()
        center = share @ x
        return cls.around(center, bordered_gram(x, share, center))

    @classmethod
    def around(cls, center: Array, squares: Array) -> "Moments":
        """From the mean of (1, x - center)(1, x - center)'. A constant column comes out exact."""
        shift, cov = squares[0, 1:], squares[1:, 1:]
        least = _ROUNDING * cov.diagonal()
        cov -= np.outer(shift, shift)
        constant = cov.diagonal() <= least
        cov[constant], cov[:, constant] = 0, 0
        return cls(center + shift, cov)

    @cached_property
    def sd(self) -> Array:
        return np.sqrt(np.diag(self.cov))

    @cached_property
    def varies(self) -> Array:
        """Which columns are not constant."""
        return self.sd > _CONSTANT * np.abs(self.mean)

    def _factor(self) -> tuple[Array, Array]:
        """The correlations' Cholesky factor, skipping columns that earlier ones explain.

        It is not kept: with thousands of columns, each such matrix counts.
        """
        varying = np.flatnonzero(self.varies)
        correlation = self.cov.take(varying, axis=0).take(varying, axis=1) / self.sd[varying]
        correlation /= self.sd[varying, None]
        least = _COLLINEAR * max(1, len(varying) / 100)  # rounding adds up over the columns
        kept, factor = independent_factor(correlation, least)
        return varying[kept], factor

    @cached_property
    def independent(self) -> Array:
        """Positions of the columns that are neither constant nor collinear with earlier ones."""
        return self._factor()[0]

    @cached_property
    def basis(self) -> Array:
        """The matrix B, columns by rank, for which (x - mean) B has identity covariance.

        A direction `a` in whitened coordinates has the coefficients `B @ a`. Redundant
        columns get zero, so a fold that lacks one level of a category still fits.
        """
        kept, factor = self._factor()
        basis = np.zeros((len(self.mean), len(kept)))
        basis[kept] = invert_upper(factor.T) / self.sd[kept, None]
        return basis

    def whiten(self, x: Array) -> Array:
        return coordinates(x, self.mean, self.basis)

    def direction(self, coef: Array) -> Array:
        """The whitened direction that gives the same score as `coef`."""
        return self.basis.T @ (self.cov @ coef)
