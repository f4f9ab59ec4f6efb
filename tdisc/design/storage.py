"""A schema as plain JSON, and back. Nothing in the JSON is ever run as code."""

import math
import re
from dataclasses import fields
from typing import Any, get_args

import numpy as np
import pandas as pd

from tdisc.design.cells import Cells
from tdisc.design.columns import Kind
from tdisc.design.expressions import Code, Expression
from tdisc.design.factors import Categorical, Factor, Numeric
from tdisc.design.filling import Slot
from tdisc.design.layout import MAX_COLUMNS, Layout
from tdisc.design.outcome import Labels, Outcome, Role
from tdisc.design.roles import Roles
from tdisc.design.schema import Schema
from tdisc.design.terms.tree import MAX_DEPTH, Node, Unknown, call, column
from tdisc.design.treatment import Treatment
from tdisc.design.variables import Variable
from tdisc.errors import TdiscError

Json = dict[str, Any]
Variables = dict[str, Variable]

_ZONE = re.compile(r"(?!dateutil)[A-Za-z][\w+-]*(/[\w+-]+){0,2}|(UTC)?[+-]\d\d:\d\d")
_MOST_DIGITS = 1000


def schema_to_json(schema: Schema) -> Json:
    """All that it takes to score and judge new rows, but for a treatment's `learner`.

    Raises:
        TdiscError: Naming a term that is not made of known operations.
    """
    outcome, assignment = schema.response, schema.assignment
    stored = {
        "formula": schema.formula,
        "outcome": _expression_json(outcome.expression) | {"labels": _labels_json(outcome.labels)},
        "roles": {role.name: _json(getattr(schema, role.name)) for role in fields(Roles)},
        "variables": [_variable_json(variable) for variable in schema.variables.values()],
        "regressors": _layout_json(schema.layout),
        "treatment": None,
    }
    if assignment is not None:
        stored["treatment"] = {
            "labels": _labels_json(assignment.arms),
            "formula": assignment.controls,
            "controls": None if assignment.layout is None else _layout_json(assignment.layout),
        }
    return stored


def schema_from_json(stored: Any) -> Schema:
    """The schema that `schema_to_json` wrote.

    Raises:
        TdiscError: If it is anything else.
    """
    try:
        return _schema(stored)
    except (Unknown, LookupError, TypeError, ValueError, ArithmeticError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise TdiscError(
            f"The saved rule's terms are damaged ({fault}). Restore the file, or save it again."
        ) from error


def _json(value: Any) -> Any:
    """A node is an object with one key. Labels such as dates and intervals become their text."""
    if isinstance(value, Node):
        return {value.op: _json(value.args)}
    if isinstance(value, np.ndarray | np.number | np.bool_):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_json(item) for item in value]
    if isinstance(value, float) and math.isinf(value):
        return {"infinity": [1 if value > 0 else -1]}
    return value if isinstance(value, int | float | None) else str(value)


def _label_json(label: Any) -> Any:
    return _json(str(label) if isinstance(label, tuple) else label)


def _labels_json(labels: Labels | None) -> list[Any] | None:
    return None if labels is None else [*map(_label_json, (labels.negative, labels.positive))]


def _variable_json(variable: Variable) -> Json:
    values = vars(variable) | {"levels": [*map(_label_json, variable.levels)]}
    return {x.name: values[x.name] for x in fields(variable) if values[x.name] or x.name == "name"}


def _expression_json(expression: Expression) -> Json:
    if isinstance(expression.body, Code):
        raise TdiscError(
            f"{expression.name} is not made of operations that a saved rule knows, and a saved "
            "rule holds no Python code. Write it with arithmetic, comparisons and common numpy or "
            "pandas functions, or compute it as a column of the data and refit."
        )
    return {
        "name": expression.name,
        "key": expression.key,
        "inputs": list(expression.inputs),
        "required": list(expression.required),
        "tree": _json(expression.body),
        "decimals": expression.decimals,
    }


