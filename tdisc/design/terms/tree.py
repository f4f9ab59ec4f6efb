"""Nodes, the check that an operation suits its arguments, and the interpreter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tdisc.design.columns import Column, Kind, as_text, relabelled
from tdisc.design.terms.operations import OPERATIONS, Type

# Bounds on a tree written out in full, so that no file can exhaust the stack or the memory.
MAX_DEPTH = 100
MAX_NODES = 20_000

_TYPES: dict[Kind, Type] = {"number": "number", "bool": "bool", "text": "text", "category": "text"}


class Unknown(Exception):
    """No known operation does this."""


@dataclass(frozen=True, eq=False)
class Node:
    """An operation on other nodes and on constants. None is the missing value."""

    op: str
    args: tuple[Any, ...]
    type: Type
    depth: int = 1
    size: int = 1

    def walk(self) -> Iterator["Node"]:
        yield self
        for argument in self.args:
            if isinstance(argument, Node):
                yield from argument.walk()

    def constants(self) -> set[Any]:
        """The numbers and text that it spells out, other than the names of columns."""
        found = [x for node in self.walk() if node.op != "column" for x in node.args]
        found += [value for x in found if isinstance(x, tuple) for value in x]
        return {value for value in found if isinstance(value, str | float)}


def column(name: str, kind: Kind) -> Node:
    return Node("column", (name,), _TYPES.get(kind, "date"))


def is_text(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, Node) and value.type == "text")


def call(op: str, *args: Any) -> Any:
    """The node of an operation, or its number if all arguments are numbers.

    Raises:
        Unknown: If the arguments do not suit the operation.
    """
    operation = OPERATIONS.get(op)
    if operation is None or len(args) != len(operation.takes):
        raise Unknown(f"there is no operation {op!r} with {len(args)} arguments")
    args = tuple(map(_checked, operation.takes, args))
    values = [x for letter, x in zip(operation.takes, args, strict=True) if letter == "v"]
    results = args[2] if op == "lookup" else values
    if op in ("isin", "lookup"):
        values += args[1]
    if any(len({is_text(x) for x in group if x is not None}) > 1 for group in (values, results)):
        raise Unknown(f"{op} mixes numbers and text")
    if op == "lookup" and not len(set(args[1])) == len(args[1]) == len(results):
        raise Unknown("lookup needs one result for each key")
    if op == "spline" and (args[2].shape[1] != len(args[1]) or not np.isfinite(args[1]).all()):
        raise Unknown("spline needs one polynomial for each piece")
    children = [x for x in args if isinstance(x, Node)]
    gives = operation.gives or ("text" if any(map(is_text, results)) else "number")
    depth, size = max((x.depth for x in children), default=0), sum(x.size for x in children)
    if depth >= MAX_DEPTH or size >= MAX_NODES:
        raise Unknown("the term is too large")
    node = Node(op, args, gives, depth + 1, size + 1)
    if children:
        return node
    if gives not in ("number", "bool"):
        raise Unknown(f"{op} reads no column")
    return _checked("n", np.asarray(evaluate(node, {})).item())


def _checked(letter: str, value: Any) -> Any:
    """The argument in its one stored form."""
    numeric = isinstance(value, int | float) or value is None
    match letter, value:
        case "n" | "c" | "v", Node(type="number" | "bool"):
            return value
        case "n" | "c" | "v", _ if numeric:
            return None if value is None or value != value else float(value)
        case "t" | "v", Node(type="text") | str():
            return value
        case ("d", Node(type="date")) | ("s", str()) | ("i", None):
            return value
        case "i", int() if abs(value) < 2**31:
            return int(value)
        case "V", list() | tuple() if not any(isinstance(x, Node) for x in value):
            return tuple(_checked("v", x) for x in value)
        case "S", [_, *_] if all(isinstance(x, str) for x in value):
            return tuple(value)
        case "F", [_, *_] if all(isinstance(x, int | float) and x == x for x in value):
            if all(a < b for a, b in pairwise(value)):
                return tuple(map(float, value))
        case "P", list() | np.ndarray():
            array = np.array(value, dtype=float)
            if array.ndim == 3 and array.size and np.isfinite(array).all():
                return array
    raise Unknown(f"an operation cannot take this {type(value).__name__}")


def evaluate(node: Node, columns: Mapping[str, Column]) -> Any:
    """The node's value for each row: an array, or a `Column` of text or dates."""
    with np.errstate(all="ignore"):
        return _value(node, columns)


def _value(node: Node, columns: Mapping[str, Column]) -> Any:
    if node.op == "column":
        source = columns[node.args[0]]
        if node.type == "text":
            return relabelled(
                Column("", "text", source.values), [as_text(level) for level in source.levels]
            )
        if node.type == "date":
            return source
        values = source.values.astype(float, copy=False)
        return values if source.missing is None else np.where(source.missing, np.nan, values)
    operation = OPERATIONS[node.op]
    pairs = list(zip(operation.takes, node.args, strict=True))
    text = any(letter in "tv" and is_text(argument) for letter, argument in pairs)
    return operation.run(*(_operand(*pair, text, columns) for pair in pairs))


def _operand(letter: str, argument: Any, text: bool, columns: Mapping[str, Column]) -> Any:
    value = _value(argument, columns) if isinstance(argument, Node) else argument
    if letter not in "nctv" or isinstance(value, Column):
        return value
    if text and letter in "tv":
        return relabelled(Column("", "text", np.zeros(1, dtype=np.intp)), [value])
    return np.asarray(np.nan if value is None else value, dtype=bool if letter == "c" else float)
