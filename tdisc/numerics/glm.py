"""Newton's method for a generalized linear model: the package's one such loop."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.equations import Equations, Regression
from tdisc.numerics.families import GAUSSIAN, Family
from tdisc.numerics.matrix import Matrix

_STEPS = 60  # separation takes about 35: each step divides the separated rows' loss by e
_HALVINGS = 30
_WARM_START_ROWS, _STRIDE = 60_000, 16  # a large sample starts from a fit to every 16th row
_PILOT_ROWS_PER_COLUMN = 50  # with fewer, that fit is a worse start than none
_BEYOND = 1.6  # a level with one outcome starts at this many times the index of a chance of 1e-9
_REACH = 5.0  # a row may move this far and end past its outcome, or as far as its index is from 0


@dataclass(frozen=True, eq=False)
class Glm:
    """The equations sum w r(y, X theta + offset) X = ridge * theta, for a family's slope r."""

    matrix: Matrix
    y: Array
    w: Array
    family: Family
    offset: Array | float = 0.0
    ridge: Array | float = 0.0

    def at(self, theta: Array, index: Array | None = None) -> "Point":
        index = self.matrix @ theta + self.offset if index is None else index
        residual, curvature = np.empty(len(index)), np.empty(len(index))
        for block in blocks(len(index)):
            slope, bend = self.family.derivatives(self.y[block], index[block])
            np.multiply(slope, self.w[block], out=residual[block])
            np.multiply(bend, self.w[block], out=curvature[block])
        return Point(self, theta, index, residual, curvature)

    def fit(
        self, start: Array | None = None, tolerance: float = 1e-12, steps: int = _STEPS
    ) -> tuple["Point", bool]:
        """The solution, and whether the steps settled. See `newton`."""
        if start is None:
            start = self._start()
            if self.family is not GAUSSIAN:
                way = self.matrix.runaway(self.y, 1.0 if self.family.binary else np.inf)
                start = start - _BEYOND * self.family.link(1e-9) * way
        return newton(self.at(start), tolerance, steps)

    def _start(self) -> Array:
        enough = max(_WARM_START_ROWS, _STRIDE * _PILOT_ROWS_PER_COLUMN * self.matrix.width)
        if len(self.y) > enough and self.family is not GAUSSIAN:
            few = slice(None, None, _STRIDE)
            offset = np.broadcast_to(self.offset, len(self.y))[few]
            matrix, w = self.matrix[np.arange(len(self.y))[few]], self.w[few] * _STRIDE
            pilot = Glm(matrix, self.y[few], w, self.family, offset, self.ridge)
            # It stops early, so that a level which these few rows separate does not run far.
            return pilot.fit(pilot._start(), tolerance=10.0 * _STRIDE, steps=8)[0].theta
        start = np.zeros(self.matrix.width)
        start[0] = self.family.link(float(self.y @ self.w / self.w.sum()))
        return start


@dataclass(frozen=True, eq=False)
class Point:
    """The equations at `theta`.

    Attributes:
        residual: Each row's term is this times its row of X. Weights are included.
        curvature: Minus the derivative of `residual` in the row's index.
    """

    glm: Glm
    theta: Array
    index: Array
    residual: Array
    curvature: Array

    @cached_property
    def gradient(self) -> Array:
        return self.glm.matrix.sums(self.residual) - self.glm.ridge * self.theta

    @cached_property
    def information(self) -> Array:
        information = self.glm.matrix.gram(self.curvature)
        information.flat[:: len(information) + 1] += self.glm.ridge
        return information

    @cached_property
    def inverse(self) -> Array:
        return self.glm.matrix.invert(self.information)

    @property
    def stepper(self) -> Array:
        """The inverse of minus the gradient's derivative."""
        return self.inverse

    @cached_property
    def dispersion(self) -> float:
        """The variance of a row's slope over its curvature: 1 for a chance."""
        glm = self.glm
        if glm.family.binary:
            return 1.0
        rounding = 1e-16 * (self.curvature @ glm.family.mean(self.index) ** 2)  # a perfect fit
        noise = self.residual @ self.residual + rounding + 1e-200
        return float(noise / np.abs(self.curvature).sum())

    @cached_property
    def loss(self) -> float:
        glm = self.glm
        parts = blocks(len(glm.y))
        total = sum(glm.w[b] @ glm.family.loss(glm.y[b], self.index[b]) for b in parts)
        return float(total + (glm.ridge * self.theta) @ self.theta / 2)

    @cached_property
    def regression(self) -> Regression:
        lever = self.glm.w * self.glm.family.lever(self.index)
        return Regression(self.glm.matrix, self.residual, self.curvature, self.inverse, lever)

    def equations(self) -> list[Equations]:
        """For the sandwich of theta."""
        return [Equations(self.inverse, regression=self.regression)]

    def advanced(self, step: Array) -> "Point":
        """The point after this step, halved until the likelihood does not fall."""
        move = self.glm.matrix @ step
        longest = 0 if self.glm.family is GAUSSIAN else max(move.max(), -move.min())
        safe = longest < 1  # a short step changes the curvature too little to overshoot
        if longest > _REACH and (damped := self._damped(move)) is not None:
            step, move = damped, self.glm.matrix @ damped
        for _ in range(_HALVINGS):
            trial = self.glm.at(self.theta + step, self.index + move)
            if safe or trial.loss <= self.loss + 1e-12 * abs(self.loss):
                break
            step, move = step / 2, move / 2
        return trial

    def _damped(self, move: Array) -> Array | None:
        """A step with more curvature for the rows that this move throws far; None if it harms none.

        The others' gain would hide a small level's overshoot to where its curvature vanishes.
        """
        rows = np.flatnonzero(np.abs(move) > _REACH)
        reach = np.maximum(_REACH, np.abs(self.index[rows]))
        slope = self.glm.family.derivatives(self.glm.y[rows], self.index[rows] + move[rows])[0]
        if not np.any(-np.sign(slope) * move[rows] > reach):
            return None
        matrix = self.glm.matrix
        added = np.maximum(np.abs(self.residual[rows]) / reach - self.curvature[rows], 0)
        return matrix.invert(self.information + matrix[rows].gram(added)) @ self.gradient


P = TypeVar("P", bound=Point)


def newton(
    here: P, tolerance: float, steps: int = _STEPS, stepper: Array | None = None
) -> tuple[P, bool]:
    """Step until the distance left, in squared standard errors, is below `tolerance`.

    A Jacobian is most of a step's cost. So the last one judges that distance, and is kept if it
    promises to finish in one more step. The first may be supplied.
    """
    for _ in range(steps):
        stepper = here.stepper if stepper is None else stepper
        step = stepper @ here.gradient
        before, here = abs(step @ here.gradient), cast(P, here.advanced(step))
        left, goal = abs(here.gradient @ stepper @ here.gradient), tolerance * here.dispersion
        if left < goal:
            return here, True
        stepper = stepper if left * left < goal * before else None
    return here, False
