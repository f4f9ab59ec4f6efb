"""Which columns the terms expand to, and the one routine that fills them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from tdisc.design.cells import Cells
from tdisc.design.checks import REFUSE, Faults
from tdisc.design.columns import listed
from tdisc.design.expressions import Columns, Expression, Value
from tdisc.design.factors import Categorical, Factor
from tdisc.design.filling import Dummies, Slot, dummies_of, fill, that_pay
from tdisc.design.rows import Rows
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

MAX_COLUMNS = 5000
_CROSSED = 10  # coding a term visits every subset of its categorical factors
_PLAIN_COLUMNS, _PLAIN_CELLS = 1000, 10**9  # a plain array may exceed one of these, not both

Block = dict[Factor, bool]  # the factors to multiply, and whether each leaves out a level


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns of a right-hand side.

    Attributes:
        factors: All of them, even if their columns were dropped.
        absorbed: The terms that are fixed effects.
        cells: Those of any crossed fixed effect that lacks some.
    """

    factors: tuple[Factor, ...]
    slots: tuple[Slot, ...]
    absorbed: tuple[str, ...] = ()
    cells: tuple[Cells, ...] = ()

    @property
    def expressions(self) -> list[Expression]:
        return [factor.expression for factor in self.factors]

    @cached_property
    def categories(self) -> tuple[Array, ...]:
        """The columns of each term that crosses categorical factors alone."""
        terms: dict[str, list[int]] = {}
        for position, slot in enumerate(self.slots):
            if all(isinstance(factor, Categorical) for factor, _ in slot.parts):
                terms.setdefault(slot.term, []).append(position)
        return tuple(map(np.array, terms.values()))

    def matrix(self, columns: Columns, rows: Rows, faults: Faults = REFUSE) -> Array:
        if not rows.n:
            return np.empty((0, len(self.slots)), order="F")
        values = {x: x.expression.evaluate(columns, rows.subset) for x in self.factors}
        for cells in self.cells:
            cells.check(values, faults)
        return self.fill(values, rows.n, faults)

    def fill(
        self, values: Mapping[Factor, Value], n: int, faults: Faults = REFUSE, sparse: bool = True
    ) -> Array:
        """The matrix of these values. It is `Banded` where that pays, if `sparse` allows."""
        dummies = that_pay(self._dummies, n) if sparse else ()
        remedy = "Use fewer columns, or plain dummies in place of other contrasts."
        check_plain(n, self.stored_width(n), "The formula", remedy)
        return fill(self.slots, values, n, faults, dummies)

    def stored_width(self, n: int) -> int:
        """The numbers that a row takes up."""
        return len(self.slots) - sum(len(one.columns) - 2 for one in that_pay(self._dummies, n))

    @cached_property
    def _dummies(self) -> list[Dummies]:
        return dummies_of(self.slots)


def lay_out(terms: Sequence[Sequence[Factor]], n: int) -> tuple[list[Slot], list[str]]:
    """The design's columns, and the terms that have none because a factor has one level."""
    spanned: set[frozenset[Factor]] = {frozenset()}  # the threshold is always an intercept
    blocks = {
        ":".join(factor.expression.name for factor in term): _blocks(term, spanned)
        for term in terms
    }
    widths = {term: sum(map(_width, blocks[term])) for term in blocks}
    _check_width(widths, n)
    slots = [slot for term in blocks for block in blocks[term] for slot in _slots(term, block)]
    counts = Counter(slot.name for slot in slots)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise TdiscError(f"Two design columns are named {listed(repeated)}. Rename one of them.")
    return slots, [term for term, width in widths.items() if not width]


def check_plain(n: int, width: int, what: str, remedy: str) -> None:
    """Refuse a wide array that would exhaust the memory."""
    if width > _PLAIN_COLUMNS and n * width > _PLAIN_CELLS:
        raise TdiscError(
            f"{what} needs a full array of {n:,} rows by {width:,} columns, which would take "
            f"{8 * n * width / 1e9:,.0f} GB. {remedy}"
        )


def _blocks(term: Sequence[Factor], spanned: set[frozenset[Factor]]) -> list[Block]:
    """Code the term so that it adds exactly what earlier terms do not span.

    A categorical factor spans its contrasts and a constant, so the term is a sum over the
    subsets of such factors. Subsets that are new are kept, and two that differ in one factor
    merge into one with that factor's full set of indicators.
    """
    labelled = [factor for factor in term if isinstance(factor, Categorical)]
    if len(labelled) > _CROSSED:
        raise TdiscError(f"A term may cross at most {_CROSSED} categorical factors. Use fewer.")
    blocks: list[Block] = []
    for size in range(len(labelled) + 1):
        for subset in combinations(labelled, size):
            block = {x: x in subset for x in term if x in subset or x not in labelled}
            if frozenset(block) not in spanned:
                spanned.add(frozenset(block))
                _merge(blocks, block)
    return blocks


def _merge(blocks: list[Block], block: Block) -> None:
    for other in blocks:
        if len(block) == len(other) + 1 and other.items() <= block.items():
            (extra,) = block.keys() - other.keys()
            if block[extra]:
                blocks.remove(other)
                return _merge(blocks, {**block, extra: False})
    blocks.append(block)


def _width(block: Block) -> int:
    return math.prod(len(factor.fields(reduced)) for factor, reduced in block.items())


def _slots(term: str, block: Block) -> list[Slot]:
    fields = [[(x, field) for field in x.fields(reduced)] for x, reduced in block.items()]
    products = (parts[::-1] for parts in product(*reversed(fields)))  # the first varies fastest
    return [Slot(":".join(x.name(field) for x, field in parts), term, parts) for parts in products]


def _check_width(widths: Mapping[str, int], n: int) -> None:
    total = sum(widths.values())
    if total <= MAX_COLUMNS and total < n:
        return
    widest = max(widths, key=widths.__getitem__)
    limit = f"the limit is {MAX_COLUMNS:,}" if total > MAX_COLUMNS else f"only {n:,} usable rows"
    culprit = f" {widest!r} alone makes {widths[widest]:,}." if widths[widest] > 1 else ""
    raise TdiscError(
        f"The formula makes too many columns: {total:,}, and {limit}.{culprit} Use fewer terms, "
        "or group rare levels."
    )
