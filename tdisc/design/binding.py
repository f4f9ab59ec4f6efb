"""Decide once, at the fit, what each name in a formula's code stands for."""

import ast
import numbers
import unicodedata
from collections.abc import Collection, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from tdisc.design.expressions import Expression
from tdisc.design.formula import Piece, unquoted
from tdisc.design.scope import LIBRARY, Snapshot, is_stateful
from tdisc.design.tables import unknown_column
from tdisc.errors import TdiscError

_HANDLES_MISSING = {"fillna", "isna", "isnull", "notna", "notnull", "isnan", "nan_to_num"}
# These can pass a trial on the fitted rows: x.fillna(x.mean()) does if nothing is missing.
_POOLS_ROWS = {"mean", "median", "mode", "std", "var", "quantile", "percentile", "min", "max"}
_POOLS_ROWS |= {"sum", "ffill", "bfill", "interpolate"}
_RESERVED = ("C", "I", "Q")
_ROWWISE = ("C", "I", "abs", "bs", "cc", "center", "cr", "poly", "scale", "standardize")


def bind(piece: Piece, names: Collection[str], context: Mapping[str, Any]) -> Expression:
    """Columns come first, then the caller's variables, then the library's transforms."""
    if not piece.is_code:
        return Expression(piece.name, (piece.text,), (piece.text,))
    tree = ast.parse(piece.text, mode="eval")
    binder = _Binder(piece.name, tree, names, context)
    source = ast.unparse(binder.visit(tree))
    inputs = tuple(binder.inputs)
    if not inputs:
        raise TdiscError(
            f"{piece.name} uses no column of the data, so it cannot be computed for new rows. "
            "Add its values to the data as a column, and use that column's name."
        )
    return Expression(
        piece.name,
        inputs,
        required=tuple(name for name in inputs if name not in binder.guarded),
        source=source,
        variables=binder.variables,
        states={key: {} for key in binder.stateful},
        rowwise=False if binder.pools else binder.plain or None,
    )


class _Binder(ast.NodeTransformer):
    """Rewrites columns as calls such as `_series(i)`, and gathers the other names' values."""

    def __init__(
        self, name: str, tree: ast.AST, names: Collection[str], context: Mapping[str, Any]
    ) -> None:
        self.name, self.names, self.context = name, names, context
        self.local = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)} | {
            node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        self.inputs: list[str] = []
        self.guarded: set[str] = set()
        self.variables = Snapshot()
        self.stateful: list[int] = []
        self.plain = True  # only arithmetic, ufuncs and stateful transforms so far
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
        return ast.Call(ast.Name(reader), [ast.Constant(self.inputs.index(column))], [])

    def lookup(self, name: str, called: bool = False) -> Any:
        own = name in self.context and not (called and name in _RESERVED)
        if own and (not called or callable(self.context[name])):
            if name not in self.variables:
                self.variables.keep(name, self.context[name])
            return self.context[name]
        if name in LIBRARY:
            return LIBRARY[name]
        if called:
            hint = f"write np.{name}" if hasattr(np, name) else "define it before the fit"
            raise TdiscError(f"{self.name} calls an unknown function {name!r}: {hint}.")
        raise unknown_column(name, self.names)

    def visit(self, node: ast.AST) -> Any:
        column = self.column_of(node)
        return super().visit(node) if column is None else self.read(column)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.local:
            self.plain &= isinstance(self.lookup(node.id), numbers.Number | str)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self.module_member(node) is None:
            self.plain = False
            return self.generic_visit(node)
        return node

    def module_member(self, node: ast.expr) -> Any:
        """The value of `np.log` and the like, even beside a column named np."""
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr=member) if name not in self.local:
                module = self.context.get(name, LIBRARY.get(name))
                if isinstance(module, ModuleType) and hasattr(module, member):
                    return getattr(self.lookup(name), member)
        return None

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.BitXor) and isinstance(node.right, ast.Constant):
            raise TdiscError(f"In {self.name}, ^ is not a power. Write **, as in I(x**2).")
        self.plain &= not isinstance(node.op, ast.MatMult)
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.plain = False
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        called = node.func
        columns: set[str] = set()
        if isinstance(called, ast.Attribute):
            subject = node.args[:1] if self.module_member(called) else [called.value]
            columns = {name for name in map(self.column_of, subject) if name is not None}
            if called.attr in _HANDLES_MISSING:
                self.guarded |= columns
            self.pools |= bool(columns) and called.attr.removeprefix("nan") in _POOLS_ROWS
        if isinstance(called, ast.Name) and called.id not in self.local:
            function = self.lookup(called.id, called=True)
            if function is LIBRARY.get(called.id) and called.id not in self.variables:
                node.func = ast.Subscript(ast.Name("_library"), ast.Constant(called.id))
        else:
            function = self.module_member(called)
            node.func = self.visit(called)
        first = self.column_of(node.args[0]) if node.args else None
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if function is LIBRARY["C"] and first is not None:  # its codes are already at hand
            node.args[0] = self.read(first, "_column")
        if isinstance(called, ast.Attribute) and called.attr == "astype" and columns:
            called.value = self.read(columns.pop(), "_whole")  # so that 1 is "1", not "1.0"
        if is_stateful(function):
            self.stateful.append(len(self.stateful))
            state = ast.Subscript(ast.Name("_states"), ast.Constant(self.stateful[-1]))
            node.keywords.append(ast.keyword("_state", state))
        elementwise = isinstance(function, np.ufunc) and function.signature is None
        self.plain &= elementwise or any(function is LIBRARY[name] for name in _ROWWISE)
        return node
