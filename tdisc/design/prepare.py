"""Learn a schema from the data of a fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tdisc.design.cells import Cells
from tdisc.design.checks import depends_on_batch, is_rowwise
from tdisc.design.clusters import check_clusters, clusterings
from tdisc.design.codes import code_note, measured
from tdisc.design.columns import listed
from tdisc.design.expressions import Columns, Expression, Value
from tdisc.design.factors import Factor, learn
from tdisc.design.habits import check_habits
from tdisc.design.layout import MAX_COLUMNS, Layout, lay_out
from tdisc.design.levels import check_matches, check_numbers
from tdisc.design.outcome import Labels, Outcome, one_value, outcome_column
from tdisc.design.redundancy import independent_controls, without_redundant
from tdisc.design.roles import Roles
from tdisc.design.rows import Rows, check_repeats, usable_rows
from tdisc.design.schema import Design, Schema, required_columns
from tdisc.design.sides import Sides, Terms
from tdisc.design.tables import Table
from tdisc.design.terms.translate import translated
from tdisc.design.treatment import Treatment, check_controls, check_treatment
from tdisc.design.variables import Variable
from tdisc.errors import TdiscError, check_choice, warn
from tdisc.numerics.arrays import Array


def prepare(
    formula: str,
    data: Any,
    *,
    outcome: str = "binary",
    positive: Any = None,
    weights: str | None = None,
    freq_weights: str | None = None,
    groups: str | Sequence[str] | None = None,
    cost: str | None = None,
    treatment: str | None = None,
    treated: Any = None,
    propensity: str | float | None = None,
    controls: str | None = None,
    learner: Any = None,
    context: Mapping[str, Any] | None = None,
    check_width: Callable[[int], None] | None = None,
    sparse: bool = False,
    translate: Callable[..., Expression] = translated,
    keep_redundant: bool = False,
) -> Design:
    """Turn a formula and a frame into arrays, and a schema that does the same for new frames.

    Rows with a missing input or a zero weight are dropped before anything is computed.
    `context` holds the caller's variables and functions; those that the formula uses are copied.
    `check_width` may refuse the number of design columns before the matrix is filled.
    With `sparse`, many dummies are stored as codes: see `Sample.x`.
    For a sample of a larger frame, `translate` may supply terms that have learnt from all of
    it, and `keep_redundant` drops only the terms that have no column, without a warning.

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
    check_outcome(formula, outcome, positive)
    check_treatment(treatment, treated, propensity, controls, learner)
    roles = Roles.checked(
        groups,
        propensity,
        weights=weights,
        freq_weights=freq_weights,
        cost=cost,
        treatment=treatment,
    )
    table = Table(data)
    sides = Sides.of(formula, controls, table, roles, context or {})
    inputs = [name for expression in sides.expressions for name in expression.inputs]
    columns = {name: table.column(name) for name in dict.fromkeys(inputs + roles.role_columns)}
    rows = usable_rows(len(table), columns, required_columns(sides.expressions), roles)
    check_repeats(roles, rows.n, len(sides.expressions))
    sides = sides.mapped(partial(translate, columns=columns, rows=rows.subset))

    target, y = _learn_outcome(sides.outcome, columns, rows, outcome == "amount", positive)
    layout, x, constant = _learn_layout(
        sides.regressors, columns, rows, roles, check_width, sparse, sides.absorbed
    )
    assignment, z = None, x
    if treatment is not None:
        arms = Labels.learn("treatment", columns[treatment].take(rows.subset).labelled(), treated)
        assignment = Treatment(arms, learner=learner)
        if controls is None:
            check_controls(len(layout.slots))
        else:
            adjusted, z = independent_controls(
                *_learn_layout(sides.controls, columns, rows, roles, check_controls)[:2]
            )
            assignment = Treatment(arms, controls, adjusted, learner)
    clusters, nested = _learn_clusters(roles.groups, columns, rows)
    variables, codes = _learn_variables(sides.expressions, target, roles, columns, rows)
    roles = replace(roles, groups=tuple(clusters))
    schema = Schema(formula, target, layout, variables, assignment, **vars(roles))
    sample = schema.sample(x, y, z, clusters.values(), columns, rows)
    del columns  # converted columns may be as large as the design

    redundant = tuple(constant)
    if not keep_redundant:
        sample, layout, redundant = without_redundant(sample, layout, constant, controls is None)
    schema = replace(schema, layout=layout)
    for note in (*rows.notes, *codes):
        warn(note)
    notes = (*rows.notes, *codes, *nested)
    return Design(sample, schema, table.index, rows.subset, rows.dropped, redundant, notes)


