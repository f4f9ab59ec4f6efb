"""Rows so far out that they alone would decide a slope, such as a code of 1e6."""

from collections.abc import Sequence

import numpy as np

from tdisc.numerics.arrays import Array
from tdisc.numerics.bands import Banded
from tdisc.numerics.moments import Moments

_LEVERAGE = 0.25  # a row may hold this share of a column's sum of squares
_NEAREST = 10.0  # standard deviations; in a small sample an ordinary tail reaches that leverage
_FEW = 0.005  # a larger share of the rows is evidence in its own right, however far out
_MOST_LEFT_OUT = 10  # one in this many of a column's values that are not zero


#: A column, its centre, and the distance from it beyond which a value is far.
Bound = tuple[int, float, float]


def fade(x: Array, bounds: Sequence[Bound]) -> Array | None:
    """Mallows weights: 1 for an ordinary row, falling to 0 for a far one. None if all are 1."""
    excess = np.ones(len(x) if bounds else 1)
    for j, center, radius in bounds:
        np.maximum(excess, np.abs(x[:, j] - center) / radius, out=excess)
    return excess**-4.0 if excess.max() > 1 else None


def far_bounds(x: Array, w: Array, moments: Moments, total: int) -> list[Bound]:
    """The columns that may have far values, in a sample that stands for `total` rows.

    A value is judged by the leverage that it would have among the column's other values, the
    few farthest left out so that they cannot mask one another. Large values that many rows
    share have little leverage each, and keep their weight.
    """
    n = len(x)
    few = max(1, int(_FEW * n))
    limit = max(_NEAREST, np.sqrt(total * _LEVERAGE / (1 - _LEVERAGE)))
    reach = np.maximum(x.max(axis=0) - moments.mean, moments.mean - x.min(axis=0))

    def seems_far(columns: Array | slice, left_out: Array | int) -> Array:
        """Far values inflate the standard deviation, so they seem only about this far out."""
        apparent = 0.8 * limit / np.sqrt(1 + limit**2 * left_out / n)
        return reach[columns] > apparent * moments.sd[columns]

    suspects = np.flatnonzero(moments.varies & seems_far(slice(None), few))
    if isinstance(x, Banded):
        counts = x.counts[suspects]
    else:
        counts = np.array([np.count_nonzero(x[:, j]) for j in suspects], dtype=int)
    # A rare level's slope is a column of mostly zeros. Its ordinary values must stay as the scale.
    left_out = np.clip(counts // _MOST_LEFT_OUT, 1, few)
    judged = (counts > few) & seems_far(suspects, left_out)
    bounds = []
    for j, count in zip(suspects[judged], left_out[judged], strict=True):
        column = x[:, j]
        distance = np.abs(column - moments.mean[j])
        inside = distance <= np.partition(distance, -count - 1)[-count - 1]
        rest = Moments.of(column[:, None], w * inside)
        if rest.varies[0]:  # otherwise it is a rare dummy
            bounds.append((j, rest.mean[0], limit * rest.sd[0]))
    return bounds
