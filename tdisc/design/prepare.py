"""Learn a schema from the data of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tdisc.core.sample import Sample
from tdisc.design.binding import bind
from tdisc.design.checks import depends_on_batch, is_rowwise
from tdisc.design.columns import listed
from tdisc.design.expressions import Columns, Expression, Value
from tdisc.design.factors import Factor, learn
from tdisc.design.formula import parse
from tdisc.design.layout import MAX_COLUMNS, Slot, fill, lay_out
from tdisc.design.outcome import Outcome, outcome_labels
from tdisc.design.rows import usable_rows
from tdisc.design.schema import Design, Schema, required_columns, sample_of
from tdisc.design.tables import Table, unknown_column
from tdisc.design.variables import Variable
from tdisc.errors import TdiscError, warn
from tdisc.numerics.arrays import Array


def prepare(
    formula: str,
    data: Any,
    *,
    positive: Any = None,
    weights: str | None = None,
    groups: str | None = None,
    context: Mapping[str, Any] | None = None,
) -> Design:
    """Turn a formula and a frame into arrays, and a schema that does the same for new frames.

    Rows with a missing input or a zero weight are dropped before anything is computed.
    `context` holds the caller's variables and functions; those that the formula uses are copied.

    >>> import pandas as pd
    >>> frame = pd.DataFrame(
    ...     {"y": ["no", "yes", "yes", "no", "no"], "x": [1, 4, None, 2, 5], "g": list("abbba")}
    ... )
    >>> design = prepare("y ~ center(x) + g", frame)
    >>> design.schema.columns, design.dropped
    (('center(x)', 'g[T.b]'), {'missing values': 1})
    >>> design.schema.matrix(pd.DataFrame({"x": [10], "g": ["b"]}))[0]
    array([[7., 1.]])
    """
    _check_arguments(formula, weights, groups)
    table = Table(data)
    extras = [name for name in (weights, groups) if name is not None]
    response, terms = _bound_terms(formula, table, extras, {} if context is None else context)
    expressions = list(dict.fromkeys(expression for term in terms for expression in term))
    inputs = dict.fromkeys(name for x in (response, *expressions) for name in x.inputs)
    columns = {name: table.column(name) for name in dict.fromkeys([*inputs, *extras])}
    required = [*required_columns([response, *expressions]), *extras]
    rows = usable_rows(len(table.index), columns, required, weights)

    value = response.evaluate(columns, rows.subset)
    labels = outcome_labels(response, value)
    rowwise = is_rowwise(response, columns, rows.subset, value)
    outcome = Outcome.learn(response, labels, positive, rowwise)

    values = dict(_learn_factor(expression, columns, rows.subset) for expression in expressions)
    factors = {factor.expression: factor for factor in values}
    slots, constant = lay_out([[factors[x] for x in term] for term in terms], rows.n)
    x = fill(slots, values, rows.n)
    sample = sample_of(x, outcome.encode(labels), columns, rows, weights, groups)
    variables = {name: Variable.of(columns[name]) for name in inputs}
    del columns, values  # converted columns may be as large as the design

    sample, kept, redundant = _without_redundant(sample, slots, constant)
    schema = Schema(formula, weights, groups, outcome, tuple(factors.values()), kept, variables)
    return Design(sample, schema, table.index, rows.positions, rows.dropped, redundant)


def _check_arguments(formula: Any, weights: Any, groups: Any) -> None:
    if not isinstance(formula, str):
        raise TdiscError(
            f"The formula must be text such as 'y ~ x1 + x2', not {type(formula).__name__}. It "
            "comes first, and the data second."
        )
    for argument, name in (("weights", weights), ("groups", groups)):
        if name is not None and not isinstance(name, str):
            raise TdiscError(
                f"{argument} must be the name of one column, not {type(name).__name__}. Add the "
                f"values to the data, as in df.assign(w=values), and pass {argument}='w'."
            )


def _bound_terms(
    formula: str, table: Table, extras: Sequence[str], context: Mapping[str, Any]
) -> tuple[Expression, list[list[Expression]]]:
    """The outcome's expression, and each term's."""
    parsed = parse(formula)
    for name in parsed.mentioned:
        if name not in table.names:
            raise unknown_column(name, table.names)
    response = bind(parsed.outcome, table.names, context)
    terms = parsed.terms
    if parsed.has_dot:
        others = tuple(x for x in table.names if x not in response.inputs and x not in extras)
        terms = parse(formula, others).terms if others else ()
    if not terms:
        raise TdiscError(f"The formula {formula!r} has no regressors. Add some right of '~'.")
    pieces = dict.fromkeys(piece for term in terms for piece in term)
    bound = {piece: bind(piece, table.names, context) for piece in pieces}
    if set(response.inputs) <= {name for x in bound.values() for name in x.inputs}:
        raise TdiscError(
            f"The outcome's {listed(response.inputs)} is on both sides of the formula, so the rule "
            "would see the answer. Remove it from the right side."
        )
    return response, [[bound[piece] for piece in term] for term in terms]


def _learn_factor(
    expression: Expression, columns: Columns, rows: Array | None
) -> tuple[Factor, Value]:
    value = expression.evaluate(columns, rows)
    if not is_rowwise(expression, columns, rows, value):
        raise depends_on_batch(expression.name)
    return learn(expression, value, MAX_COLUMNS + 1)


def _without_redundant(
    sample: Sample, slots: Sequence[Slot], constant_terms: Sequence[str]
) -> tuple[Sample, tuple[Slot, ...], tuple[str, ...]]:
    """Drop, with a warning, the columns that are constant or that earlier ones explain."""
    kept = sample.tame_moments.independent.tolist() if slots else []
    if len(kept) == len(slots) and not constant_terms:
        return sample, tuple(slots), ()
    lost = sorted(set(range(len(slots))) - set(kept))
    collinear = [slots[j].name for j in lost if sample.tame_moments.varies[j]]
    constant = [*constant_terms, *(slots[j].name for j in lost if slots[j].name not in collinear)]
    if not kept:
        raise TdiscError(
            f"Every regressor is constant in the rows used: {listed(constant)}. Add one that "
            "varies."
        )
    reasons = {"constant": constant, "collinear with earlier columns": collinear}
    found = [f"{listed(names, 20)} ({reason})" for reason, names in reasons.items() if names]
    warn(f"Dropped from the design: {'; '.join(found)}.")
    if lost:
        for target, source in enumerate(kept):  # in place, to spare a second matrix
            sample.x[:, target] = sample.x[:, source]
        sample = replace(sample, x=sample.x[:, : len(kept)])
    return sample, tuple(slots[j] for j in kept), (*constant, *collinear)
