"""The smoothed criterion on the unit sphere, with its threshold profiled out.

With u = (a'z - b) / h, it is the weighted mean of gain * K(u). For the top-tau rule the
gain is y, and b makes the mean of K(u) equal tau. For Horowitz's rule b maximises it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdisc import metrics
from tdisc.methods.smoothing.rows import Problem, Rows, Rule
from tdisc.numerics import sphere
from tdisc.numerics.arrays import Array, gram
from tdisc.numerics.kernels import Kernel

_STRAYED = 0.65  # of the kernel's reach: a row left out that comes this close starts to count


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
    def boundary(self) -> tuple[Array, float]:
        """db/da, and lambda: under a quota, the mean gain on the boundary."""
        rows, (density, slope) = self.rows, self.shape
        pull = rows.tame_w * (rows.gain * slope if rows.quota is None else density)
        pull /= pull.sum() or 1.0
        return pull @ rows.z, 0.0 if rows.quota is None else float(pull @ rows.gain)

    @cached_property
    def gradient(self) -> Array:
        rows, (center, level) = self.rows, self.boundary
        force = rows.tame_w * (rows.gain - level) * self.shape[0]
        return (force @ rows.z - force.sum() * center) / self.h

    @cached_property
    def hessian(self) -> Array:
        rows, (center, level) = self.rows, self.boundary
        return gram(rows.z, rows.tame_w * (rows.gain - level) * self.shape[1], center) / self.h**2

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
        b = self.rule.b + self.boundary[0] @ (direction - self.direction)
        return Point.at(self.rows, self.kernel, self.h, Rule(direction, b))


def ascend(
    rows: Rows, kernel: Kernel, h: float, start: Rule, tolerance: float = 1e-6
) -> tuple[Point, bool]:
    """The nearest maximum, to within `tolerance` bandwidths, and whether the steps settled."""
    here = Point.at(rows, kernel, h, start)
    here, _, top = sphere.ascend(here, Point.turned, tolerance * min(h, 1.0), resolution=h / 1000)
    return (here, False) if top is None else (here.turned(top), True)


def ascend_near(
    problem: Problem, kernel: Kernel, h: float, rule: Rule, tolerance: float, reach: float
) -> tuple[Point, bool]:
    """`ascend` on the rows within `reach` of the boundary, and again if it leaves them."""
    sample, margin = problem.sample, 1.0
    if problem.is_small:
        return ascend(problem.all_rows, kernel, h, rule, tolerance)
    distance = problem.score(rule.a) - rule.b
    if problem.tau is not None:  # the start's threshold may come from another sample
        cut = metrics.threshold(distance, problem.tau, sample.w)
        if abs(cut) > reach / 5:
            rule, distance = replace(rule, b=rule.b + cut), distance - cut
    while True:
        near, above = np.abs(distance) < margin * reach, distance >= margin * reach
        rows = problem.rows(np.flatnonzero(near), float(sample.w @ above))
        if len(rows.w):
            point, converged = ascend(rows, kernel, h, rule, tolerance)
            rule, distance = point.rule, problem.score(point.rule.a) - point.rule.b
            strayed = ~near & (np.where(above, distance, -distance) < _STRAYED * reach)
            if sample.tame_w @ strayed < 1e-4 * len(rows.w):  # each counts for under 1%
                return point, converged
        margin *= 1.5
