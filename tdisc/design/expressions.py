"""Evaluate one factor of a formula on chosen rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design.columns import Column, from_numbers, from_pandas
from tdisc.design.scope import Categories, Snapshot
from tdisc.design.terms.tree import Node, evaluate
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
class Code:
    """Python source whose names are bound. It runs what the tree's operations cannot.

    Attributes:
        states: What each stateful transform learnt on its first evaluation.
    """

    source: str
    variables: Snapshot
    states: list[dict[str, Any]]

    def run(self, inputs: list[Column]) -> Any:
        # Floats first: integers overflow silently, and booleans add as "or".
        try:
            return self._run(inputs, floats=True)
        except (TypeError, ValueError, LookupError):  # a & b, table[a], a category's new level
            texts = [replace(x, kind="text") if x.is_labelled else x for x in inputs]
            ordered = [x if x.ordered else text for x, text in zip(inputs, texts, strict=True)]
            try:
                return self._run(ordered, floats=False)
            except TypeError as error:
                if "new category" not in str(error):
                    raise
                return self._run(texts, floats=False)

    def _run(self, inputs: list[Column], floats: bool) -> Any:
        namespace = {
            **self.variables,
            "_states": self.states,
            "_series": lambda position: inputs[position].series(floats),
            "_whole": lambda position: inputs[position].series(floats=False),
        }
        with np.errstate(all="ignore"):
            return eval(self.source, namespace)


@dataclass(frozen=True, eq=False)
class Expression:
    """A column, a tree of known operations on columns, or other code.

    Attributes:
        key: The same for all spellings of it.
        inputs: The columns that it reads.
        required: Those whose missing values it does not handle itself.
        body: None for a plain column.
        rowwise: Whether a row's value ignores the other rows; None if its form does not tell.
        decimals: Whether float32 inputs are read as the decimals that they print as. That takes
            time, and matters only to comparisons, rounding and levels.
        first_field: The number of a basis' first column.
        marked: A tree's call to `C`. Like `order`, it serves only to learn the levels.
        order: The order of a computed category's levels.
    """

    name: str
    key: str
    inputs: tuple[str, ...]
    required: tuple[str, ...]
    body: Node | Code | None = None
    rowwise: bool | None = True
    decimals: bool = False
    first_field: int = 1
    marked: Categories | None = None
    order: tuple[str, ...] | None = None

    @property
    def is_column(self) -> bool:
        """Whether its values are a column's own, as for x and C(x)."""
        return self.body is None or (isinstance(self.body, Node) and self.body.op == "column")

    @property
    def constants(self) -> set[Any]:
        return self.body.constants() if isinstance(self.body, Node) else set()

    def evaluate(self, columns: Columns, rows: Array | None) -> Value:
        if self.body is None:
            return Value([columns[self.inputs[0]]], rows)
        if self.is_column:
            return Value([replace(columns[self.inputs[0]], name=self.name)], rows, self.marked)
        inputs = [columns[name].take(rows) for name in self.inputs]
        if self.decimals:
            inputs = [column.as_decimals() for column in inputs]
        try:
            if isinstance(self.body, Code):
                result = self.body.run(inputs)
            else:
                result = evaluate(self.body, dict(zip(self.inputs, inputs, strict=True)))
        except Exception as error:
            kinds = ", ".join(f"{column.name!r}: {column.kind}" for column in inputs)
            raise TdiscError(
                f"Cannot compute {self.name} ({kinds}). {type(error).__name__}: {error}. "
                "Correct the term, or compute it as a column of the data."
            ) from error
        marked = self.marked
        if isinstance(result, Categories):
            result, marked = result.data, replace(result, data=None)
        return Value(self._columns(result, len(inputs[0].values)), marked=marked)

    def _columns(self, result: Any, n: int) -> list[Column]:
        if isinstance(result, Column):
            return [replace(result, name=self.name)]
        about = getattr(result, "__formulaic_metadata__", None)
        if about is not None:
            result = result.__wrapped__
        if isinstance(result, np.ndarray) and result.ndim == 2:
            first = self.first_field if isinstance(self.body, Node) else 0
            fields = getattr(about, "column_names", None) or range(first, first + result.shape[1])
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
