"""Influence values of the threshold of given scores."""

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
