"""Hypotheses such as "x1 = 2 * x2, region" as a matrix and a vector."""

import ast
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


def parse_restrictions(
    hypothesis: Any, names: Sequence[str], terms: Mapping[str, Sequence[int]]
) -> tuple[Array, Array]:
    """R and q of R theta = q. The first name is the intercept's; a matrix may leave it out.

    `terms` gives the positions among `names` of each term with several columns or another name.
    """
    if isinstance(hypothesis, str):
        hypothesis = [hypothesis]
    if not isinstance(hypothesis, list | tuple | pd.Index) or not _is_text(hypothesis):
        return _from_arrays(hypothesis, names)
    symbols = {**terms, **{name: [j] for j, name in enumerate(names)}}
    spellings = sorted(symbols, key=len, reverse=True)
    # Names hold brackets and operators, so they are swapped out before Python's parser sees them.
    pattern = re.compile(rf"`?(?<![\w.])({'|'.join(map(re.escape, spellings))})(?![\w.])`?")
    text = pattern.sub(lambda match: f"_{spellings.index(match[1])}", ", ".join(hypothesis))
    reader = _Reader([symbols[name] for name in spellings], len(names))
    try:
        tree = ast.parse(f"[{re.sub('==?', '==', text.replace(';', ','))}]", mode="eval").body
        assert isinstance(tree, ast.List)
        rows = np.vstack([reader.equations(item) for item in tree.elts])
    except (SyntaxError, ValueError, ZeroDivisionError, IndexError):
        raise TdiscError(
            f"Cannot read the hypothesis {', '.join(hypothesis)!r}. Write terms, or linear "
            f"equations in the coefficients, separated by commas. They are: "
            f"{', '.join(names[1:30])}."
        ) from None
    return rows[:, :-1], -rows[:, -1]


def _is_text(items: Any) -> bool:
    return bool(len(items)) and all(isinstance(item, str) for item in items)


def _from_arrays(hypothesis: Any, names: Sequence[str]) -> tuple[Array, Array]:
    paired = isinstance(hypothesis, tuple) and len(hypothesis) == 2 and np.ndim(hypothesis[0])
    matrix, values = hypothesis if paired else (hypothesis, 0.0)
    if isinstance(matrix, pd.DataFrame) and set(matrix.columns) <= set(names):
        matrix = matrix.reindex(columns=names, fill_value=0)
    try:
        matrix = np.atleast_2d(np.asarray(matrix, dtype=float))
        matrix = np.pad(matrix, ((0, 0), (int(matrix.shape[1] < len(names)), 0)))
        values = np.broadcast_to(np.ravel(values).astype(float), len(matrix))
        valid = matrix.shape[1] == len(names) and np.isfinite(matrix).all() and matrix.any()
    except (TypeError, ValueError):
        valid = False
    if not valid:
        raise TdiscError(
            f"A hypothesis is text, a matrix R with a column for each of the {len(names) - 1} "
            "coefficients, or a pair (R, q) with a value for each row of R."
        )
    return matrix, np.asarray(values)


class _Reader:
    """Linear expressions as rows of factors on the names, then a constant."""

    def __init__(self, positions: list[Sequence[int]], count: int) -> None:
        self.positions, self.units = positions, np.eye(count + 1)

    def equations(self, node: ast.expr) -> Array:
        """A chain a = b = c is two equations, and an expression alone is set to zero."""
        if not isinstance(node, ast.Compare):
            return self.rows(node)
        if not all(isinstance(operator, ast.Eq) for operator in node.ops):
            raise ValueError
        sides = map(self.rows, [node.left, *node.comparators])
        return np.vstack([left - right for left, right in pairwise(sides)])

    def rows(self, node: ast.expr) -> Array:
        """A term has a row for each of its columns."""
        match node:
            case ast.Constant(value=int() | float() as number):
                return number * self.units[-1:]
            case ast.Name(id=name) if re.fullmatch(r"_\d+", name):
                return self.units[self.positions[int(name[1:])]]
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return self.rows(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(op=ast.Add() | ast.Sub() as sign, left=left, right=right):
                return self.rows(left) + self.rows(right) * (-1 if isinstance(sign, ast.Sub) else 1)
            case ast.BinOp(op=ast.Mult(), left=left, right=right):
                if self.rows(left)[:, :-1].any():
                    left, right = right, left
                return self.number(left) * self.rows(right)
            case ast.BinOp(op=ast.Div(), left=left, right=right):
                return self.rows(left) * (1 / self.number(right))
        raise ValueError

    def number(self, node: ast.expr) -> float:
        rows = self.rows(node)
        if rows[:, :-1].any():
            raise ValueError
        return float(rows[0, -1])
