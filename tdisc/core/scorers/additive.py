"""Piecewise linear functions of single columns, and their sum."""

from dataclasses import dataclass

import numpy as np

from tdisc.core.scorers.base import Scorer
from tdisc.numerics.arrays import Array, blocks

_MANY_ROWS = 2000  # with fewer, numpy's cost per call outweighs the gain
_COUNTED_KNOTS = range(3, 64)  # a dummy's two need no search, and many more take long to count
BLOCK_WIDTH = 8  # curves take one column at a time, so a block is as long as for a narrow matrix


@dataclass(frozen=True, eq=False)
class Inputs:
    """A piecewise linear map of each of some columns, flat beyond its first and last knots."""

    columns: Array
    knots: tuple[Array, ...]
    values: tuple[Array, ...]

    def __call__(self, x: Array) -> Array:
        t = np.empty((len(x), len(self.columns)), order="F")
        for i, j in enumerate(self.columns):
            t[:, i] = _interpolated(x[:, j], self.knots[i], self.values[i])
        return t


def _interpolated(x: Array, knots: Array, values: Array) -> Array:
    """`np.interp`. On many rows, counting the knots below each is quicker than its search."""
    if len(x) < _MANY_ROWS or len(knots) not in _COUNTED_KNOTS:
        return np.interp(x, knots, values)
    t, slopes = np.maximum(x, knots[0]), np.append(np.diff(values) / np.diff(knots), 0)
    piece = (t >= knots[1:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8).astype(np.intp)
    t -= knots.take(piece)
    t *= slopes.take(piece)
    t += values.take(piece)
    return t


@dataclass(frozen=True, eq=False)
class Additive(Scorer):
    """A sum of piecewise linear functions, one for each column."""

    curves: Inputs

    def __call__(self, x: Array) -> Array:
        score = np.zeros(len(x))
        for block in blocks(len(x), BLOCK_WIDTH):
            for values in self.curves(x[block]).T:
                score[block] += values
        return score
