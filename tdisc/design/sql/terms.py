"""A term's tree in SQL. A condition may be NULL, which stands for false."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from sqlglot import exp

from tdisc.design.sql import arithmetic, reading
from tdisc.design.sql.dialect import Dialect, Sql, among, joined
from tdisc.design.terms.operations import COMPARISONS
from tdisc.design.terms.tree import Node, call, is_text
from tdisc.design.variables import Variable

_SIGNS = dict(zip(COMPARISONS, ("=", "<>", "<", "<=", ">", ">="), strict=True))


class Writer:
    """Writes the nodes of one term.

    Attributes:
        letters: Those beyond ASCII that the term's constants, levels and inputs use, in both cases.
            Not every database can compose them or change their case, so they are replaced.
    """

    def __init__(
        self,
        dialect: Dialect,
        variables: Mapping[str, Variable],
        decimals: bool,
        constants: Iterable[Any],
    ) -> None:
        self.dialect, self.write = dialect, dialect.write
        self.variables, self.decimals = variables, decimals
        used = "".join(value for value in constants if isinstance(value, str))
        self.letters = sorted(x for x in {*used, *used.lower(), *used.upper()} if not x.isascii())

    def value(self, x: Any) -> Sql:
        """Text or a number, with NULL for a missing one."""
        return self.text(x) if is_text(x) else self.dialect.defined(self.number(x))

    def number(self, x: Any) -> Sql:
        if not isinstance(x, Node):
            return self.dialect.constant(x)
        if x.op == "column":
            variable = self.variables[x.args[0]]
            stored = reading.numbers(self.dialect, variable)
            single = variable.single and self.decimals
            return arithmetic.as_decimal(self.dialect, stored) if single else stored
        if x.type == "bool":
            return self.indicator(self.condition(x))
        if x.op in arithmetic.EXPANSIONS:
            return self.number(arithmetic.EXPANSIONS[x.op](*x.args))
        if x.op in arithmetic.TEMPLATES or x.op in arithmetic.ORDERING:
            read = self.value if x.op in arithmetic.ORDERING else self.number
            return arithmetic.combined(self.dialect, x.op, x.args, [*map(read, x.args)])
        first, *rest = x.args
        match x.op:
            case "power":
                base, exponent = map(self.number, x.args)
                return arithmetic.power(self.dialect, base, exponent, rest[0])
            case "edges_below" | "edges_up_to":
                sign = "<=" if x.op == "edges_below" else "<"
                edges = {f"edge{k}": edge for k, edge in enumerate(rest[0])}
                steps = " ".join(f"WHEN a {sign} edge{k} THEN {k}" for k in range(len(edges)))
                last = f"WHEN a IS NOT NULL THEN {len(edges)}"
                return self.write(
                    f"CAST(CASE {steps} {last} END AS DOUBLE)", a=self.value(first), **edges
                )
            case "number":
                return reading.parsed(self.dialect, self.text(first))
            case "length":
                return self.write("CAST(LENGTH(a) AS DOUBLE)", a=self._composed(first))
            case "clock" | "instant" if first.op == "date":
                return reading.text_microseconds(self.dialect, self.text(first.args[0]))
            case "clock" | "instant":
                variable = self.variables[first.args[0]]
                return reading.microseconds(self.dialect, variable, local=x.op == "clock")
            case "year" | "month" | "day" | "dayofyear":
                direct = first.op == "clock" and first.args[0].op == "column"
                name = first.args[0].args[0] if direct else None
                return reading.date_part(self.dialect, x.op, self.number(first), name)
        return self._choice(x)

    def indicator(self, condition: Sql) -> Sql:
        return self.dialect.cases([(condition, self.number(1.0))], self.number(0.0))

    def _choice(self, x: Node) -> Sql:
        """The operations that give text or numbers alike."""
        result = self.text if x.type == "text" else self.number
        if x.op == "fill":
            return self.write("COALESCE(a, b)", a=self.value(x.args[0]), b=result(x.args[1]))
        if x.op == "where":
            condition, a, b = x.args
            return self.dialect.cases([(self.condition(condition), result(a))], result(b))
        subject, keys, results = x.args
        keys_of: dict[Any, list[Any]] = {}
        for key, value in zip(keys, results, strict=True):
            keys_of.setdefault(value, []).append(key)
        keys_of.pop(None, None)
        return self.dialect.cases([(self.isin(subject, keys_of[y]), result(y)) for y in keys_of])

    def condition(self, x: Any) -> Sql:
        if not isinstance(x, Node) or x.type != "bool" or x.op == "column":
            return self.write("COALESCE(a, 1) <> 0", a=self.number(x))
        first, *rest = x.args
        match x.op:
            case "and" | "or":
                return joined(exp.And if x.op == "and" else exp.Or, [*map(self.condition, x.args)])
            case "not":
                return self.write("CASE WHEN a THEN 1 ELSE 0 END = 0", a=self.condition(first))
            case "not_equal":
                return self.condition(call("not", call("equal", *x.args)))
            case "missing":
                return self.write("a IS NULL", a=self.value(first))
            case "isin":
                return self.isin(first, rest[0])
            case "contains":
                text = self._composed(first)
                tests = [self.write("STR_POSITION(a, b) > 0", a=text, b=part) for part in rest[0]]
                return joined(exp.Or, tests)
            case "startswith" | "endswith":
                ends = [
                    (0, len(p)) if x.op == "startswith" or not p else (-len(p), None)
                    for p in rest[0]
                ]
                parts = zip(ends, rest[0], strict=True)
                return joined(
                    exp.Or, [self.isin(call("slice", first, *at), [p]) for at, p in parts]
                )
        a, b = map(self._composed if any(map(is_text, x.args)) else self.value, x.args)
        if is_text(first) and self.dialect.name == "postgres":  # by code point, as in Python
            a = exp.Collate(this=exp.Paren(this=a), expression=exp.to_identifier("C", quoted=True))
        return self.write(f"a {_SIGNS[x.op]} b", a=a, b=b)

    def isin(self, x: Any, keys: Sequence[Any]) -> Sql:
        keys = [key for key in keys if key is not None]
        if isinstance(x, Node) and x.op == "lookup":
            subject, sources, results = x.args
            pairs = zip(sources, results, strict=True)
            return self.isin(subject, [source for source, result in pairs if result in keys])
        if not is_text(x):
            return among(self.number(x), [*map(self.dialect.constant, keys)])
        if isinstance(x, Node) and x.op == "column":
            return reading.column_has_label(self.dialect, self.variables[x.args[0]], keys)
        return reading.has_label(self.dialect, self.text(x), keys)

    def text(self, x: Any) -> Sql:
        if not isinstance(x, Node):
            return self.dialect.constant(x)
        first, *rest = x.args
        match x.op:
            case "column":
                return reading.labels(self.dialect, self.variables[first])
            case "text":
                return reading.spelt(self.dialect, self.number(first))
            case "lower" | "upper":
                changed = self.write(f"{x.op.upper()}(a)", a=self.text(first))
                pairs = {c: c.lower() if x.op == "lower" else c.upper() for c in self.letters}
                return self._replaced(changed, pairs)
            case "slice":
                return self.write(_substring(*rest), a=self._composed(first))
            case "substitute":
                return self._replaced(self._composed(first), {rest[0]: rest[1]})
            case "join":
                return self.write("a || b", a=self.text(first), b=self.text(rest[0]))
        return self._choice(x)

    def _composed(self, x: Any) -> Sql:
        """Text with each accented letter as one character."""
        if not isinstance(x, Node) or x.op in ("slice", "substitute"):
            return self.text(x)
        if self.dialect.name == "duckdb":
            return self.write({"duckdb": "NFC_NORMALIZE(a)"}, a=self.text(x))
        forms = {unicodedata.normalize("NFD", letter): letter for letter in self.letters}
        return self._replaced(self.text(x), dict(sorted(forms.items(), key=lambda x: -len(x[0]))))

    def _replaced(self, text: Sql, table: Mapping[str, str]) -> Sql:
        pairs = [(old, new) for old, new in table.items() if old != new]
        return reduce(lambda a, x: self.write("REPLACE(a, b, c)", a=a, b=x[0], c=x[1]), pairs, text)


def _substring(start: int | None, stop: int | None) -> str:
    """Python's a[start:stop]."""
    start = start or 0
    begin = str(start) if start >= 0 else f"GREATEST(CAST(LENGTH(a) AS INT) - {-start}, 0)"
    if stop is None:
        return f"SUBSTRING(a, {begin} + 1)"
    if min(start, stop) >= 0:
        return f"SUBSTRING(a, {start + 1}, {max(stop - start, 0)})"
    end = str(stop) if stop >= 0 else f"CAST(LENGTH(a) AS INT) - {-stop}"
    return f"SUBSTRING(a, {begin} + 1, GREATEST({end} - {begin}, 0))"
