"""The rows that are held in memory: a random sample, and more of whatever is rare.

A first pass counts the rows in each cell, which is a term's level with an outcome. A second
draws them. So the pilot has every level, with each of its outcomes, wherever it lies in the frame,
and the values that are far enough out to sway a slope.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design.expressions import Code, Columns, Expression
from tdisc.design.layout import MAX_COLUMNS
from tdisc.design.roles import Roles
from tdisc.design.rows import Rows, complete_rows, raw_weights
from tdisc.design.schema import required_columns
from tdisc.design.sides import Sides
from tdisc.design.tables import Table
from tdisc.design.terms.translate import translated
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array
from tdisc.partitioned.passes import Partitions

#: The sample's size. A frame that is no larger is simply collected.
SAMPLE_ROWS = 500_000
_NARROW = 20  # columns; a wider design gets fewer rows, down to a tenth
_PER_CELL = (50, 2_000)  # rows of a rare cell: enough that none is missed, and to show its leverage
_PER_OUTCOME = 0.06  # of the sample's size: more of a rare outcome than the search takes
_FAR = 5.0  # standard deviations; beyond them a row's chance grows with its leverage
_MOST_CELLS = 4 * MAX_COLUMNS  # a term with more is refused in any case

Labels = tuple[Array, list[Any]]  # each row's position in a list


def is_stateful(expression: Expression) -> bool:
    """Whether it learns from the fitted rows, as center(x) and bs(x) do."""
    return isinstance(expression.body, Code) and bool(expression.body.states)


@dataclass(frozen=True, eq=False)
class Survey:
    """What the formula reads from a partition, before anything has been learnt."""

    sides: Sides
    roles: Roles
    amount: bool

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(name for x in self.sides.expressions for name in x.inputs))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.inputs + self.roles.role_columns))

    def usable(self, frame: pd.DataFrame, all_columns: bool = True) -> tuple[Columns, Rows]:
        """The complete rows of positive weight. A partition may have none."""
        table, needed = (
            Table(frame),
            required_columns(self.sides.expressions) + self.roles.role_columns,
        )
        columns = {name: table.column(name) for name in (self.names if all_columns else needed)}
        rows = complete_rows(Rows(len(table)), [columns[name] for name in needed])
        if self.roles.weights is not None and rows.n:
            weights = raw_weights(columns[self.roles.weights].take(rows.subset))
            rows = rows.without(weights == 0, "zero weight")
        return columns, rows

    def cells(self, columns: Columns, rows: Rows) -> Iterator[tuple[Array, dict[int, Any]]]:
        """For the outcome alone and then each term: the rows' cells, and those cells' labels."""
        outcome = self.sides.outcome
        labels = {
            x: _labels(x, columns, rows, x is outcome and not self.amount)
            for x in self.sides.expressions
        }
        for term in ([], *self.sides.regressors):
            codes, levels = zip(*(labels[x] for x in (outcome, *term)), strict=True)
            shape = [len(x) for x in levels]
            if math.prod(shape) > _MOST_CELLS:
                codes, levels, shape = codes[:1], levels[:1], shape[:1]
            cell = np.ravel_multi_index(codes, shape, mode="wrap")
            used = np.flatnonzero(np.bincount(cell))
            places = zip(levels, np.unravel_index(used, shape), strict=True)
            names = zip(*([level[k] for k in place] for level, place in places), strict=True)
            yield cell, dict(zip(used.tolist(), names, strict=True))


def _labels(expression: Expression, columns: Columns, rows: Rows, labelled: bool) -> Labels:
    """A factor's levels. A number is zero or not, which finds rare dummies."""
    alike: Labels = np.zeros(rows.n, dtype=np.int8), [None]
    if is_stateful(expression):
        return alike
    try:
        value = translated(expression, columns, rows.subset).evaluate(columns, rows.subset)
        column = value.single
        if column.is_numeric and value.marked is None and not labelled:
            return (column.values != 0).view(np.int8), [False, True]
        column = column.labelled()
    except TdiscError:  # `prepare` will say what is wrong with it, and say it better
        return alike
    return (column.values, column.levels) if 0 < len(column.levels) <= _MOST_CELLS else alike


