"""The threshold's own equation: a share tau of the rows lies above it."""

import numpy as np

from tdisc import metrics
from tdisc.numerics.arrays import Array


def quantile_terms(score: Array, tau: float, w: Array) -> tuple[Array, Array]:
    """Each row's effect on the threshold of given scores, and weights for the boundary's rows.

    The scores' density comes from Woodruff's interval: the quantiles at the share's own 95% limits.
    Its longer side counts, since on clumped scores the threshold may jump a gap on that side.
    """
    room, cut = min(tau, 1 - tau), metrics.threshold(score, tau, w)
    shares = w * (metrics.selection(score, tau, w) - tau) / w.sum()
    reach = min(1.96 * np.sqrt(tau * (1 - tau) * (w @ w)) / w.sum(), 0.9 * room)
    gap = max(abs(metrics.threshold(score, tau + side, w) - cut) for side in (reach, -reach))
    half = metrics.boundary_band(tau, len(score))  # a mean row needs more rows
    low, high = (metrics.threshold(score, share, w) for share in (tau + half, tau - half))
    near = w * ((score >= low) & (score <= high))
    return shares * gap / reach, near / near.sum()


def without_coefficients(score: Array, tau: float, w: Array, groups: Array | None) -> float:
    """The threshold's variance, taking the score as given."""
    effects = quantile_terms(score, tau, w)[0]
    sums = effects if groups is None else np.bincount(groups, effects)
    return float(sums @ sums * len(sums) / (len(sums) - 1))
