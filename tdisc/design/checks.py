"""Rows that cannot be scored, and terms whose value for a row depends on the other rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tdisc.design.columns import Column
from tdisc.design.expressions import Code, Columns, Expression, Value
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

LARGEST = 1e140  # sums of squares must not overflow
_MOST_TRIALS = 5000  # code that fails more often than this has more wrong with it than a few rows


@dataclass(frozen=True)
class Faults:
    """Rows that cannot be scored. They are refused, or if `tolerated` noted with their cause."""

    tolerated: bool = False
    found: list[tuple[Array, str]] = field(default_factory=list)

    def add(self, rows: Array, cause: str, refusal: TdiscError) -> None:
        if not self.tolerated:
            raise refusal
        self.found.append((rows, cause))

    def add_undefined(self, name: str, rows: Array | None) -> None:
        """The mask of rows in which a value is not finite, although its inputs are there."""
        if rows is not None and rows.any():
            refusal = TdiscError(
                f"{name!r} is infinite, undefined or too large to square in {rows.sum():,} of the "
                "rows. Drop those rows, set the input to NaN there, or change the term (np.log1p "
                "allows zeros)."
            )
            self.add(rows, f"an infinite or undefined {name!r}", refusal)


REFUSE = Faults()


def failing_rows(expression: Expression, columns: Columns, rows: Array) -> Array:
    """A mask of the rows for which a term's Python code raises, found by halving."""
    failing = np.zeros(len(rows), dtype=bool)
    pending = [(0, len(rows))] if isinstance(expression.body, Code) and len(rows) else []
    trials = 0
    while pending:
        start, stop = pending.pop()
        try:
            expression.evaluate(columns, rows[start:stop])
        except TdiscError:
            if (trials := trials + 1) > _MOST_TRIALS:
                raise
            middle = (start + stop) // 2
            failing[start] = middle == start
            pending += [(start, middle), (middle, stop)] if middle > start else []
    return failing


def is_rowwise(expression: Expression, columns: Columns, rows: Array | None, value: Value) -> bool:
    """Whether telling rows get the same value alone as they did among all the rows."""
    if expression.rowwise is not None:
        return expression.rowwise
    inputs = {name: columns[name].take(rows) for name in expression.inputs}
    for row in set(_telling_rows([*inputs.values(), *value.columns])):
        position = np.array([row])
        try:
            alone = expression.evaluate(inputs, position).columns
        except TdiscError:
            return False
        among = {column.name: column.take(position) for column in value.columns}
        if len(alone) != len(among) or not all(_same(x, among.get(x.name)) for x in alone):
            return False
    return True


def _telling_rows(columns: list[Column]) -> Iterator[int]:
    """Extremes show clipping and ranks; a missing value shows imputation."""
    n = len(columns[0].values)
    yield from (n // 2, n - 1)
    for column in columns:
        values = column.values
        if column.missing is not None:
            yield int(column.missing.argmax())
            values = values.take(present := np.flatnonzero(~column.missing))
        if column.kind != "other" and len(values):
            ends = [int(values.argmin()), int(values.argmax())]
            yield from ends if column.missing is None else present[ends].tolist()
        if column.is_labelled and column.missing is None:  # pooling of rare levels
            counts = np.bincount(values)
            yield from (int(counts[values].argmin()), int(counts[values].argmax()))


def _same(one: Column, other: Column | None) -> bool:
    if other is None or one.missing is not None or other.missing is not None:
        return other is not None and (one.missing is None) == (other.missing is None)
    a, b = (x.levels[x.values[0]] if x.is_labelled else x.values[0] for x in (one, other))
    if one.is_numeric and other.is_numeric:
        return bool(np.isclose(float(a), float(b), rtol=1e-9, atol=0))
    return bool(a == b)


def depends_on_batch(name: str) -> TdiscError:
    return TdiscError(
        f"{name} depends on the other rows, so a row's value would change from batch to batch. "
        "Use center(x), scale(x), poly(x, 2) or bs(x), which remember the fitted rows; or use a "
        "fixed number; or compute it as a column of the data."
    )
