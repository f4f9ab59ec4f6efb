"""Influence values of the threshold, the precision and the AUC of given scores."""

import numpy as np

from tdisc import metrics
from tdisc.numerics.arrays import Array


def boundary_window(score: Array, tau: float, w: Array) -> tuple[float, float, float]:
    """Scores just below and above the threshold, and the share of the rows between them."""
    room = min(tau, 1 - tau)
    half = room * min(0.9, 1.5 * (room * len(score)) ** -0.25)
    low, high = (metrics.threshold(score, share, w) for share in (tau + half, tau - half))
    return low, high, 2 * half


def threshold_influence(score: Array, tau: float, w: Array) -> Array:
    low, high, share = boundary_window(score, tau, w)
    return w * (metrics.selection(score, tau, w) - tau) / w.sum() * (high - low) / share


def precision_influence(y: Array, score: Array, tau: float, w: Array) -> tuple[float, Array]:
    """The precision, and each row's effect on it.

    A row that enters the top tau pushes out one on the boundary, whose response rate is
    lambda, so it counts for y - lambda. That is how the estimated threshold enters.
    """
    selected = metrics.selection(score, tau, w)
    value = min(1.0, float((w * selected) @ y / (w @ selected)))
    at_cut = score == score[selected > 0].min()
    low, high, share = boundary_window(score, tau, w)
    # A large tied block is the whole boundary: the threshold stays inside it.
    near = at_cut if w @ at_cut > share / 2 * w.sum() else (score >= low) & (score <= high)
    level = np.average(y[near], weights=w[near])
    return value, w * ((y - level) * selected / tau + level - value) / w.sum()


def auc_influence(y: Array, score: Array, w: Array) -> tuple[float, Array]:
    """The AUC, and each row's effect on it (DeLong's decomposition)."""
    placed = metrics.placements(y, np.unique(score, return_inverse=True)[1], w)
    value = float(np.average(placed, weights=w * y))
    return value, w * (placed - value) / np.where(y == 1, w @ y, w @ (1 - y))
