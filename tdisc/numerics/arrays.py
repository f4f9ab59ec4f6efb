"""Array types, and passes over a tall matrix that never copy the whole of it.

Where x is not an array it is a `bands.Banded`, which has its own way to make each pass.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# scipy's inverses wake a second pool of BLAS threads, which then slows numpy's products. That
# pays only from this many columns.
NARROW = 500
_BLOCK_CELLS = 80_000  # a block and one temporary stay in the processor's cache


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Consecutive row ranges that are small enough to work on in cache."""
    step = max(_BLOCK_CELLS // max(columns, 1), 2048)
    return (slice(start, start + step) for start in range(0, rows, step))


def take_rows(x: Array, rows: Array) -> Array:
    """`x[rows]` for integer positions, keeping each column contiguous."""
    return x.T.take(rows, axis=1).T if isinstance(x, np.ndarray) else x[rows]


def coordinates(x: Array, center: Array, basis: Array) -> Array:
    """`(x - center) @ basis`, column-major."""
    z = np.empty((len(x), basis.shape[1]), order="F")
    for block in blocks(*x.shape):
        z[block] = (basis.T @ (x[block] - center).T).T
    return z


def cross_products(x: Array, w: Array, center: Array) -> Array:
    """The sum of w (x - center) over the rows."""
    if not isinstance(x, np.ndarray):
        return x.cross_products(w, center)
    total = np.zeros(x.shape[1])
    for block in blocks(*x.shape):
        total += w[block] @ (x[block] - center)
    return total


def gram(x: Array, w: Array, center: Array | float = 0.0) -> Array:
    """The sum of w (x - center)(x - center)' over the rows. `w` may be negative."""
    total = np.zeros((x.shape[1], x.shape[1]))
    for block in blocks(*x.shape):
        centered = x[block] - center
        total += (centered.T * w[block]) @ centered
    return total


def row_sums(x: Array, coef: Array) -> Array:
    """`x @ coef`, rounded in the same way for every row.

    BLAS rounds a row according to its place in the batch, which would split ties.
    """
    if not isinstance(x, np.ndarray):
        return x.row_sums(coef)
    total = np.zeros(len(x))
    for block in blocks(len(x), 4):
        part = total[block]
        for column, factor in zip(x[block].T, coef, strict=True):
            part += column * factor
    return total
