"""The one routine that fills the design's columns, as an array or with its dummies as codes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from tdisc.design.checks import LARGEST, Faults
from tdisc.design.expressions import Value
from tdisc.design.factors import Categorical, Factor
from tdisc.numerics.arrays import Array
from tdisc.numerics.bands import Band, Banded

# Codes pay for a category with this many dummies, in a design with this many of those in all.
_BAND_COLUMNS, _BANDED_COLUMNS = 8, 24
_FEW_ROWS, _MANY_COLUMNS = 3000, 150  # on few rows, only many dummies repay the extra calls
_MOST_CELLS = 10**7  # in the table of a band's crossed levels

Parts = tuple[tuple[Factor, int], ...]


@dataclass(frozen=True)
class Slot:
    """One design column: the product of a field from each of some factors."""

    name: str
    term: str
    parts: Parts


@dataclass(frozen=True, eq=False)
class Dummies:
    """Design columns that differ only in the levels that they indicate.

    Attributes:
        factors: Those whose levels they indicate.
        codes: For each combination of the levels, which of `columns` is its own.
        others: The fields that multiply them all.
    """

    columns: Array
    place: int
    factors: tuple[Categorical, ...]
    codes: Array
    others: Parts


def dummies_of(slots: Sequence[Slot]) -> list[Dummies]:
    """The sets of columns that are worth storing as codes, in the order that a row meets them."""
    if len(slots) < _BANDED_COLUMNS:
        return []
    terms: dict[tuple[Factor, ...], dict[Parts, dict[int, list[int]]]] = {}
    for position, slot in enumerate(slots):
        levels, others = [], []
        for factor, field in slot.parts:
            level = factor.indicated(field) if isinstance(factor, Categorical) else None
            if level is None:
                others.append((factor, field))
            else:
                levels.append(level)
        term = tuple([factor for factor, _ in slot.parts])
        terms.setdefault(term, {}).setdefault(tuple(others), {})[position] = levels
    found = []
    for term, sets in terms.items():
        positions = [position for members in sets.values() for position in members]
        kinds = {tuple(factor for factor, _ in others) for others in sets}
        factors = tuple(cast(Categorical, x) for x in term if x not in next(iter(kinds)))
        shape = [len(factor.levels) for factor in factors]
        wide = len(positions) >= _BAND_COLUMNS * len(sets) and math.prod(shape) <= _MOST_CELLS
        if not (wide and len(kinds) == 1 and np.ptp(positions) < len(positions)):
            continue
        for rest in sorted(sets, key=lambda rest: [field for _, field in rest[::-1]]):
            members = sets[rest]
            codes = np.full(shape, len(members))
            codes[tuple(np.array(list(members.values())).T)] = np.arange(len(members))
            found.append(Dummies(np.array(list(members)), min(positions), factors, codes, rest))
    return found


def that_pay(dummies: Sequence[Dummies], n: int) -> Sequence[Dummies]:
    """All of them, or none if a plain array of these `n` rows is as quick."""
    count = sum(len(one.columns) for one in dummies)
    return dummies if count >= (_MANY_COLUMNS if n < _FEW_ROWS else _BANDED_COLUMNS) else ()


def fill(
    slots: Sequence[Slot],
    values: Mapping[Factor, Value],
    n: int,
    faults: Faults,
    dummies: Sequence[Dummies],
) -> Array:
    """The design matrix, column-major, or with `dummies` a `Banded` that stands in for it."""
    read: dict[Factor, Any] = {x: x.read(value, faults) for x, value in values.items()}
    dense = np.arange(len(slots))
    if dummies:
        dense = np.delete(dense, np.concatenate([one.columns for one in dummies]))
    x, spare, bands = np.empty((n, len(dense)), order="F"), np.empty(n), []

    def multiply(parts: Parts, out: Array) -> None:
        (factor, field), *others = parts
        factor.write(read[factor], field, out)
        for factor, field in others:
            factor.write(read[factor], field, spare)
            out *= spare

    def check(slot: Slot, out: Array) -> None:
        if not out @ out < LARGEST**2:
            faults.add_undefined(slot.name, ~(np.abs(out) < LARGEST))

    with np.errstate(all="ignore"):
        for j, out in zip(dense.tolist(), x.T, strict=True):
            multiply(parts := slots[j].parts, out)
            if len(parts) > 1 or not isinstance(parts[0][0], Categorical):
                check(slots[j], out)
        for one in dummies:
            codes, entries = one.codes[tuple(read[factor] for factor in one.factors)], None
            if one.others:
                multiply(one.others, entries := np.empty(n))
                entries *= codes < len(one.columns)
                check(slots[one.columns[0]], entries)
            bands.append(Band(one.columns, codes, entries, one.place))
    return cast(Array, Banded(x, dense, tuple(bands))) if bands else x
