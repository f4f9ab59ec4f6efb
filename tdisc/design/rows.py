"""Which rows are used, and their weights and clusters."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tdisc.design.columns import Column, listed
from tdisc.design.expressions import Columns
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Rows:
    """
    Attributes:
        subset: Positions of the rows used, or None if all are.
        dropped: The number of rows left out, by reason.
    """

    total: int
    subset: Array | None
    dropped: dict[str, int]

    @property
    def n(self) -> int:
        return self.total if self.subset is None else len(self.subset)

    @property
    def positions(self) -> Array:
        return np.arange(self.total) if self.subset is None else self.subset


def complete_rows(total: int, required: Iterable[Column], weights: Column | None = None) -> Rows:
    """The rows with nothing missing and, if there are weights, a positive one."""
    unusable = np.zeros(total, dtype=bool)
    for column in required:
        if column.missing is not None:
            unusable |= column.missing
    dropped = {"missing values": int(np.count_nonzero(unusable))}
    if weights is not None:
        _check_weights(weights, ~unusable)
        unusable |= weights.values == 0
        dropped["zero weight"] = int(np.count_nonzero(unusable)) - dropped["missing values"]
    dropped = {reason: count for reason, count in dropped.items() if count}
    return Rows(total, np.flatnonzero(~unusable) if dropped else None, dropped)


def usable_rows(total: int, columns: Columns, required: Iterable[str], weights: str | None) -> Rows:
    """As `complete_rows`, but there must be some."""
    if not total:
        raise TdiscError("The data has no rows. Check the filter that made it.")
    needed = {name: columns[name] for name in required}
    rows = complete_rows(total, needed.values(), None if weights is None else columns[weights])
    if rows.n:
        return rows
    if "zero weight" in rows.dropped:
        raise TdiscError(f"The weights {weights!r} are zero in every complete row. Correct them.")
    counts = {name: int(x.missing.sum()) for name, x in needed.items() if x.missing is not None}
    worst = sorted(counts, key=counts.__getitem__, reverse=True)[:3]
    raise TdiscError(
        f"No row is complete: of {total:,}, "
        + ", ".join(f"{name!r} is missing in {counts[name]:,}" for name in worst)
        + ". Leave out such columns, or fill their missing values."
    )


def _check_weights(weights: Column, used: Array) -> None:
    if not weights.is_numeric:
        raise TdiscError(
            f"The weights {weights.name!r} are not numbers. Convert them with pd.to_numeric."
        )
    wrong = used & ((weights.values < 0) | np.isinf(weights.values))
    if wrong.any():
        raise TdiscError(
            f"The weights {weights.name!r} are negative or infinite in {wrong.sum():,} of the rows "
            f"({listed(weights.values[wrong][:3].tolist())}). Correct them or drop those rows."
        )


def weights_of(column: Column) -> Array:
    values = column.values.astype(float)
    return values / values.max()  # so that their sum cannot overflow


def clusters_of(column: Column) -> Array:
    """Codes 0, 1, ... in the order of the clusters' names, so that row order does not matter."""
    column = column.labelled()
    used = np.array(column.used())
    if len(used) < 2:
        raise TdiscError(
            f"The groups {column.name!r} form a single cluster, and clustered errors need several. "
            "Choose a finer grouping, or leave out groups=."
        )
    names = np.array([column.levels[code] for code in used.tolist()], dtype=object)
    plain = names.ndim == 1 and isinstance(names[0], int | float)
    keys = np.array(names.tolist() if plain else [str(name) for name in names])
    codes = np.zeros(len(column.levels), dtype=np.intp)
    codes[used[np.argsort(keys, kind="stable")]] = np.arange(len(used))
    return codes.take(column.values)
