"""Array types, and passes over a tall matrix that never copy the whole of it.

Where x is not an array it is a `bands.Banded`, which has its own way to make each pass.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_BLOCK_CELLS = 200_000  # a block stays in the cache
_FEWEST_ROWS = 4096  # with fewer, numpy's overhead shows
_TEMPORARIES = 12  # about as many vectors as a formula over the rows makes on its way
_FEW_COLUMNS = 26  # so few are quicker one by one than in a matrix product, which threads badly


def blocks(rows: int, columns: int = _TEMPORARIES) -> Iterator[slice]:
    """Consecutive row ranges that are small enough to work on in cache."""
    step = max(_BLOCK_CELLS // max(columns, 1), _FEWEST_ROWS)
    return (slice(start, start + step) for start in range(0, rows, step))


def generic(*shape: int) -> Array:
    """Fixed numbers in no rational relation, so that a mix by them ties no points of a grid."""
    return np.sin(np.arange(1.0, np.prod(shape) + 1) ** 2).reshape(shape)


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


def bordered_gram(x: Array, w: Array, center: Array | float) -> Array:
    """The sum of w (1, x - center)(1, x - center)' over the rows. `w` may be negative."""
    total = np.zeros((x.shape[1] + 1,) * 2)
    for block in blocks(*x.shape):
        columns, weight = with_constant(x[block], center), w[block]
        if len(columns) <= _FEW_COLUMNS:
            for j, column in enumerate(columns):
                total[j, j:] += columns[j:] @ (column * weight)
        else:  # BLAS takes half the time for a matrix times its own transpose
            columns *= np.sqrt(np.abs(weight))
            negative = columns.compress(weight < 0, axis=1)
            total += columns @ columns.T - 2 * (negative @ negative.T)
    return np.where(np.tri(len(total), dtype=bool), total.T, total)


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
