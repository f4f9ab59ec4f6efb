"""Leaving out a cluster that has rows in very many columns, as a year has in all firms' dummies.

Its hat matrix H is then too large to decompose. With a small share e of the cluster left in, the
other rows' information has a sparse inverse, which gives P = e (I - (1 - e) H)^-1. That is 1 in a
direction which rests on the cluster, and about e in the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.numerics.arrays import Array, generic
from tdisc.numerics.matrix import Matrix

_COLUMNS, _SHARE = 200, 1 / 6  # in fewer columns, or a smaller share of them, H is quicker
_LEFT_IN = 3e-4  # a leverage this close to 1 counts as 1
_TRACE, _POWER = 1e-6, 4  # the same for finding such directions, and the power of P that does it
_FLOOR = 1e-9  # of the mean curvature: separation leaves some directions with none


def floored(curvature: Array) -> Array:
    return curvature + _FLOOR * curvature.mean()


@dataclass(frozen=True, eq=False)
class WideClusters:
    """`w` is each row's weight in the information."""

    matrix: Matrix
    w: Array

    def includes(self, rows: Array) -> bool:
        least = max(_COLUMNS, _SHARE * self.matrix.width)
        if min(len(rows), self.matrix.width) <= least:
            return False
        return bool(np.count_nonzero(self.matrix[rows].sums(np.ones(len(rows)))) > least)

    @cached_property
    def _w(self) -> Array:
        return floored(self.w)

    @cached_property
    def _information(self) -> Array:
        return self.matrix.gram(self._w)

    def _inverse_without(self, rows: Array, share: float) -> Array:
        rest = self.matrix[rows].gram((share - 1) * self._w[rows])
        rest += self._information
        return self.matrix.invert(rest)

    def adjusted(self, score: Array, rows: Array) -> Array:
        """(I - H)^-1 is (P + P^2 + ...)(1 - e) / e. The third term here cancels it where P is 1."""
        inverse, powers = self._inverse_without(rows, _LEFT_IN), [score]
        for _ in range(3):
            powers.append(_LEFT_IN * (self._information @ (inverse @ powers[-1])))
        return (powers[1] + powers[2] - 2 * powers[3]) * (1 - _LEFT_IN) / _LEFT_IN + powers[3]

    def own_direction(self, rows: Array) -> Array:
        """A column that mixes all the directions which rest on the cluster, or no column."""
        inverse, information = self._inverse_without(rows, _TRACE), self._information
        push = np.sqrt(information.diagonal()) * generic(len(inverse))
        for _ in range(_POWER):
            direction = _TRACE * (inverse @ push)
            push = information @ direction
        return direction[:, None][:, : int(direction @ push > _TRACE**2)]
