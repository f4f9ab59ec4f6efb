"""The optimum in few dimensions, by branch and bound over cones of directions.

In two dimensions the cones are arcs, and this is a sweep of the circle that skips the arcs
which cannot win. Within a cone each score stays between its values at the corners. That
settles most points as in or out, and bounds the criterion: put every gain at its highest score
and every loss at its lowest. Halving a cone never parts points that tie somewhere inside it,
but those lie in a hyperplane, and so form the same problem in fewer dimensions.
"""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count, product

import numpy as np

from tdisc.methods.halfspace.problem import TOLERANCE, Budget, Problem, Solution
from tdisc.numerics.arrays import Array, generic

_FLAT = 1e-10  # standard deviations within which points count as lying in a hyperplane
_NARROWEST = 1e-13  # a cone that double precision cannot usefully halve
_SECONDS_PER_CONE, _SECONDS_PER_POINT = 3e-4, 4e-7


@dataclass(frozen=True, eq=False)
class _Cone:
    corners: Array  # unit directions, in rows
    rows: Array  # the points that are neither in nor out throughout the cone
    quota: float | None
    base: float
    overlapping: bool = False  # whether all those points might tie at once


def within_reach(problem: Problem, seconds: float) -> bool:
    """Whether there is time for a useful bound: each dimension takes ten times the cones."""
    per_cone = _SECONDS_PER_CONE + _SECONDS_PER_POINT * problem.n
    return per_cone < seconds * 0.1 ** (problem.d - 1)


def branch_and_bound(
    problem: Problem, known: Solution, budget: Budget, nearby: bool = False
) -> Solution:
    """Improve on `known`, and lower its bound, until it is proven or the budget is spent.

    With `nearby`, only directions within a right angle of `known` are searched and bounded.
    """
    frame = generic(problem.d, problem.d)
    if nearby:
        frame[:, 0] = known.direction
    axes = np.linalg.qr(frame)[0].T
    orthants = (axes * np.array(signs)[:, None] for signs in product((1, -1), repeat=problem.d))
    wanted = (corners for corners in orthants if not nearby or corners[0] @ known.direction > 0)
    return _Search(problem, known, budget).run(wanted)


class _Search:
    def __init__(self, problem: Problem, known: Solution, budget: Budget) -> None:
        self.problem, self.best, self.budget = problem, known, budget
        self.queue: list[tuple[float, int, _Cone]] = []
        self.ticket = count(0, -1)  # the newest cone goes first among equals
        self.flats: dict[tuple[bytes, float], Solution] = {}

    def run(self, orthants: Iterable[Array]) -> Solution:
        problem = self.problem
        for corners in orthants:
            if self.best.proven or self.budget.left <= 0:
                return self.best
            whole = _Cone(corners, np.arange(problem.n), problem.quota, problem.base)
            self._enqueue(whole, problem, self.best.bound)
        unresolved = -np.inf
        while self.queue and self._beats(-self.queue[0][0]) and self.budget.left > 0:
            key, _, cone = heapq.heappop(self.queue)
            if not self._split(cone, -key):
                unresolved = max(unresolved, -key)
        waiting = -self.queue[0][0] if self.queue else -np.inf
        return replace(self.best, bound=max(self.best.value, unresolved, waiting))

    def _beats(self, value: float) -> bool:
        return value > self.best.value + TOLERANCE

    def _offer(self, direction: Array, value: float) -> None:
        if self._beats(value):
            self.best = Solution(direction / np.linalg.norm(direction), value, self.best.bound)

    def _split(self, cone: _Cone, bound: float) -> bool:
        """Try the cone's centre, then halve its longest edge. False if it is too narrow to."""
        whole, rows = self.problem, cone.rows
        part = Problem(whole.z[rows], whole.mass[rows], whole.gain[rows], cone.quota, cone.base)
        center = cone.corners.sum(axis=0)
        self._offer(center, part.value(center))
        if cone.overlapping and self._beats(bound):
            bound = min(bound, self._flat_bound(cone, part, center))
        if not self._beats(bound) or whole.d == 1:
            return True
        edges = ((cone.corners[:, None] - cone.corners) ** 2).sum(axis=2)
        i, j = divmod(int(edges.argmax()), whole.d)
        if edges[i, j] < _NARROWEST**2:
            return False
        middle = cone.corners[i] + cone.corners[j]
        middle /= np.sqrt(middle @ middle)
        for dropped in (i, j):
            corners = cone.corners.copy()
            corners[dropped] = middle
            self._enqueue(_Cone(corners, rows, cone.quota, cone.base), part, bound)
        return True

    def _enqueue(self, cone: _Cone, part: Problem, bound: float) -> None:
        """Bound the cone and, if it may still win, queue it with its undecided points."""
        n = part.n
        self.budget.work += _SECONDS_PER_CONE + _SECONDS_PER_POINT * n
        order = _extremes(part, cone.corners)
        place = np.empty(2 * n, dtype=np.intp)
        place[order] = np.arange(2 * n)
        if part.quota is None:
            ranges = _free_ranges(part, order, self.best.value)
        else:
            ranges = [_quota_range(part, order, part.quota)]
        for optimistic, first, last in ranges:
            if not self._beats(optimistic):
                continue
            selected = place[n:] < first
            undecided = (~selected & (place[:n] <= last)).nonzero()[0]
            quota = None if part.quota is None else part.quota - part.mass @ selected
            overlapping = place[undecided].max() < place[undecided + n].min()
            base = part.base + part.gain @ selected
            child = _Cone(cone.corners, cone.rows[undecided], quota, base, overlapping)
            # Rounding keeps the last digits of a sum from choosing between equal optima.
            key = -min(bound, round(float(optimistic), 8))
            heapq.heappush(self.queue, (key, next(self.ticket), child))

    def _flat_bound(self, cone: _Cone, part: Problem, center: Array) -> float:
        """If the points lie in a hyperplane, their optimum over all directions; try it too."""
        offsets = part.z - part.z[0]
        _, spread, axes = np.linalg.svd(offsets, full_matrices=False)
        axes = axes[spread > _FLAT * np.sqrt(part.n)]
        if len(axes) == part.d:
            return np.inf
        if not len(axes):
            return part.value(center)
        key = (cone.rows.tobytes(), round(cone.base, 8))
        if key not in self.flats:
            floor = Solution(np.zeros(len(axes)), self.best.value, part.ceiling())
            flat = branch_and_bound(replace(part, z=offsets @ axes.T), floor, self.budget)
            self.flats[key] = replace(flat, direction=flat.direction @ axes)
        flat = self.flats[key]
        normal = center - axes @ center @ axes
        # A slight tilt from the normal orders these points without moving the others.
        for tilt in (1e-1, 1e-2, 1e-3, 1e-4):
            if self._beats(flat.value):
                tilted = normal + tilt * flat.direction
                self._offer(tilted, self.problem.value(tilted))
                self.budget.work += _SECONDS_PER_POINT * self.problem.n / 4
        return flat.bound


