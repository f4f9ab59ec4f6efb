"""A strong search with no proof: annealed smoothing, then exact line searches."""

from dataclasses import replace

import numpy as np

from tdisc.methods.halfspace.annealing import anneal
from tdisc.methods.halfspace.line_search import walk
from tdisc.methods.halfspace.problem import TOLERANCE, Problem, Solution
from tdisc.numerics.arrays import Array
from tdisc.numerics.sphere import unit

# Annealing steps, rounds of line searches, lines in a round, and moves of the band. A subsample
# starts from the full fit, and needs far less.
_THOROUGH, _BRIEF = (50, 12, 40, 4), (20, 2, 10, 1)
_CLIMBER_POINTS, _CLIMBERS, _BRIEF_CLIMBERS = 100_000, (24, 64), 6  # a step's work stays level
_WIDEST = 0.6  # the first smoothing window, in standard deviations of the score
_NARROWEST = 20  # the last one, in units of 1 / n
_COARSE_POINTS = 12_000  # the most on which to look for other basins
_SAME_BAND = 0.98  # the cosine above which a start adds nothing to the leader's band
_BAND_POINTS = 3000  # the fewest worth picking out around a boundary


def improve(problem: Problem, known: Solution, seed: int, thorough: bool = True) -> Solution:
    """Search from `known`. Unless `thorough`, briefly and within its basin."""
    rng, rounded = np.random.default_rng(seed), _rounded(problem)
    count = int(np.clip(_CLIMBER_POINTS / problem.n, *_CLIMBERS)) if thorough else _BRIEF_CLIMBERS
    steps, rounds, lines, bands = _THOROUGH if thorough else _BRIEF
    leader = unit(_snap(known.direction, 7))

    def scattered(widest: float) -> Array:
        spread = np.geomspace(widest / 50, widest, count)[:, None] / np.sqrt(problem.d)
        return unit(leader + spread * rng.normal(size=(count, problem.d)))

    def windows(widest: float, n: int) -> Array:
        return np.geomspace(widest, min(_NARROWEST / n, widest / 4), steps)

    large = problem.n > 2 * _BAND_POINTS
    if thorough or not large:
        coarse = _thinned(rounded)
        found = anneal(coarse, scattered(5 if thorough else 0.5), windows(_WIDEST, coarse.n), rng)
        if not large:
            known = _best(problem, known, found)
            if known.proven:
                return known
            return _best(problem, known, walk(rounded, found, rounds, lines, rng))
        elsewhere = found[found @ leader < _SAME_BAND]
        if len(elsewhere):
            leader = max([leader, elsewhere[coarse.values(elsewhere).argmax()]], key=rounded.value)
        known = _best(problem, known, found[np.argsort(-coarse.values(found))[:1]])
    for _ in range(bands):
        band, radius = _band(rounded, leader)
        found = anneal(band, scattered(radius), windows(radius, problem.n), rng, leader, radius)
        found = walk(band, found, rounds, lines, rng)
        better = _best(problem, known, found[np.argsort(-band.values(found))[:3]])
        at_edge = better is not known and np.linalg.norm(better.direction - leader) > 0.6 * radius
        known, leader = better, better.direction
        if not at_edge:
            break
    return known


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
