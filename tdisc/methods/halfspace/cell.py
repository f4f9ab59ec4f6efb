"""The centre of a cell: of all directions that select the same points, the most stable one."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from tdisc.methods.halfspace.problem import TOLERANCE, Problem, Solution
from tdisc.numerics.arrays import Array, generic, take_rows
from tdisc.numerics.sphere import unit

_NEAREST = 24  # points on each side of a gap among which a wall of the cell is sought
_WORKING = 3000  # points on each side of a gap that can matter at all
_NO_ROOM = 1e-11  # radians


def centered(problem: Problem, best: Solution) -> Solution:
    """At the direction furthest in angle from any that would change the selection."""
    full, partial, out = problem.tiers(best.direction)
    if problem.d < 2 or max(len(full), len(partial), len(out)) == problem.n:
        return best
    center = separate(problem.z, [full[-_WORKING:], partial, out[:_WORKING]])[0]
    if center is None or problem.value(center) < best.value - TOLERANCE:
        return best
    return replace(best, direction=center)


def separate(z: Array, tiers: list[Array]) -> tuple[Array | None, Array]:
    """The central direction among those that rank each tier of points above the next.

    Each pair of points in successive tiers is a wall of the cell, with their difference as its
    normal. The centre is the shortest vector in the convex hull of the unit normals, found by
    Wolfe's algorithm.

    Returns:
        The direction, or None if none was found; and pairs (upper point, lower point) that no
        direction ranks correctly all at once, or no pairs if there is no such proof.
    """
    tiers = [tier for tier in tiers if len(tier)]
    points = [take_rows(z, tier) for tier in tiers]
    pairs = np.array([[tiers[0][-1], tiers[1][0]]])
    weights = np.ones(1)
    best, clearance = None, 0.0
    for _ in range(30 + 20 * z.shape[1]):
        weights, nearest = _nearest_to_origin(unit(z[pairs[:, 0]] - z[pairs[:, 1]]), weights)
        pairs, weights = pairs[weights > 0], weights[weights > 0]
        length = np.linalg.norm(nearest)
        if length < _NO_ROOM:
            return None, pairs
        direction = nearest / length
        angle, pair = min(
            _closest_wall(z, upper, lower)
            for upper, lower in pairwise(zip(tiers, [p @ direction for p in points], strict=True))
        )
        if angle > clearance:
            # The exact centre of a symmetric cell would tie points within a tier.
            best, clearance = unit(direction + 1e-4 * angle * generic(len(direction))), angle
        if angle > (1 - 1e-4) * length or (pairs == pair).all(axis=1).any():
            break
        pairs, weights = np.vstack([pairs, pair]), np.append(weights, 0.0)
    return best, pairs[:0]


def _closest_wall(
    z: Array, upper: tuple[Array, Array], lower: tuple[Array, Array]
) -> tuple[float, tuple[int, int]]:
    """The sine of the angle to the closest wall between two scored tiers, and its two points."""
    i, j = upper[1].argsort()[:_NEAREST], lower[1].argsort()[-_NEAREST:]
    above, below = upper[0][i], lower[0][j]
    distance = np.linalg.norm(z[above, None] - z[below], axis=2)
    angles = (upper[1][i, None] - lower[1][j]) / np.maximum(distance, 1e-300)
    row, column = divmod(int(angles.argmin()), len(j))
    return angles[row, column], (above[row], below[column])


def _nearest_to_origin(normals: Array, weights: Array) -> tuple[Array, Array]:
    """Wolfe's inner loop: move the convex weights towards the origin, dropping normals."""
    active = np.arange(len(normals))
    while True:
        first, edges = normals[active[0]], (normals[active[1:]] - normals[active[0]]).T
        steps = np.linalg.lstsq(edges, -first)[0]
        target = np.zeros(len(normals))
        target[active] = np.append(1 - steps.sum(), steps)
        blocked = np.flatnonzero(target < 0)
        if not len(blocked):
            return target, first + edges @ steps
        room = weights[blocked] / (weights[blocked] - target[blocked])
        weights = np.maximum(weights + room.min() * (target - weights), 0)
        active = active[active != blocked[room.argmin()]]
