"""Many directions climb the step criterion together, through a shrinking smoothing window."""

import numpy as np

from tdisc.methods.halfspace.problem import Problem
from tdisc.numerics.arrays import Array
from tdisc.numerics.sphere import unit

_STRIDE = 0.8  # the length of a step, and of its random part, in window widths
_CULL_EVERY = 15  # steps after which the best quarter of the climbers replaces the worst


def anneal(
    problem: Problem,
    directions: Array,
    windows: Array,
    rng: np.random.Generator,
    center: Array | None = None,
    radius: float = 2.0,
) -> Array:
    """The best direction that each climber meets, taking one noisy gradient step per window.

    The climbers stay within `radius` of `center`, if there is one.
    """
    count, d = directions.shape
    each, quarter = np.arange(count), count // 4
    lifted = np.column_stack([problem.z, np.ones(problem.n)])
    levers = np.hstack([lifted * problem.mass[:, None], lifted * problem.gain[:, None]])
    best, records, form = directions.copy(), np.full(count, -np.inf), np.zeros(count)
    for step, window in enumerate(windows, start=1):
        depth = -directions @ problem.z.T
        order = depth.argsort(axis=1)
        values, last = problem.collect(order)
        better = values > records
        best[better], records[better] = directions[better], values[better]
        form = 0.7 * form + values

        depth -= depth[each, order[each, np.maximum(last, 0)]][:, None]
        closeness = np.maximum(window - np.abs(depth, out=depth), 0, out=depth)
        mass, gain = (closeness @ levers).reshape(count, 2, d + 1).swapaxes(0, 1)
        gradient = (gain - mass * (gain[:, -1:] / mass[:, -1:]))[:, :-1]
        gradient -= directions * (directions * gradient).sum(axis=1, keepdims=True)
        move = unit(gradient) + rng.normal(size=(count, d)) / np.sqrt(d)
        directions = unit(directions + _STRIDE * window * move)
        if center is not None:
            distance = np.linalg.norm(directions - center, axis=1, keepdims=True)
            directions = unit(center + (directions - center) / np.maximum(distance / radius, 1))
        if quarter and step % _CULL_EVERY == 0:
            ranks = form.argsort()
            directions[ranks[:quarter]] = directions[ranks[-quarter:]]
            form[ranks[:quarter]] = form[ranks[-quarter:]]
    return best
