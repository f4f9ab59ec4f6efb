"""The smoothed criterion on the unit sphere, with its threshold profiled out.

With u = (a'z - b) / h, it is the weighted mean of gain * K(u). For the top-tau rule the
gain is y, and b makes the mean of K(u) equal tau. For Horowitz's rule b maximises it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.methods.smoothing.rows import Rows, Rule
from tdisc.numerics import sphere
from tdisc.numerics.arrays import Array, gram
from tdisc.numerics.kernels import Kernel


@dataclass(frozen=True, eq=False)
class Point:
    """The criterion at one rule. Values are sums over `rows`, not means."""

    rows: Rows
    kernel: Kernel
    h: float
    rule: Rule
    u: Array

    @classmethod
    def at(
        cls, rows: Rows, kernel: Kernel, h: float, guess: Rule, tolerance: float = 1e-4
    ) -> "Point":
        """At the direction `guess.a`, with the threshold profiled from `guess.b`."""
        score = rows.z @ guess.a
        b = rows.threshold(score, kernel, h, guess.b, tolerance)
        return cls(rows, kernel, h, Rule(guess.a, b), (score - b) / h)

    @classmethod
    def fixed(cls, rows: Rows, kernel: Kernel, h: float, rule: Rule) -> "Point":
        """At `rule`, threshold and all."""
        return cls(rows, kernel, h, rule, (rows.z @ rule.a - rule.b) / h)

    @cached_property
    def shape(self) -> tuple[Array, Array]:
        """K'(u) and K''(u)."""
        return self.kernel.derivatives(self.u)

    @property
    def direction(self) -> Array:
        return self.rule.a

    @cached_property
    def value(self) -> float:
        return float((self.rows.tame_w * self.rows.gain) @ self.kernel.cdf(self.u))

    @cached_property
    def _boundary(self) -> tuple[Array, float]:
        """db/da, and lambda: under a quota, the mean gain on the boundary."""
        rows, (density, slope) = self.rows, self.shape
        pull = rows.tame_w * (rows.gain * slope if rows.quota is None else density)
        pull /= pull.sum() or 1.0
        return pull @ rows.z, 0.0 if rows.quota is None else float(pull @ rows.gain)

    @cached_property
    def gradient(self) -> Array:
        rows, (center, level) = self.rows, self._boundary
        force = rows.tame_w * (rows.gain - level) * self.shape[0]
        return (force @ rows.z - force.sum() * center) / self.h

    @cached_property
    def hessian(self) -> Array:
        rows, (center, level) = self.rows, self._boundary
        return gram(rows.z, rows.tame_w * (rows.gain - level) * self.shape[1], center) / self.h**2

    def derivatives(self) -> tuple[Array, Array, Array, float]:
        """The gradient and Hessian in a, db/da, and lambda."""
        return self.gradient, self.hessian, *self._boundary

    @cached_property
    def ascent(self) -> Array:
        return self.gradient - (self.gradient @ self.direction) * self.direction

    @property
    def curvature(self) -> Array:
        return (self.gradient @ self.direction) * np.eye(len(self.direction)) - self.hessian

    @cached_property
    def rounding(self) -> float:
        return float(1e-11 * np.abs(self.rows.gain).sum() + 1e-100)

    def turned(self, direction: Array) -> "Point":
        """At a nearby direction."""
        b = self.rule.b + self._boundary[0] @ (direction - self.direction)
        return Point.at(self.rows, self.kernel, self.h, Rule(direction, b))


def ascend(
    rows: Rows, kernel: Kernel, h: float, start: Rule, tolerance: float = 1e-6
) -> tuple[Point, bool]:
    """The nearest maximum, to within `tolerance` bandwidths, and whether the steps settled."""
    here = Point.at(rows, kernel, h, start)
    here, _, top = sphere.ascend(here, Point.turned, tolerance * min(h, 1.0), resolution=h / 1000)
    return (here, False) if top is None else (here.turned(top), True)
