"""Refusals of factors that would give a wrong fit without any error."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from tdisc.design.columns import Column, listed
from tdisc.design.expressions import Columns, Expression, Value
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

LARGEST = 1e140  # sums of squares must not overflow
_FEW = 20  # more distinct whole numbers than this are measurements rather than codes
_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,' \xa0]*(e[-+]?\d+)? ?[%$€£¥]?\)?", re.I)
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?[^\W\d]{1,8}")
_WHOLE = re.compile(r"[-+]?\d+")
_PADDED = re.compile(r"0\d+")
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\3\d{2,4})([ T].*)?")
_BLANKS = {"", "-", "--", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"}


def check_usable(column: Column) -> None:
    """Refuse dates as regressors."""
    if column.kind == "date":
        raise _dates(column.name, "dates or durations")


def _dates(name: str, what: str) -> TdiscError:
    return TdiscError(
        f"{name!r} holds {what}. Convert them to numbers first: for dates, "
        f"(pd.to_datetime(df[{name!r}]) - pd.Timestamp('2000-01-01')).dt.days or .dt.year; for "
        f"durations, .dt.days. For a dummy per value, write {_as_categories(name)}."
    )


def _as_categories(name: str) -> str:
    return f"C({name})" if name.isidentifier() or name.endswith(")") else f"C(`{name}`)"


def check_text(name: str, labels: list[Any], n: int) -> None:
    """Refuse text that is not categories: numbers, dates or identifiers."""
    texts = [label.strip() for label in labels[:2000] if isinstance(label, str)]
    filled = [text for text in texts if text.lower() not in _BLANKS]
    if 2 * sum(bool(_DATE.fullmatch(text)) for text in filled) > len(filled):
        raise _dates(name, f"dates as text, such as {filled[0]!r}")
    numbers = [text for text in filled if _NUMBER.fullmatch(text)]
    coded = any(map(_PADDED.fullmatch, numbers))
    many = len(labels) > _FEW and not coded
    if many:
        numbers += filter(_WITH_UNIT.fullmatch, filled)
    if 2 * len(numbers) > len(filled):
        odd = [text for text in numbers if not _WHOLE.fullmatch(text)]
        if not coded and len(numbers) == len(filled):
            odd += [text for text in texts if text.lower() in _BLANKS]
        if odd or many:
            words = sorted(set(texts) - set(numbers))
            examples = list(dict.fromkeys(words[:2] + odd[:2] + numbers[:2]))
            raise TdiscError(
                f"{name!r} holds numbers as text, such as {listed(examples)}. Convert it with "
                f"pd.to_numeric, or write {_as_categories(name)} if the values are categories."
            )
    if len(labels) > max(_FEW, n / 2):
        raise TdiscError(
            f"{name!r} has {len(labels):,} distinct values in {n:,} rows, like an identifier: too "
            f"many levels for a dummy each. Leave it out, as in 'y ~ . - {name}', or group them."
        )


def check_complete(column: Column) -> None:
    """Refuse a computed column that is undefined although its inputs are there."""
    if column.missing is not None:
        raise not_finite(column.name, int(column.missing.sum()))


def not_finite(name: str, count: int) -> TdiscError:
    return TdiscError(
        f"{name!r} is infinite, undefined or too large to square in {count:,} of the rows. Drop "
        "those rows, set the input to NaN there, or change the term (np.log1p allows zeros)."
    )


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
