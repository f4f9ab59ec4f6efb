"""What a fit remembers of its data, and the arrays that it makes of any frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from tdisc.core.sample import Assignment, Sample
from tdisc.design.checks import depends_on_batch
from tdisc.design.clusters import clusterings
from tdisc.design.columns import Column
from tdisc.design.expressions import Columns, Expression
from tdisc.design.layout import Layout
from tdisc.design.outcome import Labels, Outcome, one_value, outcome_column
from tdisc.design.roles import Roles
from tdisc.design.rows import (
    Rows,
    check_repeats,
    complete_rows,
    costs_of,
    propensities_of,
    usable_rows,
    weights_of,
)
from tdisc.design.tables import Table
from tdisc.design.variables import Variable
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Treatment:
    """How the treatment is coded and adjusted for.

    Attributes:
        controls: The confounders' right-hand side and their columns; None for the regressors.
        learner: The user's regressor for the nuisance fits, or None.
    """

    arms: Labels
    controls: str | None = None
    layout: Layout | None = None
    learner: Any = None


@dataclass(frozen=True, eq=False)
class Schema:
    """The recipe for the design matrix: levels, knots and centres, but no rows.

    Attributes:
        roles: The columns of weights, clusters, cost and treatment.
        response: How the outcome is computed and coded.
        layout: The regressors' factors, and the design columns that were kept.
        variables: The type that each input column had in the fit.
    """

    formula: str
    roles: Roles
    response: Outcome
    layout: Layout
    variables: Mapping[str, Variable]
    assignment: Treatment | None = None

    @property
    def outcome(self) -> str:
        return self.response.expression.name

    @property
    def kind(self) -> Literal["binary", "amount"]:
        return "amount" if self.response.labels is None else "binary"

    @property
    def positive(self) -> Any:
        """The outcome's label that counts as 1; None for an amount."""
        return None if self.response.labels is None else self.response.labels.positive

    @property
    def weights(self) -> str | None:
        return self.roles.weights

    @property
    def freq_weights(self) -> str | None:
        return self.roles.freq_weights

    @property
    def groups(self) -> tuple[str, ...]:
        """The columns behind the fitted sample's `groups` and `second_groups`."""
        return self.roles.groups

    @property
    def cost(self) -> str | None:
        return self.roles.cost

    @property
    def treatment(self) -> str | None:
        return self.roles.treatment

    @property
    def treated(self) -> Any:
        """The treatment's label that counts as treated."""
        return None if self.assignment is None else self.assignment.arms.positive

    @property
    def propensity(self) -> str | float | None:
        return self.roles.propensity

    @property
    def controls(self) -> str | None:
        """The confounders as the user wrote them; None if they are the regressors."""
        return None if self.assignment is None else self.assignment.controls

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(slot.name for slot in self.layout.slots)

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """The positions of each term's columns. A term with none left is not listed."""
        terms: dict[str, list[int]] = {}
        for position, slot in enumerate(self.layout.slots):
            terms.setdefault(slot.term, []).append(position)
        return terms

    @cached_property
    def discrete(self) -> tuple[bool, ...]:
        """Whether each column comes from categories, booleans and 0/1 columns only."""
        return tuple(slot.discrete for slot in self.layout.slots)

    def matrix(self, newdata: Any) -> tuple[Array, Array, pd.Index]:
        """The design matrix of the complete rows, their positions, and the index of all rows."""
        table = Table(newdata)
        expressions = self.layout.expressions
        columns = self._read(table, expressions)
        required = [columns[name] for name in required_columns(expressions)]
        rows = complete_rows(len(table.index), required)
        return self.layout.matrix(columns, rows), rows.positions, table.index

    def design(self, newdata: Any) -> "Design":
        """Held-out rows with their outcome, weights, groups, cost and treatment, as in the fit."""
        table = Table(newdata)
        response = self.response.expression
        if not self.response.rowwise:
            raise depends_on_batch(f"The outcome {response.name}")
        controls = None if self.assignment is None else self.assignment.layout
        expressions = self.layout.expressions + (controls.expressions if controls else [])
        plain = self.roles.columns + (list(response.inputs) if response.source is None else [])
        columns = {name: table.column(name) for name in plain}
        columns |= self._read(table, [*expressions, response] if response.source else expressions)
        required = required_columns([response, *expressions])
        rows = usable_rows(len(table.index), columns, required, self.roles)
        check_repeats(self.roles, rows.n, len(self.columns))
        y = self.response.encode(outcome_column(response, response.evaluate(columns, rows.subset)))
        x = self.layout.matrix(columns, rows)
        clusters = clusterings([columns[name].take(rows.subset).labelled() for name in self.groups])
        confounders = x if controls is None else controls.matrix(columns, rows)
        sample = self.sample(x, y, confounders, clusters.values(), columns, rows)
        return Design(sample, self, table.index, rows.positions, rows.dropped, ())

    def sample(
        self,
        x: Array,
        y: Array,
        controls: Array,
        clusters: Iterable[Array],
        columns: Columns,
        rows: Rows,
    ) -> Sample:
        """The arrays of these rows, with the weights, cost and treatment read from `columns`."""
        used = {name: columns[name].take(rows.subset) for name in self.roles.columns}
        groups, second_groups, *_ = *clusters, None, None
        return Sample.of(
            x,
            y,
            None if self.weights is None else weights_of(used[self.weights]),
            groups,
            amount=self.kind == "amount",
            second_groups=second_groups,
            cost=None if self.cost is None else costs_of(used[self.cost]),
            assignment=self._assignment(controls, used),
        )

    def _assignment(self, controls: Array, used: Columns) -> Assignment | None:
        if self.assignment is None or self.treatment is None:
            return None
        arms, known = self.assignment.arms, self.propensity
        treated = arms.encode(used[self.treatment].labelled())
        if treated.min() == treated.max():
            label = arms.positive if treated[0] else arms.negative
            raise one_value("treatment", self.treatment, label)
        chance = np.full(len(treated), known) if isinstance(known, float) else None
        if isinstance(known, str):
            chance = propensities_of(used[known])
        return Assignment(treated, controls, chance, self.assignment.learner)

    def _read(self, table: Table, expressions: Iterable[Expression]) -> dict[str, Column]:
        names = dict.fromkeys(name for expression in expressions for name in expression.inputs)
        columns = {name: table.column(name) for name in names}
        if not len(table.index):  # an empty frame's types mean nothing
            return columns
        return {name: self.variables[name].conform(column) for name, column in columns.items()}


@dataclass(frozen=True, eq=False)
class Design:
    """A frame as arrays.

    Attributes:
        index: The labels of all the frame's rows.
        rows: The positions of the rows in `sample`, ascending. Frequency weights repeat them.
        dropped: The number of the frame's rows left out, by reason.
        dropped_columns: Design columns left out as constant or collinear.
        notes: What the reader of a summary must know about the data.
    """

    sample: Sample
    schema: Schema
    index: pd.Index
    rows: Array
    dropped: dict[str, int]
    dropped_columns: tuple[str, ...]
    notes: tuple[str, ...] = ()


def required_columns(expressions: Iterable[Expression]) -> list[str]:
    return [name for expression in expressions for name in expression.required]
