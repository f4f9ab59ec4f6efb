"""A score as one SQL expression.

sqlglot writes the design's columns and the constants in each dialect. What joins them here is
arithmetic, CASE, EXP, SQRT and FLOOR, which every dialect spells alike.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from tdisc.core import scorers
from tdisc.core.scorers import Scorer
from tdisc.core.scorers.base import GRID
from tdisc.core.scorers.blend import BOUND
from tdisc.design.sql import column_expressions, number
from tdisc.numerics.arrays import Array
from tdisc.rule.score import Score

_LONGEST_SUM = 250  # SQLite and DuckDB refuse an expression that is 1,000 deep
_NAME = re.compile(r"tdisc_\d+_\d+")
_ALIASES = {"postgresql": "postgres", "mssql": "tsql"}  # as SQLAlchemy names them
#: Without this ending, these databases paste a subquery's columns into every use of them.
_FENCES = {"sqlite": " LIMIT 1 OFFSET 0", "postgres": " OFFSET 0"}


def score_sql(score: Score, dialect: str) -> str:
    dialect = _ALIASES.get(name := str(dialect).lower(), name)
    expressions, condition = column_expressions(score.schema, dialect)
    columns = [f"({expression.sql(dialect)})" for expression in expressions]
    valid, writer = condition.sql(dialect), _Writer(dialect)
    inline = isinstance(score.scorer, scorers.Parametric)
    names = [f"tdisc_0_{j}" for j in range(len(columns))]
    own = writer.score(score.scorer, columns if inline else names)
    if not inline:
        own = _in_steps(own, [dict(zip(names, columns, strict=True)), *writer.steps], dialect)
    scale, intercept = writer.number(score.scale), writer.number(score.intercept)
    return f"CASE WHEN {valid} THEN {own} * {scale} + {intercept} END"


def _in_steps(score: str, steps: Sequence[dict[str, str]], dialect: str) -> str:
    """A flexible rule uses each value many times, so nested subqueries name them."""
    values = [score]
    lists = values.copy()
    for step in reversed(steps):
        used = dict.fromkeys(_NAME.findall(" ".join(values)))
        values = [step.get(name, name) for name in used]
        lists.append(
            ", ".join(f"{step[name]} AS {name}" if name in step else name for name in used)
        )
    query, fence = f"SELECT {lists.pop()}", _FENCES.get(dialect, "")
    for depth, selected in enumerate(reversed(lists)):
        query = f"SELECT {selected} FROM ({query}{fence}) AS tdisc_step_{depth}"
    return f"({query})"


@dataclass
class _Writer:
    """Every method takes and returns SQL that needs no further brackets.

    Attributes:
        steps: Named values. Each uses only the columns and the values of earlier steps.
    """

    dialect: str
    steps: list[dict[str, str]] = field(default_factory=list)

    def score(self, scorer: Scorer, x: Sequence[str]) -> str:
        match scorer:
            case scorers.Linear(coef):
                return _total(self.products(x, coef))
            case scorers.Quadratic():
                return self.quadratic(scorer, x)
            case scorers.Additive(curves):
                return _total(self.curves(curves, x))
            case scorers.Network():
                return self.network(scorer, x)
            case scorers.Boosted():
                return self.boosted(scorer, x)
            case scorers.Clipped(inner, low, high):
                limits = zip(x, map(self.number, low), map(self.number, high), strict=True)
                clipped = (
                    f"CASE WHEN {v} < {a} THEN {a} WHEN {v} > {b} THEN {b} ELSE {v} END"
                    for v, a, b in limits
                )
                return self.score(inner, list(map(self.named, clipped)))
            case scorers.Vote(inner, threshold):
                d = self.named(f"{self.score(inner, x)} - {self.number(threshold)}")
                return f"({d} / SQRT(1 + {d} * {d} / {self.number(BOUND**2)}))"
            case scorers.Blend(parts):
                return _total(f"{self.score(part, x)} * {self.number(w)}" for w, part in parts)
        raise NotImplementedError(type(scorer).__name__)

    def quadratic(self, scorer: scorers.Quadratic, x: Sequence[str]) -> str:
        d = [f"({v} - {self.number(c)})" for v, c in zip(x, scorer.center, strict=True)]
        upper = np.triu(scorer.curvature) + np.tril(scorer.curvature, -1).T
        terms = (
            f"{d[i]} * {_total([self.number(slope), *self.products(d[i:], upper[i, i:])])}"
            for i, slope in enumerate(scorer.slope)
        )
        return f"({self.steady(_total(terms))} + {self.number(scorer.at_center)})"

    def network(self, scorer: scorers.Network, x: Sequence[str]) -> str:
        inputs, outputs = list(map(self.named, self.curves(scorer.inputs, x))), []
        for member in range(len(scorer.layers[0][0])):
            values = inputs
            for depth, (weights, biases) in enumerate(scorer.layers, 1):
                units = zip(weights[member], biases[member, :, 0], strict=True)
                values = [_total([self.number(b), *self.products(values, w)]) for w, b in units]
                if depth < len(scorer.layers):  # not every database has TANH
                    values = [self.named(f"1 - 2 / (EXP(2 * {v}) + 1)") for v in values]
            outputs += values
        return self.steady(f"{_total(outputs)} / {len(outputs)}")

    def boosted(self, scorer: scorers.Boosted, x: Sequence[str]) -> str:
        def branch(tree: scorers.Tree, leaves: Array, node: int) -> str:
            if node >= len(leaves):
                return self.number(leaves[node - len(leaves)])
            value, cut = x[tree.column[node]], self.number(tree.cut[node])
            left, right = (branch(tree, leaves, 2 * node + side) for side in (0, 1))
            return f"CASE WHEN {value} > {cut} THEN {right} ELSE {left} END"

        return _total([self.score(scorer.base, x), *(branch(*tree, 1) for tree in scorer.trees)])

    def curves(self, curves: scorers.Inputs, x: Sequence[str]) -> list[str]:
        lines = []
        for j, knots, values in zip(curves.columns, curves.knots, curves.values, strict=True):
            at, level = list(map(self.number, knots)), list(map(self.number, values))
            slopes = map(self.number, np.diff(values) / np.diff(knots))
            pieces = "".join(
                f" WHEN {x[j]} < {end} THEN {slope} * ({x[j]} - {start}) + {value}"
                for (start, end), slope, value in zip(pairwise(at), slopes, level, strict=False)
            )
            lines.append(f"CASE WHEN {x[j]} < {at[0]} THEN {level[0]}{pieces} ELSE {level[-1]} END")
        return lines

    def products(self, x: Sequence[str], coef: Array) -> list[str]:
        return [f"{value} * {self.number(c)}" for value, c in zip(x, coef, strict=True)]

    def steady(self, value: str) -> str:
        return f"(FLOOR({value} * {self.number(GRID)} + {self.number(0.5)}) / {self.number(GRID)})"

    def number(self, value: float) -> str:
        return number(float(value)).sql(self.dialect, copy=False)

    def named(self, value: str) -> str:
        """A name for the value, in the first step that has all it needs."""
        depth = max(int(name.split("_")[1]) for name in _NAME.findall(value))
        if depth == len(self.steps):
            self.steps.append({})
        name = f"tdisc_{depth + 1}_{len(self.steps[depth])}"
        self.steps[depth][name] = value
        return name


def _total(terms: Iterable[str]) -> str:
    """Added from the left as `predict` does, which keeps even the last digit of a short sum."""
    terms = list(terms)
    if len(terms) <= _LONGEST_SUM:
        return f"({' + '.join(terms)})"
    return _total(_total(terms[i : i + _LONGEST_SUM]) for i in range(0, len(terms), _LONGEST_SUM))
