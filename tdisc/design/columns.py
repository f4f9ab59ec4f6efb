"""One column of data in the form that the rest of the intake sees, whatever its library."""

import math
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from typing import Any, Literal

import numpy as np
import pandas as pd

from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

Kind = Literal["number", "bool", "text", "category", "date", "other"]

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_DATES = ("date", "datetime", "datetime64", "timedelta", "timedelta64", "time", "period")
# What may pad a label: spaces, tabs, line ends, and no-break, typographic or invisible spaces.
SPACES = " \t\n\r\xa0\u2002\u2003\u2009\u200b\u202f\u3000\ufeff"
_GLANCE = 32  # rows that show most measurements not to be dummies, which spares a pass
_POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])  # those that a double holds exactly


@dataclass(frozen=True, eq=False)
class Column:
    """Values by position.

    Attributes:
        values: Numbers in their own dtype; for text and categories, positions in `levels`;
            otherwise a pandas array. Arbitrary where `missing`.
        missing: A mask, or None if nothing is missing.
        levels: A category's are in the user's order, those of text in no order.
        single: Whether the numbers are, or in the fit were, float32.
    """

    name: str
    kind: Kind
    values: Any
    missing: Array | None = None
    levels: list[Any] = field(default_factory=list)
    ordered: bool = False
    single: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "bool")

    @property
    def is_labelled(self) -> bool:
        return self.kind in ("text", "category")

    @property
    def is_binary(self) -> bool:
        """Whether a numeric column holds nothing but 0 and 1."""
        parts = (self.values[:_GLANCE], self.values)
        return self.kind == "bool" or not any(np.any((x != 0) & (x != 1) & (x == x)) for x in parts)

    def take(self, rows: Array | None) -> "Column":
        """The rows at these positions; None stands for all."""
        if rows is None:
            return self
        missing = None if self.missing is None else mask_or_none(self.missing[rows])
        return replace(self, values=self.values.take(rows), missing=missing)

    def labelled(self) -> "Column":
        """The same column as codes into its distinct values."""
        if self.is_labelled:
            return self
        if self.kind == "other":
            raise TdiscError(
                f"{self.name!r} holds values that are neither numbers nor labels, such as "
                f"{listed(self.values[:1])}. Convert it to one number or label per row."
            )
        if self.missing is not None:
            codes = np.full(len(self.values), -1)
            codes[~self.missing], levels = pd.factorize(self.values[~self.missing])
        elif self.is_numeric and self.is_binary:  # most outcomes, which need no hashing
            codes, levels = self.values.astype(np.int8), np.array([0, 1], self.values.dtype)
        else:
            codes, levels = pd.factorize(self.values)
        column = Column(self.name, "text", codes, self.missing, levels.tolist())
        return relabelled(column, as_decimals(levels).tolist()) if self.single else column

    def as_decimals(self) -> "Column":
        return replace(self, values=as_decimals(self.values), single=False) if self.single else self

    @cached_property
    def counts(self) -> Array:
        """The number of rows at each level of a labelled column, up to the last that occurs."""
        codes = self.values if self.missing is None else self.values[~self.missing]
        if len(self.levels) == 2:  # a hundred times quicker
            return np.array([len(codes) - (ones := np.count_nonzero(codes)), ones])
        return np.bincount(codes)

    @property
    def labels(self) -> list[Any]:
        """The levels that occur in a labelled column."""
        return [self.levels[code] for code in np.flatnonzero(self.counts).tolist()]

    def each(self, function: Callable[[Any], Any], missing: Any, dtype: Any = None) -> Array:
        """A function of each row's label, which runs once for each level."""
        return np.array([*map(function, self.levels), missing], dtype)[self.values]

    def series(self, floats: bool) -> pd.Series:
        """A copy for a formula's expressions to work on; numbers as float64 if `floats`."""
        values = self.values
        if self.kind == "category":
            values = pd.Categorical.from_codes(values, pd.Index(self.levels), self.ordered)
        elif self.kind == "text":
            labels = pd.Series([*self.levels, None], dtype=object).to_numpy()
            return pd.Series(labels[values], dtype=object, name=self.name, copy=False)
        elif self.missing is not None and self.is_numeric:
            values = np.where(self.missing, np.nan, values.astype(float))
        elif self.is_numeric:
            with np.errstate(invalid="ignore"):  # what does not fit an integer stays a float
                whole = None if floats else values.astype(bool if self.kind == "bool" else np.int64)
            values = (
                whole if whole is not None and np.all(whole == values) else values.astype(float)
            )
        else:
            values = values.copy()
        return pd.Series(values, name=self.name, copy=False)


def mask_or_none(mask: Array) -> Array | None:
    return mask if mask.any() else None


def listed(values: Collection[Any], limit: int = 6) -> str:
    """Some of the values, for a message."""
    shown = ", ".join(repr(value) for value in islice(values, limit))
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def from_numbers(name: str, values: Array, missing: Array | None = None) -> Column:
    if values.dtype == np.float16:  # as it prints
        distinct, codes = np.unique(values, return_inverse=True)
        values = distinct.astype(str).astype(float)[codes]
    if values.dtype.kind == "f":
        missing = np.isnan(values) if missing is None else missing | np.isnan(values)
    kind: Kind = "bool" if values.dtype.kind == "b" else "number"
    missing = None if missing is None else mask_or_none(missing)
    return Column(name, kind, values, missing, single=values.dtype == np.float32)


