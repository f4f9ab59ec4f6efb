"""numpy's arithmetic in SQL that never raises: infinite stays infinite, and undefined is NULL."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from tdisc.design.sql.dialect import Dialect, Sql
from tdisc.design.terms.operations import MOST_PERIODS
from tdisc.design.terms.tree import Node, call
from tdisc.numerics.arrays import Array

# Each passes NaN on, also where a database takes it to be above every number.
TEMPLATES = {
    "add": "a + b",
    "subtract": "a - b",
    "multiply": "a * b",
    "divide": "CASE WHEN b = 0 THEN a * inf ELSE a / b END",
    "negative": "-a",
    "abs": "ABS(a)",
    "floor": "FLOOR(a)",
    "ceil": "CEIL(a)",
    "trunc": "CASE WHEN a < 0 THEN CEIL(a) ELSE FLOOR(a) END",
    "rint": "(a + 6.755399441055744e15) - 6.755399441055744e15",  # 1.5 * 2**52 has no fraction
    "sqrt": "CASE WHEN a >= 0 THEN SQRT(a) END",
    "exp": "CASE WHEN a < -745 THEN 0 WHEN a < 690 THEN EXP(a) ELSE a * inf END",
    "log": "CASE WHEN a > 0 THEN LN(a) WHEN a = 0 THEN -inf END",
    "arctan": "ATAN(a)",
    **{x: f"CASE WHEN ABS(a) <= max THEN {x.upper()}(a) END" for x in ("sin", "cos", "tan")},
    "arcsin": "CASE WHEN ABS(a) <= 1 THEN ASIN(a) END",
    "arccos": "CASE WHEN ABS(a) <= 1 THEN ACOS(a) END",
}
# These need NULL in place of NaN.
ORDERING = {
    "sign": "CAST(SIGN(a) AS DOUBLE)",
    "minimum": "CASE WHEN a <= b THEN a WHEN a > b THEN b END",
    "maximum": "CASE WHEN a >= b THEN a WHEN a < b THEN b END",
}
WITH_CONSTANT = {
    "divide": "a / b",
    "minimum": "CASE WHEN a > b THEN b ELSE a END",
    "maximum": "CASE WHEN a < b THEN b ELSE a END",
}
# Where overflow and underflow raise, results beyond about 1e300 are infinite, and 1e-300 is 0.
STRICT = {
    "multiply": "CASE WHEN a = 0 OR b = 0 THEN a * b WHEN LN(ABS(a)) + LN(ABS(b)) < -700 THEN 0 "
    "WHEN LN(ABS(a)) + LN(ABS(b)) > 690 THEN a * inf * b ELSE a * b END",
    "divide": "CASE WHEN b = 0 THEN a * inf WHEN a = 0 THEN a / b "
    "WHEN LN(ABS(a)) - LN(ABS(b)) < -700 THEN 0 "
    "WHEN LN(ABS(a)) - LN(ABS(b)) > 690 THEN a * inf / b ELSE a / b END",
}
WITHIN = "CASE WHEN ABS(a) < low THEN 0 WHEN ABS(a) > high THEN a * inf ELSE a END"
SUMMAND = "CASE WHEN ABS(a) > 1e300 THEN a * inf ELSE a END"
_BOUNDED = ("add", "subtract", "multiply", "divide", "power", "exp", "log")

_add, _subtract = partial(call, "add"), partial(call, "subtract")
_multiply, _divide = partial(call, "multiply"), partial(call, "divide")
_exp, _log, _abs = partial(call, "exp"), partial(call, "log"), partial(call, "abs")


def _logarithm(base: int, x: Node) -> Node:
    """Adding 1024 rounds the last digits away, so that log10(1000) is 3 and not just below."""
    return _subtract(_add(_divide(_log(x), math.log(base)), 1024), 1024)


def _arcsinh(x: Node) -> Node:
    root = call("sqrt", _add(call("power", x, 2), 1))
    return _multiply(call("sign", x), _log(_add(_abs(x), root)))


def _divmod(a: Any, b: Any) -> tuple[Node, Node]:
    """As in numpy, 1 // 0.1 is 9. Splitting b (Veltkamp) makes the remainder's sign exact."""
    whole = call("floor", _divide(a, b))
    if isinstance(b, float) and b.is_integer():
        return whole, _subtract(a, _multiply(whole, b))
    scaled = _multiply(b, 2**27 + 1)
    high = _subtract(scaled, _subtract(scaled, b))
    rest = _subtract(_subtract(a, _multiply(whole, high)), _multiply(whole, _subtract(b, high)))
    over = call("less", _multiply(rest, call("sign", b)), 0)
    return _subtract(whole, over), _add(rest, _multiply(over, b))


def _remainder(a: Any, b: Any) -> Node:
    return call("where", call("less", _abs(_divide(a, b)), MOST_PERIODS), _divmod(a, b)[1], None)


