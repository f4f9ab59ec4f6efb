"""Exact line searches among the points next to the boundary, for many directions at once.

Along a line in (direction, threshold) each point crosses the boundary once, so one sort gives
the criterion in every cell that the line meets, however thin. A walker moves to one of the
best of those cells, and then tries another line.
"""

import numpy as np

from tdisc.methods.halfspace.problem import Problem
from tdisc.numerics.arrays import Array
from tdisc.numerics.sphere import unit

_WINDOW = 100  # points that a walker looks at
_OFF_QUOTA = 0.2  # the price of a unit of mass over or under the quota, while walking
_THINNEST = 1e-6  # thinner cells may be artefacts of rounding


class Window:
    """Each walker's own points, as arrays of walkers by points."""

    def __init__(self, problem: Problem, directions: Array, order: Array, last: Array) -> None:
        self.each = each = np.arange(len(order))
        size = min(_WINDOW, problem.n)
        top = np.clip(last - size // 2, 0, problem.n - size)
        points = order[each[:, None], top[:, None] + np.arange(size)]
        self.start, self.mass, self.gain = directions, problem.mass[points], problem.gain[points]
        z = problem.z[points]
        self.z = z - np.median(z, axis=1, keepdims=True)
        scores = (self.z @ directions[:, :, None])[:, :, 0]
        cut = np.clip(last - top, 0, size - 2)
        self.margin = scores - (scores[each, cut] + scores[each, cut + 1])[:, None] / 2
        # Further than this, points outside the window would cross the boundary unseen.
        self.reach = np.minimum(np.abs(self.margin).max(axis=1) / 1.5, 1.0)
        self.room = None
        if problem.quota is not None:
            above = (problem.mass[order] * (np.arange(problem.n) < top[:, None])).sum(axis=1)
            self.room = (problem.quota - above)[:, None]

    def explore(self, lines: int, temperature: float, rng: np.random.Generator) -> Array:
        """The best direction that each meets. `temperature` is the loss that a move risks."""
        each, (count, d) = self.each, self.start.shape
        shift, best, records = np.zeros((count, d)), np.zeros((count, d)), np.full(count, -np.inf)
        rate = (self.gain.sum(axis=1) / self.mass.sum(axis=1))[:, None]
        rates = self.gain / self.mass
        worst, best_rate = rates.min(axis=1, keepdims=True), rates.max(axis=1, keepdims=True)
        for _ in range(lines):
            turn = rng.normal(size=(count, d))
            turn = unit(turn - self.start * (self.start * turn).sum(axis=1, keepdims=True))
            speed = (self.z @ turn[:, :, None])[:, :, 0] + rng.normal(size=(count, 1)) / np.sqrt(d)
            crossings, gain, mass = self._cells(speed)
            middle = -(shift * turn).sum(axis=1, keepdims=True)
            slack = (self.reach**2 - (shift * shift).sum(axis=1))[:, None]
            half = np.sqrt(np.maximum(slack + middle**2, 0))
            crossings = np.clip(crossings, middle - half, middle + half)
            width = np.diff(crossings, axis=1)

            appeal = sure = gain
            if self.room is not None:
                excess = mass - self.room
                appeal = gain - rate * excess - _OFF_QUOTA * np.abs(excess)
                sure = gain - excess * np.where(excess > 0, best_rate, worst)
            appeal = appeal - temperature * np.log(rng.standard_exponential(width.shape))
            cell = np.where(width > _THINNEST, appeal, -np.inf).argmax(axis=1)
            found = width[each, cell] > _THINNEST
            step = crossings[each, cell] + width[each, cell] * rng.uniform(0.1, 0.9, count)
            step = (step * found)[:, None]
            shift, self.margin = shift + step * turn, self.margin + step * speed
            better = found & (sure[each, cell] >= records)
            best[better], records[better] = shift[better], sure[each, cell][better]
        return unit(self.start + best)

    def _cells(self, speed: Array) -> tuple[Array, Array, Array]:
        """Where the points cross, in order, and the gain and mass selected in between."""
        crossings = -self.margin / speed
        order = crossings.argsort(axis=1) + self.each[:, None] * speed.shape[1]
        sign, leaving = np.sign(speed), speed < 0
        gain, mass = (
            (amount * sign).take(order[:, :-1]).cumsum(axis=1)
            + (amount * leaving).sum(axis=1, keepdims=True)
            for amount in (self.gain, self.mass)
        )
        return crossings.take(order), gain, mass
