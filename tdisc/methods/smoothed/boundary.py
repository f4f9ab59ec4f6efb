"""The smoothed rule's first-order condition, corrected for smoothing bias.

The criterion's gradient compares y with a constant response rate lambda on the boundary.
Where the rate climbs across the kernel's window and the columns are not elliptical, that
gradient is off by a term of order h^2. Replacing lambda with a logistic curve in the score
removes the term for a logit at any h, and has the same limit as h shrinks:

    sum K'(u) (y - expit(c + beta'z)) (1, z) = 0,    u = (a'z - b) / h,    a = beta / |beta|
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.core.sample import Sample
from tdisc.methods.criterion import Point
from tdisc.methods.logit import expit
from tdisc.methods.rows import Rows, Rule
from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.kernels import Kernel

_FLAT = 1e-3  # a slope below this, per standard deviation of the score, is no slope
_RIDGE = 0.1


@dataclass(frozen=True, eq=False)
class Curve(Rule):
    """A rule, with the log odds `intercept + slope * a'z` near its boundary."""

    intercept: float
    slope: float


@dataclass(frozen=True)
class Prior:
    """Two terms of order 1 / n that keep every coefficient finite and determined.

    Each row carries a pseudo-observation at the mean response `rate`, as heavy as its
    leverage, for levels with no positives. A ridge holds levels that lie off the boundary.
    """

    size: float
    rate: float
    ridge: float

    @classmethod
    def of(cls, sample: Sample, size: float) -> "Prior":
        """For rows that stand for an effective `size`."""
        return cls(size, sample.rate, _RIDGE * sample.n / size)

    def pseudo(self, rows: Rows) -> Array:
        return np.minimum(rows.squared_length / self.size, 1.0)


@dataclass(frozen=True, eq=False)
class Jacobian:
    """Minus the equations' derivatives in (c, beta), as `information - drift`, and their
    derivative in b. The drift comes from the window moving with the direction."""

    information: Array
    drift: Array
    by_threshold: Array

    @cached_property
    def root(self) -> Array:
        """R with R information R' = I."""
        return np.linalg.inv(np.linalg.cholesky(self.information))

    @cached_property
    def stepper(self) -> Array:
        """The inverse for Newton steps, which leads away from a saddle."""
        return self.inverse(0.97, 0.5)

    def inverse(self, most: float, beyond: float) -> Array:
        """The inverse of `information - drift`. Along an axis where the drift cancels more
        than the share `most` of the information, it counts as cancelling `beyond`."""
        relative = self.root @ self.drift @ self.root.T
        if np.linalg.norm(relative) > most:
            shares, axes = np.linalg.eigh((relative + relative.T) / 2)
            relative -= (axes * np.where(shares > most, shares - beyond, 0)) @ axes.T
        return self.root.T @ np.linalg.solve(np.eye(len(relative)) - relative, self.root)


class Boundary:
    """The rows' terms in the corrected equations, at one curve."""

    def __init__(self, point: Point, curve: Curve, prior: Prior) -> None:
        self.point, self.curve, self.prior = point, curve, prior
        rows, pseudo = point.rows, prior.pseudo(point.rows)
        self.weight, self.tilt = (rows.tame_w * term for term in point.shape)
        self.mass = float(self.weight.sum())
        self.fitted = expit(
            point.u * (point.h * curve.slope) + (curve.intercept + curve.slope * curve.b)
        )
        self.residual = rows.gain - self.fitted + pseudo * (prior.rate - self.fitted)
        self.variance = self.fitted * (1 - self.fitted) * (1 + pseudo)

    @cached_property
    def center(self) -> Array:
        """The mean of z on the boundary, which is db/da."""
        weight = self.point.rows.w * self.point.shape[0]
        # A wild row on the boundary would drag the threshold's forecast away.
        return self.weight @ self.point.rows.z / weight.sum()

    def values(self) -> Array:
        force, curve = self.weight * self.residual, self.curve
        slopes = force @ self.point.rows.z - self.prior.ridge * curve.slope * curve.a
        return np.concatenate([[force.sum()], slopes])

    def jacobian(self, drifting: bool = True, dtype: type = np.float64) -> Jacobian:
        """Steps need no more than single precision; standard errors keep double."""
        z, a, slope = self.point.rows.z, self.curve.a, self.curve.slope
        weights = np.stack([self.weight * self.variance, self.tilt * self.residual])
        weights[np.abs(weights) < 1e-25] = 0  # denormal numbers are slow
        grams = np.zeros((2, len(a) + 1, len(a) + 1))
        for block in blocks(*z.shape):
            part: Array = z[block].T.astype(dtype, copy=False)
            for total, weight in zip(grams[: 1 + drifting], weights, strict=False):
                total[1:, 1:] += (part * weight[block].astype(dtype, copy=False)) @ part.T
        grams[:, 0, 0] = weights.sum(axis=1)
        grams[:, 0, 1:] = grams[:, 1:, 0] = weights @ z
        information, moved = grams
        turn = moved[:, 1:] - moved[:, :1] * self.center
        drift = np.zeros_like(information)
        if drifting:
            drift[:, 1:] = (turn - (turn @ a)[:, None] * a) / (self.point.h * slope)
        information[0, 0] += 1e-9 * self.mass
        information[1:, 1:] += self.prior.ridge * np.eye(len(a))
        return Jacobian(information, drift, -moved[0] / self.point.h)


