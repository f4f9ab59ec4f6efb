"""The numpy and pandas functions that a term may use, in the tree's operations."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tdisc.design.scope import LIBRARY, Categories
from tdisc.design.terms import calendar, labels, transforms
from tdisc.design.terms.calendar import Time
from tdisc.design.terms.operations import COMPARISONS, OPERATIONS
from tdisc.design.terms.tree import Node, Unknown, call, is_text


def binary(op: str, a: Any, b: Any) -> Any:
    if isinstance(a, Time) or isinstance(b, Time):
        return calendar.combine(op, a, b)
    if op in COMPARISONS:
        return labels.compare(op, a, b)
    if op == "xor":
        return call("not_equal", call("not", a), call("not", b))
    return call("join" if op == "add" and is_text(a) else op, a, b)


def _missing(x: Any) -> Node:
    return call("missing", x.count if isinstance(x, Time) else x)


def _present(x: Any) -> Node:
    return call("not", _missing(x))


def _fillna(x: Any, value: Any) -> Any:
    return calendar.combine("fill", x, value) if isinstance(x, Time) else labels.filled(x, value)


def _where(condition: Any, a: Any, b: Any) -> Node:
    return call("where", condition, *labels.alike(a, b))


def _keep(x: Node, cond: Any, other: Any = None) -> Node:
    return labels.keeping_order(_where(cond, x, other), x, [other])


def _select(condlist: list[Any], choicelist: list[Any], default: Any = 0) -> Node:
    *choices, result = labels.alike(*choicelist, default)
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        result = call("where", condition, choice, result)
    return result


def _clip(x: Node, lower: Any = None, upper: Any = None) -> Node:
    x = x if lower is None else call("maximum", x, lower)
    return x if upper is None else call("minimum", x, upper)


def _np_clip(
    a: Node, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None
) -> Node:
    return _clip(_clip(a, a_min, a_max), min, max)


def _between(x: Any, left: Any, right: Any, inclusive: str = "both") -> Node:
    ends = {"both": (1, 1), "left": (1, 0), "right": (0, 1), "neither": (0, 0)}[inclusive]
    above = binary("greater_equal" if ends[0] else "greater", x, left)
    return call("and", above, binary("less_equal" if ends[1] else "less", x, right))


def _round(x: Node, decimals: int = 0) -> Node:
    """numpy's own steps, so halves go to the even digit."""
    there, back = ("multiply", "divide") if decimals > 0 else ("divide", "multiply")
    unit = 10.0 ** abs(operator.index(decimals))
    return call(back, call("rint", call(there, x, unit)), unit) if decimals else call("rint", x)


def _numbers(x: Node, errors: str = "raise") -> Node:
    return call("number", x) if is_text(x) else call("multiply", x, 1) if x.type == "bool" else x


def _astype(x: Node, dtype: Any) -> Any:
    if dtype == "category":
        return x if is_text(x) else Categories(x)
    stored = pd.api.types.pandas_dtype(dtype)
    if stored == np.dtype(object):
        return labels.unordered(x)
    if stored.kind == "U" or isinstance(stored, pd.StringDtype):
        return labels.spelt(_astype(x, object))
    if stored.kind in "iu":
        return _numbers(x) if x.type == "bool" else call("trunc", _numbers(x))
    if stored.kind in "fb":
        return _numbers(x) if stored.kind == "f" else call("not_equal", x, 0)
    raise Unknown("not a type of numbers or text")


