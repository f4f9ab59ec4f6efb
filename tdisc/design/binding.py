"""Decide once, at the fit, what each name in a formula's code stands for."""

import ast
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from tdisc.design.expressions import Code, Expression
from tdisc.design.formula import Piece, unquoted
from tdisc.design.keys import canonical
from tdisc.design.scope import LIBRARY, Snapshot, is_stateful
from tdisc.design.tables import unknown_column
from tdisc.errors import TdiscError

_HANDLES_MISSING = {"fillna", "isna", "isnull", "notna", "notnull", "isnan", "nan_to_num"}
_HANDLES_MISSING |= {"isfinite", "combine_first"}
# These can pass a trial on the fitted rows: x.fillna(x.mean()) does if nothing is missing.
_POOLS_ROWS = {"mean", "median", "mode", "std", "var", "quantile", "percentile", "min", "max"}
_POOLS_ROWS |= {"sum", "ffill", "bfill", "interpolate"}
_RESERVED = ("C", "I", "Q")
_READERS = ("_series", "_whole")
_NOT_VALUES = (ast.Constant, ast.Name, ast.Starred, ast.Slice, ast.FormattedValue, ast.Tuple)


def bind(piece: Piece, names: Collection[str], context: Mapping[str, Any]) -> Expression:
    """Columns come first, then the caller's variables, then the library's transforms.

    Whatever involves no column is computed here, so that of `big.x.mean()` only the number stays.
    """
    if not piece.is_code:
        return Expression(piece.name, piece.name, (piece.text,), (piece.text,))
    binder = _Binder(piece, names, context)
    tree = binder.visit(ast.parse(piece.text, mode="eval"))
    inputs = tuple(binder.inputs)
    if not inputs:
        raise TdiscError(
            f"{piece.name} uses no column of the data, so it cannot be computed for new rows. "
            "Add its values to the data as a column, and use that column's name."
        )
    variables = Snapshot()
    for name in sorted(_names(tree, ast.Load) & binder.values.keys()):
        variables.keep(name, binder.values[name])
    return Expression(
        piece.name,
        canonical(piece),
        inputs,
        required=tuple(name for name in inputs if name not in binder.guarded),
        body=Code(ast.unparse(tree), variables, [{} for _ in range(binder.stateful)]),
        rowwise=False if binder.pools else None,
        decimals=True,
    )


def _names(tree: ast.AST, use: type[ast.expr_context]) -> set[str]:
    """The names that the code reads, or those that its lambdas and comprehensions set."""
    nodes = list(ast.walk(tree))
    found = {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, use)}
    return found | {x.arg for x in nodes if isinstance(x, ast.arg) and use is ast.Store}


