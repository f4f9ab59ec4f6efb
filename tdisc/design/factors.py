"""How a factor's values become design columns: as they are, or through contrasts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from formulaic.transforms.contrasts import Contrasts, CustomContrasts

from tdisc.design.checks import check_complete, check_text, check_usable
from tdisc.design.columns import Column, as_text, listed
from tdisc.design.expressions import Expression, Value
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

Writer = Callable[[int, Array], object]  # puts one field's values into a design column


@dataclass(frozen=True, eq=False)
class Numeric:
    """Numbers or booleans: a field for each column of the value."""

    expression: Expression
    names: tuple[str, ...]
    discrete: bool

    def fields(self, reduced: bool) -> range:
        return range(len(self.names))

    def name(self, field: int) -> str:
        return self.names[field]

    def writer(self, value: Value) -> Writer:
        names = tuple(column.name for column in value.columns)
        if names != self.names or not all(column.is_numeric for column in value.columns):
            raise TdiscError(
                f"{self.expression.name} does not give the numeric columns that it gave in the "
                f"fit ({listed(self.names)}). Give its inputs the types that they had then."
            )

        def write(field: int, out: Array) -> None:
            values = value.columns[field].values
            if value.rows is None:
                out[:] = values
            elif values.dtype == out.dtype:
                values.take(value.rows, out=out, mode="clip")  # "raise" would buffer
            else:
                out[:] = values.take(value.rows)

        return write


@dataclass(frozen=True, eq=False)
class Categorical:
    """Labels. The first fields are the levels' indicators, and the rest are the contrasts.

    Attributes:
        contrasts: Levels by contrasts; None compares each level with the first.
    """

    expression: Expression
    levels: tuple[Any, ...]
    contrasts: Array | None = None
    contrast_names: tuple[str, ...] = ()
    discrete = True

    def fields(self, reduced: bool) -> range:
        count = len(self.levels)
        if not reduced:
            return range(count)
        extra = count - 1 if self.contrasts is None else self.contrasts.shape[1]
        return range(count, count + extra)

    def name(self, field: int) -> str:
        contrast = field - len(self.levels)
        if contrast < 0:
            return f"{self.expression.name}[{self._spelt(field)}]"
        if self.contrasts is None:
            return f"{self.expression.name}[T.{self._spelt(contrast + 1)}]"
        return self.contrast_names[contrast]

    def _spelt(self, position: int) -> str:
        # Code works on floats, but C(age // 10) should still read [T.3].
        computed = "_series" in (self.expression.source or "")
        return (as_text if computed else str)(self.levels[position])

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {level: position for position, level in enumerate(self.levels)}

    def writer(self, value: Value) -> Writer:
        column = value.single.labelled()
        check_complete(column)
        recode = [self._positions.get(level, -1) for level in column.levels]
        codes = np.array(recode, dtype=np.int16).take(column.values)
        if -1 in recode and codes.min() < 0:
            unseen = [column.levels[code] for code in np.unique(column.values[codes < 0])]
            raise TdiscError(
                f"{self.expression.name!r} has levels that the fit has not seen: {listed(unseen)}. "
                f"Recode them to a fitted level ({listed(self.levels)}) or to missing, or refit."
            )

        def write(field: int, out: Array) -> None:
            contrast = field - len(self.levels)
            if contrast < 0 or self.contrasts is None:
                out[:] = codes == (field if contrast < 0 else contrast + 1)
            else:
                out[:] = self.contrasts[:, contrast].take(codes)

        return write


Factor = Numeric | Categorical


def learn(expression: Expression, value: Value, most_levels: int) -> tuple[Factor, Value]:
    """The factor that `value` shows, and the value in the form that its writer reads fastest."""
    marked = value.marked
    if marked is None:
        for column in value.columns:
            check_usable(column)
        if all(column.is_numeric for column in value.columns):
            names = tuple(column.name for column in value.columns)
            return Numeric(expression, names, all(map(_is_binary, value.columns))), value
    if len(value.columns) != 1:
        raise TdiscError(f"{expression.name} gives several columns of labels. Use a term for each.")
    column = value.single.labelled()
    check_complete(column)
    levels = [column.levels[code] for code in column.used()]
    if marked is None and column.kind == "text":
        check_text(column.name, levels, len(column.values))
    if len(levels) > most_levels:
        raise TdiscError(
            f"{expression.name!r} has {len(levels):,} levels, and a design may have at most "
            f"{most_levels - 1:,} columns. Group its rare levels, or leave it out."
        )
    if marked is not None and marked.levels is not None:
        levels = _in_given_order(expression.name, levels, list(marked.levels))
    elif column.kind == "text":
        levels = _sorted(levels)
    if marked is None or marked.contrasts is None or len(levels) == 1:
        return Categorical(expression, tuple(levels)), Value([column])
    coding = _coding(expression.name, marked.contrasts, levels)
    return Categorical(expression, tuple(levels), *coding), Value([column])


def _is_binary(column: Column) -> bool:
    def binary(values: Array) -> bool:
        return not np.any((values != 0) & (values != 1) & (values == values))

    return column.kind == "bool" or (binary(column.values[:32]) and binary(column.values))


def _sorted(levels: list[Any]) -> list[Any]:
    try:
        return sorted(levels)
    except TypeError:
        return sorted(levels, key=str)


def _in_given_order(name: str, levels: list[Any], given: list[Any]) -> list[Any]:
    if others := [level for level in levels if level not in given]:
        raise TdiscError(f"{name} does not list {listed(others)}. Add them to its levels.")
    return sorted(levels, key=given.index)


def _coding(name: str, contrasts: Any, levels: list[Any]) -> tuple[Array, tuple[str, ...]]:
    try:
        if isinstance(contrasts, type):
            contrasts = contrasts()
        if not isinstance(contrasts, Contrasts):
            contrasts = CustomContrasts(contrasts)
        matrix = contrasts.get_coding_matrix(levels, reduced_rank=True)
    except (ValueError, TypeError, IndexError) as error:
        raise TdiscError(
            f"The contrasts of {name} do not suit its levels, {listed(levels)}: {error}"
        ) from error
    pattern = contrasts.get_factor_format(levels, reduced_rank=True)
    return matrix.to_numpy(float), tuple(pattern.format(name=name, field=x) for x in matrix.columns)
