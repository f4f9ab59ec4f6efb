"""Clusters by columns: an array, or a scipy.sparse one where each cluster has few columns."""

from typing import Any

import numpy as np

from tdisc.numerics.arrays import Array

Sums = Any
_GATHERED = 500_000  # entries of a matrix that are read at once


def in_full(sums: Sums) -> Array:
    return sums if isinstance(sums, np.ndarray) else sums.toarray()


def times(sums: Sums, form: Array) -> Sums:
    """`sums @ form`, but only in the columns that each cluster has."""
    if isinstance(sums, np.ndarray):
        return sums @ form
    product, sizes = sums.copy(), np.diff(sums.indptr)
    for size in np.unique(sizes):
        starts = sums.indptr[:-1][sizes == size]
        for some in np.array_split(
            starts, min(len(starts), 1 + len(starts) * size**2 // _GATHERED)
        ):
            at = some[:, None] + np.arange(size)
            columns = sums.indices[at].astype(np.intp)
            own = form.take(columns[:, :, None] * len(form) + columns[:, None])
            product.data[at] = (sums.data[at][:, None] @ own)[:, 0]
    return product


def dots(one: Sums, other: Sums) -> Array:
    """For each cluster."""
    return np.vecdot(one, other) if isinstance(one, np.ndarray) else (one * other).sum(axis=1)


def with_rows(sums: Sums, clusters: Array, rows: Array) -> Sums:
    """A copy, with these `rows` for some clusters."""
    if isinstance(sums, np.ndarray):
        sums = sums.copy()
        sums[clusters] = rows
        return sums
    from scipy.sparse import csr_array, vstack

    order = np.arange(sums.shape[0])
    order[clusters] = len(order) + np.arange(len(clusters))
    return vstack([sums, csr_array(rows)], format="csr")[order]


def side_by_side(blocks: list[Sums]) -> Sums:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(block) for block in blocks], format="csr")