def check_outcome(formula: Any, outcome: Any, positive: Any) -> None:
    if not isinstance(formula, str):
        raise TdiscError(
            f"The formula must be text such as 'y ~ x1 + x2', not {type(formula).__name__}. It "
            "comes first, and the data second."
        )
    check_choice("outcome", outcome, ("binary", "amount"))
    if outcome == "amount" and positive is not None:
        raise TdiscError(
            f'positive={positive!r} names a label, and outcome="amount" has none. Leave one out.'
        )


def _learn_outcome(
    response: Expression, columns: Columns, rows: Rows, amount: bool, positive: Any
) -> tuple[Outcome, Array]:
    value = _evaluated(response, columns, rows.subset)
    column = outcome_column(response, value)
    column = column if amount else column.labelled()
    labels = None if amount else Labels.learn("outcome", column, positive)
    outcome = Outcome(response, labels, is_rowwise(response, columns, rows.subset, value))
    y = outcome.encode(column)
    if amount and y.min() == y.max():
        raise one_value("outcome", column.name, float(y[0]))
    return outcome, y


def _learn_layout(
    terms: Terms,
    columns: Columns,
    rows: Rows,
    roles: Roles,
    check_width: Callable[[int], None] | None = None,
    sparse: bool = False,
    absorbed: tuple[str, ...] = (),
) -> tuple[Layout, Array, list[str]]:
    """The terms' layout and matrix, and those with no column because a factor has one level."""
    expressions = dict.fromkeys(expression for term in terms for expression in term)
    values = dict(_learn_factor(expression, columns, rows.subset) for expression in expressions)
    factors = {factor.expression: factor for factor in values}
    slots, constant = lay_out([[factors[x] for x in term] for term in terms], rows.n)
    effects = (term for term in terms if ":".join(x.name for x in term) in absorbed)
    cells = (Cells.of([factors[x] for x in term], values) for term in effects)
    layout = Layout(tuple(values), tuple(slots), absorbed, tuple(filter(None, cells)))
    check_repeats(roles, rows.n, layout.stored_width(rows.n) if sparse else len(slots))
    if check_width is not None:
        check_width(len(slots))
    return layout, layout.fill(values, rows.n, sparse=sparse), constant


def _learn_factor(
    expression: Expression, columns: Columns, rows: Array | None
) -> tuple[Factor, Value]:
    value = _evaluated(expression, columns, rows)
    if not is_rowwise(expression, columns, rows, value):
        raise depends_on_batch(expression.name)
    return learn(expression, value, MAX_COLUMNS + 1)


def _evaluated(expression: Expression, columns: Columns, rows: Array | None) -> Value:
    check_matches(expression, columns)
    try:
        return expression.evaluate(columns, rows)
    except TdiscError:
        check_habits(expression.name, columns)
        for name in expression.inputs:  # numbers read as labels are the likely cause
            if columns[name].is_labelled:
                check_numbers(columns[name].take(rows))
        raise


def _learn_variables(
    expressions: Sequence[Expression], outcome: Outcome, roles: Roles, columns: Columns, rows: Rows
) -> tuple[dict[str, Variable], list[str]]:
    """Each input's type, and notes on the numbers that look like codes for a missing value."""
    readers: dict[str, list[Expression]] = {}
    for expression in expressions:
        if not (expression is outcome.expression and expression.is_column):
            for name in expression.inputs:
                readers.setdefault(name, []).append(expression)
    numbers = [*measured(expressions), *filter(None, (roles.cost, roles.weights))]
    notes = {name: code_note(columns[name], expressions, rows) for name in numbers}
    variables = {
        name: replace(Variable.of(columns[name], rows.subset, x), watched=notes.get(name) == "")
        for name, x in readers.items()
    }
    return variables, [note for note in notes.values() if note]


def _learn_clusters(
    names: Sequence[str], columns: Columns, rows: Rows
) -> tuple[dict[str, Array], tuple[str, ...]]:
    labelled = [columns[name].take(rows.subset).labelled() for name in names]
    for column in labelled:
        check_clusters(column)
    clusters = clusterings(labelled)
    notes = [
        f"The groups {name!r} are nested in {listed(clusters)}, so the clusters are one-way."
        for name in names
        if name not in clusters
    ]
    return clusters, tuple(notes)
