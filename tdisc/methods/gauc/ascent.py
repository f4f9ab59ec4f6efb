"""A trust-region ascent on the unit sphere, from Newton's method with cheap updates between."""

from dataclasses import dataclass

import numpy as np

from tdisc.methods.gauc.classes import Classes, unit
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.utilities import Utility
from tdisc.numerics.arrays import Array

_MAX_STEPS = 200
_WIDEST_STEP = 0.4  # radians


@dataclass(frozen=True, eq=False)
class Position:
    """Where an ascent starts or ends, in the columns' own units, so it suits any sample."""

    coef: Array
    curvature: Array | None = None
    converged: bool = True
    value: float = -np.inf


def climb(classes: Classes, utility: Utility, start: Position, tolerance: float) -> Position:
    """Ascend to a local maximum, until the next step is below `tolerance` radians."""
    basis = classes.moments.basis
    here = Criterion(classes, utility, classes.direction(start.coef))
    if len(here.direction) < 2:
        return Position(here.coef, value=here.value)
    exact = start.curvature is None
    curvature = here.curvature if start.curvature is None else basis.T @ start.curvature @ basis
    radius, converged, coef = _WIDEST_STEP, False, None
    for _ in range(_MAX_STEPS):
        step = _step(here, curvature, radius)
        length = np.sqrt(step @ step)
        if length < tolerance:
            converged, coef = True, basis @ unit(here.direction + step)
            break
        there = Criterion(classes, utility, unit(here.direction + step))
        gain = there.value - here.value
        if length < utility.step:  # too short for the grid's values; the slopes still tell
            gain = (here.ascent + there.ascent) @ step / 2
        if not gain > 0:
            radius = length / 4 if exact else radius
            curvature, exact = here.curvature, True
            continue
        change = here.ascent - there.ascent
        slow = there.ascent @ there.ascent > 0.25 * here.ascent @ here.ascent
        here, radius = there, min(max(radius, 2 * length), _WIDEST_STEP)
        image = curvature @ step
        exact = bool(slow or min(change @ step, image @ step) <= 0)
        if exact:
            curvature = here.curvature
        else:  # BFGS
            curvature = curvature + np.outer(change, change / (change @ step))
            curvature -= np.outer(image, image / (image @ step))
    dual = classes.moments.cov @ basis
    coef = here.coef if coef is None else coef
    return Position(coef, dual @ curvature @ dual.T, converged, here.value)


def _step(here: Criterion, curvature: Array, radius: float) -> Array:
    """Newton's step, turned uphill where the surface is convex and cut to the radius."""
    if np.abs(here.ascent).max() <= here.rounding:
        return np.zeros(len(curvature))
    values, axes = here.principal(curvature)
    slopes = here.ascent @ axes
    step = axes @ (slopes / np.maximum(np.abs(values), np.abs(slopes) / radius + here.rounding))
    return step * min(1.0, radius / np.sqrt(step @ step))
