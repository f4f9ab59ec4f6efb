"""Which combinations of levels a crossed fixed effect, such as region^year, was fitted on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tdisc.design.checks import Faults
from tdisc.design.expressions import Value
from tdisc.design.factors import Categorical, Factor
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Cells:
    """The dummies would give any other combination an effect that depends on the labels' order.

    Attributes:
        seen: Combinations by factors: the positions of the levels.
    """

    factors: tuple[Categorical, ...]
    seen: Array

    @classmethod
    def of(cls, term: Sequence[Factor], values: Mapping[Factor, Value]) -> "Cells | None":
        """None if every combination occurs."""
        factors = tuple(factor for factor in term if isinstance(factor, Categorical))
        if len(factors) < 2:
            return None
        shape = [len(factor.levels) for factor in factors]
        seen = np.unique(np.ravel_multi_index(_codes(factors, values), shape))
        if len(seen) == math.prod(shape):
            return None
        return cls(factors, np.column_stack(np.unravel_index(seen, shape)))

    def check(self, values: Mapping[Factor, Value], faults: Faults) -> None:
        codes, shape = _codes(self.factors, values), [len(x.levels) for x in self.factors]
        rows, seen = (np.ravel_multi_index(x, shape, mode="clip") for x in (codes, [*self.seen.T]))
        unseen = ~np.isin(rows, seen) & (np.min(codes, axis=0) >= 0)
        if unseen.any():
            name = ":".join(factor.expression.name for factor in self.factors)
            first = tuple(x.levels[k[unseen][0]] for x, k in zip(self.factors, codes, strict=True))
            refusal = TdiscError(
                f"{name!r} has combinations that the fit has not seen, such as {first}. Leave out "
                "those rows, or refit."
            )
            faults.add(unseen, f"a combination of {name!r} that the fit has not seen", refusal)


def _codes(factors: Sequence[Categorical], values: Mapping[Factor, Value]) -> list[Array]:
    """Negative for a level that is itself unseen, which filling the columns reports."""
    return [factor.read(values[factor], Faults(tolerated=True)) for factor in factors]