def _nan_to_num(x: Node, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Node:
    largest = float(np.finfo(float).max)
    ends = [largest if posinf is None else posinf, -largest if neginf is None else neginf]
    return call("fill", labels.replaced(x, [np.inf, -np.inf], ends), nan)


def _skipping(op: str, a: Any, b: Any) -> Node:
    return call(op, call("fill", a, b), call("fill", b, a))


def _coded(data: Any, contrasts: Any = None, levels: Any = None) -> Categories:
    if isinstance(data, Categories):
        data = data.data
    return Categories(data.source if isinstance(data, Time) else data, contrasts, levels)


def _abs(x: Any) -> Any:
    return replace(x, count=_abs(x.length), source=None) if isinstance(x, Time) else call("abs", x)


def _across(op: str, values: list[Any], axis: int) -> Node:
    if axis != 0 or not isinstance(values, list):
        raise Unknown("it pools the rows")
    return reduce(partial(call, op), values)


def _interp(x: Node, xp: list[float], fp: list[float]) -> Node:
    result: Any = fp[0]
    for (start, stop), (low, high) in zip(pairwise(xp), pairwise(fp), strict=True):
        run = call("subtract", _clip(x, start, stop), start)
        result = call("add", result, call("multiply", run, (high - low) / (stop - start)))
    return result


def _logit(p: Node) -> Node:
    return call("log", call("divide", p, call("subtract", 1, p)))


def _logaddexp(a: Any, b: Any) -> Node:
    gap = call("negative", call("abs", call("subtract", a, b)))
    return call("add", call("maximum", a, b), call("log1p", call("exp", gap)))


def _apply(x: Any, func: Any) -> Any:
    return FUNCTIONS[func](x) if callable(func) else labels.mapped(x, func)


_UFUNCS = {
    getattr(np, name): partial(call if len(operation.takes) == 1 else binary, name)
    for name, operation in OPERATIONS.items()
    if isinstance(getattr(np, name, None), np.ufunc)
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **_UFUNCS,
    **dict.fromkeys([abs, np.abs, np.fabs], _abs),
    **dict.fromkeys([pow, np.float_power], partial(call, "power")),
    **dict.fromkeys([round, np.round, np.around], _round),
    **dict.fromkeys([np.isnan, pd.isna], _missing),
    **dict.fromkeys([LIBRARY["I"], np.positive, np.asarray, np.array], lambda x: x),
    LIBRARY["C"]: _coded,
    LIBRARY["exp10"]: partial(call, "power", 10),
    np.exp2: partial(call, "power", 2),
    np.square: lambda x: call("power", x, 2),
    np.reciprocal: partial(call, "divide", 1),
    np.hypot: lambda a, b: call("sqrt", call("add", call("power", a, 2), call("power", b, 2))),
    **dict.fromkeys([np.radians, np.deg2rad], lambda x: call("multiply", x, np.pi / 180)),
    **dict.fromkeys([np.degrees, np.rad2deg], lambda x: call("multiply", x, 180 / np.pi)),
    special.expit: lambda x: call("divide", 1, call("add", 1, call("exp", call("negative", x)))),
    special.logit: _logit,
    np.arctanh: lambda x: call("divide", _logit(call("divide", call("add", x, 1), 2)), 2),
    np.logaddexp: _logaddexp,
    np.interp: _interp,
    np.float64: _numbers,
    str: partial(_astype, dtype=str),
    sum: partial(_across, "add", axis=0),
    np.logical_and: partial(call, "and"),
    np.logical_or: partial(call, "or"),
    np.logical_xor: partial(binary, "xor"),
    np.logical_not: partial(call, "not"),
    np.isfinite: lambda x: call("less", call("abs", x), np.inf),
    np.isinf: lambda x: call("equal", call("abs", x), np.inf),
    np.fmin: partial(_skipping, "minimum"),
    np.fmax: partial(_skipping, "maximum"),
    np.min: partial(_across, "minimum"),
    np.max: partial(_across, "maximum"),
    np.sum: partial(_across, "add"),
    np.mean: lambda values, axis: call("divide", _across("add", values, axis), len(values)),
    np.where: _where,
    np.select: _select,
    np.clip: _np_clip,
    np.isin: labels.isin,
    np.nan_to_num: _nan_to_num,
    np.digitize: lambda x, bins, right=False: call(
        "edges_below" if right else "edges_up_to", x, bins
    ),
    pd.notna: _present,
    pd.cut: labels.cut,
    pd.to_numeric: _numbers,
}
# These take the fitted values of their first argument before it.
LEARNERS: dict[Any, Callable[..., Any]] = {
    LIBRARY["center"]: transforms.center,
    LIBRARY["scale"]: transforms.scale,
    LIBRARY["standardize"]: transforms.standardize,
    LIBRARY["poly"]: transforms.poly,
    LIBRARY["bs"]: transforms.bs,
    LIBRARY["cr"]: transforms.cubic,
    LIBRARY["cc"]: partial(transforms.cubic, cyclic=True),
}
_OPERATORS = {
    **dict(zip(("eq", "ne", "lt", "le", "gt", "ge"), COMPARISONS, strict=True)),
    **{"add": "add", "sub": "subtract", "mul": "multiply", "div": "divide", "truediv": "divide"},
    **{"pow": "power", "mod": "remainder", "floordiv": "floor_divide"},
}
METHODS: dict[str, Callable[..., Any]] = {
    **labels.METHODS,
    **calendar.METHODS,
    **{name: partial(binary, op) for name, op in _OPERATORS.items()},
    **dict.fromkeys(["isna", "isnull"], _missing),
    **dict.fromkeys(["notna", "notnull"], _present),
    **dict.fromkeys(["fillna", "combine_first"], _fillna),
    **dict.fromkeys(["map", "apply", "pipe"], _apply),
    "to_numpy": lambda x: x,
    "abs": _abs,
    "round": _round,
    "clip": _clip,
    "between": _between,
    "astype": _astype,
    "where": _keep,
    "mask": lambda x, cond, other=None: _keep(x, call("not", cond), other),
}
ATTRIBUTES: dict[str, Callable[..., Any]] = {
    **calendar.ATTRIBUTES,
    "cat.codes": lambda x: call("lookup", x, x.order, [*range(len(x.order))]),
    "values": lambda x: x,
}
