"""Piecewise linear functions of single columns, and their sum."""

from dataclasses import dataclass

import numpy as np

from tdisc.core.scorers.base import Scorer
from tdisc.numerics.arrays import Array, blocks


@dataclass(frozen=True, eq=False)
class Inputs:
    """A piecewise linear map of each of some columns, flat beyond its first and last knots."""

    columns: Array
    knots: tuple[Array, ...]
    values: tuple[Array, ...]

    def __call__(self, x: Array) -> Array:
        t = np.empty((len(x), len(self.columns)), order="F")
        for i, j in enumerate(self.columns):
            t[:, i] = np.interp(x[:, j], self.knots[i], self.values[i])
        return t


@dataclass(frozen=True, eq=False)
class Additive(Scorer):
    """A sum of piecewise linear functions, one for each column."""

    curves: Inputs

    def __call__(self, x: Array) -> Array:
        score = np.zeros(len(x))
        for block in blocks(*x.shape):
            for values in self.curves(x[block]).T:
                score[block] += values
        return score
