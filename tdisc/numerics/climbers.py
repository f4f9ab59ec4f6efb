"""Many half-spaces climb a smoothed criterion together, by steps of a fixed length.

This finds basins, for a few matrix products in single precision a step. `sphere.ascend` then
finds the top of one.
"""

import numpy as np

from tdisc.numerics.arrays import Array
from tdisc.numerics.sphere import unit

_TANH_SCALE = 0.85  # (1 + tanh(0.85 u)) / 2 is close to the normal cdf


class Climbers:
    """The criterion is the sum of `gain` K((a'z - b) / h), with gains of order 1 per unit of mass.

    With a `quota`, b keeps the sum of `mass` K at that. With None, b climbs too.
    """

    def __init__(self, z: Array, mass: Array, gain: Array, quota: float | None) -> None:
        self.lifted = np.ones((z.shape[1] + 1, len(z)), np.float32)
        self.lifted[:-1] = z.T
        self.amounts = np.array([mass, gain], np.float32)
        self.levers = (self.amounts[:, None] * self.lifted).reshape(-1, len(z))
        self.totals, self.quota = np.array([mass.sum(), gain.sum()]), quota

    def step(
        self, a: Array, b: Array, h: float, angle: float, noise: Array | float = 0.0
    ) -> tuple[Array, Array, Array]:
        """The values before a step of `angle` radians, and the directions and thresholds after it.

        `noise` is added to each unit vector of ascent.
        """
        steepness = _TANH_SCALE / h
        t = (np.column_stack([a, -b]) * steepness).astype(np.float32) @ self.lifted
        np.tanh(t, out=t)
        selected, value = ((t @ self.amounts.T + self.totals) / 2).T
        np.subtract(1, np.square(t, out=t), out=t)
        sums = (t @ self.levers.T).astype(float).reshape(len(a), 2, -1)
        mass = sums[:, 0, -1] + 1e-12
        center, level = sums[:, 0, :-1] / mass[:, None], sums[:, 1, -1] / mass
        gradient = sums[:, 1, :-1] - level[:, None] * sums[:, 0, :-1]
        gradient -= a * np.vecdot(a, gradient)[:, None]
        size = np.sqrt(np.vecdot(gradient, gradient))
        if self.quota is None:
            size = np.hypot(size, level * mass) + 1e-30
            shift = -angle * level * mass / size
        else:
            size, excess = size + 1e-10, selected - self.quota
            value = value - level * excess
            shift = (2 * excess / (steepness * mass)).clip(-2 * h, 2 * h)
        move = angle * (gradient / size[:, None] + noise)
        return value, unit(a + move), b + shift + np.vecdot(center, move)
