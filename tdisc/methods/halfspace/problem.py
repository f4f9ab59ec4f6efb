"""The step criterion that the exact rule and Manski's estimator both maximise."""

import time
from dataclasses import dataclass, field

import numpy as np

from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array, generic, row_sums, take_rows

#: Values closer than this, in rows of average weight, are equal.
TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Problem:
    """Rank points along a direction and collect the gains of the leading ones.

    Attributes:
        z: Distinct points, whitened.
        mass: Their weights.
        gain: What selecting each earns, in units where a good and a poor row differ by about 1.
        quota: The mass to select, the last point in part. None leaves the threshold free.
        base: The gain of points that are already selected, and left out of `z`.
    """

    z: Array
    mass: Array
    gain: Array
    quota: float | None
    base: float = 0.0

    @classmethod
    def of(cls, sample: Sample, gains: Array, tau: float | None) -> "Problem":
        """Merge equal rows, in an order that depends on neither their order nor their units."""
        moments = sample.tame_moments
        kept = moments.independent
        mix = np.zeros(sample.p)
        mix[kept] = generic(len(kept)) / moments.sd[kept]
        order = np.argsort(row_sums(sample.x, mix))
        differs = np.arange(sample.n) == 0
        for j in kept:
            differs[1:] |= np.diff(sample.x[order, j]) != 0
        first = np.flatnonzero(differs)
        w = sample.w[order] * (len(first) / sample.n)
        return cls(
            z=moments.whiten(take_rows(sample.x, order[first])),
            mass=np.add.reduceat(w, first),
            gain=np.add.reduceat(w * gains[order], first),
            quota=None if tau is None else tau * len(first),
        )

    @property
    def n(self) -> int:
        return self.z.shape[0]

    @property
    def d(self) -> int:
        return self.z.shape[1]

    def part(self, keep: Array, selected: Array) -> "Problem":
        """The problem on the positions `keep`, once the points `selected` are settled as in."""
        quota = None if self.quota is None else self.quota - self.mass[selected].sum()
        base = self.base + self.gain[selected].sum()
        return Problem(take_rows(self.z, keep), self.mass[keep], self.gain[keep], quota, base)

    def collect(self, order: Array) -> tuple[Array, Array]:
        """For each ranking in the rows of `order`: its value, and the rank of the last point in.

        That rank is -1 where a free threshold selects nobody.
        """
        each = np.arange(len(order))
        gain = self.gain[order].cumsum(axis=1)
        if self.quota is None:
            last = (gain >= gain.max(axis=1, keepdims=True) - TOLERANCE).argmax(axis=1)
            value = gain[each, last]
            return self.base + np.maximum(value, 0), np.where(value > TOLERANCE, last, -1)
        mass = self.mass[order].cumsum(axis=1)
        last = (mass[:, :-1] < self.quota - TOLERANCE).sum(axis=1)
        point = order[each, last]
        excess = (mass[each, last] - self.quota) / self.mass[point]
        return self.base + gain[each, last] - excess * self.gain[point], last

    def values(self, directions: Array) -> Array:
        """The criterion at each row of `directions`, none of which may tie two points."""
        return self.collect((-directions @ self.z.T).argsort(axis=1))[0]

    def value(self, direction: Array) -> float:
        return float(self.values(direction[None])[0])

    def tiers(self, direction: Array) -> list[Array]:
        """The points selected in full, the one selected in part if any, and the others."""
        order = np.argsort(self.z @ -direction)
        end = self.collect(order[None])[1][0] + 1
        in_part = self.quota is not None and self.mass[order[:end]].sum() > self.quota + TOLERANCE
        return np.split(order, [end - in_part, end])

    def ceiling(self) -> float:
        """The value of the best set of any shape, which no half-space exceeds."""
        return float(self.collect(np.argsort(-self.gain / self.mass)[None])[0][0])


@dataclass(frozen=True, eq=False)
class Solution:
    """A direction, its value, and a value that no direction exceeds."""

    direction: Array
    value: float
    bound: float

    @property
    def proven(self) -> bool:
        return self.bound <= self.value + TOLERANCE


@dataclass
class Budget:
    """Seconds for a proof. Work is counted at a nominal speed, so that a rerun stops at the same
    cone; the clock only steps in on a machine that is slower than that."""

    seconds: float
    started: float = field(default_factory=time.monotonic)
    work: float = 0.0

    @property
    def left(self) -> float:
        return self.seconds - max(self.work, time.monotonic() - self.started)
