"""A regression weighted towards its own top-tau boundary.

With s = X theta in log odds or in the gain's units, and mu the mean that s implies, it solves

    sum w (floor + k((s - b) / h_i)) (gain - mu(s)) X = 0,    mean K((s - b) / g) = tau

where k is a kernel's density scaled to a peak of 1. Any window estimates a true model's own
coefficients. As the window narrows, the first equation becomes the first-order condition of
the best half-space.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.equations import Equations, Regression
from tdisc.numerics.families import expit
from tdisc.numerics.glm import Glm, Point, newton
from tdisc.numerics.kernels import KERNELS, Kernel

# h is this many times the geometric mean of the index's standard error and its natural unit.
# It shrinks like n^(-1/4), so that the error becomes small beside it, as a sandwich needs.
# Smooth columns allow the first value, clumped ones need the second, and long tails or rare
# levels the third, which it nears with the log of the kurtosis.
_SMOOTH, _CLUMPED, _LONG_TAILED = 1.5, 2.0, 2.4
_CLUMP, _KURTOSIS = 0.2, 1000.0  # what those two values take
# A row's own h_i adds this many standard errors of its index (induced smoothing), so that noise
# cannot move a rare level in and out of the window.
_ROW_WIDTH = 3.5
# The floor, at h of one unit. It leaves every row a say, which keeps the solution unique, and
# it shrinks like h^3, which keeps its bias of the window's own order.
_FLOOR = 0.15
_NOISE_PER_UNIT = 3.0  # a row's noise in log odds at a usual rate; it gives an amount its unit
_SHARPER = 8.0  # the threshold's logistic K is this much narrower than the window
_LONGEST_STEP = 1.5  # windows by which a Newton step may move a row
_FIRST_STEP = 4.0  # the same from a subsample's solution, whose own window is wider
_OVERSHOT = 0.7  # a step is halved if it ends on this share of its first slope, reversed


def base_model(sample: Sample) -> Glm:
    """The regression with no window.

    For a yes or no, each row carries a pseudo-observation at the mean response, as heavy as its
    leverage. As in Firth's method, that keeps a level with a single outcome finite.
    """
    if not sample.binary:
        return Glm(sample.matrix, sample.gain, sample.tame_w, sample.family)
    pseudo = np.minimum(sample.leverage * (sample.n / sample.effective_size), 1)
    y = (sample.gain + pseudo * sample.rate) / (1 + pseudo)
    return Glm(sample.matrix, y, sample.tame_w * (1 + pseudo), sample.family)


def _excess_kurtosis(sample: Sample) -> float:
    """Mardia's: 0 for normal columns, and about the sum of the columns' own."""
    w, p = sample.tame_w, len(sample.matrix.free) - 1
    faded = sample.leverage * (w / np.maximum(sample.w, 1e-300))  # an absurd row is not a tail
    return float(np.average((faded * w.sum() - 1) ** 2, weights=w) - p * (p + 2))


def _largest_clump(sample: Sample) -> float:
    """The largest share of the rows at one end of a column, as for a dummy or a count."""
    x, w = sample.x, sample.w
    if not isinstance(x, np.ndarray):  # it holds dummies
        return 1.0
    ends = np.concatenate([w @ (x == x.min(axis=0)), w @ (x == x.max(axis=0))])
    return float(ends[np.tile(sample.tame_moments.varies, 2)].max(initial=0) / sample.n)


def _width(clump: float, kurtosis: float) -> float:
    clumped = np.interp(clump, (0, _CLUMP), (_SMOOTH, _CLUMPED))
    tailed = np.interp(np.log(max(kurtosis, 1)), (0, np.log(_KURTOSIS)), (_SMOOTH, _LONG_TAILED))
    return float(max(clumped, tailed))


def design_effect(sample: Sample) -> float:
    """The factor by which unequal weights raise a regression's variance."""
    noise = sample.w * (sample.gain - sample.rate) ** 2 + 1e-100
    return float(noise @ sample.w / noise.sum())