def _factor_json(factor: Factor) -> Json:
    stored = _expression_json(factor.expression)
    if isinstance(factor, Numeric):
        return stored | {"first_field": factor.expression.first_field, "discrete": factor.discrete}
    stored |= {"levels": [*map(_label_json, factor.levels)], "reference": factor.reference}
    if factor.contrasts is None:
        return stored
    return stored | {"contrasts": _json(factor.contrasts), "names": list(factor.contrast_names)}


def _layout_json(layout: Layout) -> Json:
    position = {factor: number for number, factor in enumerate(layout.factors)}
    columns = [
        {"name": x.name, "term": x.term, "parts": [[position[f], field] for f, field in x.parts]}
        for x in layout.slots
    ]
    cells = [
        {"factors": [position[f] for f in x.factors], "seen": x.seen.tolist()} for x in layout.cells
    ]
    return {
        "factors": [*map(_factor_json, layout.factors)],
        "columns": columns,
        "absorbed": list(layout.absorbed),
    } | ({"cells": cells} if cells else {})


def _typed(value: Any, *types: type | None) -> Any:
    if (None if value is None else type(value)) not in types:
        raise ValueError(f"a {type(value).__name__} is out of place")
    return value


def _each(values: Any, kind: type) -> list[Any]:
    return [_typed(value, kind) for value in _typed(values, list)]


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _schema(stored: Any) -> Schema:
    _typed(stored, dict)
    variables = {x.name: x for x in map(_variable, _each(stored["variables"], dict))}
    given = _typed(stored["roles"], dict)
    roles = Roles.checked(**{x.name: given[x.name] for x in fields(Roles)})
    outcome = _typed(stored["outcome"], dict)
    labels = None if outcome["labels"] is None else _labels("outcome", outcome["labels"])
    response = Outcome(_expression(outcome, variables), labels, rowwise=True)
    assignment = None
    if (treatment := _typed(stored["treatment"], dict, None)) is not None:
        controls = (
            None if treatment["controls"] is None else _layout(treatment["controls"], variables)
        )
        arms = _labels("treatment", treatment["labels"])
        assignment = Treatment(arms, _typed(treatment["formula"], str, None), controls)
    _require((assignment is None) == (roles.treatment is None), "the treatment is incomplete")
    layout = _layout(stored["regressors"], variables)
    _require(layout.slots, "there are no columns")
    formula = _typed(stored["formula"], str)
    return Schema(formula, response, layout, variables, assignment, **vars(roles))


def _variable(stored: Json) -> Variable:
    _require(stored["kind"] in get_args(Kind), "a column is of an unknown kind")
    digits, clock = _typed(stored.get("digits", 0), int), _typed(stored.get("clock"), str, None)
    _require(0 <= digits <= _MOST_DIGITS, "a code has too many digits")
    if clock not in (None, "local", "duration"):
        _require(_ZONE.fullmatch(clock), "a time zone is unknown")
        pd.Timestamp(0, tz=clock)
    flags = {x: _typed(stored.get(x, False), bool) for x in ("ordered", "single", "watched")}
    name, levels = _typed(stored["name"], str), _levels(stored.get("levels", []))
    letters = _typed(stored.get("letters", ""), str)
    return Variable(
        name, stored["kind"], levels, digits=digits, letters=letters, clock=clock, **flags
    )


def _levels(stored: Any) -> tuple[Any, ...]:
    levels = [_typed(_tree(x, {}), str, int, float, bool) for x in _typed(stored, list)]
    _require(len(set(levels)) == len(levels), "a level is repeated")
    return tuple(levels)


def _labels(role: Role, stored: Any) -> Labels:
    negative, positive = _levels(stored)
    return Labels(role, negative, positive)


def _tree(stored: Any, inputs: Variables, depth: int = 0) -> Any:
    _require(depth <= MAX_DEPTH + 3, "a term is nested too deeply")
    if isinstance(stored, list):
        return [_tree(item, inputs, depth + 1) for item in stored]
    if not isinstance(stored, dict):
        _require(stored == stored, "a number is undefined")
        return _typed(stored, str, int, float, bool, None)
    ((op, args),) = stored.items()
    args = [_tree(argument, inputs, depth + 1) for argument in _typed(args, list)]
    if op not in ("column", "infinity"):
        return call(op, *args)
    (only,) = args
    return column(only, inputs[only].kind) if op == "column" else math.copysign(math.inf, only)


