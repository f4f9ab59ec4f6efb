"""The operations of a term's tree. Saved rules name them, so their meaning never changes.

Numbers are float arrays with NaN for missing, conditions are boolean arrays, and text is a
labelled `Column`, so that a function of text runs once for each distinct value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from tdisc.design.columns import Column, as_number, as_text, from_codes, from_numbers, relabelled
from tdisc.design.dates import as_dates
from tdisc.numerics.arrays import Array

Type = Literal["number", "bool", "text", "date", "basis"]
MOST_PERIODS = 2.0**52  # beyond this quotient, a remainder is all rounding error
_MOST_ADDED = 10_000  # characters; nested substitutions could otherwise fill the memory


@dataclass(frozen=True)
class Operation:
    """
    Attributes:
        takes: A letter for each argument. Operands: n a number, c a condition (any number but 0
            is true), t text, v a number or text, d a date. Fixed: V a list of values, F ascending
            numbers, S a list of text, s text, i a whole number or None, P a spline's polynomials.
        gives: None for the type of its values.
        jumps: Whether a rounding error in an operand can change the result visibly.
    """

    takes: str
    gives: Type | None
    run: Callable[..., Any]
    jumps: bool = False


def _shared_codes(texts: Sequence[Column]) -> tuple[list[Array], list[str]]:
    """Codes into one sorted list of labels, so that they compare as the labels do."""
    labels = sorted({label for text in texts for label in text.levels})
    position = {label: code for code, label in enumerate(labels)}
    return [text.each(position.__getitem__, -1) for text in texts], labels


def _compare(test: np.ufunc, a: Any, b: Any) -> Array:
    if isinstance(a, Column):
        a, b = (np.where(codes < 0, np.nan, codes) for codes in _shared_codes([a, b])[0])
    return test(a, b)


def _power(a: Array, b: Array) -> Array:
    fractional = b != np.floor(b)
    result = np.power(a + 0.0, b)
    return np.where(fractional & (a < 0), np.nan, result) if fractional.any() else result


def _floor_divide(a: Array, b: Array) -> Array:
    return np.floor_divide(a, b + 0.0) + 0 * (a + b)  # undefined if either is infinite


def _remainder(a: Array, b: Array) -> Array:
    return np.where(np.abs(a / b) < MOST_PERIODS, np.remainder(a, b) + 0 * b, np.nan)


def _missing(value: Any) -> Array:
    return value.values < 0 if isinstance(value, Column) else np.isnan(value)


def _where(condition: Array, a: Any, b: Any) -> Any:
    if not isinstance(a, Column):
        return np.where(condition, a, b)
    codes, labels = _shared_codes([a, b])
    return from_codes("", "text", np.where(condition, *codes), labels)


def _positions(value: Any, keys: Sequence[Any]) -> Array:
    """Where each row's value is among the keys; -1 if nowhere."""
    if isinstance(value, Column):
        position = {key: code for code, key in enumerate(keys)}
        return value.each(lambda label: position.get(label, -1), -1)
    numbers = np.array([*keys, None], dtype=float)
    order = np.argsort(numbers)
    found = order[np.searchsorted(numbers[order], value)]
    return np.where(numbers[found] == value, found, -1)


def _lookup(value: Any, keys: Sequence[Any], results: Sequence[Any]) -> Any:
    found = _positions(value, keys)
    if any(isinstance(result, str) for result in results):
        return relabelled(Column("", "text", found), results)
    return np.array([*results, None], dtype=float)[found]


def _bin(side: Literal["left", "right"], x: Array, edges: Sequence[float]) -> Array:
    return np.where(np.isnan(x), np.nan, np.searchsorted(edges, x, side))


def _spline(x: Array, starts: Sequence[float], polynomials: Array) -> Array:
    """Each column is a polynomial in x - start, in the last piece that starts at or below x."""
    from scipy.interpolate import PPoly

    breaks, x = np.array([*starts, np.inf]), np.where(np.isinf(x), np.nan, x)
    low = -np.inf if polynomials[:, 0, 1:].any() else starts[0]  # where flat, x must not overflow
    x = x.clip(low, np.inf if polynomials[:, -1, 1:].any() else starts[-1])
    powers = np.ascontiguousarray(polynomials.T[::-1])
    return PPoly.construct_fast(powers, breaks)(x)


def _text(x: Array) -> Column:
    column = from_numbers("", x).labelled()
    return relabelled(column, [as_text(level) for level in column.levels])


def _rewrite(function: Callable[..., str]) -> Callable[..., Column]:
    return lambda text, *fixed: relabelled(text, [function(x, *fixed) for x in text.levels])


def _substitute(label: str, old: str, new: str) -> str:
    if label.count(old) * (len(new) - len(old)) > _MOST_ADDED:
        raise ValueError("the text grows too long")
    return label.replace(old, new)


