"""The one routine that fills the design's columns, as an array or with its dummies as codes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from tdisc.design.checks import LARGEST, REFUSE, Faults
from tdisc.design.expressions import Value
from tdisc.design.factors import Categorical, Factor, LevelWriter, Writer
from tdisc.numerics.arrays import Array
from tdisc.numerics.bands import Band, Banded

# Codes pay for a category with this many dummies, in a design with this many of those in all.
_BAND_COLUMNS, _BANDED_COLUMNS = 8, 24
_FEW_ROWS, _MANY_COLUMNS = 3000, 150  # on few rows, only many dummies repay the extra calls
_MOST_CELLS = 10**7  # in the table of a band's crossed levels

Parts = tuple[tuple[Factor, int], ...]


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


def dummies_of(columns: Sequence[Parts]) -> list[Dummies]:
    """The sets of columns that are worth storing as codes, in the order that a row meets them."""
    if len(columns) < _BANDED_COLUMNS:
        return []
    terms: dict[tuple[Factor, ...], dict[Parts, dict[int, list[int]]]] = {}
    for position, parts in enumerate(columns):
        levels, others = [], []
        for factor, field in parts:
            level = factor.indicated(field) if isinstance(factor, Categorical) else None
            if level is None:
                others.append((factor, field))
            else:
                levels.append(level)
        term = tuple([factor for factor, _ in parts])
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
    columns: Sequence[Parts],
    names: Sequence[str],
    values: Mapping[Factor, Value],
    n: int,
    faults: Faults = REFUSE,
    dummies: Sequence[Dummies] = (),
) -> Array:
    """The design matrix, column-major, or with `dummies` a `Banded` that stands in for it."""
    writers = {factor: factor.writer(value, faults) for factor, value in values.items()}
    dense = np.arange(len(columns))
    if dummies:
        dense = np.delete(dense, np.concatenate([one.columns for one in dummies]))
    x, spare = np.empty((n, len(dense)), order="F"), np.empty(n)
    with np.errstate(all="ignore"):
        for j, out in zip(dense.tolist(), x.T, strict=True):
            parts = columns[j]
            _multiply(parts, writers, out, spare)
            plain = len(parts) == 1 and isinstance(parts[0][0], Categorical)
            if not plain and not out @ out < LARGEST**2:
                faults.add_undefined(names[j], ~(np.abs(out) < LARGEST))
        bands = tuple(_band(one, names, writers, spare, faults) for one in dummies)
    return cast(Array, Banded(x, dense, bands)) if bands else x


def _multiply(parts: Parts, writers: Mapping[Factor, Writer], out: Array, spare: Array) -> None:
    (factor, field), *others = parts
    writers[factor](field, out)
    for factor, field in others:
        writers[factor](field, spare)
        out *= spare


def _band(
    dummies: Dummies,
    names: Sequence[str],
    writers: Mapping[Factor, Writer],
    spare: Array,
    faults: Faults,
) -> Band:
    codes = dummies.codes[tuple(cast(LevelWriter, writers[x]).codes for x in dummies.factors)]
    values = None
    if dummies.others:
        values = np.empty(len(codes))
        _multiply(dummies.others, writers, values, spare)
        values *= codes < len(dummies.columns)
        if not values @ values < LARGEST**2:
            faults.add_undefined(names[dummies.columns[0]], ~(np.abs(values) < LARGEST))
    return Band(dummies.columns, codes, values, dummies.place)