def _extremes(part: Problem, corners: Array) -> Array:
    """The falling order of the points' highest scores (0 to n-1) and lowest ones (n to 2n-1)."""
    scores = corners @ part.z.T
    # Any level may be taken off each corner's scores; one near its threshold is tightest.
    share = 0.5 if part.quota is None else 1 - part.quota / part.mass.sum()
    rank = min(max(int(share * part.n), 0), part.n - 1)
    scores = np.partition(scores, rank, axis=1)[:, rank, None] - scores
    highest, lowest = scores.min(axis=0), scores.max(axis=0)  # negated, to sort downwards
    return np.concatenate([highest, lowest + (1e-16 + 3e-16 * np.abs(lowest))]).argsort()


def _quota_range(part: Problem, order: Array, quota: float) -> tuple[float, int, int]:
    """The bound, and the first and last places in `order` where the threshold can fall."""
    mass = np.concatenate([part.mass, part.mass])[order]
    at_highest = (mass * (order < part.n)).cumsum()
    at_lowest = mass.cumsum() - at_highest
    wanted = max(quota - TOLERANCE / 10, 1e-300)
    first, last = int(at_highest.searchsorted(wanted)), int(at_lowest.searchsorted(wanted))

    # Each point is as if part of its mass earned the best rate, and the rest the worst.
    rates = part.gain / part.mass
    worst, spread = rates.min(), rates.max() - rates.min()
    good = (rates - worst) / (spread or 1.0) * part.mass
    poor = part.mass - good
    earned = np.concatenate([good, np.zeros(part.n)])[order].cumsum()
    filled = np.concatenate([good, poor])[order].cumsum()
    end = min(int(filled.searchsorted(quota)), len(order) - 1)
    bound = worst * quota + spread * (earned[end] - (filled[end] - quota) * (order[end] < part.n))
    if good @ poor > 0:
        # Where rates lie between the two, pricing the quota is often tighter than parting them.
        price = part.gain.sum() / part.mass.sum()
        surplus = np.append(0.0, _optimistic(part.gain - price * part.mass, order))
        bound = min(bound, price * quota + surplus[first : last + 2].max())
    return part.base + bound, first, last


def _optimistic(gain: Array, order: Array) -> Array:
    """The running total, with each gain at its highest score and each loss at its lowest."""
    return np.concatenate([np.maximum(gain, 0), np.minimum(gain, 0)])[order].cumsum()


def _free_ranges(part: Problem, order: Array, floor: float) -> list[tuple[float, int, int]]:
    """The same for a free threshold, with a range for each run of overlapping points."""
    optimistic = part.base + _optimistic(part.gain, order)
    alive = (optimistic > floor + TOLERANCE).nonzero()[0]
    if not len(alive):
        return []
    gaps = (np.where(order < part.n, 1, -1).cumsum() == 0).nonzero()[0]
    breaks = np.diff(gaps.searchsorted(alive)).nonzero()[0] + 1
    return [(optimistic[run].max(), run[0], run[-1]) for run in np.split(alive, breaks)]