class _Binder(ast.NodeTransformer):
    """Rewrites columns as calls such as `_series(0)`, and all else as names such as `_value0`."""

    def __init__(self, piece: Piece, names: Collection[str], context: Mapping[str, Any]) -> None:
        self.name, self.names, self.context = piece.name, names, context
        self.local = _names(ast.parse(piece.text), ast.Store)
        self.inputs: list[str] = []
        self.guarded: set[str] = set()
        self.values: dict[str, Any] = {}
        self.stateful = 0
        self.pools = False

    def column_of(self, node: ast.AST) -> str | None:
        """The column that this node names: x, `x y`, x.y or Q("x y")."""
        match node:
            case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
                return name
            case ast.Name(id=name) if name not in self.local:
                if name in self.names or unquoted(name) != name:
                    return unquoted(name)
                # Python respells some letters in identifiers, such as the micro sign.
                same = (x for x in self.names if unicodedata.normalize("NFKC", x) == name)
                return None if name.isascii() else next(same, None)
            case ast.Attribute() if ast.unparse(node) in self.names:
                return ast.unparse(node)
        return None

    def read(self, column: str, reader: str = "_series") -> ast.expr:
        if column not in self.inputs:
            self.inputs.append(column)
        position = ast.Constant(self.inputs.index(column))
        return ast.Call(ast.Name(reader, ast.Load()), [position], [])

    def columns_in(self, node: ast.AST) -> Iterator[str]:
        for part in ast.walk(node):
            match part:
                case ast.Call(func=ast.Name(id=reader), args=[ast.Constant(value=int(position))]):
                    if reader in _READERS:
                        yield self.inputs[position]

    def hold(self, value: Any) -> ast.Name:
        name = f"_value{len(self.values)}"
        self.values[name] = value
        return ast.Name(name, ast.Load())

    def lookup(self, name: str, called: bool = False) -> Any:
        own = name in self.context and not (called and name in _RESERVED)
        if own and (not called or callable(self.context[name])):
            return self.context[name]
        if name in LIBRARY:
            return LIBRARY[name]
        if called:
            hint = f"write np.{name}" if hasattr(np, name) else "define it before the fit"
            raise TdiscError(f"{self.name} calls an unknown function {name!r}: {hint}.")
        raise unknown_column(name, self.names)

    def visit(self, node: ast.AST) -> Any:
        if (column := self.column_of(node)) is not None:
            return self.read(column)
        bound = super().visit(node)
        if not isinstance(bound, ast.expr) or isinstance(bound, _NOT_VALUES):
            return bound
        needed = _names(bound, ast.Load) - _names(bound, ast.Store)
        if not needed <= self.values.keys() or isinstance(getattr(bound, "ctx", 0), ast.Store):
            return bound
        try:
            value = eval(ast.unparse(bound), {name: self.values[name] for name in needed})
        except Exception as error:
            raise TdiscError(
                f"Cannot compute {self.name}. {type(error).__name__}: {error}. Correct the term, "
                "or compute it as a column of the data."
            ) from error
        return bound if isinstance(value, Iterator) else self.hold(value)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return node if node.id in self.local else self.hold(self.lookup(node.id))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        """`np.log` and the like are the module's, even beside a column named np."""
        if isinstance(node.value, ast.Name) and node.value.id not in self.local:
            module = self.context.get(node.value.id, LIBRARY.get(node.value.id))
            if isinstance(module, ModuleType) and hasattr(module, node.attr):
                return self.hold(getattr(module, node.attr))
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.BitXor) and isinstance(node.right, ast.Constant):
            raise TdiscError(f"In {self.name}, ^ is not a power. Write **, as in I(x**2).")
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        called = node.func
        method = called.attr if isinstance(called, ast.Attribute) else ""
        owner = self.column_of(called.value) if isinstance(called, ast.Attribute) else None
        first = self.column_of(node.args[0]) if node.args else None
        if isinstance(called, ast.Name) and called.id not in self.local:
            node.func = self.hold(self.lookup(called.id, called=True))
        else:
            node.func = self.visit(called)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        function = self.values.get(node.func.id) if isinstance(node.func, ast.Name) else None
        if method in _HANDLES_MISSING or any(keyword.arg == "na" for keyword in node.keywords):
            subject = node.args[0] if function is not None and node.args else node.func
            self.guarded.update(self.columns_in(subject))
        pooled = owner if function is None else first
        self.pools |= pooled is not None and method.removeprefix("nan") in _POOLS_ROWS
        if method == "astype" and owner is not None and isinstance(node.func, ast.Attribute):
            node.func.value = self.read(owner, "_whole")  # so that 1 is "1", not "1.0"
        if isinstance(function, np.ufunc) and len(node.args) > function.nin:
            raise TdiscError(  # numpy would overwrite the extra argument
                f"In {self.name}, {function.__name__} takes {function.nin} argument(s). For more "
                "columns, nest the calls; for another base, write log(x) / log(base)."
            )
        if is_stateful(function):
            state = ast.parse(f"_states[{self.stateful}]", mode="eval").body
            node.keywords.append(ast.keyword("_state", state))
            self.stateful += 1
        return node
