"""Points for Newton's method whose sums run over all the partitions.

Each is the pilot's own point with the whole frame's sums pinned on it. So the steps, their
safeguards and the sandwich's bread are those of an in-memory fit.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from tdisc.core.sample import Sample
from tdisc.methods.window import Boundary, Window, WindowPoint
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import expit
from tdisc.numerics.glm import Glm, Point, newton
from tdisc.partitioned.source import Source, pinned

#: Makes the equations of any rows.
Model = Callable[[Sample], Glm]

SETTLED = 1e-4  # squared standard errors: the estimate is within a hundredth of one
_REACH = 16  # widths g within which a row counts as on the boundary
_BINS, _FARTHEST = 64, 40  # bins are g / 4 wide at the threshold, and widen away from it
_TRIES = 5  # to find the threshold; each comes about 60 times closer


@dataclass(frozen=True, eq=False, kw_only=True)
class WholeGlm(Glm):
    """The pilot's equations, standing for those of all the rows. Each point costs a pass."""

    source: Source
    model: Model

    @classmethod
    def of(cls, source: Source, model: Model) -> "WholeGlm":
        own = model(source.standing)
        return cls(own.matrix, own.y, own.w, own.family, source=source, model=model)

    def at(self, theta: Array, index: Array | None = None) -> Point:
        point = super().at(theta, index)
        sums = self.source.total(partial(_sums, on_partition(point)), "Newton step")
        noise, curvature = sums.pop("dispersion")
        return pinned(point, **sums, dispersion=noise / curvature)


def _sums(local: Callable[[Sample], Point], part: Sample) -> dict[str, Any]:
    point = local(part)
    curvature = np.abs(point.curvature).sum()
    sums = {name: getattr(point, name) for name in ("gradient", "information", "loss")}
    return sums | {"dispersion": (point.dispersion * curvature, curvature)}


@dataclass(frozen=True, eq=False, kw_only=True)
class _HeldWindow(Window):
    """A window around a given threshold, which some of the rows alone could not find."""

    b: float
    g: float

    @classmethod
    def of(cls, window: Window, b: float, g: float) -> "_HeldWindow":
        return cls(**{x.name: getattr(window, x.name) for x in fields(Window)}, b=b, g=g)

    def boundary(self, index: Array, guess: float | None) -> Boundary:
        rows = np.flatnonzero(np.abs(index - self.b) < _REACH * self.g)
        parts = expit((index[rows] - self.b) / self.g)
        return Boundary(self.b, self.g, rows, self.counted[rows] * parts * (1 - parts) / self.g)


class WholeWindow(Window):
    """A window on the pilot's rows that solves the equations of all the rows."""

    def fit(
        self, glm: Glm, start: Array, tolerance: float, first: Array | None = None
    ) -> tuple[WindowPoint, bool]:
        assert isinstance(glm, WholeGlm)
        # Steps on the pilot cost no pass, so they go first, as far as its own noise allows.
        near, settled = super().fit(
            glm.model(glm.source.standing), start, glm.source.n / len(glm.y), first
        )
        start = near.theta if settled else start
        return newton(_WholePoint.at(self, glm, start, glm.matrix @ start), SETTLED)


@dataclass(frozen=True, eq=False)
class _WholePoint(WindowPoint):
    """The pass that sums the equations at a guessed threshold also finds the true one."""

    @classmethod
    def at(
        cls, window: Window, glm: Glm, theta: Array, index: Array, guess: float | None = None
    ) -> WindowPoint:
        assert isinstance(glm, WholeGlm)
        own = window.boundary(index, guess)
        b, g = own.b if guess is None else guess, own.g
        for _ in range(_TRIES):
            point = super().at(_HeldWindow.of(window, b, g), glm, theta, index)
            task = partial(_window_sums, on_partition(point))
            sums, (center, mass), (weight, moment) = glm.source.total(task, "Newton step")
            bins = np.flatnonzero(weight)
            binned = replace(window, counted=weight[bins])
            miss = binned.boundary(moment[bins] / weight[bins], None).b - b
            b += miss
            if abs(miss) < g:  # so much narrower than the window that the equations are linear
                break
        sums["gradient"] += miss * sums["_by_threshold"]
        point = replace(point, window=window, boundary=replace(point.boundary, b=b))
        return pinned(point, **sums, center=center / (mass + 1e-100))


def _window_sums(local: Callable[[Sample], Any], part: Sample) -> tuple[Any, ...]:
    point = local(part)
    names = ("gradient", "information", "_moving_information", "_by_threshold")
    boundary, mass = point.boundary, point.boundary.density.sum()
    distance = np.arcsinh((point.index - boundary.b) / (_REACH * boundary.g))
    bins = (_BINS * (distance.clip(-_FARTHEST, _FARTHEST) + _FARTHEST)).astype(np.intp)
    size = 2 * _BINS * _FARTHEST + 1
    histogram = np.bincount(bins, part.w, size), np.bincount(bins, part.w * point.index, size)
    return {name: getattr(point, name) for name in names}, (point.center * mass, mass), histogram


def on_partition(point: Point) -> Callable[[Sample], Point]:
    """A function that makes the same point on a partition's rows. It holds none of the pilot's."""
    assert isinstance(point.glm, WholeGlm)
    model, theta = point.glm.model, point.theta
    if not isinstance(point, WindowPoint):
        return lambda part: model(part).at(theta)
    bare = replace(point.window, variances=np.empty(0), counted=np.empty(0))
    held = _HeldWindow.of(bare, point.boundary.b, point.boundary.g)
    per_leverage = point.window.variances[0] / point.glm.source.standing.leverage[0]

    def local(part: Sample) -> Point:
        glm, own = (
            model(part),
            replace(held, variances=per_leverage * part.leverage, counted=part.w),
        )
        return WindowPoint.at(own, glm, theta, glm.matrix @ theta)

    return local
