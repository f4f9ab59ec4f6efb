"""A strong search with no proof: annealed smoothing, then exact line searches."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tdisc.methods.halfspace.line_search import Window
from tdisc.methods.halfspace.problem import TOLERANCE, Problem, Solution
from tdisc.numerics.arrays import Array
from tdisc.numerics.climbers import Climbers
from tdisc.numerics.multistart import distinct
from tdisc.numerics.sphere import unit

# Rounds of annealing, rounds of line searches, lines in a round, and moves of the band. A
# subsample starts from the full fit, and needs far less.
_THOROUGH, _BRIEF = (7, 12, 40, 4), (2, 2, 10, 1)
_STEPS = 20  # in a round of annealing
_STRIDE = 1.8  # the length of a step, and of its random part, in bandwidths
_HOTTEST, _COLDEST = 0.6, 0.15  # the loss, in points of average mass, that a line search risks
_FARTHEST = 1e6  # standard deviations; single precision must not overflow
_CLIMBER_POINTS, _CLIMBERS, _BRIEF_CLIMBERS = 100_000, (24, 64), 6  # a step's work stays level
_SCATTER = 20  # the starts' widest noise, which leaves half of them anywhere on the sphere
_WIDEST = 0.5  # the first step, in radians
_NARROWEST = 16  # the last one, in units of 1 / n
_COARSE_POINTS = 12_000  # the most on which to look for other basins
_SAME_BAND = 0.98  # the cosine above which two directions share a band
_BAND_POINTS = 3000  # the fewest worth picking out around a boundary
_EDGE = 0.6  # of a band's radius: a best rule beyond it may have a better one outside


def improve(problem: Problem, known: Solution, seed: int, thorough: bool = True) -> Solution:
    """Search from `known`. Unless `thorough`, briefly and within its basin."""
    rng, rounded = np.random.default_rng(seed), _rounded(problem)
    count = int(np.clip(_CLIMBER_POINTS / problem.n, *_CLIMBERS)) if thorough else _BRIEF_CLIMBERS
    stages, rounds, lines, bands = _THOROUGH if thorough else _BRIEF
    leader = unit(_snap(known.direction, 7))

    def scattered(widest: float) -> Array:
        spread = np.geomspace(widest / 50, widest, count)[:, None] / np.sqrt(problem.d)
        return unit(leader + spread * rng.normal(size=(count, problem.d)))

    def annealed(part: Problem, starts: Array, widest: float, n: int, radius: float) -> Array:
        angles = np.geomspace(widest, min(_NARROWEST / n, widest / 4), stages * _STEPS)
        return _anneal(part, starts, angles.reshape(stages, -1), rng, leader, radius)

    def walked(part: Problem, starts: Array) -> Array:
        def explore(temperature: float, *ranked: Array) -> Array:
            return Window(part, *ranked).explore(lines, temperature, rng)

        return _evolve(part, starts, explore, np.geomspace(_HOTTEST, _COLDEST, rounds))

    large = problem.n > 2 * _BAND_POINTS
    if thorough or not large:
        coarse, starts = _thinned(rounded), scattered(_SCATTER if thorough else _WIDEST)
        found = annealed(coarse, starts, _WIDEST, coarse.n, np.inf)
        if not large:
            known = _best(problem, known, found)
            return known if known.proven else _best(problem, known, walked(rounded, found))
        best = distinct(coarse.values(found), found, _SAME_BAND, 2)
        known = _best(problem, known, found[best])
        leader = unit(_snap(known.direction, 7))
    for _ in range(bands):
        band, radius = _band(rounded, leader)
        found = walked(band, annealed(band, scattered(radius), radius, problem.n, radius))
        better = _best(problem, known, found[np.argsort(-band.values(found))[:3]])
        at_edge = better is not known and np.linalg.norm(better.direction - leader) > _EDGE * radius
        known, leader = better, better.direction
        if not at_edge:
            break
    return known


def _evolve(problem: Problem, directions: Array, move: Callable[..., Array], heats: Array) -> Array:
    """The best direction that each walker reaches, with a `move` for each of the falling `heats`.

    A move gets the directions, their rankings of the points, and the rank of the last one in.
    """
    best, records = directions.copy(), np.full(len(directions), -np.inf)
    for turn, heat in enumerate([*heats, None]):
        order = (-directions @ problem.z.T).argsort(axis=1)
        values, last = problem.collect(order)
        better = values > records
        best[better], records[better] = directions[better], values[better]
        if heat is not None:
            # Once all have had a move, the best sixth of the walkers replaces the worst.
            ranks, culled = np.argsort(-values), len(values) // 6 if turn else 0
            kept = np.resize(ranks[: len(ranks) - culled], len(ranks))
            directions = move(heat, directions[kept], order[kept], last[kept])
    return best


def _anneal(
    problem: Problem,
    starts: Array,
    angles: Array,
    rng: np.random.Generator,
    center: Array,
    radius: float,
) -> Array:
    """Noisy steps up a smoothed criterion, a round for each row of `angles`, near `center`."""
    z, d = problem.z, problem.d
    climbers = Climbers(z.clip(-_FARTHEST, _FARTHEST), problem.mass, problem.gain, problem.quota)

    def climb(steps: Array, a: Array, order: Array, last: Array) -> Array:
        b = np.vecdot(a, z[order[np.arange(len(a)), last.clip(0)]]).clip(-_FARTHEST, _FARTHEST)
        for angle in steps:
            noise = rng.normal(size=a.shape) / np.sqrt(d)
            _, a, b = climbers.step(a, b, angle / _STRIDE, angle, noise)
            if radius < np.inf:
                distance = np.linalg.norm(a - center, axis=1, keepdims=True)
                a = unit(center + (a - center) / np.maximum(distance / radius, 1))
        return a

    return _evolve(problem, starts, climb, angles)


def _snap(values: Array, bits: int) -> Array:
    return np.round(values * 2.0**bits) / 2.0**bits


def _rounded(problem: Problem) -> Problem:
    """The search is chaotic: it must not see last digits, which change with the units."""
    z, mass, gain = (_snap(values, 24) for values in (problem.z, problem.mass, problem.gain))
    return replace(problem, z=z, mass=np.maximum(mass, 2.0**-24), gain=gain)


def _thinned(problem: Problem) -> Problem:
    kept = slice(None, None, -(-problem.n // _COARSE_POINTS))
    mass = problem.mass[kept]
    quota = problem.quota and problem.quota * mass.sum() / problem.mass.sum()
    return Problem(np.asfortranarray(problem.z[kept]), mass, problem.gain[kept], quota)


def _band(problem: Problem, direction: Array) -> tuple[Problem, float]:
    """The points nearest in angle to the boundary, and a turn that few others would cross it in.

    The optimum wanders by about n^(-1/3), so the band holds a multiple of n^(2/3) points.
    """
    full, partial, out = problem.tiers(direction)
    score = problem.z @ direction
    margin = score - score[np.concatenate([partial, full[-1:], out[:1]])[0]]
    near = np.argpartition(np.abs(margin), _BAND_POINTS)[:_BAND_POINTS]
    pivot = np.median(problem.z[near], axis=0)
    lever = np.sqrt(
        1 + sum((column - at) ** 2 for column, at in zip(problem.z.T, pivot, strict=True))
    )
    angle = np.abs(margin) / lever
    size = max(_BAND_POINTS, int(3 * problem.n ** (2 / 3)))
    limit = max(np.partition(angle, size)[size], 1e-4)
    band = problem.part(np.flatnonzero(angle <= limit), (angle > limit) & (margin > 0))
    return band, min(_WIDEST, limit * max(1.0, np.sqrt(problem.d) / 2))


def _best(problem: Problem, known: Solution, directions: Array) -> Solution:
    for direction in directions:
        if (value := problem.value(direction)) > known.value + TOLERANCE:
            known = Solution(direction, value, known.bound)
    return known
