"""Scores that have coefficients."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from tdisc.core.scorers.base import Scorer, steady
from tdisc.numerics.arrays import Array, blocks, row_sums


@dataclass(frozen=True, eq=False)
class Parametric(Scorer):
    """A score that equals `features(x) @ coef`, so that a table can show `coef`."""

    coef: Array

    @abstractmethod
    def features(self, x: Array) -> Array: ...

    @abstractmethod
    def names(self, columns: Sequence[str]) -> list[str]: ...


class Linear(Parametric):
    def __call__(self, x: Array) -> Array:
        return row_sums(x, self.coef)

    def features(self, x: Array) -> Array:
        return x

    def names(self, columns: Sequence[str]) -> list[str]:
        return list(columns)


@dataclass(frozen=True, eq=False)
class Quadratic(Parametric):
    """x'l + x'Ax. `coef` holds l, then one term for each square and product."""

    center: Array
    slope: Array  # the gradient at the centre
    curvature: Array  # A

    @classmethod
    def around(cls, center: Array, slope: Array, curvature: Array) -> "Quadratic":
        # BLAS rounds by memory layout, and a saved rule must score as the fit did.
        center, slope, curvature = map(np.ascontiguousarray, (center, slope, curvature))
        i, j = np.triu_indices(len(center))
        products = np.where(i == j, 1, 2) * curvature[i, j]
        coef = np.concatenate([slope - 2 * curvature @ center, products])
        return cls(coef, center, slope, curvature)

    @property
    def at_center(self) -> float:
        return float(self.center @ (self.slope - self.curvature @ self.center))

    def __call__(self, x: Array) -> Array:
        # Working from the centre keeps the digits that a year squared would cancel.
        score = np.empty(len(x))
        for block in blocks(*x.shape):
            d = (x[block] - self.center).T
            score[block] = self.slope @ d + np.einsum("ij,ij->j", self.curvature @ d, d)
        return steady(score) + self.at_center

    def features(self, x: Array) -> Array:
        i, j = np.triu_indices(x.shape[1])
        return np.concatenate([x.T, x.T[i] * x.T[j]]).T

    def names(self, columns: Sequence[str]) -> list[str]:
        pairs = combinations_with_replacement(range(len(columns)), 2)
        products = [f"{columns[i]}^2" if i == j else f"{columns[i]}:{columns[j]}" for i, j in pairs]
        return [*columns, *products]
