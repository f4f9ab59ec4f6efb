"""What a column was in the fit, and how the same column in new data is made to match."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design.checks import Faults
from tdisc.design.columns import (
    Column,
    Kind,
    as_number,
    as_text,
    from_numbers,
    from_pandas,
    listed,
    relabelled,
)
from tdisc.design.dates import as_dates, clock_of, on_clock
from tdisc.design.expressions import Code, Expression
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

_ROWS_PER_CODE = 20  # labels that are rarer than this, on average, may identify a row
_MOST_LETTERS = 8  # each costs a nested call in SQL, and SQLite allows about 30
_WORDS = {"number": "numbers", "bool": "booleans", "date": "dates", "other": "other objects"}


def as_numbers(column: Column, refusal: str) -> Array:
    """A complete column as floats. Categories must have numbers as their labels."""
    if column.is_numeric:
        return column.values.astype(float)
    labels = column.values[:3]
    if column.is_labelled:
        labels = column.labels
        if all(isinstance(label, int | float) for label in labels):
            return column.each(as_number, None, float)
        labels.sort(key=lambda label: as_number(label) is not None)
    raise TdiscError(f"{refusal}: {listed(labels)}. Convert them with pd.to_numeric.")


@dataclass(frozen=True)
class Variable:
    """A column's type in the fit. Another file may store the same values as another type.

    Attributes:
        levels: The labels that another type would spell differently, such as "01" or 1. For a
            category that Python code reads, all of them.
        digits: The length of codes with leading zeros, where the codes themselves are not kept.
        letters: The letters beyond ASCII in text that a term works on, which SQL must respell.
        single: Whether it was float32.
        clock: See `clock_of`.
        watched: Whether to warn of missing-value codes, of which the fit had none.
    """

    name: str
    kind: Kind
    levels: tuple[Any, ...] = ()
    ordered: bool = False
    digits: int = 0
    letters: str = ""
    single: bool = False
    clock: str | None = None
    watched: bool = False

    @classmethod
    def of(cls, column: Column, rows: Array | None, readers: Sequence[Expression]) -> "Variable":
        """`readers` are the expressions that read the column."""
        name, kind = column.name, column.kind
        if not column.is_labelled:
            return cls(name, kind, single=column.single, clock=clock_of(column))
        if kind == "category" and any(isinstance(x.body, Code) for x in readers):
            return cls(name, kind, tuple(column.levels), column.ordered)
        column = column.take(rows)
        labels = column.labels
        kept, digits, letters = [], 0, ""
        if any(x.is_column for x in readers) or len(labels) * _ROWS_PER_CODE <= len(column.values):
            kept = [x for x in labels if not isinstance(x, str) or as_number(x) is not None]
        else:
            padded = {len(x) for x in labels if isinstance(x, str) and x.isdigit() and x[0] == "0"}
            digits = padded.pop() if len(padded) == 1 else 0
        if not all(x.is_column for x in readers):
            counts = Counter("".join(x for x in labels if isinstance(x, str) and not x.isascii()))
            accented = [x for x, _ in counts.most_common() if x.isalpha() and not x.isascii()]
            letters = "".join(sorted(accented[:_MOST_LETTERS]))
        return cls(name, kind, tuple(kept), column.ordered, digits, letters)

    def conform(self, column: Column, faults: Faults) -> Column:
        if self.kind in ("text", "category"):
            return self._as_labels(column.labelled(), faults)
        if column.missing is not None and column.missing.all():
            return self._all_missing(len(column.values))
        if column.is_labelled and (self.kind != "date" or self.clock not in (None, "duration")):
            column = self._parsed(column, faults)
        if self.kind in ("number", "bool") and column.is_numeric:
            if self.kind != column.kind:
                binary = self.kind == "bool" and column.is_binary
                column = replace(column, kind="bool" if binary else "number")
            return replace(column, single=True) if self.single else column
        if column.kind == self.kind and (moved := on_clock(column, self.clock)) is not None:
            return moved
        found = "another kind of time" if column.kind == self.kind else _WORDS.get(column.kind)
        raise self._mismatch(found or "text")

    def _all_missing(self, n: int) -> Column:
        if self.kind != "date":
            return from_numbers(self.name, np.full(n, np.nan))
        unit = "m8[us]" if self.clock == "duration" else "M8[us]"
        column = from_pandas(self.name, pd.Series(np.full(n, "NaT", dtype=unit)))
        return on_clock(column, self.clock) or column

    def _mismatch(self, found: str) -> TdiscError:
        return TdiscError(
            f"Column {self.name!r} held {_WORDS[self.kind]} in the fit, but holds {found} in the "
            f"new data. Convert it to {_WORDS[self.kind]}."
        )

    def _parsed(self, text: Column, faults: Faults) -> Column:
        if self.kind == "date":
            column = as_dates(text)
        else:
            column = from_numbers(self.name, text.each(as_number, None, float))
        if column.missing is not None and (unread := column.missing & (text.values >= 0)).any():
            labels = text.take(np.flatnonzero(unread)).labels
            cause = f"text in {self.name!r}, which must hold {_WORDS[self.kind]}"
            faults.add(unread, cause, self._mismatch(f"text ({listed(labels)})"))
        return column

    @cached_property
    def _known(self) -> frozenset[Any]:
        return frozenset(self.levels)

    @cached_property
    def _by_text(self) -> dict[str, Any]:
        return {str(level): level for level in self.levels}

    @cached_property
    def _by_number(self) -> dict[float | None, list[Any]]:
        found: dict[float | None, list[Any]] = {}
        for level in self.levels:
            found.setdefault(as_number(level), []).append(level)
        return found

    def spellings(self, label: Any) -> list[Any]:
        """The fit's spellings of a label: "01" for 1, or 1 for "1", but never "01" for "1"."""
        if label in self._known or (isinstance(label, str) and not self.levels):
            return [label]
        is_text, number = isinstance(label, str), as_number(label)
        if number is None:
            return [self._by_text.get(str(label), label if self.levels else str(label))]
        alike = [x for x in self._by_number.get(number, []) if isinstance(x, str) != is_text]
        if alike or is_text or not all(isinstance(x, str) for x in self.levels):
            return alike or [label]
        return [as_text(label).zfill(self.digits)]

    def _as_labels(self, column: Column, faults: Faults) -> Column:
        spellings = [*map(self.spellings, column.levels)]
        for code, fitted in enumerate(spellings):
            if len(fitted) > 1 and (rows := column.values == code).any():
                refusal = TdiscError(
                    f"Column {self.name!r} holds {column.levels[code]!r} in the new data, which "
                    f"could be any of the fitted levels {listed(fitted)}. Read the column as text."
                )
                faults.add(rows, f"an ambiguous level of {self.name!r}", refusal)
        column = Column(self.name, self.kind, column.values, ordered=self.ordered)
        return relabelled(column, [fitted[0] for fitted in spellings], first=self.levels)