def from_codes(
    name: str, kind: Kind, codes: Array, levels: list[Any], ordered: bool = False
) -> Column:
    """A labelled column from positions in `levels`, -1 where missing."""
    return Column(name, kind, codes, mask_or_none(codes < 0), levels, ordered)


def relabelled(column: Column, labels: Sequence[Any], first: Iterable[Any] = ()) -> Column:
    """The column with new labels for its levels. Equal ones merge, and None is missing.

    Its levels begin with those `first`, in their order.
    """
    position = dict(zip(first, count()))
    recode = [-1 if x is None else position.setdefault(x, len(position)) for x in labels]
    codes = column.values
    if recode != list(range(len(recode))):
        codes = np.array([*recode, -1], dtype=np.int32)[codes]
    return from_codes(column.name, column.kind, codes, list(position), column.ordered)


def tidy(label: Any) -> Any:
    """Text without the spaces around it, its accents in one form, and None if it is blank."""
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    if not isinstance(label, str):
        return label
    return unicodedata.normalize("NFC", label.strip(SPACES)) or None


def as_decimals(values: Array) -> Array:
    """Float32 values as the decimals of up to seven digits that they stand for, such as 0.2.

    The steps are plain arithmetic, so that SQL can repeat them.
    """
    values = values.astype(float)
    with np.errstate(all="ignore"):
        size = np.abs(values)
        usual = (size > 1e-15) & (size < 1e7)
        unit = _POWERS_OF_TEN[np.where(usual, 6 - np.floor(np.log10(size)), 0).astype(int)]
        short = np.floor(values * unit + 0.5) / unit
        return np.where(usual & (np.abs(short - values) <= size * 2.0**-24), short, values)


def from_pandas(name: str, series: pd.Series) -> Column:
    dtype: Any = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        array: Any = series.array
        single = dtype.categories.dtype == np.float32
        levels = (as_decimals(dtype.categories.to_numpy()) if single else dtype.categories).tolist()
        return from_codes(name, "category", array.codes, levels, bool(dtype.ordered))
    if dtype.kind in "biuf":
        if not hasattr(dtype, "numpy_dtype"):
            return from_numbers(name, series.to_numpy())
        filled = series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return from_numbers(name, filled, series.isna().to_numpy())
    if dtype.kind in "mM":
        return _opaque(name, "date", series)
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):  # lists and the like, or Stata's .a to .z
        marks = [type(value).__name__ == "StataMissingValue" for value in series]
        if not any(marks):
            return _opaque(name, "other", series)
        return from_pandas(name, series.mask(marks, series.map(str)))
    return _from_objects(name, series, codes, np.asarray(distinct, dtype=object))


def _opaque(name: str, kind: Kind, series: pd.Series) -> Column:
    return Column(name, kind, series.array, mask_or_none(series.isna().to_numpy()))


def _from_objects(name: str, series: pd.Series, codes: Array, distinct: Array) -> Column:
    """Judge a column by its distinct values, since its dtype does not tell."""
    content = pd.api.types.infer_dtype(distinct)
    if content.startswith("mixed") and (blank := [x for x in distinct if tidy(x) is None]):
        return from_pandas(name, series.mask(series.isin(blank)))  # empty cells among numbers
    if content in ("string", "bytes", "interval"):
        return from_codes(name, "text", codes, distinct.tolist())
    if content in _DATES:
        dates = pd.to_datetime(series, errors="coerce") if content == "date" else series
        return _opaque(name, "date", dates.infer_objects())
    if any(isinstance(value, str) for value in distinct):  # a spreadsheet's 0, 1, 2, "3+"
        return relabelled(Column(name, "text", codes), [*map(as_text, distinct)])
    if content == "boolean":
        return from_numbers(name, np.append(distinct, False).astype(bool)[codes], codes < 0)
    if content in _NUMBERS or all(map(_is_real, distinct)):
        numbers = np.array([*distinct, 0]) if content == "integer" else np.append(distinct, 0)
        real = np.float32 if all(isinstance(value, np.float32) for value in distinct) else float
        numbers = numbers if numbers.dtype.kind == "i" else numbers.astype(real)
        return from_numbers(name, numbers[codes], codes < 0)
    if content == "complex":
        return _opaque(name, "other", series)
    return from_codes(name, "text", codes, distinct.tolist())  # enums, UUIDs, tuples


def _is_real(value: Any) -> bool:
    return hasattr(value, "__float__") and not isinstance(value, complex)


def as_text(value: Any) -> str:
    """The value as a file would spell it: 2.0 is "2"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_number(value: Any) -> float | None:
    """The number that a file reader would make of this label, if any."""
    if isinstance(value, str):
        value = {"true": 1, "false": 0}.get(value.strip().lower(), value)
        if isinstance(value, str) and "_" in value:  # float() reads "1_2" as 12
            return None
    try:
        number = float(str(value) if isinstance(value, np.float32) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
