"""pandas' ways to test, recode and bin values, in the tree's operations."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design.columns import as_text, tidy
from tdisc.design.terms.tree import Node, Unknown, call, is_text

_TESTS = ("startswith", "endswith", "contains")
_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")


@dataclass(frozen=True, eq=False)
class Category(Node):
    """Text whose levels have an order of their own, which `ranked` lets comparisons use."""

    order: tuple[str, ...] = ()
    ranked: bool = False

    @classmethod
    def of(cls, node: Node, order: Iterable[Any], ranked: bool = False) -> "Category":
        labels = tuple(dict.fromkeys(as_text(label) for label in order if label is not None))
        return cls(node.op, node.args, node.type, node.depth, node.size, labels, ranked)


def spelt(value: Any) -> Any:
    """A node or a constant as text."""
    if isinstance(value, Node):
        if value.type == "bool":
            return call("lookup", value, [0, 1], ["False", "True"])
        return value if value.type == "text" else call("text", value)
    if not isinstance(value, str | int | float | pd.Interval | None):
        raise Unknown("not a label")
    return None if value is None else as_text(value)


def _key(x: Node, value: Any) -> Any:
    """A constant as the rows of `x` would spell it."""
    if not is_text(x) or value is None:
        return value
    label = unicodedata.normalize("NFC", spelt(value))
    return (tidy(label) or "") if x.op == "column" else label


def alike(*values: Any) -> list[Any]:
    """All as text, if any is."""
    return list(map(spelt, values) if any(map(is_text, values)) else values)


def unordered(x: Node) -> Node:
    """A category as plain text."""
    return call("slice", x, None, None) if isinstance(x, Category) else x


def keeping_order(result: Node, x: Any, added: Iterable[Any]) -> Node:
    if not isinstance(x, Category):
        return result
    return Category.of(result, [*x.order, *(label for label in added if isinstance(label, str))])


def compare(op: str, a: Any, b: Any) -> Node:
    if not isinstance(a, Node):
        mirrored = op.replace("less", "greater") if "less" in op else op.replace("greater", "less")
        return compare(mirrored, b, a)
    ranks = op not in ("equal", "not_equal")
    if isinstance(b, Node) or not is_text(a):
        if ranks and any(isinstance(x, Category) for x in (a, b)):
            raise Unknown("categories do not compare as text does")
        return call(op, a, b)
    if not ranks:
        found = call("isin", a, [_key(a, b)])
        return found if op == "equal" else call("not", found)
    if not isinstance(a, Category):
        return call(op, a, b)
    if not a.ranked or _key(a, b) not in a.order:
        raise Unknown("not a level of an ordered category")
    rank = a.order.index(_key(a, b))
    return call("lookup", a, a.order, [call(op, k, rank) for k in range(len(a.order))])


def isin(x: Node, values: Any) -> Node:
    if not isinstance(values, list):
        raise Unknown("not a list")
    found = call("isin", x, [_key(x, value) for value in values if value is not None])
    return call("or", found, call("missing", x)) if None in values else found


def mapped(x: Node, arg: Any) -> Node:
    if type(arg) is not dict:
        raise Unknown("not a table of values")
    results = dict(zip((_key(x, key) for key in arg), alike(*arg.values()), strict=True))
    gap = results.pop(None, None)
    node = call("lookup", x, list(results), list(results.values()))
    if gap is not None:
        node = call("where", call("missing", x), gap, node)
    if isinstance(x, Category) and is_text(node):
        return Category.of(node, [*map(results.get, x.order), gap])
    return node


def replaced(x: Node, to_replace: Any, value: Any = ...) -> Node:
    table = to_replace
    if value is not ...:
        old = to_replace if isinstance(to_replace, list) else [to_replace]
        table = dict(
            zip(old, value if isinstance(value, list) else [value] * len(old), strict=True)
        )
    changed = mapped(x, table)
    if is_text(x) and not is_text(changed) and any(new is not None for new in table.values()):
        return call("where", isin(x, list(table)), changed, call("number", x))
    new = None if all(new is None for new in table.values()) else changed
    node = call("where", isin(x, list(table)), *alike(new, x))
    if not isinstance(x, Category):
        return node
    renamed = {_key(x, old): new for old, new in table.items()}
    return Category.of(node, [renamed.get(label, label) for label in x.order])


def cut(
    x: Node,
    bins: Any,
    right: bool = True,
    labels: Any = None,
    *,
    include_lowest: bool = False,
    **options: Any,
) -> Node:
    if not isinstance(bins, list) or options.keys() - {"precision", "ordered"}:
        raise Unknown("the edges are not fixed")
    place = call("edges_below" if right else "edges_up_to", x, bins)
    if include_lowest and right:
        place = call("where", call("equal", x, bins[0]), 1, place)
    places = list(range(1, len(bins)))
    if labels is False:
        return call("lookup", place, places, [k - 1 for k in places])
    empty = pd.cut(np.empty(0), bins, right, labels, include_lowest=include_lowest, **options)
    order = [spelt(label) for label in empty.categories.tolist()]
    names = order if labels is None else [spelt(label) for label in labels]
    return Category.of(call("lookup", place, places, names), order, empty.ordered)


def filled(x: Node, value: Any) -> Node:
    if x.op in _TESTS:  # in pandas, a test of missing text is missing
        return call("where", call("missing", x.args[0]), value, x)
    x_alike, value = alike(x, value)
    return keeping_order(call("fill", x_alike, value), x, [value])


def _test(op: str, x: Node, pat: Any, na: Any = False) -> Node:
    parts = pat if isinstance(pat, list) else [pat]
    found = call(op, x, [unicodedata.normalize("NFC", part) for part in parts])
    return call("or", found, call("missing", x)) if na else found


def _contains(
    x: Node, pat: str, case: bool = True, *, na: Any = False, regex: bool = True, start: str = ""
) -> Node:
    """Of regular expressions, only words joined by | and anchored by ^ or $."""
    x = x if case else call("lower", x)
    pat = pat if case else pat.lower()
    tests: dict[str, list[str]] = {}
    for part in pat.split("|") if regex else ():
        opens, closes = (start + part).startswith("^"), part.endswith("$")
        word = part.removeprefix("^").removesuffix("$")
        if _SPECIAL.search(word) or (opens and closes):
            raise Unknown("a regular expression")
        tests.setdefault(_TESTS[0 if opens else 1 if closes else 2], []).append(word)
    found = [_test(op, x, words, na) for op, words in (tests or {"contains": [pat]}).items()]
    return reduce(partial(call, "or"), found)


def _substitute(x: Node, pat: str, repl: str, *, regex: bool = False) -> Node:
    if not pat or (regex and _SPECIAL.search(pat + repl)):
        raise Unknown("a regular expression")
    return call("substitute", x, unicodedata.normalize("NFC", pat), repl)


def _strip(x: Node) -> Node:
    if not (is_text(x) and all(node.op in ("column", "lower", "upper") for node in x.walk())):
        raise Unknown("only a column is known to have no spaces around it")
    return unordered(x)


def _is_digits(x: Node) -> Node:
    rest = reduce(lambda text, digit: call("substitute", text, digit, ""), "0123456789", x)
    return call("and", call("isin", rest, [""]), call("not", call("isin", x, [""])))


def _is_cased(own: str, other: str, x: Node) -> Node:
    return call("and", call("equal", x, call(own, x)), call("not_equal", x, call(other, x)))


def text_item(x: Node, item: Any) -> Node:
    """`x.str[item]`. A position past the end is missing."""
    if isinstance(item, slice) and item.step is None:
        return call("slice", x, item.start, item.stop)
    letter = call("slice", x, item, item + 1 or None)
    return call("where", call("isin", letter, [""]), None, letter)


METHODS: dict[str, Callable[..., Any]] = {
    "isin": isin,
    "replace": replaced,
    "str.lower": partial(call, "lower"),
    "str.upper": partial(call, "upper"),
    "str.len": partial(call, "length"),
    **dict.fromkeys(["str.strip", "str.lstrip", "str.rstrip"], _strip),
    "str.isdigit": _is_digits,
    "str.islower": partial(_is_cased, "lower", "upper"),
    "str.isupper": partial(_is_cased, "upper", "lower"),
    "str.startswith": partial(_test, "startswith"),
    "str.endswith": partial(_test, "endswith"),
    "str.contains": _contains,
    "str.match": partial(_contains, start="^"),
    "str.replace": _substitute,
    "str.slice": lambda x, start=None, stop=None: call("slice", x, start, stop),
    "str.get": text_item,
}
