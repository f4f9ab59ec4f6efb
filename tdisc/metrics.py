"""Thresholds, ties, precision and AUC for any scores."""

import numpy as np
from numpy.typing import ArrayLike

from tdisc.errors import TdiscError, check_share
from tdisc.numerics.arrays import Array

_ROUNDING = 1e-12  # 0.07 * 100 is a hair above 7


def threshold(score: Array, tau: float, w: Array) -> float:
    """The highest score such that the rows at or above it hold a share tau of the weight."""
    n = len(score)
    if w[0] == w[-1] and w.min() == w.max():
        rank = n - int(np.ceil(tau * n * (1 - _ROUNDING)))
        return float(np.partition(score, rank)[rank])
    wanted = tau * w.sum() * (1 - _ROUNDING)
    # Sorting only the top rows is enough, unless they are unusually light.
    rank = int(n * max(0.0, 1 - 1.5 * tau))
    top = np.flatnonzero(score >= np.partition(score, rank)[rank])
    if w[top].sum() < wanted:
        top = np.arange(n)
    top = top[np.argsort(-score[top])]
    return float(score[top[min(np.searchsorted(np.cumsum(w[top]), wanted), len(top) - 1)]])


def selection(score: Array, tau: float, w: Array) -> Array:
    """Each row's part in the top tau: 1, 0, or an equal fraction for rows at the threshold."""
    cut = threshold(score, tau, w)
    selected = (score > cut).astype(float)
    tied = score == cut
    selected[tied] = min(1.0, (tau * w.sum() - w @ selected) / w[tied].sum())
    return selected


def precision(y: Array, score: Array, tau: float, w: Array) -> float:
    """`precision_at` for arrays that are known to be clean."""
    selected = w * selection(score, tau, w)
    return min(1.0, float(selected @ y / selected.sum()))


def placements(y: Array, score: Array, w: Array) -> Array:
    """For each row, the share of the other class that it is ranked correctly against.

    Ties count half. The weighted mean over either class is the AUC.
    """
    rank = np.unique(score, return_inverse=True)[1]
    below = []
    for members in (1 - y, y):
        mass = np.bincount(rank, w * members)
        below.append((np.cumsum(mass) - mass / 2) / mass.sum())
    return np.where(y == 1, below[0][rank], 1 - below[1][rank])


def auc(y: Array, score: Array, w: Array) -> float:
    return float(np.average(placements(y, score, w), weights=w * y))


def precision_at(
    y: ArrayLike, score: ArrayLike, tau: float, weights: ArrayLike | None = None
) -> float:
    """The share of positives among the top tau of the rows, ranked by `score`.

    Rows tied at the threshold share the places that are left, so row order never matters.

    Args:
        y: The outcome, as 0/1 or booleans.
        score: Any model's scores, matched to `y` by position; higher is selected first.
        tau: The share to select, strictly between 0 and 1.
        weights: Sampling weights. Both the share and the precision are weighted.

    Examples:
        >>> precision_at([1, 0, 1, 0], [9, 5, 5, 1], tau=0.5)
        0.75
    """
    check_share("tau", tau)
    y, score = _vector("y", y), _vector("score", score)
    w = np.ones(len(y)) if weights is None else _vector("weights", weights)
    if not len(y) == len(score) == len(w):
        raise TdiscError("y, score and weights must have one value per row; their lengths differ.")
    if not ((y == 0) | (y == 1)).all():
        raise TdiscError("y must hold only 0 and 1. Pass a comparison, such as y == 2.")
    if w.min() < 0 or not 0 < w.sum() < np.inf:
        raise TdiscError("weights must be finite, not negative and not all zero.")
    return precision(y, score, tau, w)


def _vector(name: str, values: ArrayLike) -> Array:
    try:
        vector = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise TdiscError(f"{name} must hold numbers or booleans, with none missing.") from None
    if vector.ndim != 1 or not len(vector):
        raise TdiscError(f"{name} must hold one value per row; its shape is {vector.shape}.")
    if np.isnan(vector).any():
        raise TdiscError(f"{name} has missing values. Drop those rows first.")
    return vector
