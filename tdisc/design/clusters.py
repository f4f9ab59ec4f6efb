"""One-way and two-way clusters as codes."""

from collections.abc import Sequence

import numpy as np

from tdisc.design.columns import Column
from tdisc.design.levels import check_spelling
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


def clusterings(columns: Sequence[Column]) -> dict[str, Array]:
    """The codes of the clusterings that matter, by column, the one with fewer clusters first.

    Two-way clusters of which one is nested in the other are one-way clusters on the coarser.
    Rows that all share one cluster of the two, such as a single year, are clustered on the other.
    """
    found = sorted(((x.name, _codes(x)) for x in columns), key=lambda item: item[1].max())
    if len(found) == 2:
        (_, coarse), (_, fine) = found
        if not coarse.any():
            return dict(found[1:])
        parent = np.empty(fine.max() + 1, dtype=np.intp)
        parent[fine] = coarse
        if np.array_equal(parent[fine], coarse):
            return dict(found[:1])
    return dict(found)


def check_clusters(column: Column) -> None:
    labels = column.labels
    check_spelling(column.name, labels, f"use pd.factorize(df[{column.name!r}])[0]")
    if len(labels) < 2:
        raise TdiscError(
            f"The groups {column.name!r} form a single cluster, and clustered errors need several. "
            "Choose a finer grouping, or leave out groups=."
        )


def _codes(column: Column) -> Array:
    """Codes 0, 1, ... in the order of the clusters' names, so that row order does not matter."""
    used, names = np.flatnonzero(column.counts), column.labels
    keys = np.array(names if isinstance(names[0], int | float) else [*map(str, names)])
    codes = np.zeros(len(column.levels), dtype=np.intp)
    codes[used[np.argsort(keys, kind="stable")]] = np.arange(len(used))
    return codes.take(column.values)
