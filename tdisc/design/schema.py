"""What a fit remembers of its data, and the arrays that it makes of any frame."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from tdisc.core.sample import Sample
from tdisc.design.checks import REFUSE, Faults, depends_on_batch, failing_rows
from tdisc.design.clusters import clusterings
from tdisc.design.codes import code_note
from tdisc.design.columns import Column
from tdisc.design.expressions import Columns, Expression
from tdisc.design.layout import Layout
from tdisc.design.outcome import Outcome, outcome_column
from tdisc.design.roles import Roles
from tdisc.design.rows import Rows, check_repeats, complete_rows, costs_of, raw_weights, usable_rows
from tdisc.design.tables import Table
from tdisc.design.treatment import Treatment
from tdisc.design.variables import Variable
from tdisc.errors import check_choice, warn
from tdisc.numerics.arrays import Array, take_rows

_BATCH = 100  # in fewer new rows, a value can be far from the others by chance


@dataclass(frozen=True, eq=False)
class Schema(Roles):
    """The recipe for the design matrix: levels, knots and centres, but no rows.

    Attributes:
        response: How the outcome is computed and coded.
        layout: The regressors' factors, and the design columns that were kept.
        variables: The type that each input column had in the fit.
    """

    formula: str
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
    def treated(self) -> Any:
        """The treatment's label that counts as treated."""
        return None if self.assignment is None else self.assignment.arms.positive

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

    @property
    def absorbed(self) -> tuple[str, ...]:
        """The terms right of "|". They are fitted like any other, but not reported."""
        return self.layout.absorbed

    def written(self, term: str) -> str:
        """A term as the user wrote it: a fixed effect needs no C()."""
        return re.sub(r"(?<![^:])C\(([^,():]+)\)", r"\1", term) if term in self.absorbed else term

    @cached_property
    def discrete(self) -> tuple[bool, ...]:
        """Whether each column comes from categories, booleans and 0/1 columns only."""
        return tuple(all(x.discrete for x, _ in slot.parts) for slot in self.layout.slots)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """For each column, text that is the same for x:z and z:x, or for g and C(g)."""
        fields = ([x.key(field) for x, field in slot.parts] for slot in self.layout.slots)
        return tuple(":".join(sorted(keys)) for keys in fields)

    def matrix(self, newdata: Any, errors: str = "raise") -> tuple[Array, Array, pd.Index]:
        """The matrix of the rows that can be scored, their positions, and all rows' index."""
        x, rows, index, _ = self.scorable(newdata, errors)
        return np.asarray(x), rows, index

    def scorable(
        self, newdata: Any, errors: str = "raise"
    ) -> tuple[Array, Array, pd.Index, dict[str, int]]:
        """As `matrix`, which may be `Banded` here, and the number of rows left out, by cause.

        Rows with "missing values" are always left out. Other rows that cannot be scored are
        refused, or with `errors="nan"` left out too.
        """
        check_choice("errors", errors, ("raise", "nan"))
        table, expressions = Table(newdata), self.layout.expressions
        unread, undefined = Faults(errors == "nan"), Faults(errors == "nan")
        columns = self._read(table, expressions, unread)
        rows = Rows(len(table))
        for mask, cause in unread.found:
            rows = rows.without(rows.among(mask), cause)
        rows = complete_rows(rows, [columns[name] for name in required_columns(expressions)])
        for expression in expressions if errors == "nan" else ():
            failing = failing_rows(expression, columns, rows.positions)
            rows = rows.without(failing, f"an error in {expression.name!r}")
        x = self.layout.matrix(columns, rows, undefined)
        if undefined.found:
            kept = np.arange(rows.n)
            for mask, cause in undefined.found:
                rows, kept = rows.without(mask[kept], cause), kept[~mask[kept]]
            x = take_rows(x, kept)
        return x, rows.positions, table.index, rows.dropped

    def design(self, newdata: Any) -> "Design":
        """Held-out rows with their outcome, weights, groups, cost and treatment, as in the fit."""
        table = Table(newdata)
        response = self.response.expression
        if not self.response.rowwise:
            raise depends_on_batch(f"The outcome {response.name}")
        controls = None if self.assignment is None else self.assignment.layout
        expressions = self.layout.expressions + (controls.expressions if controls else [])
        plain = self.role_columns + (list(response.inputs) if response.is_column else [])
        columns = {name: table.column(name) for name in plain}
        computed = [] if response.is_column else [response]
        columns |= self._read(table, expressions + computed, REFUSE)
        required = required_columns([response, *expressions])
        rows = usable_rows(len(table), columns, required, self)
        check_repeats(self, rows.n, self.layout.stored_width(rows.n))
        y = self.response.encode(outcome_column(response, response.evaluate(columns, rows.subset)))
        x = self.layout.matrix(columns, rows)
        clusters = clusterings([columns[name].take(rows.subset).labelled() for name in self.groups])
        confounders = x if controls is None else controls.matrix(columns, rows)
        sample = self.sample(x, y, confounders, clusters.values(), columns, rows)
        for note in rows.notes:
            warn(note)
        return Design(sample, self, table.index, rows.subset, rows.dropped, (), rows.notes)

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
        used = {name: columns[name].take(rows.subset) for name in self.role_columns}
        groups, second_groups, *_ = *clusters, None, None
        assignment, known = None, self.propensity
        if self.assignment is not None and self.treatment is not None:
            chance = used[known] if isinstance(known, str) else known
            assignment = self.assignment.read(used[self.treatment], np.asarray(controls), chance)
        w = None if self.weights is None else raw_weights(used[self.weights])
        return Sample.of(
            x,
            y,
            None if w is None else w / w.max(),  # so that their sum cannot overflow
            groups,
            amount=self.kind == "amount",
            second_groups=second_groups,
            cost=None if self.cost is None else costs_of(used[self.cost]),
            assignment=assignment,
            categories=self.layout.categories,
        )

    def _read(
        self, table: Table, expressions: Sequence[Expression], faults: Faults
    ) -> dict[str, Column]:
        names = dict.fromkeys(name for expression in expressions for name in expression.inputs)
        columns = {name: table.column(name) for name in names}
        if not len(table):  # an empty frame's types mean nothing
            return columns
        columns = {name: self.variables[name].conform(x, faults) for name, x in columns.items()}
        rows = Rows(len(table))
        for name, column in columns.items() if rows.n >= _BATCH else ():
            if self.variables[name].watched and (note := code_note(column, expressions, rows)):
                warn(note)
        return columns


@dataclass(frozen=True, eq=False)
class Design:
    """A frame as arrays.

    Attributes:
        index: The labels of all the frame's rows.
        subset: As `rows`, or None if `sample` has each of the frame's rows once.
        dropped: The number of the frame's rows left out, by reason.
        dropped_columns: Design columns left out as constant or collinear.
        notes: What the reader of a summary must know about the data.
    """

    sample: Sample
    schema: Schema
    index: pd.Index
    subset: Array | None
    dropped: dict[str, int]
    dropped_columns: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def rows(self) -> Array:
        """The positions of the rows in `sample`, ascending. Frequency weights repeat them."""
        return np.arange(len(self.index)) if self.subset is None else self.subset


def required_columns(expressions: Iterable[Expression]) -> list[str]:
    return [name for expression in expressions for name in expression.required]
