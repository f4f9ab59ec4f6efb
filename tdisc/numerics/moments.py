"""Weighted means and covariances, and whitening."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.numerics.arrays import NARROW, Array, coordinates, cross_products, gram

_COLLINEAR = 1e-11  # share of a column's variance that earlier columns must leave unexplained
_CONSTANT = 1e-13  # spread, relative to the mean, that is only rounding error
_PANEL = 64  # columns that one matrix product clears of all the earlier ones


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

    def _factor(self) -> tuple[Array, Array]:
        """The correlations' Cholesky factor, skipping columns that earlier ones explain.

        It is not kept: with thousands of columns, each such matrix counts.
        """
        from scipy.linalg.lapack import dpotrf

        varying = np.flatnonzero(self.varies)
        correlation = self.cov.take(varying, axis=0).take(varying, axis=1) / self.sd[varying]
        correlation /= self.sd[varying, None]
        least = _COLLINEAR * max(1, len(varying) / 100)  # rounding adds up over the columns
        factor, failed = dpotrf(correlation.T, lower=True) if len(varying) else (correlation, 0)
        if not failed and np.all(factor.diagonal() ** 2 > least):
            return varying, factor
        factor = _skipping_cholesky(correlation, least)
        kept = np.flatnonzero(factor.diagonal())
        return varying[kept], factor[np.ix_(kept, kept)]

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
        from scipy.linalg.lapack import dtrtri

        kept, factor = self._factor()
        basis = np.zeros((len(self.mean), len(kept)))
        if len(kept) < NARROW:  # an upper triangle needs no pivots, so its zeros stay exact
            inverse = np.linalg.inv(factor.T)
        else:
            inverse = dtrtri(factor, lower=True, overwrite_c=True)[0].T
        basis[kept] = inverse / self.sd[kept, None]
        return basis

    def whiten(self, x: Array) -> Array:
        return coordinates(x, self.mean, self.basis)

    def direction(self, coef: Array) -> Array:
        """The whitened direction that gives the same score as `coef`."""
        return self.basis.T @ (self.cov @ coef)


def _skipping_cholesky(correlation: Array, least: float) -> Array:
    """A column of which no more than `least` is left unexplained stays zero in the factor."""
    factor = np.zeros_like(correlation)
    for start in range(0, len(factor), _PANEL):
        stop, done = start + _PANEL, factor[start:, :start]
        left = correlation[start:stop, start:] - done[:_PANEL] @ done.T
        panel = np.zeros_like(left)
        for j in range(len(left)):
            residual = left[j, j:] - panel[:j, j] @ panel[:j, j:]
            if residual[0] > least:
                panel[j, j:] = residual / np.sqrt(residual[0])
        factor[start:, start:stop] = panel.T
    return factor