def _expression(stored: Json, variables: Variables) -> Expression:
    inputs, required = (tuple(_each(stored[key], str)) for key in ("inputs", "required"))
    known = {name: variables[name] for name in inputs if name in variables}
    body = _tree(stored["tree"], known)
    _require(body is None or isinstance(body, Node), "a term reads no column")
    _require(inputs and set(required) <= set(inputs), "a term's inputs are incomplete")
    expression = Expression(
        _typed(stored["name"], str),
        _typed(stored["key"], str),
        inputs,
        required,
        body,
        decimals=_typed(stored["decimals"], bool),
        first_field=_typed(stored.get("first_field", 1), int),
    )
    plain = inputs == required and len(inputs) == 1
    _require(plain if expression.is_column else len(known) == len(inputs), "an input is unknown")
    return expression


def _factor(stored: Json, variables: Variables) -> Factor:
    expression = _expression(stored, variables)
    source = variables[expression.inputs[0]]
    node = (
        expression.body if isinstance(expression.body, Node) else column(source.name, source.kind)
    )
    if "levels" not in stored:
        _require(node.type in ("number", "bool", "basis"), "a term has no levels")
        first, names = expression.first_field, [expression.name]
        if node.type == "basis":
            names = [f"{expression.name}[{first + k}]" for k in range(len(node.args[2]))]
        return Numeric(expression, tuple(names), _typed(stored["discrete"], bool))
    levels, reference = _levels(stored["levels"]), _typed(stored["reference"], int)
    _require(0 <= reference < len(levels) and node.type != "basis", "a term's levels are wrong")
    if "contrasts" not in stored:
        return Categorical(expression, levels, reference=reference)
    contrasts, names = np.array(stored["contrasts"], dtype=float), _each(stored["names"], str)
    fitting = contrasts.shape == (len(levels), len(names)) and np.isfinite(contrasts).all()
    _require(fitting, "a term's contrasts do not suit its levels")
    return Categorical(expression, levels, contrasts, tuple(names))


def _layout(stored: Any, variables: Variables) -> Layout:
    factors = [_factor(x, variables) for x in _each(_typed(stored, dict)["factors"], dict)]
    slots = []
    for entry in _each(stored["columns"], dict):
        parts = []
        for number, field in (_each(part, int) for part in _typed(entry["parts"], list)):
            factor = factors[range(len(factors)).index(number)]
            _require(0 <= field < factor.fields(reduced=True).stop, "a column is unknown")
            parts.append((factor, field))
        name = ":".join(factor.name(field) for factor, field in parts)
        _require(parts and name == entry["name"], "a column's name does not match its parts")
        slots.append(Slot(name, _typed(entry["term"], str), tuple(parts)))
    _require(
        len({x.name for x in slots}) == len(slots) <= MAX_COLUMNS, "there are too many columns"
    )
    cells = tuple(_cells(entry, factors) for entry in _each(stored.get("cells", []), dict))
    absorbed = tuple(_each(stored.get("absorbed", []), str))
    return Layout(tuple(factors), tuple(slots), absorbed, cells)


def _cells(stored: Json, factors: list[Any]) -> Cells:
    crossed = tuple(factors[range(len(factors)).index(k)] for k in _each(stored["factors"], int))
    seen = np.array([_each(cell, int) for cell in _typed(stored["seen"], list)])
    shape = [len(factor.levels) if isinstance(factor, Categorical) else 0 for factor in crossed]
    fitting = seen.shape[1:] == (len(shape),) and 1 < math.prod(shape) < 2**31
    _require(fitting and ((seen >= 0) & (seen < shape)).all(), "a fixed effect's cells are wrong")
    return Cells(crossed, seen)
