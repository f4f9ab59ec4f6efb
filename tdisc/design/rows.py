"""Which rows are used, how often, and with what weight, cost and chance of treatment."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from tdisc.design.columns import Column, listed
from tdisc.design.expressions import Columns
from tdisc.design.roles import Roles
from tdisc.design.variables import as_numbers
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

MISSING = "missing values"
# Frequency weights repeat rows in memory, where a small frame could ask for terabytes.
MAX_REPEATED_ROWS = 20_000_000
MAX_REPEATED_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Rows:
    """
    Attributes:
        subset: Positions of the rows used, repeated by their frequency; None if each is used once.
        dropped: The number of rows left out, by reason.
        notes: A warning, if most rows were lost.
    """

    total: int
    subset: Array | None = None
    dropped: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def n(self) -> int:
        return self.total if self.subset is None else len(self.subset)

    @property
    def positions(self) -> Array:
        return np.arange(self.total) if self.subset is None else self.subset

    def among(self, mask: Array) -> Array:
        """A mask over the frame as one over these rows."""
        return mask if self.subset is None else mask[self.subset]

    def without(self, unusable: Array, reason: str) -> "Rows":
        """These rows but those that the mask over them marks."""
        if not (count := int(np.count_nonzero(unusable))):
            return self
        dropped = {**self.dropped, reason: self.dropped.get(reason, 0) + count}
        return replace(self, subset=self.positions[~unusable], dropped=dropped)


def complete_rows(rows: Rows, required: Iterable[Column]) -> Rows:
    """Those with nothing missing."""
    missing = [column.missing for column in required if column.missing is not None]
    if not missing:
        return rows
    return rows.without(rows.among(np.logical_or.reduce(missing)), MISSING)


def usable_rows(total: int, columns: Columns, required: Iterable[str], roles: Roles) -> Rows:
    """The complete rows of positive weight, each as often as its frequency. There must be some."""
    if not total:
        raise TdiscError("The data has no rows. Check the filter that made it.")
    needed = [columns[name] for name in dict.fromkeys([*required, *roles.role_columns])]
    rows = complete_rows(Rows(total), needed)
    if not rows.n:
        raise TdiscError(
            f"No row is complete: of {total:,}, {_most_missing(needed)}. Leave out such columns, "
            "or fill their missing values."
        )
    if 2 * rows.n < total:
        note = (
            f"Only {rows.n:,} of the {total:,} rows are complete: {_most_missing(needed)}. They "
            "may not be like the rest. To keep the others, leave out such a column, or handle a "
            "regressor's gaps in its term, as in x.fillna(0) + x.isna()."
        )
        rows = replace(rows, notes=(note,))
    for name in (roles.weights, roles.freq_weights):
        if name is not None:
            rows = rows.without(raw_weights(columns[name].take(rows.subset)) == 0, "zero weight")
        if not rows.n:
            raise TdiscError(f"The weights {name!r} are zero in every complete row. Correct them.")
    if roles.freq_weights is None:
        return rows
    counts = _numbers(
        columns[roles.freq_weights].take(rows.subset),
        "frequency weights",
        lambda values: values == np.rint(values),
        "not whole numbers",
        "For sampling weights, use weights=",
    )
    check_repeats(roles, counts.sum(), 1)
    return replace(rows, subset=np.repeat(rows.positions, counts.astype(np.intp)))


def _most_missing(columns: Iterable[Column]) -> str:
    counts = {x.name: int(x.missing.sum()) for x in columns if x.missing is not None}
    worst = sorted(counts, key=counts.__getitem__, reverse=True)[:3]
    return ", ".join(f"{name!r} is missing in {counts[name]:,}" for name in worst)


def check_repeats(roles: Roles, n: float, width: int) -> None:
    if roles.freq_weights is not None and (n > MAX_REPEATED_ROWS or n * width > MAX_REPEATED_CELLS):
        raise TdiscError(
            f"The frequency weights {roles.freq_weights!r} stand for {n:,.0f} rows, and the limit "
            f"is {MAX_REPEATED_ROWS:,} rows or {MAX_REPEATED_CELLS:,} rows times columns. Sample "
            "them, as in np.random.default_rng(0).binomial(counts, 0.01), or pass them as "
            "weights=, whose standard errors count each row of the frame once."
        )


def raw_weights(column: Column) -> Array:
    return _numbers(column, "weights", lambda w: (w >= 0) & (w < np.inf), "negative or infinite")


def costs_of(column: Column) -> Array:
    remedy = "Every cost must be positive: give free rows a small one, or drop them"
    return _numbers(
        column, "costs", lambda c: (c > 0) & (c < np.inf), "zero, negative or infinite", remedy
    )


def known_costs(column: Column) -> Array:
    """The cost of every row, NaN where it is missing."""
    rows = complete_rows(Rows(len(column.values)), [column])
    costs = np.full(rows.total, np.nan)
    costs[rows.positions] = costs_of(column.take(rows.subset))
    return costs


def propensities_of(column: Column) -> Array:
    remedy = "Give chances, not percentages, and drop rows that could be in one arm only"
    return _numbers(
        column, "propensities", lambda e: (e > 0) & (e < 1), "not strictly between 0 and 1", remedy
    )


def _numbers(
    column: Column,
    role: str,
    valid: Callable[[Array], Array],
    fault: str,
    remedy: str = "Correct them or drop those rows",
) -> Array:
    values = as_numbers(column, f"The {role} {column.name!r} are not numbers")
    if (wrong := ~valid(values)).any():
        raise TdiscError(
            f"The {role} {column.name!r} are {fault} in {wrong.sum():,} of the rows "
            f"({listed(values[wrong][:3].tolist())}). {remedy}."
        )
    return values
