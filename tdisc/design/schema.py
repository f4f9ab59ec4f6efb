"""What a fit remembers of its data, and the arrays that it makes of any frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tdisc.core.sample import Sample
from tdisc.design.checks import depends_on_batch
from tdisc.design.columns import Column
from tdisc.design.expressions import Columns, Expression
from tdisc.design.factors import Factor
from tdisc.design.layout import Slot, fill
from tdisc.design.outcome import Outcome, outcome_labels
from tdisc.design.rows import Rows, clusters_of, complete_rows, usable_rows, weights_of
from tdisc.design.tables import Table
from tdisc.design.variables import Variable
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Schema:
    """The recipe for the design matrix: levels, knots and centres, but no rows.

    Attributes:
        weights, groups: Column names, or None.
        response: How the outcome is computed and coded.
        factors: Every factor of the formula, even if its columns were dropped.
        slots: The design columns that were kept.
        variables: The type that each input column had in the fit.
    """

    formula: str
    weights: str | None
    groups: str | None
    response: Outcome
    factors: tuple[Factor, ...]
    slots: tuple[Slot, ...]
    variables: Mapping[str, Variable]

    @property
    def outcome(self) -> str:
        return self.response.expression.name

    @property
    def positive(self) -> Any:
        """The outcome's label that counts as 1."""
        return self.response.positive

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(slot.name for slot in self.slots)

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """The positions of each term's columns. A term with none left is not listed."""
        terms: dict[str, list[int]] = {}
        for position, slot in enumerate(self.slots):
            terms.setdefault(slot.term, []).append(position)
        return terms

    @cached_property
    def discrete(self) -> tuple[bool, ...]:
        """Whether each column comes from categories, booleans and 0/1 columns only."""
        return tuple(slot.discrete for slot in self.slots)

    def matrix(self, newdata: Any) -> tuple[Array, Array, pd.Index]:
        """The design matrix of the complete rows, their positions, and the index of all rows."""
        table = Table(newdata)
        expressions = [factor.expression for factor in self.factors]
        columns = self._read(table, expressions)
        required = [columns[name] for name in required_columns(expressions)]
        rows = complete_rows(len(table.index), required)
        return self._fill(columns, rows), rows.positions, table.index

    def design(self, newdata: Any) -> "Design":
        """Held-out rows with their outcome, weights and groups, coded as in the fit."""
        table = Table(newdata)
        response = self.response.expression
        if not self.response.rowwise:
            raise depends_on_batch(f"The outcome {response.name}")
        expressions = [factor.expression for factor in self.factors]
        extras = [name for name in (self.weights, self.groups) if name is not None]
        plain = [*extras, *response.inputs] if response.source is None else extras
        columns = {name: table.column(name) for name in plain}
        columns |= self._read(table, [*expressions, response] if response.source else expressions)
        required = [*required_columns([response, *expressions]), *extras]
        rows = usable_rows(len(table.index), columns, required, self.weights)
        y = self.response.encode(outcome_labels(response, response.evaluate(columns, rows.subset)))
        sample = sample_of(self._fill(columns, rows), y, columns, rows, self.weights, self.groups)
        return Design(sample, self, table.index, rows.positions, rows.dropped, ())

    def _read(self, table: Table, expressions: Iterable[Expression]) -> dict[str, Column]:
        names = dict.fromkeys(name for expression in expressions for name in expression.inputs)
        columns = {name: table.column(name) for name in names}
        if not len(table.index):  # an empty frame's types mean nothing
            return columns
        return {name: self.variables[name].conform(column) for name, column in columns.items()}

    def _fill(self, columns: Columns, rows: Rows) -> Array:
        if not rows.n:
            return np.empty((0, len(self.slots)), order="F")
        values = {x: x.expression.evaluate(columns, rows.subset) for x in self.factors}
        return fill(self.slots, values, rows.n)


@dataclass(frozen=True, eq=False)
class Design:
    """A frame as arrays.

    Attributes:
        index: The labels of all the frame's rows.
        rows: The positions of the rows in `sample`.
        dropped: The number of rows left out, by reason.
        dropped_columns: Design columns left out as constant or collinear.
    """

    sample: Sample
    schema: Schema
    index: pd.Index
    rows: Array
    dropped: dict[str, int]
    dropped_columns: tuple[str, ...]


def required_columns(expressions: Iterable[Expression]) -> list[str]:
    return [name for expression in expressions for name in expression.required]


def sample_of(
    x: Array, y: Array, columns: Columns, rows: Rows, weights: str | None, groups: str | None
) -> Sample:
    w = None if weights is None else weights_of(columns[weights].take(rows.subset))
    clusters = None if groups is None else clusters_of(columns[groups].take(rows.subset))
    return Sample.of(x, y, w, clusters)
