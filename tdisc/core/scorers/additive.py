"""Piecewise linear functions of single columns, and their sum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.core.scorers.base import Scorer
from tdisc.numerics.arrays import Array, blocks


@dataclass(frozen=True, eq=False)
class Inputs:
    """A piecewise linear map of each of some columns, flat beyond its first and last knots."""

    columns: Array
    knots: tuple[Array, ...]
    values: tuple[Array, ...]

    @cached_property
    def _pieces(self) -> Array:
        """Each piece's start, slope and first value, by column. No row reaches the padding."""
        pieces = np.full((3, len(self.columns), max(map(len, self.knots))), np.inf)
        for i, (knots, values) in enumerate(zip(self.knots, self.values, strict=True)):
            pieces[:, i, : len(knots)] = knots, np.r_[np.diff(values) / np.diff(knots), 0], values
        return pieces

    def __call__(self, x: Array) -> Array:
        """`np.interp` of each column, whose binary search is slower than counting the knots."""
        starts, slopes, values = self._pieces
        p, most = starts.shape
        mapped, first_piece = np.empty((len(x), p), order="F"), most * np.arange(p)[:, None]
        for block in blocks(len(x), p):
            t = np.maximum(x[block].T[self.columns], starts[:, :1], out=mapped[block].T)
            passed = (t >= starts.T[1:, :, None]).view(np.uint8)
            piece = first_piece + passed.sum(axis=0, dtype=np.min_scalar_type(most))
            t -= starts.take(piece)
            t *= slopes.take(piece)
            t += values.take(piece)
        return mapped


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
