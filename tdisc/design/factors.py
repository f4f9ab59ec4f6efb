"""How a factor's values become design columns: as they are, or through contrasts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from formulaic.transforms.contrasts import Contrasts, CustomContrasts, TreatmentContrasts

from tdisc.design.checks import REFUSE, Faults
from tdisc.design.columns import as_number, as_text, listed, tidy
from tdisc.design.expressions import Expression, Value
from tdisc.design.levels import check_levels, dates_refused
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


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

    def key(self, field: int) -> str:
        return self.expression.key + self.names[field].removeprefix(self.expression.name)

    def read(self, value: Value, faults: Faults) -> Value:
        names = tuple(column.name for column in value.columns)
        if names != self.names or not all(column.is_numeric for column in value.columns):
            raise TdiscError(
                f"{self.expression.name} does not give the numeric columns that it gave in the "
                f"fit ({listed(self.names)}). Give its inputs the types that they had then."
            )
        return value

    def write(self, value: Value, field: int, out: Array) -> None:
        values = value.columns[field].values
        if value.rows is not None and values.dtype == out.dtype:
            values.take(value.rows, out=out, mode="clip")  # "raise" would buffer
        else:
            out[:] = values if value.rows is None else values.take(value.rows)


@dataclass(frozen=True, eq=False)
class Categorical:
    """Labels. The first fields are the levels' indicators, and the rest are the contrasts.

    Attributes:
        contrasts: Levels by contrasts; None compares each level with the one at `reference`.
    """

    expression: Expression
    levels: tuple[Any, ...]
    contrasts: Array | None = None
    contrast_names: tuple[str, ...] = ()
    reference: int = 0
    discrete = True

    def fields(self, reduced: bool) -> range:
        count = len(self.levels)
        if not reduced:
            return range(count)
        extra = count - 1 if self.contrasts is None else self.contrasts.shape[1]
        return range(count, count + extra)

    def name(self, field: int) -> str:
        if (position := self.indicated(field)) is None:
            return self.contrast_names[field - len(self.levels)]
        return f"{self.expression.name}[{'' if position == field else 'T.'}{self._spelt(position)}]"

    def _spelt(self, position: int) -> str:
        level = self.levels[position]
        if isinstance(level, float) and abs(level) < 1e7 and float(np.float32(level)) == level:
            level = float(str(np.float32(level)))
        # Code works on floats, but C(age // 10) should still read [T.3].
        return str(level) if self.expression.is_column else as_text(level)

    def indicated(self, field: int) -> int | None:
        """The position of the level that the field is a dummy for, if it is one."""
        contrast = field - len(self.levels)
        if contrast < 0:
            return field
        return contrast + (contrast >= self.reference) if self.contrasts is None else None

    def key(self, field: int) -> str:
        """It names what the column compares, since g[T.b] depends on the reference level."""
        subject, position = self.expression.key, self.indicated(field)
        if position is None:
            return subject + self.name(field).removeprefix(self.expression.name)
        level, base = self.levels[position], self.levels[self.reference]
        if position == field:
            return f"{subject}[{as_text(level)}]"
        dummy = len(self.levels) == 2 and (level, base) == (1, 0)
        return subject if dummy else f"{subject}[{as_text(level)} - {as_text(base)}]"

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {level: position for position, level in enumerate(self.levels)}

    def _position(self, label: Any) -> int:
        """A saved rule knows levels such as intervals by their text."""
        plain = label in self._positions or isinstance(label, str | int | float)
        return self._positions.get(label if plain else str(label), -1)

    def read(self, value: Value, faults: Faults) -> Array:
        """The position of each row's level."""
        column, name = value.single.labelled(), self.expression.name
        faults.add_undefined(name, column.missing)
        codes = column.each(self._position, 0, np.int32)
        if codes.min() < 0:
            unseen = column.take(np.flatnonzero(codes < 0)).labels
            refusal = TdiscError(
                f"{name!r} has levels that the fit has not seen: {listed(unseen)}. "
                f"Recode them to a fitted level ({listed(self.levels)}) or to missing, or refit."
            )
            faults.add(codes < 0, f"a level of {name!r} that the fit has not seen", refusal)
        return codes

    def write(self, codes: Array, field: int, out: Array) -> None:
        if (position := self.indicated(field)) is not None:
            out[:] = codes == position
        else:
            out[:] = np.asarray(self.contrasts)[:, field - len(self.levels)].take(codes)


