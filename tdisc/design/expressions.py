"""Evaluate one factor of a formula on chosen rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design.columns import Column, from_numbers, from_pandas
from tdisc.design.scope import LIBRARY, Categories, Snapshot
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

Columns = Mapping[str, Column]


@dataclass(frozen=True, eq=False)
class Value:
    """What a factor evaluates to: one column, or several as for a spline.

    Attributes:
        rows: Positions still to be taken from the columns. A plain numeric column is not
            copied until it is written into the design.
        marked: The call to `C`, if there was one.
    """

    columns: list[Column]
    rows: Array | None = None
    marked: Categories | None = None

    @property
    def single(self) -> Column:
        return self.columns[0].take(self.rows)


@dataclass(frozen=True, eq=False)
class Expression:
    """A column, or code whose names are bound.

    Attributes:
        inputs: The columns that it reads.
        required: Those whose missing values it does not handle itself.
        source: The code, or None for a plain column.
        states: What each stateful transform learnt on its first evaluation.
        rowwise: Whether a row's value ignores the other rows; None if its form does not tell.
    """

    name: str
    inputs: tuple[str, ...]
    required: tuple[str, ...]
    source: str | None = None
    variables: Snapshot = field(default_factory=Snapshot)
    states: dict[int, dict[str, Any]] = field(default_factory=dict)
    rowwise: bool | None = True

    def evaluate(self, columns: Columns, rows: Array | None) -> Value:
        if self.source is None:
            return Value([columns[self.inputs[0]]], rows)
        inputs = [columns[name].take(rows) for name in self.inputs]
        try:
            # Floats first: integers overflow silently, and booleans add as "or".
            try:
                result = self._run(self.source, inputs, floats=True)
            except (TypeError, ValueError, LookupError):  # a & b, ~a, table[a]
                result = self._run(self.source, inputs, floats=False)
        except Exception as error:
            kinds = ", ".join(f"{column.name!r}: {column.kind}" for column in inputs)
            raise TdiscError(
                f"Cannot compute {self.name} ({kinds}). {type(error).__name__}: {error}. "
                "Correct the term, or compute it as a column of the data."
            ) from error
        marked = None
        if isinstance(result, Categories):
            result, marked = result.data, replace(result, data=None)
        return Value(self._columns(result, len(inputs[0].values)), marked=marked)

    def _run(self, source: str, inputs: list[Column], floats: bool) -> Any:
        namespace = {
            **self.variables,
            "__builtins__": LIBRARY,
            "_library": LIBRARY,
            "_states": self.states,
            "_column": inputs.__getitem__,
            "_series": lambda position: inputs[position].series(floats),
            "_whole": lambda position: inputs[position].series(floats=False),
        }
        with np.errstate(all="ignore"):
            return eval(_compiled(source), namespace)

    def _columns(self, result: Any, n: int) -> list[Column]:
        if isinstance(result, Column):
            return [replace(result, name=self.name)]
        about = getattr(result, "__formulaic_metadata__", None)
        if about is not None:
            result = result.__wrapped__
        if isinstance(result, np.ndarray) and result.ndim == 2:
            fields = getattr(about, "column_names", None) or range(result.shape[1])
            result = dict(zip(fields, result.T, strict=True))
        if not isinstance(result, dict | pd.DataFrame):
            column = self._column(self.name, result, n)
            categorical = about is not None and about.kind.value == "categorical"
            return [column.labelled() if categorical else column]
        redundant = about.drop_field if about is not None and about.spans_intercept else None
        return [
            self._column(f"{self.name}[{key}]", values, n)
            for key, values in result.items()
            if key != redundant
        ]

    def _column(self, name: str, values: Any, n: int) -> Column:
        if not pd.api.types.is_list_like(values) or np.shape(values) != (n,):
            raise TdiscError(
                f"{self.name} does not give one value for each row. Compute it as a column of "
                "the data, and use that column's name."
            )
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            return from_numbers(name, values)
        return from_pandas(name, values if isinstance(values, pd.Series) else pd.Series(values))


@lru_cache(maxsize=1024)
def _compiled(source: str) -> CodeType:
    return compile(source, "<formula>", "eval")
