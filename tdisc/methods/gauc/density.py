"""The functions U that are built on f, the density of w: approx-U, upper-U and optimal-U.

f is a normal-kernel estimate, and log f is smoothed once more by the same kernel. Then the
gradient of the criterion with U held fixed is also the gradient of the integral of f log f with
f following the direction. So re-estimating f until the direction settles is one ascent.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial
from scipy import fft

from tdisc.methods.gauc.pairs import Pairs
from tdisc.methods.gauc.utilities import STEPS_PER_WIDTH, Utility
from tdisc.numerics.arrays import Array

_FLOOR = 1e-3  # added to f, so that log f levels off in the tails
_MARGIN = 7 * STEPS_PER_WIDTH  # nodes beyond the last pair that the kernel still reaches


def default_bandwidth(size: float) -> float:
    """A difference of two scores has a smooth law, so the bandwidth may shrink slowly."""
    return 0.4 * size ** (-1 / 6)


class Density:
    """The kernel estimate of f on `grid`, which is `pairs.lags` with margins."""

    def __init__(self, pairs: Pairs, bandwidth: float):
        self._step = pairs.step
        self._length = fft.next_fast_len(len(pairs.lags) + 2 * _MARGIN, real=True)
        self.grid = pairs.lags[0] + pairs.step * (np.arange(self._length) - _MARGIN)
        frequency = 2 * np.pi * fft.rfftfreq(self._length, pairs.step)
        kernel = np.exp(-0.5 * np.minimum(bandwidth * frequency, 30) ** 2)
        self._filters = np.array([kernel, 1j * frequency * kernel, -(frequency**2) * kernel])
        self.f = np.maximum(self.spread(pairs.law()), 0)

    def smooth(self, values: Array, derivative: int | slice = 0) -> Array:
        return fft.irfft(fft.rfft(values, self._length) * self._filters[derivative], self._length)

    def spread(self, masses: Array, derivative: int = 0) -> Array:
        """Masses at the lags, as a smooth density on the grid."""
        margin = np.zeros((*masses.shape[:-1], _MARGIN))
        return self.smooth(np.concatenate([margin, masses], axis=-1), derivative) / self._step

    def at(self, w: Array, tables: Array) -> Array:
        """Functions on the grid, at other points. They are zero beyond it."""
        return np.array([np.interp(w, self.grid, table, 0, 0) for table in tables])

    def log(self, w: Array) -> Array:
        """The smoothed log f and its first two derivatives."""
        kernels = self.at(w, self.smooth(np.log1p(self.f / _FLOOR), slice(None)))
        kernels[0] += np.log(_FLOOR)
        return kernels

    @property
    def information(self) -> float:
        """Fisher's information for location: 1 for a normal w, 1 / bandwidth^2 for atoms."""
        return float(np.sum(np.gradient(self.f) ** 2 / (self.f + _FLOOR)) / self._step)

    @property
    def concentration(self) -> float:
        """The integral of f log f, up to a constant."""
        return float((self.f + _FLOOR) @ np.log1p(self.f / _FLOOR) * self._step)


@dataclass(frozen=True, eq=False)
class LogDensity(Utility):
    """U(w) = weight log f(w) + tilt rho / (2 + rho^2) w + polynomial(w).

    approx-U has tilt 1. upper-U has tilt 2, and (w - rho)^2 / 2 besides, which is left out:
    its mean is 1/2 in every direction, so it changes neither the estimate nor c_U.
    """

    bandwidth: float
    tilt: float = 0.0
    weight: float = 1.0
    polynomial: Polynomial | None = None

    @property
    def step(self) -> float:
        return self.bandwidth / STEPS_PER_WIDTH

    def kernels(self, pairs: Pairs) -> Array:
        density, w, rho = Density(pairs, self.bandwidth), pairs.differences, pairs.rho
        kernels = self.weight * density.log(w)
        slope = self.tilt * rho / (2 + rho**2)
        kernels[1] += slope
        # The constant makes the mean of U the quantity that the ascent raises.
        level = self.weight * density.concentration + self.tilt / 2 * np.log(2 + rho**2)
        kernels[0] += slope * (w - rho) + level - kernels[0, : len(pairs.lags)] @ pairs.law()
        if self.polynomial is not None:
            kernels += [self.polynomial.deriv(order)(w) for order in range(3)]
        return kernels

    def curve(self, pairs: Pairs, w: Array) -> Array:
        """U as Komori writes it."""
        rho, values = pairs.rho, Density(pairs, self.bandwidth).log(w)[0]
        if self.tilt != 1:
            values += (w - rho) ** 2 / 2 - rho**2 / 2
        values = self.weight * values + self.tilt * rho / (2 + rho**2) * w
        return values if self.polynomial is None else values + self.polynomial(w)

    def feedback(self, pairs: Pairs, kernels: Array, gathered: Array) -> tuple[Array, Array]:
        density, w, rho = Density(pairs, self.bandwidth), pairs.differences, pairs.rho
        change = density.spread(pairs.law(negatives=gathered) - pairs.law(positives=gathered), 1)
        log_change = self.weight * change / (density.f + _FLOOR)
        negatives, positives = pairs.class_sums(gathered)
        gap = positives - negatives
        slope_change = self.tilt * (2 - rho**2) / (2 + rho**2) ** 2 * gap
        hessian = log_change @ change.T * pairs.step + np.outer(slope_change, gap)
        return hessian, density.at(w, density.smooth(log_change)) + np.outer(slope_change, w)
