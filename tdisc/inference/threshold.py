"""The threshold's own equation: a share tau of the rows lies above it."""

import numpy as np

from tdisc import metrics
from tdisc.numerics.arrays import Array


def quantile_terms(score: Array, tau: float, w: Array) -> tuple[Array, Array]:
    """Each row's effect on the threshold of given scores, and weights for the boundary's rows.

    The scores' density there comes from the spacing of two quantiles around it (Siddiqui).
    """
    room = min(tau, 1 - tau)
    half = room * min(0.9, 1.5 * (room * len(score)) ** -0.25)  # both bias and noise vanish
    low, high = (metrics.threshold(score, share, w) for share in (tau + half, tau - half))
    effects = w * (metrics.selection(score, tau, w) - tau) / w.sum() * (high - low) / (2 * half)
    near = w * ((score >= low) & (score <= high))
    return effects, near / near.sum()


def without_coefficients(score: Array, tau: float, w: Array, groups: Array | None) -> float:
    """The threshold's variance, taking the score as given."""
    effects = quantile_terms(score, tau, w)[0]
    sums = effects if groups is None else np.bincount(groups, effects)
    return float(sums @ sums * len(sums) / (len(sums) - 1))
