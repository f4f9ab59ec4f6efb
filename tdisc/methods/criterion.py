"""The smoothed criterion on the unit sphere, with its threshold profiled out.

With u = (a'z - b) / h, it is the weighted mean of gain * K(u). For the top-tau rule the
gain is y, and b makes the mean of K(u) equal tau. For Horowitz's rule b maximises it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.methods.rows import Rows, Rule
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

    def value(self) -> float:
        return float((self.rows.tame_w * self.rows.gain) @ self.kernel.cdf(self.u))

    def derivatives(self) -> tuple[Array, Array, Array, float]:
        """The gradient and Hessian in a, db/da, and lambda: the mean gain on the boundary."""
        rows, h = self.rows, self.h
        density, slope = self.shape
        if rows.quota is None:
            level, pull = 0.0, rows.tame_w * rows.gain * slope
        else:
            pull = rows.tame_w * density
            level = float(pull @ rows.gain / (pull.sum() or 1.0))
        center = pull @ rows.z / (pull.sum() or 1.0)
        residual = rows.tame_w * (rows.gain - level)
        force = residual * density
        gradient = (force @ rows.z - force.sum() * center) / h
        return gradient, gram(rows.z, residual * slope, center) / h**2, center, level


def tangent_basis(a: Array) -> Array:
    """Orthonormal columns that span the directions orthogonal to the unit vector `a`."""
    mirror = a.copy()
    mirror[0] += np.copysign(1.0, a[0])
    return (np.eye(len(a)) - np.outer(mirror, mirror) / abs(mirror[0]))[:, 1:]


def ascend(
    rows: Rows, kernel: Kernel, h: float, start: Rule, tolerance: float = 1e-6, steps: int = 100
) -> tuple[Point, bool]:
    """Newton steps on the sphere to the nearest maximum. Returns it, and whether it converged."""
    point = Point.at(rows, kernel, h, start)
    value = point.value()
    for _ in range(steps):
        a, b = point.rule.a, point.rule.b
        if len(a) == 1:
            return point, True
        gradient, hessian, center, _ = point.derivatives()
        tangent = tangent_basis(a)
        curvature = (a @ gradient) * np.eye(len(a) - 1) - tangent.T @ hessian @ tangent
        sizes, axes = np.linalg.eigh(curvature)
        # Absolute curvatures turn a saddle into a way up.
        sizes = np.maximum(np.abs(sizes), 1e-14 * np.abs(sizes).max() + 1e-100)
        step = tangent @ (axes @ (axes.T @ (tangent.T @ gradient) / sizes))
        if step @ gradient <= 1e-13 * np.abs(rows.gain).sum():
            return point, True
        step *= min(1.0, 0.5 / np.linalg.norm(step))
        while True:
            length = np.linalg.norm(a + step)
            guess = Rule((a + step) / length, (b + center @ step) / length)
            trial = Point.at(rows, kernel, h, guess)
            if np.linalg.norm(step) < tolerance * min(h, 1.0):
                return trial, True
            if (trial_value := trial.value()) >= value - 1e-12 * abs(value):
                break
            step /= 3
        point, value = trial, trial_value
    return point, False
