"""A half-space problem in working coordinates, and its rows near a boundary."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array, blocks, coordinates, take_rows
from tdisc.numerics.kernels import Kernel

_ALL_ROWS = 20_000  # below this, picking out the boundary's rows costs more than it saves


@dataclass(frozen=True, eq=False)
class Rule:
    """The half-space a'z >= b, where a has length 1."""

    a: Array
    b: float


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that a criterion works on: all of them, or those near a boundary.

    Attributes:
        z: Their coordinates.
        gain: What selecting each is worth.
        w: Their weights.
        tame_w: Their weights in the estimating equations, where a wild row has none.
        quota: The weight to select among them, or None for a free threshold.
    """

    z: Array
    gain: Array
    w: Array
    tame_w: Array
    quota: float | None

    def threshold(
        self, score: Array, kernel: Kernel, h: float, b: float, tolerance: float
    ) -> float:
        """The profiled threshold, by Newton's method from `b` inside a bracket."""
        low, high, leap = -np.inf, np.inf, h
        for _ in range(100):
            u = (score - b) / h
            density, slope = kernel.derivatives(u)
            if self.quota is None:
                gain = self.tame_w * self.gain
                excess, rate = -(gain @ density), -(gain @ slope)
            else:
                excess, rate = self.w @ kernel.cdf(u) - self.quota, self.w @ density
            step = h * excess / rate if abs(excess) < rate * leap / h else np.sign(excess) * leap
            if abs(step) < tolerance * h or high - low < 1e-9 * h:
                return float(b + step)
            low, high = (b, high) if excess > 0 else (low, b)
            b = b + step if low < b + step < high else (low + high) / 2
            leap *= 1 if self.quota is None else 2
        return float(b)


@dataclass(frozen=True, eq=False)
class Problem:
    """A sample in the coordinates z = (x - mean) basis. `tau=None` frees the threshold."""

    sample: Sample
    gain: Array
    tau: float | None
    mean: Array
    basis: Array

    @classmethod
    def whitened(cls, sample: Sample, tau: float | None, gain: Array | None = None) -> "Problem":
        moments = sample.tame_moments
        return cls(sample, sample.gain if gain is None else gain, tau, moments.mean, moments.basis)

    def coordinates(self, x: Array) -> Array:
        return coordinates(x, self.mean, self.basis)

    def score(self, a: Array) -> Array:
        coef = self.basis @ a
        return self.sample.x @ coef - self.mean @ coef

    def rows(self, kept: Array | None = None, above: float = 0.0) -> Rows:
        """All rows, or those at positions `kept`, with weight `above` selected already."""
        sample = self.sample
        quota = None if self.tau is None else self.tau * sample.n - above
        if kept is None:
            z = self.coordinates(sample.x)
        else:
            z = np.empty((len(kept), self.basis.shape[1]), order="F")
            for block in blocks(len(kept), sample.p):
                z[block] = self.coordinates(take_rows(sample.x, kept[block]))
        where = slice(None) if kept is None else kept
        return Rows(z, self.gain[where], sample.w[where], sample.tame_w[where], quota)

    @cached_property
    def all_rows(self) -> Rows:
        return self.rows()

    @property
    def is_small(self) -> bool:
        return self.sample.n <= _ALL_ROWS

    def rows_near(self, rule: Rule, reach: float) -> Rows:
        if self.is_small:
            return self.all_rows
        distance = self.score(rule.a) - rule.b
        above = float(self.sample.w @ (distance >= reach))
        return self.rows(np.flatnonzero(np.abs(distance) < reach), above)

    def thinned(self, per_class: int) -> "Problem":
        """The same problem on at most `per_class` rows of each stratum."""
        own = self.gain is self.sample.gain
        sample = (self.sample if own else replace(self.sample, gain=self.gain)).thinned(per_class)
        return replace(self, sample=sample, gain=sample.gain)