Factor = Numeric | Categorical


def learn(expression: Expression, value: Value, most_levels: int) -> tuple[Factor, Value]:
    """The factor that `value` shows, and the value in the form that it reads fastest."""
    marked = value.marked
    if marked is None:
        for column in value.columns:
            if column.kind == "date":
                raise dates_refused(column.name, "dates or durations")
        if all(column.is_numeric for column in value.columns):
            names = tuple(column.name for column in value.columns)
            return Numeric(expression, names, all(x.is_binary for x in value.columns)), value
    if len(value.columns) != 1:
        raise TdiscError(f"{expression.name} gives several columns of labels. Use a term for each.")
    column = value.single.labelled()
    REFUSE.add_undefined(column.name, column.missing)
    levels, order = column.labels, expression.order
    if marked is None:
        check_levels(replace(column, kind="category") if order else column, expression.constants)
    if len(levels) > most_levels:
        raise TdiscError(
            f"{expression.name!r} has {len(levels):,} levels, and a design may have at most "
            f"{most_levels - 1:,} columns. Group its rare levels, or leave it out."
        )
    if marked is not None and marked.levels is not None:
        levels = _in_given_order(expression.name, levels, list(marked.levels))
    elif column.kind == "text" or order:
        rank = {label: position for position, label in enumerate(order or ())}
        levels = sorted(_sorted(levels), key=lambda label: rank.get(label, len(rank)))
    if marked is None or marked.contrasts is None or len(levels) == 1:
        return Categorical(expression, tuple(levels)), Value([column])
    return _coded(expression, marked.contrasts, levels), Value([column])


def _sorted(levels: list[Any]) -> list[Any]:
    try:
        return sorted(levels)
    except TypeError:
        return sorted(levels, key=str)


def _level_meant(label: Any, levels: list[Any]) -> Any:
    """The level that the user's label stands for: "North" for "North ", or "1" for 1."""
    spellings = (label, tidy(label), as_number(label), as_text(label))
    return next((spelling for spelling in spellings if spelling in levels), label)


def _in_given_order(name: str, levels: list[Any], given: list[Any]) -> list[Any]:
    given = [_level_meant(label, levels) for label in given]
    if others := [level for level in levels if level not in given]:
        raise TdiscError(f"{name} does not list {listed(others)}. Add them to its levels.")
    return sorted(levels, key=given.index)


def _coded(expression: Expression, contrasts: Any, levels: list[Any]) -> Categorical:
    name = expression.name
    try:
        if isinstance(contrasts, type):
            contrasts = contrasts()
        if not isinstance(contrasts, Contrasts):
            contrasts = CustomContrasts(contrasts)
        if isinstance(contrasts, TreatmentContrasts):
            contrasts = replace(contrasts, base=_level_meant(contrasts.base, levels))
            (base,) = set(levels) - set(contrasts.get_coding_column_names(levels))
            return Categorical(expression, tuple(levels), reference=levels.index(base))
        matrix = contrasts.get_coding_matrix(levels, reduced_rank=True)
    except (ValueError, TypeError, IndexError) as error:
        raise TdiscError(
            f"The contrasts of {name} do not suit its levels, {listed(levels)}: {error}"
        ) from error
    pattern = contrasts.get_factor_format(levels, reduced_rank=True)
    names = tuple(pattern.format(name=name, field=field) for field in matrix.columns)
    return Categorical(expression, tuple(levels), matrix.to_numpy(float), names)
