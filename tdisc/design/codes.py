"""Numbers such as -999 that stand for a missing value."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from tdisc.design.columns import Column, as_text
from tdisc.design.expressions import Expression
from tdisc.design.terms.tree import Node
from tdisc.numerics.arrays import Array

# What surveys and old databases write for "no answer": -9, 99, 998, -9999, 999.9, -77, 8888.
_CODE = re.compile(r"-9|-?9+[6-9](\.9+)?|-?9{3,}\d|-(6{2,}|7{2,}|8{2,})|7{3,}|8{3,}")
_SCANNED = 20_000  # evenly spaced rows, which show any code that fills 0.1% of a column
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


def code_note(column: Column, expressions: Iterable[Expression], rows: Array | None = None) -> str:
    """A note if the column's extreme values look like codes that no term deals with."""
    ends = (np.fmin, np.fmax) if column.kind == "number" else ()
    step = len(column.values) // _SCANNED | 1
    if not any(_spelling(end.reduce(column.values[::step])) for end in ends):
        return ""
    codes = _codes(column.take(rows))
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


def _codes(column: Column) -> dict[str, int]:
    """Repeated codes that are further from the other values than those are from each other."""
    values = column.values if column.missing is None else column.values[~column.missing]
    distinct, counts = np.unique(values, return_counts=True)
    low, high = 0, len(distinct)
    while low < high and _spelling(distinct[low]) and distinct[low] < 0:
        low += 1
    while low < high and _spelling(distinct[high - 1]):
        high -= 1
    if high - low < 2:
        return {}
    least, most = float(distinct[low]), float(distinct[high - 1])
    reach = max(most - least, abs(least) / 2, abs(most) / 2)  # the years 92, 95 and 99 are near
    far = (distinct < least - reach) | (distinct > most + reach) | ((distinct < 0) & (least >= 0))
    return {_spelling(distinct[k]): int(counts[k]) for k in np.flatnonzero(far & (counts > 1))}


def _spelling(value: np.generic) -> str:
    """The value as text if it is a usual code, else nothing."""
    text = as_text(float(str(value)))
    return text if _CODE.fullmatch(text) else ""
