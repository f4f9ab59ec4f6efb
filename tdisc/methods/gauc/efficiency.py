"""c_U, the factor in the direction's variance under assumptions (A) and (B)."""

from dataclasses import dataclass

import numpy as np

from tdisc.methods.gauc.pairs import Pairs
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class VarianceTerms:
    """The parts of c_U, as forms in the coefficients of a sum of several functions U.

    Attributes:
        noise: c_0 and c_1, the mean of (psi_y -+ m (w_y - E w_y))^2; a matrix for each class.
        bend: D = E U'' - m, for each function.
    """

    noise: Array
    bend: Array

    @classmethod
    def of(cls, pairs: Pairs, kernels: Array) -> "VarianceTerms":
        """`kernels` is functions by (U, U', U'') by differences. w has variance 1."""
        slope, bend = pairs.against(kernels[:, 1]), pairs.against(kernels[:, 2])
        m = slope @ (pairs.mass * pairs.sign * pairs.nodes)
        lever = slope - np.outer(m, pairs.sign * pairs.centered(pairs.nodes))
        noise = [(lever[:, side] * pairs.mass[side]) @ lever[:, side].T for side in pairs.sides]
        return cls(np.array(noise), pairs.mean(bend) - m)

    @classmethod
    def single(cls, pairs: Pairs, kernels: Array) -> "VarianceTerms":
        terms = cls.of(pairs, kernels[None])
        # Cubic weights can be negative, and so can a variance that should be zero.
        return cls(np.abs(terms.noise), terms.bend)

    def weighted_noise(self, sizes: Array) -> Array:
        """c_0 + c_1 for equal class sizes; otherwise the smaller class counts for more."""
        return np.tensordot(sizes.mean() / sizes, self.noise, 1)

    def c_u(self, sizes: Array | None = None) -> float:
        """For a single function: Komori's c_U, or its form for these class sizes."""
        noise = self.weighted_noise(np.ones(2) if sizes is None else sizes).item()
        squared_bend = self.bend.item() ** 2
        return noise / squared_bend if squared_bend > 1e-24 * max(noise, 1e-8) else np.inf
