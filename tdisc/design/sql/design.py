"""The design columns in SQL, and the condition under which a row can be scored."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from sqlglot import exp

from tdisc.design.cells import Cells
from tdisc.design.checks import LARGEST
from tdisc.design.columns import as_text
from tdisc.design.expressions import Code
from tdisc.design.factors import Categorical, Factor, Numeric
from tdisc.design.schema import Schema
from tdisc.design.sql import arithmetic, reading
from tdisc.design.sql.dialect import Dialect, Sql, among, joined
from tdisc.design.sql.terms import Writer
from tdisc.design.terms.tree import Node, Unknown, call, column
from tdisc.errors import TdiscError

_NOT_TINY = "CASE WHEN ABS(a) < low THEN 0 ELSE a END"
_EXACT = 2**53  # longer whole numbers, such as identifiers, are not compared as doubles


def column_expressions(schema: Schema, dialect: str) -> tuple[list[Sql], Sql]:
    """A DOUBLE for each design column, and a condition that holds where the row can be scored.

    The condition is never NULL. Where it is false, the columns are arbitrary, but never raise.

    Raises:
        TdiscError: Naming a term that SQL cannot compute.
    """
    writing = Dialect(dialect)
    factors = {x: _Fields(x, schema, writing) for x in schema.layout.factors}
    conditions = [condition for fields in factors.values() for condition in fields.conditions()]
    conditions += [_among_cells(cells, factors) for cells in schema.layout.cells]
    columns, checked = [], set()

    def times(a: Sql, b: Sql) -> Sql:
        return arithmetic.combined(writing, "multiply", (a, b), [a, b])

    for slot in schema.layout.slots:
        with _naming(slot.term):
            numeric = tuple(part for part in slot.parts if isinstance(part[0], Numeric))
            labelled = [part for part in slot.parts if part not in numeric]
            product = [reduce(times, (factors[x].field(k) for x, k in numeric))] if numeric else []
            if numeric and numeric not in checked:
                checked.add(numeric)
                conditions.append(writing.write("ABS(a) < b", a=product[0].copy(), b=LARGEST))
            if numeric and writing.strict:  # so that no contrast or coefficient can make it raise
                guard = arithmetic.WITHIN if labelled else _NOT_TINY
                product = [writing.write(guard, a=product[0], low=1e-100, high=LARGEST)]
            product += [factors[x].field(k) for x, k in labelled]
            value = reduce(lambda a, b: writing.write("a * b", a=a, b=b), product)
            columns.append(exp.cast(value, "DOUBLE", copy=False))
    distinct = list(dict.fromkeys(conditions))
    scorable = exp.case().when(joined(exp.And, distinct), "1", copy=False).else_("0", copy=False)
    return columns, exp.EQ(this=scorable, expression=exp.Literal.number(1))


def _among_cells(cells: Cells, fields: dict[Factor, "_Fields"]) -> Sql:
    *leading, last = cells.factors
    ends: dict[tuple[int, ...], list[Any]] = {}
    for *start, end in cells.seen.tolist():
        ends.setdefault(tuple(start), []).append(last.levels[end])
    options = []
    for first, levels in ends.items():
        tests = [fields[x].is_one_of([x.levels[k]]) for x, k in zip(leading, first, strict=True)]
        options.append(joined(exp.And, [*tests, fields[last].is_one_of(levels)]))
    return joined(exp.Or, options)


@contextmanager
def _naming(term: str) -> Iterator[None]:
    try:
        yield
    except (Unknown, TdiscError) as error:
        raise TdiscError(
            f"{term} cannot be written in SQL: {error}. Compute it as a column of the data and of "
            "the table, and refit."
        ) from error


class _Fields:
    """One factor's fields in SQL."""

    def __init__(self, factor: Factor, schema: Schema, dialect: Dialect) -> None:
        self.factor, self.dialect, self.variables = factor, dialect, schema.variables
        self.used = any(x is factor for slot in schema.layout.slots for x, _ in slot.parts)
        expression = factor.expression
        with _naming(expression.name):
            if isinstance(expression.body, Code):
                raise Unknown("it is not made of known operations")
        self.node = expression.body or self._column(expression.inputs[0])
        levels = factor.levels if isinstance(factor, Categorical) else ()
        decimals = expression.decimals or bool(levels)
        letters = [schema.variables[name].letters for name in expression.inputs]
        spelt = [*expression.constants, *levels, *letters]
        self.writer = Writer(dialect, schema.variables, decimals, spelt)

    def _column(self, name: str) -> Node:
        return column(name, self.variables[name].kind)

    def field(self, field: int) -> Sql:
        factor, writer = self.factor, self.writer
        if isinstance(factor, Categorical):
            if (position := factor.indicated(field)) is not None:
                return writer.indicator(self.is_one_of([factor.levels[position]]))
            weights = np.asarray(factor.contrasts)[:, field - len(factor.levels)].tolist()
            pairs = zip(factor.levels, weights, strict=True)
            branches = [(self.is_one_of([x]), writer.number(w)) for x, w in pairs if w]
            return self.dialect.cases(branches, writer.number(0.0))
        if self.node.type != "basis":
            return writer.number(self.node)
        x, starts, polynomials = self.node.args
        return arithmetic.piecewise(self.dialect, writer.number(x), starts, polynomials[field])

    def is_one_of(self, levels: Any) -> Sql:
        node = self.node
        if node.type == "text":
            return self.writer.isin(node, [*map(as_text, levels)])
        if node.type == "date":
            kind = (
                pd.Timedelta if self.variables[node.args[0]].clock == "duration" else pd.Timestamp
            )
            count = self.writer.number(call("instant", node))
            stamps = [kind(level).as_unit("us").asm8.view(np.int64) for level in levels]
            return among(count, [self.dialect.constant(float(stamp)) for stamp in stamps])
        if node.op == "column" and any(type(x) is int and abs(x) > _EXACT for x in levels):
            return among(self.dialect.column(node.args[0]), [*map(exp.Literal.number, levels)])
        return self.writer.isin(node, [*map(float, levels)])

    def conditions(self) -> Iterator[Sql]:
        """Its inputs are there and readable, and its level is one that was fitted."""
        expression, labelled = self.factor.expression, isinstance(self.factor, Categorical)
        with _naming(expression.name):
            if isinstance(self.factor, Categorical):
                yield self.is_one_of(self.factor.levels)
            implied = expression.is_column and (labelled or self.used)
            for name in () if implied else expression.inputs:
                yield from self._readable(name, name in expression.required)

    def _readable(self, name: str, required: bool) -> Iterator[Sql]:
        node, write = self._column(name), self.dialect.write
        if node.type == "text":
            value = reading.text(self.dialect, name)
        elif node.type == "date":
            value = self.writer.number(call("instant", node))
        else:
            value = reading.numbers(self.dialect, self.variables[name])
        if required:
            missing_as_null = (
                value if node.type in ("text", "date") else self.dialect.defined(value)
            )
            yield write("a IS NOT NULL", a=missing_as_null)
        elif node.type != "text":  # text that is no number is not a gap to fill
            yield write("a IS NOT NULL OR b IS NULL", a=value, b=reading.text(self.dialect, name))
