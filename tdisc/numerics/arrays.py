"""Array types, and passes over a tall matrix that never copy the whole of it.

Where x is not an array it is a `bands.Banded`, which has its own way to make each pass.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_BLOCK_CELLS = 320_000  # a block stays in the cache
# BLAS's threads only hinder one another on the square of a few columns. So that is taken in runs
# of rows, each with too few multiplications to be shared out.
_RUN, _ONE_THREAD = 256, 400_000


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Consecutive row ranges that are small enough to work on in cache."""
    step = max(_BLOCK_CELLS // max(columns, 1), 4096)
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


def with_constant(x: Array, center: Array | float) -> Array:
    """The columns 1 and x - center, as rows."""
    columns = np.empty((x.shape[1] + 1, len(x)))
    columns[0] = 1
    np.subtract(x, center, out=columns[1:].T)
    return columns


def _squared(columns: Array) -> Array:
    """A matrix times its own transpose, for which BLAS takes half the time of another product."""
    count, length = columns.shape
    if not _RUN * count**2 <= _ONE_THREAD < length * count**2:
        return columns @ columns.T
    runs, rest = columns[:, length % _RUN :], columns[:, : length % _RUN]
    runs = runs.reshape(count, -1, _RUN).swapaxes(0, 1)
    return (runs @ runs.mT).sum(axis=0) + rest @ rest.T


def bordered_gram(x: Array, w: Array, center: Array | float) -> Array:
    """The sum of w (1, x - center)(1, x - center)' over the rows. `w` may be negative."""
    total = np.zeros((x.shape[1] + 1,) * 2)
    for block in blocks(*x.shape):
        columns = with_constant(x[block], center)
        columns *= np.sqrt(np.abs(w[block]))
        total += _squared(columns)
        if (below := w[block] < 0).any():
            total -= 2 * _squared(columns.compress(below, axis=1))
    return total


def gram(x: Array, w: Array, center: Array | float = 0.0) -> Array:
    """The same without the constant."""
    return bordered_gram(x, w, center)[1:, 1:]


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
