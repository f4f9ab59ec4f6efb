"""Smooth stand-ins K for the indicator 1(u >= 0)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

from tdisc.numerics.arrays import Array


@dataclass(frozen=True)
class Kernel:
    """K with its first two derivatives.

    Attributes:
        cdf: K.
        derivatives: K' and K''.
        reach: Beyond it, K is 0 or 1 to about six digits.
        width: A bandwidth of h / width smooths about as much as the Gaussian kernel at h.
        order: The smoothing bias is of order h to this power.
    """

    cdf: Callable[[Array], Array]
    derivatives: Callable[[Array], tuple[Array, Array]]
    reach: float
    width: float
    order: int = 2


def _normal_density(u: Array) -> Array:
    # The cap keeps far rows out of the slow denormal range.
    return np.exp(-0.5 * np.minimum(u * u, 120.0)) * (2 * np.pi) ** -0.5


def _gaussian(u: Array) -> tuple[Array, Array]:
    density = _normal_density(u)
    return density, -u * density


def _logistic(u: Array) -> tuple[Array, Array]:
    cdf = expit(u)
    density = cdf * (1 - cdf)
    return density, density * (1 - 2 * cdf)


def _gaussian4_cdf(u: Array) -> Array:
    return ndtr(u) + u * _normal_density(u) / 2


def _gaussian4(u: Array) -> tuple[Array, Array]:
    half = _normal_density(u) / 2
    return (3 - u * u) * half, u * (u * u - 5) * half


KERNELS = {
    "gaussian": Kernel(ndtr, _gaussian, reach=5.0, width=1.0),
    "logistic": Kernel(expit, _logistic, reach=14.0, width=1.7),
    "gaussian4": Kernel(_gaussian4_cdf, _gaussian4, reach=5.7, width=0.7, order=4),
}


def on_grid(h: float) -> float:
    """The nearest of a ladder of bandwidths 9% apart, so that a fit's path leaves no trace."""
    return float(f"{2 ** (np.round(8 * np.log2(h)) / 8):.2g}")