@dataclass(frozen=True, eq=False)
class Census:
    """
    Attributes:
        lengths: Of the partitions.
        dropped: The number of rows left out, by reason.
        counts: For each of `Survey.cells`, the number of rows by cell.
    """

    lengths: list[int]
    dropped: dict[str, int]
    counts: tuple[dict[Any, int], ...]

    @classmethod
    def of(cls, partitions: Partitions, survey: Survey) -> "Census":
        lengths, dropped, counts = partitions.total(partial(_count, survey), "counting")
        return cls(lengths, dropped, counts or ())

    @property
    def total(self) -> int:
        return sum(self.lengths)

    @property
    def n(self) -> int:
        return self.total - sum(self.dropped.values())

    @property
    def sample_size(self) -> int:
        width = sum(len(cells) for cells in self.counts[1:]) / 2
        return round(SAMPLE_ROWS * np.clip(_NARROW / max(width, 1), 0.1, 1))


def _count(survey: Survey, frame: pd.DataFrame, number: int) -> tuple[Any, ...]:
    columns, rows = survey.usable(frame)
    counts = []
    for cell, labels in survey.cells(columns, rows) if rows.n else ():
        sizes = np.bincount(cell)
        counts.append({label: int(sizes[k]) for k, label in labels.items()})
    return [rows.total], rows.dropped, tuple(counts) or None


@dataclass(frozen=True, eq=False)
class Draw:
    """
    Attributes:
        positions: Of its rows in the whole frame.
        chance: That with which each was drawn.
        uniform: Which of them form a simple random sample.
    """

    frame: pd.DataFrame
    positions: Array
    chance: Array
    uniform: Array

    @classmethod
    def of(
        cls,
        partitions: Partitions,
        survey: Survey,
        census: Census,
        seed: int,
        leverage: Callable[[pd.DataFrame], Array] | None = None,
    ) -> "Draw":
        """With the `leverage` of usable rows, it also takes those on which a direction rests."""
        from dask.dataframe.dispatch import concat

        size, starts = census.sample_size, np.cumsum([0, *census.lengths])
        each = np.clip(size / sum(map(len, census.counts)) / 2, *_PER_CELL)
        wanted = [_PER_OUTCOME * size, *[each] * len(survey.sides.regressors)]
        chances = [
            {label: least / n for label, n in cells.items()} if len(cells) <= _MOST_CELLS else {}
            for least, cells in zip(wanted, census.counts, strict=True)
        ]
        task = partial(_draw, survey, size / census.n, chances, starts, seed, leverage)
        frames, *arrays = partitions.total(task, "sampling")
        return cls(concat(frames, ignore_index=True), *map(np.concatenate, arrays))


def _draw(
    survey: Survey,
    share: float,
    chances: list[dict[Any, float]],
    starts: Array,
    seed: int,
    leverage: Callable[[pd.DataFrame], Array] | None,
    frame: pd.DataFrame,
    number: int,
) -> tuple[Any, ...] | None:
    columns, rows = survey.usable(frame)
    if not rows.n:
        return None
    chance = np.full(rows.n, share)
    for (cell, labels), own in zip(survey.cells(columns, rows), chances, strict=True):
        table = np.zeros(max(labels) + 1)
        table[list(labels)] = [own.get(label, 0.0) for label in labels.values()]
        if table.max() > share:
            np.maximum(chance, table[cell], out=chance)
    for column in (columns[name].take(rows.subset) for name in survey.inputs):
        if column.kind == "number" and column.missing is None:
            with np.errstate(all="ignore"):
                squares = (column.values - column.values.mean(dtype=float)) ** 2
                np.fmax(chance, squares * (share / _FAR**2 / squares.mean()), out=chance)
    if leverage is not None:
        np.maximum(chance, _PER_CELL[0] * leverage(frame.iloc[rows.positions]), out=chance)
    lots = rows.among(np.random.default_rng([seed, number]).random(rows.total))
    drawn = lots < chance
    positions, chance = rows.positions[drawn], np.minimum(chance[drawn], 1)
    return [frame.iloc[positions]], [starts[number] + positions], [chance], [lots[drawn] < share]
