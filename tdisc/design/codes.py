"""Numbers such as -999 that stand for a missing value."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from tdisc.design.checks import LARGEST
from tdisc.design.columns import Column, as_text
from tdisc.design.expressions import Expression
from tdisc.design.rows import Rows, complete_rows
from tdisc.design.terms.tree import Node
from tdisc.numerics.arrays import Array

# What surveys and old databases write for "no answer": -9, 99, 998, -9999, 999.9, -77, 8888.
_CODE = re.compile(r"-9|-?9+[6-9](\.9+)?|-?9{3,}\d|-(6{2,}|7{2,}|8{2,})|7{3,}|8{3,}")
_SCANNED = 20_000  # evenly spaced rows, which show any code that fills 0.1% of a column
_USUAL_GAP = 0.5  # so that 999 is far from percentages, but 99 is not far from ages or years
_ANY_GAP = 10  # any other value must be an order of magnitude away,
_HEAP = 0.01  # fill this share of the rows,
_MEASUREMENT = 10  # and stand beside this many distinct values
_TAMING = {"where", "minimum", "maximum", "lookup", "edges_below", "edges_up_to"}


def measured(expressions: Sequence[Expression]) -> list[str]:
    """The columns that some term takes at face value."""
    names: list[str] = []
    for expression in expressions:
        body = expression.body
        tamed = isinstance(body, Node) and any(x.op in _TAMING for x in body.walk())
        spline = isinstance(body, Node) and body.op == "spline"
        if (spline or not tamed) and not (expression.is_column and expression.marked):
            names += expression.inputs
    return list(dict.fromkeys(names))


def code_note(column: Column, expressions: Iterable[Expression], rows: Rows) -> str:
    """A note if the column's extreme values look like codes that no term deals with."""
    every = slice(None, None, len(column.values) // _SCANNED | 1)
    scanned = column.values[every]
    if column.missing is not None:
        scanned = scanned[~column.missing[every]]
    ends = (np.fmin, np.fmax) if column.kind == "number" and len(scanned) else ()
    if not any(np.count_nonzero(scanned == end.reduce(scanned)) > 1 for end in ends):
        return ""
    codes = _codes(scanned) and _codes(column.take(complete_rows(rows, [column]).subset).values)
    for expression in expressions if codes else ():
        if column.name in expression.inputs:
            known = expression.constants
            codes = {x: n for x, n in codes.items() if float(x) not in known}
    if not codes:
        return ""
    return (
        f"{column.name!r} is {' or '.join(codes)} in {sum(codes.values()):,} rows, far from its "
        "other values, and this was taken as a measurement. If it is a code for a missing value, "
        f"use df[{column.name!r}].replace([{', '.join(codes)}], np.nan)."
    )


def _codes(values: Array) -> dict[str, int]:
    """Repeated values at either end that lie far from the rest. A usual code need be less far."""
    distinct, counts = np.unique(values, return_counts=True)
    low, high = 0, len(distinct)
    while low < high and distinct[low] < 0 and _CODE.fullmatch(_spelling(distinct[low])):
        low += 1
    while low < high and _CODE.fullmatch(_spelling(distinct[high - 1])):
        high -= 1
    far = _beyond(distinct, low, high, _USUAL_GAP)
    if high - low > 1 and distinct[low] >= 0:
        far |= distinct < 0
    if high - low > _MEASUREMENT:
        heaped = counts >= max(_MEASUREMENT, _HEAP * len(values))
        far |= heaped & _beyond(distinct, low + 1, high - 1, _ANY_GAP)
    found = np.flatnonzero(far & (counts > 1) & (np.abs(distinct, dtype=float) < LARGEST))
    return {_spelling(distinct[k]): int(counts[k]) for k in found}


def _beyond(distinct: Array, low: int, high: int, gap: float) -> Array:
    """Which values lie beyond those from `low` to `high` by `gap` times their range or size."""
    if high - low < 2:
        return np.zeros(len(distinct), dtype=bool)
    least, most = float(distinct[low]), float(distinct[high - 1])
    reach = gap * max(most - least, abs(least), abs(most))
    return (distinct < np.float64(least - reach)) | (distinct > np.float64(most + reach))


def _spelling(value: np.generic) -> str:
    return as_text(float(str(value)))
