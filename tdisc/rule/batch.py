"""A frame with its scores, and the other columns that a selection reads from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design import Design, Schema
from tdisc.design.columns import Column
from tdisc.design.rows import MISSING, known_costs
from tdisc.design.tables import Table
from tdisc.errors import TdiscError, warn
from tdisc.numerics.arrays import Array
from tdisc.rule.lottery import row_keys

Names = str | Sequence[str]


@dataclass(frozen=True, eq=False)
class Batch:
    """The rows that can be scored.

    Attributes:
        x: Their design matrix.
        rows: Their positions among all the labels in `index`.
        left_out: How many others there are, by cause.
        data: The frame, or None for the fitted rows, whose frame is not kept.
    """

    schema: Schema
    x: Array
    rows: Array
    index: pd.Index
    left_out: Mapping[str, int]
    errors: str = "raise"
    data: Any = None
    fitted_costs: Array | None = None

    @classmethod
    def of(cls, schema: Schema, newdata: Any, errors: str) -> "Batch":
        return cls(schema, *schema.scorable(newdata, errors), errors, newdata)

    @classmethod
    def fitted(cls, design: Design) -> "Batch":
        x, costs = design.sample.x, design.sample.cost
        return cls(design.schema, x, design.rows, design.index, {}, fitted_costs=costs)

    def spread(self, values: Array) -> Array:
        """The rows' values at their positions, with NaN for the other rows."""
        if self.data is not None and len(values) == len(self.index):
            return values
        everywhere = np.full((len(self.index), *values.shape[1:]), np.nan)
        everywhere[self.rows] = values
        return everywhere

    def series(self, values: Array, name: str) -> pd.Series:
        self.report()
        return pd.Series(values, self.index, name=name, copy=False)

    def report(self) -> None:
        """Count the rows that cannot be scored in one warning. Missing inputs alone get none."""
        if any(rows for cause, rows in self.left_out.items() if cause != MISSING):
            causes = "; ".join(f"{rows:,} with {cause}" for cause, rows in self.left_out.items())
            total = sum(self.left_out.values())
            warn(f"{total:,} of {len(self.index):,} rows cannot be scored: {causes}.")

    def groups(self, by: Names | None) -> Array | None:
        """A code for each row's group. Rows with no label form a group of their own."""
        if by is None:
            return None
        groups = np.zeros(len(self.index), dtype=np.intp)
        for column in map(Column.labelled, self._columns("by", by)):
            missing = False if column.missing is None else column.missing
            codes = np.where(missing, -1, column.values)
            groups = pd.factorize(groups * (len(column.levels) + 1) + codes + 1)[0]
        return groups

    def keys(self, key: Names | None) -> Callable[[Array], list[Any]]:
        """A function from the rows' positions to their keys in the lottery."""
        if key is None:
            return partial(row_keys, self.index)
        columns = self._columns("key", key)
        if len(columns) == 1:
            return lambda rows: _keys(columns[0].take(rows))
        return lambda rows: list(zip(*(_keys(x.take(rows)) for x in columns), strict=True))

    def priced(self) -> tuple["Batch", Array]:
        """The batch less the rows of unknown cost, and a cost for each label in `index`."""
        if self.fitted_costs is not None:
            return self, self.spread(self.fitted_costs)
        name = self.schema.cost
        if name is None:
            raise TdiscError(
                "budget is a total cost, and this rule was fitted without cost=. Fit it with "
                "cost='column', or use n= for a number of rows."
            )
        column = Table(self.data).column(name)
        if self.errors == "nan" and column.is_numeric:
            costs = column.series(floats=True).to_numpy()
            costs = np.where((costs > 0) & (costs < np.inf), costs, np.nan)
        else:
            costs = known_costs(column)
        unknown = int(np.isnan(costs[self.rows]).sum())
        if unknown and self.errors == "raise":
            raise TdiscError(
                f"The cost {name!r} is missing in {unknown:,} of the rows. Fill it in, or pass "
                "errors='nan' to leave those rows unselected."
            )
        causes = {f"no positive cost {name!r}": unknown} if unknown else {}
        return replace(self, left_out={**self.left_out, **causes}), costs

    def _columns(self, argument: str, names: Names) -> list[Column]:
        listed: list[Any] = list(names) if isinstance(names, list | tuple) else [names]
        if not listed or not all(isinstance(name, str) for name in listed):
            raise TdiscError(
                f"{argument} must be the name of a column, or a list of names, not "
                f"{type(names).__name__}. Add the values to the data, as in df.assign(v=values), "
                f"and pass {argument}='v'."
            )
        if self.data is None:
            raise TdiscError(
                f"{argument}={names!r} is read from the frame, which a fit does not keep. Pass it "
                f"again, as in select(df, {argument}={names!r})."
            )
        table = Table(self.data)
        return [table.column(name) for name in listed]


def _keys(column: Column) -> list[Any]:
    if column.missing is not None:
        raise TdiscError(
            f"The key {column.name!r} is missing in {column.missing.sum():,} of the tied rows, so "
            "they cannot enter the lottery. Fill it in, or name another column in key=."
        )
    if column.is_labelled:
        return [column.levels[code] for code in column.values.tolist()]
    return column.values.tolist()
