"""The smoothed rule's first-order condition, corrected for smoothing bias.

The criterion's gradient compares y with a constant response rate lambda on the boundary.
Where the rate climbs across the kernel's window and the columns are not elliptical, that
gradient is off by a term of order h^2. Replacing lambda with a logistic curve in the score
removes the term for a logit at any h, and has the same limit as h shrinks:

    sum K'(u) (y - expit(c + beta'z)) (1, z) = 0,    u = (a'z - b) / h,    a = beta / |beta|
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.arrays import Array, blocks
from tdisc.methods.criterion import Point, Rows, Rule
from tdisc.methods.kernels import Kernel
from tdisc.methods.logit import expit

_FLAT = 1e-3  # a slope below this, per standard deviation of the score, is no slope


@dataclass(frozen=True, eq=False)
class Curve(Rule):
    """A rule, with the log odds `intercept + slope * a'z` near its boundary."""

    intercept: float
    slope: float


@dataclass(frozen=True, eq=False)
class Boundary:
    """The corrected equations at one curve.

    Each row also carries a pseudo-observation at the mean response, as heavy as the row's
    leverage. That keeps the coefficient of a level with no positives finite.
    """

    point: Point
    curve: Curve
    pseudo: Array
    rate: float

    @cached_property
    def kernel_terms(self) -> tuple[Array, Array]:
        density, slope = self.point.kernel.derivatives(self.point.u)
        return self.point.rows.tame_w * density, self.point.rows.tame_w * slope

    @cached_property
    def fitted(self) -> Array:
        score = self.point.u * self.point.h + self.curve.b
        return expit(self.curve.intercept + self.curve.slope * score)

    @cached_property
    def residual(self) -> Array:
        return self.point.rows.gain - self.fitted + self.pseudo * (self.rate - self.fitted)

    @cached_property
    def variance(self) -> Array:
        return self.fitted * (1 - self.fitted) * (1 + self.pseudo)

    @cached_property
    def center(self) -> Array:
        """The mean of z on the boundary, which is db/da."""
        weight = self.kernel_terms[0]
        return weight @ self.point.rows.z / weight.sum()

    def equations(self) -> tuple[Array, Array, Array]:
        """Their values, and minus their Jacobian in (c, beta) as `information - drift`.

        The drift is the part that comes from the window moving with the direction.
        """
        z, a = self.point.rows.z, self.curve.a
        weight, tilt = self.kernel_terms
        force, size = weight * self.residual, len(a) + 1
        weights = np.stack([weight * self.variance, tilt * self.residual])
        grams = np.zeros((2, size, size))
        for block in blocks(*z.shape):
            part = z[block].T
            grams[:, 1:, 1:] += (part * weights[:, None, block]) @ part.T
        grams[:, 0, 0] = weights.sum(axis=1)
        grams[:, 0, 1:] = grams[:, 1:, 0] = weights @ z
        information, moved = grams
        turn = moved[:, 1:] - np.outer(moved[:, 0], self.center)
        drift = np.zeros_like(information)
        drift[:, 1:] = (turn - np.outer(turn @ a, a)) / (self.point.h * self.curve.slope)
        information[np.diag_indices(size)] += 1e-9 * weight.sum()
        return np.append(force.sum(), force @ z), information, drift


def pseudo_weights(rows: Rows, size: float) -> Array:
    """Each row's leverage in a sample of effective `size`."""
    return np.minimum(np.einsum("ij,ij->i", rows.z, rows.z) / size, 1.0)


def curve_along(point: Point, pseudo: Array, rate: float) -> Curve:
    """The best logistic curve in the score, holding the rule fixed."""
    rows, rule = point.rows, point.rule
    near = np.flatnonzero(np.abs(point.u) < 3.5 * point.kernel.width)
    u, pseudo = point.u[near], pseudo[near]
    weight = rows.tame_w[near] * np.abs(point.kernel.derivatives(u)[0]) * (1 + pseudo)
    y = (rows.gain[near] + pseudo * rate) / (1 + pseudo)
    level = np.clip((weight @ y + 1e-9) / (weight.sum() + 2e-9), 1e-6, 1 - 1e-6)
    theta, powers = np.array([np.log(level / (1 - level)), 0.0]), np.stack([np.ones_like(u), u])
    for _ in range(15):
        fitted = expit(theta @ powers)
        information = (powers * (weight * fitted * (1 - fitted))) @ powers.T + 1e-6 * np.eye(2)
        step = np.linalg.solve(information, powers @ (weight * (y - fitted)))
        theta += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 0.02:
            break
    slope = max(theta[1] / point.h, 0.1)
    return Curve(rule.a, rule.b, theta[0] - slope * rule.b, slope)


def solve(
    rows: Rows,
    kernel: Kernel,
    h: float,
    start: Rule,
    size: float,
    rate: float,
    tolerance: float = 1e-6,
    steps: int = 60,
) -> tuple[Boundary, bool]:
    """Damped Newton steps on the corrected equations, for a sample of effective `size`.

    Returns the last state, and whether it converged.
    """
    pseudo = pseudo_weights(rows, size)
    point = Point.at(rows, kernel, h, start)
    curve = start if isinstance(start, Curve) else curve_along(point, pseudo, rate)
    trust, last, done = 1.0, np.zeros(len(start.a) + 1), False
    for _ in range(steps + 1):
        curve = Curve(point.rule.a, point.rule.b, curve.intercept, curve.slope)
        state = Boundary(point, curve, pseudo, rate)
        mass = state.kernel_terms[0].sum()
        if done or curve.slope < _FLAT or mass < 1e-6:
            break
        values, information, drift = state.equations()
        step = np.linalg.solve(stable_jacobian(information, drift, 0.97), values)
        change = np.linalg.norm(step[1:]) / curve.slope
        done = change < tolerance
        turn = np.linalg.norm(step[1:] - curve.a * (curve.a @ step[1:])) / curve.slope
        spread = np.sqrt(step @ information @ step / information[0, 0])
        # A step that undoes the last one overshot.
        reversed_ = step @ information @ last < -0.5 * (last @ information @ last)
        trust = trust / 2 if reversed_ else min(1.0, trust * 1.5)
        last = step * trust / max(1.0, turn / min(h, 0.5), change / 0.7, spread / 1.5)
        beta = curve.slope * curve.a + last[1:]
        slope = float(np.linalg.norm(beta))
        a = beta / slope
        b = curve.b + state.center @ (a - curve.a * (a @ curve.a))
        curve = Curve(a, b, curve.intercept + last[0], slope)
        point = Point.at(rows, kernel, h, curve)
    return state, bool(done)


def stable_jacobian(information: Array, drift: Array, most: float) -> Array:
    """`information - drift`, with the drift cut back to cancel at most that share of it."""
    root = np.linalg.inv(np.linalg.cholesky(information))
    relative = root @ drift @ root.T
    if np.linalg.norm(relative) < most:
        return information - drift
    largest = np.linalg.eigvals(relative).real.max()
    return information - drift + max(0.0, 2 * (largest - most)) * information