@dataclass(frozen=True, eq=False)
class Window:
    """
    Attributes:
        h: The bandwidth, in the index's units.
        unit: The index's natural unit: one log odds, or a share of an amount's noise.
        variances: Of each row's index in the regression with no window.
        counted: The weights with which rows count towards tau.
    """

    tau: float
    h: float
    unit: float
    variances: Array
    counted: Array
    kernel: Kernel = KERNELS["gaussian"]

    @classmethod
    def default(cls, pilot: Point, sample: Sample, tau: float) -> "Window":
        """The window that the precision of a regression with no window allows."""
        glm, index, room = pilot.glm, pilot.index, min(tau, 1 - tau) / 2
        low, high = (metrics.threshold(index, tau + side, sample.w) for side in (room, -room))
        near = np.flatnonzero((index >= low) & (index <= high))
        share = (glm.w[near] + 1e-100) / (glm.w[near] + 1e-100).sum()
        noise, unit, kurtosis = 1.0, 1.0, _excess_kurtosis(sample)
        if not glm.family.binary:
            squares = (glm.y - index) ** 2
            overall = np.average(squares + 1e-16 * index**2, weights=glm.w) + 1e-100  # rounding too
            # Where the boundary's rows happen to fit perfectly, the others still show the noise.
            noise = max(share @ squares[near], overall)
            kurtosis += np.average((squares / overall) ** 2, weights=glm.w) - 3
            unit = float(np.sqrt(noise)) / _NOISE_PER_UNIT
        cov = pilot.inverse * (noise * design_effect(sample))
        error = np.sqrt(np.sum(glm.matrix[near].gram(share) * cov))
        h = _width(_largest_clump(sample), kurtosis) * np.sqrt(unit * error)
        return cls(tau, float(h), unit, np.abs(glm.matrix.quadratic(cov)), sample.w)

    @cached_property
    def inverse_widths(self) -> Array:
        return self.kernel.width / np.sqrt(self.h**2 + _ROW_WIDTH**2 * self.variances)

    @property
    def floor(self) -> float:
        return _FLOOR * min(self.h / self.unit, 1e3) ** 3

    def boundary(self, index: Array, guess: float | None) -> "Boundary":
        """The threshold b that selects a share tau."""
        g, quota = min(self.h, self.unit) / _SHARPER, self.tau * self.counted.sum()
        b = metrics.threshold(index, self.tau, self.counted) if guess is None else guess
        reach = KERNELS["logistic"].reach * g
        beyond = index >= b + reach
        rows = np.flatnonzero((index > b - reach) & ~beyond)
        s, w, start = index[rows] / g, self.counted[rows], b
        quota -= self.counted @ beyond
        for _ in range(30):
            parts = expit(s - b / g)
            density = w * parts * (1 - parts) / g
            step = min(g, max(-g, float((w @ parts - quota) / (density.sum() + 1e-100))))
            b += step
            if abs(b - start) > 3 * g:
                if guess is not None:
                    return self.boundary(index, None)
                break  # the boundary lies in a gap between rows
            if abs(step) < 1e-2 * g:  # Newton's next step would be the square of this
                break
        return Boundary(b, g, rows, density)

    def fit(
        self, glm: Glm, start: Array, tolerance: float, first: Array | None = None
    ) -> tuple["WindowPoint", bool]:
        """`first` stands in for the inverse Jacobian in the first step."""
        return newton(self._stepped(glm, start, first), tolerance)

    def _stepped(self, glm: Glm, start: Array, stepper: Array | None) -> "WindowPoint":
        here = WindowPoint.at(self, glm, start, glm.matrix @ start)
        return here if stepper is None else here.advanced(stepper @ here.gradient, _FIRST_STEP)


@dataclass(frozen=True, eq=False)
class Boundary:
    """The threshold `b` of width `g`, and the weight that a unit's fall in it adds, by row."""

    b: float
    g: float
    rows: Array
    density: Array


