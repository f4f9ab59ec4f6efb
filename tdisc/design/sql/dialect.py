"""Constants, names and templates as each database needs them."""

import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import sqlglot
from sqlglot import exp

from tdisc.errors import TdiscError

Sql = Any  # a sqlglot expression
Templates = Mapping[str, str]  # by dialect; "" is for all others

LARGEST_DOUBLE = sys.float_info.max
_MOST_NODES = 100_000
_FLAT = 32  # conditions that one AND or OR joins without brackets
_BULKY = 80  # nodes of an operand that PostgreSQL names once rather than repeats
_INFINITY = {
    **dict.fromkeys(["duckdb", "postgres", "spark", "databricks", "snowflake"], "Infinity"),
    "sqlite": "9e999",
}


def _literal(value: float) -> Sql:
    """An exponent makes it a double and not a decimal, and 17 digits make it the same double."""
    digits, exponent = f"{abs(value):.16e}".split("e")
    literal = exp.Literal(this=f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}", is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def number(value: float) -> Sql:
    """A finite constant as a DOUBLE, in any dialect."""
    return exp.cast(_literal(value), "DOUBLE", copy=False)


class Dialect:
    """Writes pieces of SQL for one database. An undefined number is NULL or NaN."""

    def __init__(self, name: str) -> None:
        try:
            self.name = type(sqlglot.Dialect.get_or_raise(name)).__name__.lower()
        except (ValueError, TypeError) as error:
            raise TdiscError(
                f"Unknown SQL dialect {name!r}. Choose 'duckdb', 'sqlite', 'postgres' or another "
                "that sqlglot writes."
            ) from error
        self.strict = self.name == "postgres"  # it raises on overflow and underflow
        self.has_nan = _INFINITY.get(self.name) == "Infinity"

    def constant(self, value: Any) -> Sql:
        if value is None:
            return exp.null()
        if isinstance(value, str):
            return exp.Literal.string(value)
        if math.isinf(value) and self.name in _INFINITY:
            literal = exp.Literal(this=_INFINITY[self.name], is_string=self.has_nan)
            infinity = exp.cast(literal, "DOUBLE") if self.has_nan else literal
            return infinity if value > 0 else exp.Neg(this=infinity)
        value = max(-LARGEST_DOUBLE, min(value, LARGEST_DOUBLE))
        return _literal(value) if self.name in ("duckdb", "sqlite") else number(value)

    def column(self, name: str) -> Sql:
        if self.name == "sqlite":  # it reads "x" as text if there is no such column
            return exp.Column(this=exp.Var(this="`" + name.replace("`", "``") + "`"))
        return exp.column(name, quoted=True)

    def defined(self, value: Sql) -> Sql:
        """NULL for NaN, which these databases take to be above every number."""
        if not self.has_nan or not value.find(exp.Column):
            return value
        return self.write("NULLIF(a, CAST('NaN' AS DOUBLE))", a=value)

    def write(self, template: str | Templates, **operands: Any) -> Sql:
        """The template, with SQL or constants in place of its names.

        `inf` is infinity where there is one, else NULL, and `max` is the largest double.
        """
        read = self.name if not isinstance(template, str) and self.name in template else ""
        tree = _parsed(template if isinstance(template, str) else template[read], read).copy()
        operands |= {"inf": math.inf if self.name in _INFINITY else None, "max": LARGEST_DOUBLE}
        places = list(tree.find_all(exp.Column))
        uses = Counter(place.name for place in places)
        values = {
            name: x if isinstance(x := operands[name], exp.Expression) else self.constant(x)
            for name in uses
        }
        sizes = {name: sum(1 for _ in values[name].walk()) for name in uses}
        named = {}
        if self.strict and any(sizes[name] > _BULKY and uses[name] > 1 for name in uses):
            named = {name: value for name, value in values.items() if value.find(exp.Column)}
            values |= {name: exp.column(name, "operands", quoted=True) for name in named}
        elif sum(sizes[name] * uses[name] for name in uses) > _MOST_NODES:
            raise TdiscError("it is nested too deeply")
        for place in places:
            value = values[place.name]
            value = value if value.parent is None else value.copy()
            value = _bracketed(value) if isinstance(place.parent, _OPERATORS) else value
            tree = value if place is tree else tree
            place.replace(value)
        if not named:
            return tree
        inner = exp.select(*(x.as_(name, quoted=True) for name, x in named.items())).offset(0)
        return exp.select(tree).from_(inner.subquery("operands")).subquery()

    def cases(self, branches: Sequence[tuple[Sql, Sql]], default: Sql | None = None) -> Sql:
        """One flat CASE, since SQLite's parser allows little nesting."""
        ifs = [exp.If(this=condition, true=value) for condition, value in branches]
        if isinstance(default, exp.Case) and default.this is None:
            ifs, default = ifs + default.args["ifs"], default.args.get("default")
        return exp.Case(ifs=ifs, default=default) if ifs else default or exp.null()


_OPERATORS = (exp.Binary, exp.Unary, exp.In, exp.Between, exp.AtTimeZone)


def _bracketed(value: Sql) -> Sql:
    loose = isinstance(value, _OPERATORS) and not isinstance(value, exp.Paren)
    return exp.Paren(this=value) if loose else value


def joined(connective: type[exp.Binary], conditions: Sequence[Sql]) -> Sql:
    """AND or OR as a balanced tree, since databases limit an expression's depth."""
    if len(conditions) < 2:
        return conditions[0] if conditions else sqlglot.parse_one("1 = 0")
    half = len(conditions) // 2 if len(conditions) > _FLAT else -1
    left, right = (joined(connective, part) for part in (conditions[:half], conditions[half:]))
    flat = half < 0 and isinstance(left, connective)
    return connective(this=left if flat else _bracketed(left), expression=_bracketed(right))


def among(value: Sql, options: Sequence[Sql]) -> Sql:
    if not options:
        return joined(exp.Or, [])
    if len(options) == 1:
        return exp.EQ(this=_bracketed(value), expression=options[0])
    return exp.In(this=_bracketed(value), expressions=list(options))


@lru_cache(maxsize=512)
def _parsed(template: str, dialect: str) -> Sql:
    return sqlglot.parse_one(template, read=dialect)
