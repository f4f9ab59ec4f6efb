"""Directions as unit vectors, and the package's one ascent to a local maximum among them."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from tdisc.numerics.arrays import Array

_STEPS = 200
_WIDEST_STEP = 0.4  # radians; a longer one may leave the start's basin


def unit(vectors: Array) -> Array:
    """A vector, or each row, scaled to length 1. Zero becomes the first axis."""
    length = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    if length.all():
        return vectors / length
    return np.where(length > 0, vectors / (length + (length == 0)), np.eye(1, vectors.shape[-1])[0])


def tangent_basis(direction: Array) -> Array:
    """Orthonormal columns that are orthogonal to a unit vector, by Householder's reflection."""
    mirror = direction.copy()
    mirror[0] += np.copysign(1, mirror[0])
    return np.eye(len(mirror))[:, 1:] - np.outer(mirror, mirror[1:] / abs(mirror[0]))


def principal(direction: Array, curvature: Array) -> tuple[Array, Array]:
    """The curvatures along the sphere, smallest first, and their axes."""
    tangents = tangent_basis(direction)
    values, vectors = np.linalg.eigh(tangents.T @ curvature @ tangents)
    return values, tangents @ vectors


class Place(Protocol):
    """A criterion at one direction. The ascent asks only for what it needs."""

    @property
    def direction(self) -> Array: ...

    @property
    def value(self) -> float: ...

    @property
    def ascent(self) -> Array:
        """The gradient along the sphere."""

    @property
    def curvature(self) -> Array:
        """Minus the Hessian along the sphere."""

    @property
    def rounding(self) -> float:
        """A slope or curvature below this is rounding error."""


P = TypeVar("P", bound=Place)


def ascend(
    here: P,
    move: Callable[[P, Array], P],
    tolerance: float,
    curvature: Array | None = None,
    resolution: float = 0.0,
) -> tuple[P, Array, Array | None]:
    """A trust-region ascent by Newton's method, with BFGS updates while they make good progress.

    Args:
        here: The start.
        move: The criterion at a new direction, given the place that the step leaves.
        tolerance: The ascent ends when its next step is below this many radians.
        curvature: One from a similar problem, which spares computing the first.
        resolution: Values cannot judge a step shorter than this, so slopes do.

    Returns:
        The last place; its curvature; and the maximiser, one short step on from it, or None if
        the steps did not settle.
    """
    if len(here.direction) < 2:
        return here, np.zeros((1, 1)), here.direction
    exact, radius = curvature is None, _WIDEST_STEP
    curvature = here.curvature if curvature is None else curvature
    for _ in range(_STEPS):
        step = _newton_step(here, curvature, radius)
        length, target = np.sqrt(step @ step), unit(here.direction + step)
        if length < tolerance:
            return here, curvature, target
        there = move(here, target)
        gain = there.value - here.value
        if length < resolution:
            gain = (here.ascent + there.ascent) @ step / 2
        if not gain > 0:
            radius = length / 4 if exact else radius
            curvature, exact = here.curvature, True
            continue
        change, image = here.ascent - there.ascent, curvature @ step
        slow = np.linalg.norm(there.ascent) > np.linalg.norm(here.ascent) / 2
        here, radius = there, min(max(radius, 2 * length), _WIDEST_STEP)
        exact = bool(slow or min(change @ step, image @ step) <= 0)
        if exact:
            curvature = here.curvature
        else:
            curvature = curvature + np.outer(change, change / (change @ step))
            curvature -= np.outer(image, image / (image @ step))
    return here, curvature, None


def _newton_step(here: Place, curvature: Array, radius: float) -> Array:
    """Turned uphill where the surface is convex, and cut to the radius."""
    if np.abs(here.ascent).max() <= here.rounding:
        return np.zeros(len(curvature))
    values, axes = principal(here.direction, curvature)
    slopes = here.ascent @ axes
    step = axes @ (slopes / np.maximum(np.abs(values), np.abs(slopes) / radius + here.rounding))
    return step * min(1.0, radius / np.sqrt(step @ step))
