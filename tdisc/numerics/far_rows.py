"""Rows so far out that they alone would decide a slope, such as a code of 1e6."""

import numpy as np

from tdisc.numerics.arrays import Array
from tdisc.numerics.moments import Moments

_LEVERAGE = 0.25  # a row may hold this share of a column's sum of squares
_NEAREST = 10.0  # standard deviations; in a small sample an ordinary tail reaches that leverage
_FEW = 0.005  # a larger share of the rows is evidence in its own right, however far out


def fade(x: Array, w: Array, moments: Moments) -> Array | None:
    """Mallows weights: 1 for an ordinary row, falling to 0 for a far one. None if all are 1.

    A value is judged by the leverage that it would have among the column's other values, the
    few farthest left out so that they cannot mask one another. Large values that many rows
    share have little leverage each, and keep their weight.
    """
    n = len(x)
    few = max(1, int(_FEW * n))
    limit = max(_NEAREST, np.sqrt(n * _LEVERAGE / (1 - _LEVERAGE)))
    reach = np.maximum(x.max(axis=0) - moments.mean, moments.mean - x.min(axis=0))
    # Far values inflate the standard deviation, so they seem only about this far out.
    apparent = 0.8 * limit / np.sqrt(1 + limit**2 * few / n)
    excess = np.ones(n)
    for j in np.flatnonzero(moments.varies & (reach > apparent * moments.sd)):
        distance = np.abs(x[:, j] - moments.mean[j])
        inside = distance <= np.partition(distance, -few - 1)[-few - 1]
        rest = Moments.of(x[:, j, None], w * inside)
        if rest.varies[0]:  # otherwise it is a rare dummy
            np.maximum(excess, np.abs(x[:, j] - rest.mean[0]) / (limit * rest.sd[0]), out=excess)
    return excess**-4.0 if excess.max() > 1 else None