def curve_along(point: Point, prior: Prior) -> Curve:
    """The best logistic curve in the score, holding the rule fixed."""
    rows, rule = point.rows, point.rule
    near = np.flatnonzero(np.abs(point.u) < 3 * point.kernel.width)
    u, pseudo = point.u[near], prior.pseudo(rows)[near]
    weight = rows.tame_w[near] * point.shape[0][near] * (1 + pseudo)
    y = (rows.gain[near] + pseudo * prior.rate) / (1 + pseudo)
    level = np.clip((weight @ y + 1e-9) / (weight.sum() + 2e-9), 1e-6, 1 - 1e-6)
    theta, powers = np.array([np.log(level / (1 - level)), 0.0]), np.stack([np.ones_like(u), u])
    for _ in range(15):
        fitted = expit(theta @ powers)
        information = (powers * (weight * fitted * (1 - fitted))) @ powers.T + 1e-6 * np.eye(2)
        step = np.linalg.solve(information, powers @ (weight * (y - fitted)))
        theta += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 0.1:
            break
    slope = max(theta[1] / point.h, 0.1)
    return Curve(rule.a, rule.b, theta[0] - slope * rule.b, slope)


def begin(rows: Rows, kernel: Kernel, h: float, start: Rule, prior: Prior) -> Boundary:
    point = Point.at(rows, kernel, h, start, tolerance=0.3)
    curve = start if isinstance(start, Curve) else curve_along(point, prior)
    return Boundary(point, Curve(start.a, point.rule.b, curve.intercept, curve.slope), prior)


@dataclass(frozen=True, eq=False)
class Solution:
    """`state` and `jacobian` are from before the last step to `curve`."""

    curve: Curve
    state: Boundary
    jacobian: Jacobian | None
    converged: bool


def solve(state: Boundary, tolerance: float, steps: int = 60) -> Solution:
    """Damped Newton steps."""
    rows, kernel, h = state.point.rows, state.point.kernel, state.point.h
    curve, trust, last = state.curve, 1.0, np.zeros(len(state.curve.a) + 1)
    stale, far, change = True, True, np.inf
    for count in range(steps):
        if curve.slope < _FLAT or state.mass < 1e-6:
            break
        if stale:
            # Far from the solution the drift is mostly a product of the error itself.
            jacobian = state.jacobian(not far, np.float32)
        # The threshold takes its Newton step together with the rest.
        excess = rows.w @ kernel.cdf(state.point.u) - rows.quota
        shift = h * min(1.0, max(-1.0, float(excess / (rows.w @ state.point.shape[0]))))
        step = jacobian.stepper @ (state.values() + jacobian.by_threshold * shift)
        stretch = float(curve.a @ step[1:]) / curve.slope
        turn = math.sqrt(max(0.0, float(step[1:] @ step[1:]) / curve.slope**2 - stretch**2))
        previous, change = change, max(turn, abs(stretch) / 4, abs(shift) / h / 3)
        # The Jacobian is most of a step's cost, so it is kept while it serves.
        stale = far or change > 0.15 * min(h, previous)
        pushed = jacobian.information @ step
        spread = math.sqrt(step @ pushed / jacobian.information[0, 0])
        overshot = last @ pushed < -0.7 * (last @ jacobian.information @ last)
        trust = trust / 2 if overshot and change > 0.003 else min(1.0, trust * 2)
        far = turn > h and count < 3 and not overshot
        last = step * trust / max(1.0, turn / min(1.5 * h, 0.7), abs(stretch) / 0.6, spread / 1.5)
        beta = curve.slope * curve.a + last[1:]
        slope = math.sqrt(beta @ beta)
        a = beta / slope
        b = curve.b + shift + float(state.center @ (a - curve.a * (a @ curve.a)))
        curve = Curve(a, b, curve.intercept + last[0], slope)
        if change < tolerance:
            return Solution(curve, state, jacobian, True)
        state = Boundary(Point.fixed(rows, kernel, h, curve), curve, state.prior)
    return Solution(curve, state, None, False)
