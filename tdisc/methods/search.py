"""The global search: many starts climb the smoothed criterion together on a subsample."""

import numpy as np
from scipy.special import ndtri

from tdisc.methods.rows import Problem, Rule
from tdisc.numerics.arrays import Array, gram

# Bandwidth, step in radians, steps, and the share of the starts that go on.
_STAGES = ((0.45, 0.45, 3, 0.5), (0.33, 0.25, 3, 0.5), (0.25, 0.13, 3, 1.0), (0.25, 0.05, 3, 1.0))
BANDWIDTH = _STAGES[-1][0]
_TANH_SCALE = 0.85  # (1 + tanh(0.85 u)) / 2 is close to the normal cdf


def search(problem: Problem, seed: int, most: int = 3) -> list[tuple[float, Rule]]:
    """Distinct local maxima of a whitened problem, best first, each with its mean gain."""
    rank = problem.basis.shape[1]
    rows = problem.thinned(max(1000, 30 * rank)).rows()
    length = np.linalg.norm(rows.z, axis=1)
    z = rows.z / np.maximum(length / (np.sqrt(rank) + 6), 1)[:, None]  # pulls wild rows in
    w = rows.w / rows.w.sum()
    # Single precision needs gains of order 1. Under a quota, a constant in them changes nothing.
    origin = 0.0 if problem.tau is None else w @ rows.gain
    scale = w @ np.abs(rows.gain - origin) or 1.0
    gain = (rows.gain - origin) / scale
    a = _starts(z, gain, w, np.random.default_rng(seed))
    share = problem.tau or float(np.clip(w @ (rows.gain > 0), 0.05, 0.95))
    b = np.full(len(a), -ndtri(share))
    climbers = _Climbers(z, gain, w, problem.tau)
    for h, angle, steps, survivors in _STAGES:
        for _ in range(steps):
            value, a, b = climbers.step(a, b, h, angle)
        kept = _distinct(value, a, 0.98, max(4, int(survivors * len(a))))
        a, b = a[kept], b[kept]
    for _ in range(2):
        value, a, b = climbers.step(a, b, BANDWIDTH, 0.0)
    value = value * scale + origin * share
    return [(value[i], Rule(_unit(a[i]), float(b[i]))) for i in _distinct(value, a, 0.85, most)]


def _unit(a: Array) -> Array:
    return a / np.sqrt((a * a).sum(axis=-1, keepdims=True))


def _starts(z: Array, gain: Array, w: Array, rng: np.random.Generator) -> Array:
    """Fisher's direction, axes of the positives' spread, clusters of positives, random ones."""
    rank = z.shape[1]
    if rank <= 2:
        angle = 0.1 + np.arange(12) * np.pi / 6
        return _unit(np.column_stack([np.cos(angle), np.sin(angle)])[:, :rank])
    contrast = w * (gain - w @ gain)
    fisher = contrast @ z
    axes = np.linalg.eigh(gram(z, contrast))[1][:, -3:].T
    count = min(8 + 4 * rank, 48)
    positives, excess = z[contrast > 0], contrast[contrast > 0]
    towards = positives[rng.permutation(len(positives))[:count]]
    # One mean-shift step averages away the columns in which a cluster is only noise.
    towards = _unit(towards + 1e-9)
    closeness = towards @ _unit(positives + 1e-9).T
    towards = np.maximum(closeness, 0) ** 4 @ (positives * excess[:, None])
    starts = np.vstack([fisher, -fisher, axes, -axes, _unit(towards), rng.normal(size=(8, rank))])
    return _unit(starts + 1e-12)


def _distinct(value: Array, a: Array, cosine: float, most: int) -> list[int]:
    """The best directions, leaving out those that are close to a better one."""
    close = a @ a.T > cosine
    taken = np.zeros(len(a), dtype=bool)
    kept: list[int] = []
    for i in np.argsort(-value):
        if not taken[i] and len(kept) < most:
            kept.append(int(i))
            taken |= close[i]
    return kept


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
        return value, _unit(a + move), b + shift + (center * move).sum(axis=1)
