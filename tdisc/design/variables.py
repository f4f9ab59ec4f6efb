"""What a column was in the fit, and how the same column in new data is made to match."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tdisc.design.columns import Column, Kind, as_text, from_codes, from_numbers, listed
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

_MOST_KEPT = 2000  # text with more distinct values is data, which a schema does not hold
_WORDS = {"number": "numbers", "bool": "booleans", "date": "dates", "other": "other objects"}


def as_number(value: Any) -> float | None:
    """The number that a file reader would make of this label, if any."""
    if isinstance(value, str):
        value = {"true": 1, "false": 0}.get(value.strip().lower(), value)
        if isinstance(value, str) and "_" in value:  # float() reads "1_2" as 12
            return None
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def as_numbers(column: Column, refusal: str) -> Array:
    """A complete column as floats. Categories must have numbers as their labels."""
    if column.is_numeric:
        return column.values.astype(float)
    labels = column.values[:3]
    if column.is_labelled:
        labels = [column.levels[code] for code in column.used()]
        if all(isinstance(label, int | float) for label in labels):
            return np.array([as_number(level) for level in column.levels], float)[column.values]
        labels.sort(key=lambda label: as_number(label) is not None)
    raise TdiscError(f"{refusal}: {listed(labels)}. Convert them with pd.to_numeric.")


@dataclass(frozen=True)
class Variable:
    """A column's type in the fit. Another file may store the same values as another type."""

    name: str
    kind: Kind
    levels: tuple[Any, ...]
    ordered: bool

    @classmethod
    def of(cls, column: Column) -> "Variable":
        kept = column.kind == "category" or len(column.levels) <= _MOST_KEPT
        return cls(column.name, column.kind, tuple(column.levels) if kept else (), column.ordered)

    def conform(self, column: Column) -> Column:
        if self.kind in ("text", "category"):
            return self._as_labels(column.labelled())
        if self.kind in ("number", "bool") and column.is_labelled:
            column = self._as_numbers(column)
        if column.kind == self.kind or (column.missing is not None and column.missing.all()):
            return column
        if self.kind in ("number", "bool") and column.is_numeric:
            binary = self.kind == "bool" and np.isin(column.values, (0, 1))
            if column.missing is not None:
                binary = binary | column.missing
            return replace(column, kind="bool" if np.all(binary) else "number")
        raise self._mismatch(_WORDS.get(column.kind, "text"))

    def _mismatch(self, found: str) -> TdiscError:
        return TdiscError(
            f"Column {self.name!r} held {_WORDS[self.kind]} in the fit, but holds {found} in the "
            f"new data. Convert it to {_WORDS[self.kind]}."
        )

    def _as_numbers(self, column: Column) -> Column:
        numbers = np.array([*map(as_number, column.levels), None], dtype=float)[column.values]
        unread = np.isnan(numbers) & (column.values >= 0)
        if unread.any():
            labels = [column.levels[code] for code in np.unique(column.values[unread])]
            raise self._mismatch(f"text ({listed(labels)})")
        return from_numbers(self.name, numbers)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {level: position for position, level in enumerate(self.levels)}

    @cached_property
    def _by_text(self) -> dict[str, Any]:
        return {str(level): level for level in self.levels}

    @cached_property
    def _by_number(self) -> dict[float | None, list[Any]]:
        found: dict[float | None, list[Any]] = {}
        for level in self.levels:
            found.setdefault(as_number(level), []).append(level)
        return found

    def _fitted_label(self, label: Any) -> Any:
        """The fit's spelling of a label: "01" for 1, or 1 for "1", but never "01" for "1"."""
        if label in self._positions:
            return label
        is_text, number = isinstance(label, str), as_number(label)
        if number is None:
            return self._by_text.get(str(label), label)
        alike = [x for x in self._by_number.get(number, []) if isinstance(x, str) != is_text]
        if len(alike) > 1:
            raise TdiscError(
                f"Column {self.name!r} holds {label!r} in the new data, which could be any of the "
                f"fitted levels {listed(alike)}. Read the column as text."
            )
        if alike:
            return alike[0]
        return as_text(label) if all(isinstance(x, str) for x in self.levels) else label

    def _as_labels(self, column: Column) -> Column:
        positions = dict(self._positions)
        recode = [
            positions.setdefault(self._fitted_label(label), len(positions))
            for label in column.levels
        ]
        codes = column.values
        if recode != list(range(len(recode))):
            codes = np.array([*recode, -1], dtype=np.int32)[codes]
        return from_codes(self.name, self.kind, codes, list(positions), self.ordered)