@dataclass(frozen=True, eq=False)
class WindowPoint(Point):
    """`curvature` is that of the weighted regression, with the window held still.

    Attributes:
        weight: Each row's weight in the window.
        tilt: The derivative of `residual` in the threshold.
    """

    window: Window
    boundary: Boundary
    weight: Array
    tilt: Array

    @classmethod
    def at(
        cls, window: Window, glm: Glm, theta: Array, index: Array, guess: float | None = None
    ) -> "WindowPoint":
        boundary, kernel = window.boundary(index, guess), window.kernel
        peak = float(kernel.derivatives(np.zeros(1))[0][0])
        residual, curvature, weight, tilt = (np.empty(len(index)) for _ in range(4))
        for block in blocks(len(index)):
            slope, bend = glm.family.derivatives(glm.y[block], index[block])
            narrowness, w = window.inverse_widths[block], glm.w[block] / peak
            density, change = kernel.derivatives((index[block] - boundary.b) * narrowness)
            np.multiply(density + window.floor * peak, w, out=weight[block])
            np.multiply(weight[block], slope, out=residual[block])
            np.multiply(change * narrowness, -w * slope, out=tilt[block])
            np.multiply(weight[block], bend, out=curvature[block])
        return cls(glm, theta, index, residual, curvature, window, boundary, weight, tilt)

    @property
    def dispersion(self) -> float:
        return (1 + self.window.floor) * (
            1 if self.glm.family.binary else (_NOISE_PER_UNIT * self.window.unit) ** 2
        )

    @property
    def on_boundary(self) -> Array:
        """Weights that average over the boundary."""
        weights, density = np.zeros(len(self.index)), self.boundary.density
        weights[self.boundary.rows] = density / (density.sum() + 1e-100)
        return weights

    @cached_property
    def center(self) -> Array:
        """The mean of X on the boundary, which is the threshold's derivative in theta."""
        return self.glm.matrix.sums(self.on_boundary)

    @cached_property
    def _by_threshold(self) -> Array:
        return self.glm.matrix.sums(self.tilt)

    @cached_property
    def _moving_information(self) -> Array:
        return self.glm.matrix.gram(self.curvature + self.tilt)

    @cached_property
    def stepper(self) -> Array:
        """The window moves with s - b, which adds sum tilt X (X - center)' to the information."""
        matrix, center, push = self.glm.matrix, self.center, self._by_threshold
        across = push - push[0] * center
        left, right = -np.array([push, center]).T, np.array([center, across]).T
        try:
            inverse = matrix.invert_sum(self._moving_information, left, right)
        except np.linalg.LinAlgError:  # far from a maximum, step as if the window stood still
            return self.inverse
        turn = inverse @ center
        inverse -= np.outer(turn / max(1 + across @ turn, 0.1), across @ inverse)
        return inverse

    @cached_property
    def regression(self) -> Regression:
        return Regression(self.glm.matrix, self.residual, self.curvature, self.inverse, self.weight)

    def equations(self) -> list[Equations]:
        window, boundary = self.window, self.boundary
        excess = window.counted * (expit((self.index - boundary.b) / boundary.g) - window.tau)
        push = self.stepper @ self._by_threshold / max(boundary.density.sum(), 1 / window.unit)
        return [Equations(self.stepper, regression=self.regression), Equations.single(push, excess)]

    def enlarged(self, subsample: Sample, sample: Sample, variance: float) -> Window:
        """From this solution for a subsample, the window for the whole sample.

        `variance` is the whole's design effect over its number of rows. A row's own variance
        goes with its leverage, which also shows the levels that the subsample lacks.
        """
        window, ratio = self.window, variance / (design_effect(subsample) / subsample.n)
        usual = metrics.threshold(window.variances / subsample.leverage, 0.5, self.weight)
        variances = sample.leverage * (ratio * usual * sample.tame_w.sum() / subsample.tame_w.sum())
        return Window(window.tau, window.h * ratio**0.25, window.unit, variances, sample.w)

    def scoring(self, window: Window) -> Array | None:
        """From this subsample, the inverse information of the whole sample in its own `window`.

        Far from the solution it makes a better step than the Jacobian, in which the window's
        movement adds mostly noise. None if the subsample knows too little of some rows.
        """
        ratio, own = (window.h / self.window.h) ** 4, self.window
        if own.variances.max() > own.h**2:
            return None
        narrower = replace(own, h=window.h, variances=own.variances * ratio)
        point = WindowPoint.at(narrower, self.glm, self.theta, self.index, self.boundary.b)
        return point.inverse * (own.counted.sum() / window.counted.sum())

    def advanced(self, step: Array, longest: float = _LONGEST_STEP) -> "WindowPoint":
        """The equations have no objective, so a step is kept short, and halved if it overshoots."""
        move, narrowness = self.glm.matrix @ step, self.window.inverse_widths
        length = 1.0
        if max(move.max(), -move.min()) > longest * self.window.h:
            # Rows far outside the window may move further, in proportion.
            room = np.maximum(1 / narrowness, np.abs(self.index - self.boundary.b) / 2)
            length /= max(1.0, np.max(np.abs(move) / room) / longest)
        rows, density = self.boundary.rows, self.boundary.density
        shift = float(move[rows] @ density / (density.sum() + 1e-100))
        for _ in range(5):
            theta, index = self.theta + length * step, self.index + length * move
            guess = self.boundary.b + length * shift
            there = self.at(self.window, self.glm, theta, index, guess)
            if step @ there.gradient > -_OVERSHOT * abs(step @ self.gradient):
                break
            length /= 2
        return there