# Operations in terms of others.
EXPANSIONS: dict[str, Callable[..., Any]] = {
    "expm1": lambda x: _subtract(_exp(x), 1),
    "log1p": lambda x: _log(_add(x, 1)),
    "log2": partial(_logarithm, 2),
    "log10": partial(_logarithm, 10),
    "cbrt": lambda x: _multiply(call("sign", x), call("power", _abs(x), 1 / 3)),
    "sinh": lambda x: _divide(_subtract(_exp(x), _exp(call("negative", x))), 2),
    "cosh": lambda x: _divide(_add(_exp(x), _exp(call("negative", x))), 2),
    "tanh": lambda x: _subtract(1, _divide(2, _add(_exp(_multiply(x, 2)), 1))),
    "arcsinh": _arcsinh,
    "floor_divide": lambda a, b: _add(_divmod(a, b)[0], _multiply(_add(a, b), 0)),
    "remainder": _remainder,
}


def combined(dialect: Dialect, op: str, args: Sequence[Any], values: list[Sql]) -> Sql:
    """One of the templates' operations on `args`, whose SQL is `values`."""
    if op == "multiply" and isinstance(args[0], float):
        args, values = args[::-1], values[::-1]
    ordinary = [isinstance(x, float) and (x == 0 or 1e-100 < abs(x) < 1e100) for x in args]
    constant = ordinary[-1] and not (op == "divide" and args[1] == 0)
    template = (TEMPLATES | ORDERING | (WITH_CONSTANT if constant else {}))[op]
    if dialect.strict and op in STRICT and not constant:
        template = STRICT[op]
    elif dialect.strict and op in STRICT and args[1]:
        size = abs(args[1] if op == "multiply" else 1 / args[1])
        values[0] = dialect.write(WITHIN, a=values[0], low=1e-300 / size, high=1e300 / max(size, 1))
    elif dialect.strict and op in ("add", "subtract") and not any(ordinary):
        values = [
            value if getattr(x, "op", None) in _BOUNDED else dialect.write(SUMMAND, a=value)
            for x, value in zip(args, values, strict=True)
        ]
    return dialect.write(template, **dict(zip("ab", values, strict=False)))


def power(dialect: Dialect, a: Sql, b: Sql, exponent: Any) -> Sql:
    """`exponent` is b's value, if it is a constant."""
    fixed = isinstance(exponent, float) and exponent != 0
    branches = {
        "WHEN a = 1 OR b = 0 THEN 1": not fixed,
        "WHEN a = 0 AND b < 0 THEN inf": not fixed or exponent < 0,
        "WHEN a < 0 AND b <> FLOOR(b) THEN NULL": not fixed or not exponent.is_integer(),
        "WHEN a = 0 THEN POWER(a, b) WHEN LN(ABS(a)) * b < -700 THEN 0 "
        "WHEN LN(ABS(a)) * b > 690 THEN POWER(SIGN(a), b) * inf": dialect.strict,
    }
    guards = " ".join(branch for branch, needed in branches.items() if needed)
    if dialect.strict:
        a = dialect.defined(a)
        b = b if fixed else dialect.write(WITHIN, a=dialect.defined(b), low=1e-280, high=1e280)
    return dialect.write(
        f"CASE {guards} ELSE POWER(a, b) END" if guards else "POWER(a, b)", a=a, b=b
    )


def as_decimal(dialect: Dialect, x: Sql) -> Sql:
    """The steps of `columns.as_decimals`."""
    unit = "POWER(ten, 6 - FLOOR(LN(ABS(a)) / LN(ten)))"
    short = f"FLOOR(a * {unit} + 5e-1) / {unit}"
    return dialect.write(
        f"CASE WHEN ABS(a) <= 1e-15 OR ABS(a) >= 1e7 THEN a WHEN ABS({short} - a) <= ABS(a) * ulp "
        f"THEN {short} ELSE a END",
        a=x,
        ten=10.0,
        ulp=2.0**-24,
    )


def piecewise(dialect: Dialect, x: Sql, starts: Sequence[float], polynomials: Array) -> Sql:
    """One column of a spline. Where its powers would overflow, it is too large to score anyway."""
    constants: dict[str, float] = {}

    def named(value: float) -> str:
        constants[name := f"c{len(constants)}"] = float(value)
        return name

    def horner(start: float, coefficients: Array) -> str:
        offset = f"(x - {named(start)})" if start else "x"
        terms = [named(c) for c in np.trim_zeros(coefficients, "b")[::-1]] or [named(0)]
        return reduce(lambda higher, c: f"({higher} * {offset} + {c})", terms)

    branches = ["WHEN NOT ABS(x) <= max THEN NULL"]
    for k, (start, coefficients) in enumerate(zip(starts, polynomials, strict=True)):
        last, degree = k + 1 == len(starts), len(np.trim_zeros(coefficients, "b")) - 1
        if degree < 1 and not last and np.array_equal(coefficients, polynomials[k + 1]):
            continue
        value = horner(start, coefficients)
        if dialect.strict and degree > 0 and (last or not k or not start):
            reach, offset = 10 ** (250 / degree), f"ABS(x - {named(start)})"
            value = (
                f"CASE WHEN {offset} < {named(1 / reach)} THEN {named(coefficients[0])} "
                f"WHEN {offset} < {named(reach)} THEN {value} END"
            )
        branches.append(f"WHEN x {'<= max' if last else '< ' + named(starts[k + 1])} THEN {value}")
    return dialect.write(f"CASE {' '.join(branches)} END", x=x, **constants)