def _test(function: Callable[[str, str], bool]) -> Callable[..., Array]:
    return lambda text, parts: text.each(lambda x: any(function(x, y) for y in parts), False)


def _join(a: Column, b: Column) -> Column:
    left, right = np.broadcast_arrays(a.values, b.values)
    width = len(b.levels)
    missing = (left < 0) | (right < 0)
    codes, pairs = pd.factorize(np.where(missing, -1, left.astype(np.int64) * width + right))
    labels = [None if k < 0 else a.levels[k // width] + b.levels[k % width] for k in pairs]
    return relabelled(Column("", "text", codes), labels)


def _microseconds(dates: Column, local: bool) -> Array:
    """Since 1970 on the column's own clock or in UTC; for durations, their length."""
    values = dates.values
    if getattr(values, "tz", None) is not None:
        values = values.tz_localize(None) if local else values.tz_convert(None)
    values = np.asarray(values)
    whole = values.astype(f"{values.dtype.kind}8[us]").view(np.int64)
    return np.where(np.isnat(values), np.nan, whole)


def _calendar(unit: str, within: str | None, microseconds: Array) -> Array:
    """The number of the `unit` within a longer one, from 1."""
    known = np.abs(microseconds) < 2.0**62
    moments = np.where(known, microseconds, 0).astype(np.int64).view("M8[us]")
    count = moments.astype(f"M8[{unit}]")
    before = np.datetime64("0000") if within is None else count.astype(f"M8[{within}]")
    return np.where(known, (count - before).view(np.int64) + (within is not None), np.nan)


_SMOOTH = "abs sqrt cbrt exp expm1 log log1p log2 log10 sin cos tan arcsin arccos arctan"
_SMOOTH += " sinh cosh tanh arcsinh negative"
COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")

OPERATIONS: dict[str, Operation] = {
    **{name: Operation("n", "number", getattr(np, name)) for name in _SMOOTH.split()},
    **{
        name: Operation("n", "number", getattr(np, name), jumps=True)
        for name in ("sign", "floor", "ceil", "trunc", "rint")
    },
    **{
        name: Operation("nn", "number", getattr(np, name))
        for name in ("add", "subtract", "multiply", "minimum", "maximum")
    },
    # Adding 0 turns -0 into 0, which databases cannot tell apart.
    "divide": Operation("nn", "number", lambda a, b: np.divide(a, b + 0.0)),
    "power": Operation("nn", "number", _power),
    "floor_divide": Operation("nn", "number", _floor_divide, jumps=True),
    "remainder": Operation("nn", "number", _remainder, jumps=True),
    **{
        name: Operation("vv", "bool", partial(_compare, getattr(np, name)), jumps=True)
        for name in COMPARISONS
    },
    "and": Operation("cc", "bool", np.logical_and),
    "or": Operation("cc", "bool", np.logical_or),
    "not": Operation("c", "bool", np.logical_not),
    "missing": Operation("v", "bool", _missing),
    "fill": Operation("vv", None, lambda value, other: _where(_missing(value), other, value)),
    "where": Operation("cvv", None, _where),
    "isin": Operation("vV", "bool", lambda value, keys: _positions(value, keys) >= 0, jumps=True),
    "lookup": Operation("vVV", None, _lookup, jumps=True),
    "edges_below": Operation("nF", "number", partial(_bin, "left"), jumps=True),
    "edges_up_to": Operation("nF", "number", partial(_bin, "right"), jumps=True),
    "spline": Operation("nFP", "basis", _spline),
    "text": Operation("n", "text", _text, jumps=True),
    "number": Operation("t", "number", lambda x: x.each(as_number, None, float)),
    "lower": Operation("t", "text", _rewrite(str.lower)),
    "upper": Operation("t", "text", _rewrite(str.upper)),
    "slice": Operation("tii", "text", _rewrite(lambda x, start, stop: x[start:stop])),
    "substitute": Operation("tss", "text", _rewrite(_substitute)),
    "join": Operation("tt", "text", _join),
    "length": Operation("t", "number", lambda text: text.each(len, np.nan)),
    "startswith": Operation("tS", "bool", _test(str.startswith)),
    "endswith": Operation("tS", "bool", _test(str.endswith)),
    "contains": Operation("tS", "bool", _test(str.__contains__)),
    "date": Operation("t", "date", as_dates),
    "clock": Operation("d", "number", partial(_microseconds, local=True)),
    "instant": Operation("d", "number", partial(_microseconds, local=False)),
    "year": Operation("n", "number", partial(_calendar, "Y", None)),
    "month": Operation("n", "number", partial(_calendar, "M", "Y")),
    "day": Operation("n", "number", partial(_calendar, "D", "M")),
    "dayofyear": Operation("n", "number", partial(_calendar, "D", "Y")),
}
