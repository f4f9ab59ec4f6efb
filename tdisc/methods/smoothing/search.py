"""The global search: many starts climb the smoothed criterion together on a subsample."""

import numpy as np
from scipy.special import ndtri

from tdisc.methods.smoothing.rows import Problem, Rule
from tdisc.numerics.arrays import Array, gram
from tdisc.numerics.multistart import distinct
from tdisc.numerics.sphere import unit

# Bandwidth, step in radians, and the share of the starts that go on. A wide window has few
# maxima and lets a start travel far; a narrow one tells near maxima apart.
_STAGES = ((0.45, 0.45, 0.5), (0.33, 0.25, 0.5), (0.25, 0.13, 1.0), (0.25, 0.05, 1.0))
BANDWIDTH = _STAGES[-1][0]
_STEPS = 3  # in each stage
_ROWS, _ROWS_PER_COLUMN = 1000, 30  # of each stratum: enough to rank basins, not to locate them
_MERGED, _SAME_BASIN = 0.98, 0.85  # cosines: of climbers on one path, and of one maximum
_FAR = 6.0  # standard deviations beyond a typical row's length, to which far rows are pulled in
_RANDOM_STARTS, _MOST_ROW_STARTS = 8, 48
_TANH_SCALE = 0.85  # (1 + tanh(0.85 u)) / 2 is close to the normal cdf


def search(problem: Problem, seed: int, most: int = 3) -> list[tuple[float, Rule]]:
    """Distinct local maxima of a whitened problem, best first, each with its mean gain."""
    rank = problem.basis.shape[1]
    rows = problem.thinned(max(_ROWS, _ROWS_PER_COLUMN * rank)).rows()
    length = np.linalg.norm(rows.z, axis=1)
    z, w = rows.z / np.maximum(length / (np.sqrt(rank) + _FAR), 1)[:, None], rows.w / rows.w.sum()
    # Single precision needs gains of order 1. Under a quota, a constant in them changes nothing.
    origin = 0.0 if problem.tau is None else w @ rows.gain
    scale = w @ np.abs(rows.gain - origin) or 1.0
    gain = (rows.gain - origin) / scale
    share = problem.tau or float(np.clip(w @ (gain > 0), 0.05, 0.95))
    a = _starts(z, gain, w, np.random.default_rng(seed))
    b, climbers = np.full(len(a), -ndtri(share)), _Climbers(z, gain, w, problem.tau)
    for h, angle, survivors in _STAGES:
        for _ in range(_STEPS):
            value, a, b = climbers.step(a, b, h, angle)
        kept = distinct(value, a, _MERGED, max(most + 1, int(survivors * len(a))))
        a, b = a[kept], b[kept]
    for _ in range(2):  # the thresholds settle, and then the values are read
        value, a, b = climbers.step(a, b, BANDWIDTH, 0.0)
    best = distinct(value, a, _SAME_BASIN, most)
    return [(value[i] * scale + origin * share, Rule(a[i], float(b[i]))) for i in best]


def _starts(z: Array, gain: Array, w: Array, rng: np.random.Generator) -> Array:
    """Fisher's direction, axes along which high gains spread, clusters of them, random ones."""
    rank = z.shape[1]
    if rank <= 2:
        angle = 0.1 + np.arange(12) * np.pi / 6
        return unit(np.column_stack([np.cos(angle), np.sin(angle)])[:, :rank])
    contrast = w * (gain - w @ gain)
    fisher, axes = contrast @ z, np.linalg.eigh(gram(z, contrast))[1][:, -3:].T
    high, excess = z[contrast > 0], contrast[contrast > 0]
    picked = rng.permutation(len(high))[: min(_RANDOM_STARTS + 4 * rank, _MOST_ROW_STARTS)]
    # One mean-shift step averages away the columns in which a cluster is only noise.
    closeness = np.maximum(unit(high[picked]) @ unit(high).T, 0) ** 4
    clusters = closeness @ (high * excess[:, None])
    random = rng.normal(size=(_RANDOM_STARTS, rank))
    return unit(np.vstack([fisher, -fisher, axes, -axes, clusters, random]))


class _Climbers:
    """Fixed-length gradient steps for many directions at once, in single precision."""

    def __init__(self, z: Array, gain: Array, w: Array, tau: float | None) -> None:
        lifted = np.column_stack([z, np.ones(len(z))])
        self.lifted = np.ascontiguousarray(lifted.T, dtype=np.float32)
        self.masses = np.column_stack([w, w * gain]).astype(np.float32)
        self.levers = np.hstack([lifted * w[:, None], lifted * (w * gain)[:, None]])
        self.levers = self.levers.astype(np.float32)
        self.totals, self.tau = np.array([w.sum(), w @ gain]), tau

    def step(self, a: Array, b: Array, h: float, angle: float) -> tuple[Array, Array, Array]:
        """The value before the step, and the directions and thresholds after it."""
        steepness = _TANH_SCALE / h
        t = (np.column_stack([a, -b]) * steepness).astype(np.float32) @ self.lifted
        np.tanh(t, out=t)
        share, value = ((t @ self.masses + self.totals) / 2).T
        np.subtract(1, np.square(t, out=t), out=t)
        sums = (t @ self.levers).astype(float).reshape(len(a), 2, -1)
        mass = sums[:, 0, -1] + 1e-12
        center, level = sums[:, 0, :-1] / mass[:, None], sums[:, 1, -1] / mass
        gradient = sums[:, 1, :-1] - level[:, None] * sums[:, 0, :-1]
        gradient -= a * (a * gradient).sum(axis=1, keepdims=True)
        size = (gradient * gradient).sum(axis=1)
        if self.tau is None:
            size = np.sqrt(size + (level * mass) ** 2) + 1e-30
            shift = -angle * level * mass / size
        else:
            size = np.sqrt(size) + 1e-10
            value = value - level * (share - self.tau)
            shift = np.clip(2 * (share - self.tau) / (steepness * mass), -2 * h, 2 * h)
        move = angle * gradient / size[:, None]
        return value, unit(a + move), b + shift + (center * move).sum(axis=1)
