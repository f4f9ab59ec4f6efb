"""A term's Python code becomes a tree, if every step of it is a known operation."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design.columns import Column, as_decimals
from tdisc.design.dates import as_dates
from tdisc.design.expressions import Code, Columns, Expression
from tdisc.design.scope import Categories
from tdisc.design.terms import labels
from tdisc.design.terms.calendar import Time
from tdisc.design.terms.labels import Category
from tdisc.design.terms.operations import COMPARISONS, OPERATIONS
from tdisc.design.terms.transforms import Basis
from tdisc.design.terms.tree import Node, Unknown, call, column, evaluate
from tdisc.design.terms.vocabulary import ATTRIBUTES, FUNCTIONS, LEARNERS, METHODS, binary
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

_ARITHMETIC: dict[Any, str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    **dict(zip((ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE), COMPARISONS, strict=True)),
}
_LOGIC = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.And: "and", ast.Or: "or"}


def translated(expression: Expression, columns: Columns, rows: Array | None) -> Expression:
    """The expression as a tree that has learnt from these rows, or else as it was."""
    if not isinstance(code := expression.body, Code):
        return expression
    inputs = [columns[name] for name in expression.inputs]
    try:
        translator = _Translator(expression.name, code.variables, inputs, rows)
        result = translator.value(ast.parse(code.source, mode="eval").body)
    except TdiscError:
        raise
    except (Unknown, TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return expression  # Python runs it, or says what is wrong with it
    marked, first = None, 1
    if isinstance(result, Categories):
        result, marked = result.data, replace(result, data=None)
    elif isinstance(result, Basis):
        first, result = result.first, result.node
    if not isinstance(result, Node):
        return expression
    jumps = any(OPERATIONS[node.op].jumps for node in result.walk() if node.op != "column")
    return replace(
        expression,
        body=_as_stored(result, {x.name for x in inputs if x.single}),
        rowwise=True,
        first_field=first,
        decimals=jumps or marked is not None,
        marked=marked,
        order=result.order if isinstance(result, Category) and result.op != "column" else None,
    )


class _Translator:
    def __init__(
        self, name: str, variables: Mapping[str, Any], inputs: Sequence[Column], rows: Array | None
    ) -> None:
        self.name, self.variables, self.inputs, self.rows = name, variables, inputs, rows

    def value(self, node: ast.expr | None) -> Any:
        match node:
            case None:
                return None
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return _plain(self.variables[name])
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return [self.value(item) for item in items]
            case ast.Dict(keys=keys, values=values) if None not in keys:
                return dict(zip(map(self.value, keys), map(self.value, values), strict=True))
            case ast.Slice(lower=start, upper=stop, step=step):
                return slice(self.value(start), self.value(stop), self.value(step))
            case ast.BinOp(left=a, op=op, right=b) if type(op) in _LOGIC:
                return binary(_LOGIC[type(op)], self.condition(a), self.condition(b))
            case ast.BoolOp(op=op, values=values):
                return reduce(partial(call, _LOGIC[type(op)]), map(self.condition, values))
            case ast.BinOp(left=a, op=op, right=b):
                return binary(_ARITHMETIC[type(op)], self.value(a), self.value(b))
            case ast.Compare(left=first, ops=ops, comparators=others):
                links = zip(ops, pairwise(map(self.value, [first, *others])), strict=True)
                tests = [binary(_ARITHMETIC[type(op)], *pair) for op, pair in links]
                return reduce(partial(call, "and"), tests)
            case ast.IfExp(test=test, body=a, orelse=b):
                return FUNCTIONS[np.where](self.condition(test), self.value(a), self.value(b))
            case ast.UnaryOp(op=ast.Invert() | ast.Not(), operand=operand):
                return call("not", self.condition(operand))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return binary(
                    "multiply", -1 if isinstance(sign, ast.USub) else 1, self.value(operand)
                )
            case ast.Subscript(value=ast.Attribute(value=text, attr="str"), slice=item):
                return labels.text_item(self.value(text), self.value(item))
            case ast.Subscript(value=ast.Name(id=name), slice=position):
                table = self.variables[name]
                if isinstance(table, np.ndarray) and table.ndim == 1:
                    return labels.mapped(self.value(position), dict(enumerate(_plain(table))))
            case ast.Attribute():
                subject, member = self.member(node)
                return ATTRIBUTES[member](subject)
            case ast.Call(func=ast.Name(id="_series" | "_whole"), args=[position]):
                return _source(self.inputs[self.value(position)])
            case ast.Call():
                return self.called(node)
        raise Unknown("not a known form")

    def member(self, node: ast.Attribute) -> tuple[Any, str]:
        """`x.dt.year` is the member "dt.year" of x."""
        match node.value:
            case ast.Attribute(value=subject, attr="dt" | "str" | "cat" as accessor):
                return self.value(subject), f"{accessor}.{node.attr}"
            case ast.Call(func=ast.Attribute(attr="isocalendar") as method):
                subject, name = self.member(method)
                return subject, f"{name}().{node.attr}"
        return self.value(node.value), node.attr

    def called(self, node: ast.Call) -> Any:
        function = self.variables[node.func.id] if isinstance(node.func, ast.Name) else None
        # Contrasts are formulaic's to read, just as the user wrote them.
        read = self.written if function is Categories else self.value
        args = [*map(self.value, node.args[:1]), *map(read, node.args[1:])]
        options = {x.arg or "": read(x.value) for x in node.keywords if x.arg != "_state"}
        if isinstance(node.func, ast.Attribute):
            subject, member = self.member(node.func)
            if member == "isin" and isinstance(series := self.written(node.args[0]), pd.Series):
                args = [_plain(series.unique())]
            return METHODS[member](subject, *args, **options)
        if function is pd.to_datetime:
            return self.dates(*args, **options)
        if function not in LEARNERS:
            return FUNCTIONS[function](*args, **options)
        values = self.fitted(call("multiply", args[0], 1))
        finite = values[np.isfinite(values)]
        if not len(finite):
            raise Unknown("nothing to learn from")
        try:
            with np.errstate(all="ignore"):
                return LEARNERS[function](finite, *args, **options)
        except ValueError as error:
            raise TdiscError(f"Cannot compute {self.name}: {error}.") from error

    def written(self, node: ast.expr) -> Any:
        return self.variables[node.id] if isinstance(node, ast.Name) else self.value(node)

    def fitted(self, node: Node) -> Any:
        return evaluate(node, {x.name: x.take(self.rows) for x in self.inputs})

    def condition(self, node: ast.expr) -> Any:
        """An operand of &, | or ~, which are logic on 0/1 values only."""
        value = self.value(node)
        if not (isinstance(value, Node) and value.type == "bool"):
            numbers = self.fitted(call("fill", value, 0)) if isinstance(value, Node) else value
            if not np.isin(numbers, (0, 1)).all():
                raise Unknown("bitwise arithmetic")
        return value

    def dates(self, x: Any, format: str = "ISO8601") -> Time:
        if isinstance(x, Time):
            return x
        text = self.fitted(call("slice", x, None, None))
        unread = as_dates(text).missing
        if format not in ("ISO8601", "%Y-%m-%d") or (
            unread is not None and (text.values[unread] >= 0).any()
        ):
            raise Unknown("dates in another format")
        return Time.of(call("date", x))


def _source(source: Column) -> Any:
    node = column(source.name, source.kind)
    if source.kind == "category":
        return Category.of(node, source.levels, source.ordered)
    if isinstance(source.values, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        return Time.of(node, source.values.dtype.kind == "M", getattr(source.values, "tz", None))
    return node


def _plain(value: Any) -> Any:
    """A constant in Python's own types, with None for a missing value."""
    if isinstance(value, pd.Series | dict) and not hasattr(type(value), "__missing__"):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if pd.api.types.is_list_like(value) and not hasattr(value, "keys"):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [_plain(item) for item in items]
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    return None if value is pd.NA or (isinstance(value, float) and value != value) else value


def _as_stored(node: Any, singles: set[str]) -> Any:
    """Round what a float32 column is compared with to that precision, as pandas does."""
    if not isinstance(node, Node) or node.op == "column" or not singles:
        return node
    first, *others = (_as_stored(argument, singles) for argument in node.args)
    compared = node.op in (*COMPARISONS, "isin", "lookup", "edges_below", "edges_up_to")
    direct = isinstance(first, Node) and first.op == "column" and first.args[0] in singles
    if compared and direct and isinstance(others[0], float | tuple):
        with np.errstate(over="ignore"):
            rounded = as_decimals(np.array(others[0], dtype=np.float32, ndmin=1)).tolist()
        others[0] = tuple(rounded) if isinstance(others[0], tuple) else rounded[0]
    return replace(node, args=(first, *others))
