"""Thresholds, ties, precision, mean gain and AUC for any scores."""

import numpy as np
from numpy.typing import ArrayLike

from tdisc.errors import TdiscError, check_share
from tdisc.numerics.arrays import Array

_ROUNDING = 1e-12  # 0.07 * 100 is a hair above 7
_BAND, _WIDEST_BAND = 1.5, 0.9  # the band always ends short of the first row and the last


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


def boundary_band(tau: float, n: int) -> float:
    """The share of the rows on each side of the threshold over which to take a mean there."""
    room = min(tau, 1 - tau)
    return room * min(_WIDEST_BAND, _BAND * (room * n) ** -0.25)


def value(gain: Array, score: Array, tau: float, w: Array) -> float:
    """The mean gain in the top tau, for arrays that are known to be clean."""
    selected = w * selection(score, tau, w)
    return float(selected @ gain / selected.sum())


def precision(y: Array, score: Array, tau: float, w: Array) -> float:
    """`value` for a yes or no, which rounding cannot take above 1."""
    return min(1.0, value(y, score, tau, w))


def placements(y: Array, rank: Array, w: Array) -> Array:
    """For each row, the share of the other class that it is ranked correctly against.

    `rank` holds whole numbers, and ties count half. The mean over either class is the AUC.
    """
    positives = np.bincount(rank, w * y)
    below = [
        (np.cumsum(mass) - mass / 2) / mass.sum()
        for mass in (np.bincount(rank, w) - positives, positives)
    ]
    return np.concatenate([1 - below[1], below[0]])[rank + len(positives) * (y == 1)]


def auc(y: Array, score: Array, w: Array) -> float:
    rank = np.unique(score, return_inverse=True)[1]
    return float(np.average(placements(y, rank, w), weights=w * y))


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

    Returns:
        The precision, from 0 to 1.

    Examples:
        >>> import tdisc
        >>> tdisc.precision_at([1, 0, 1, 0], [9, 5, 5, 1], tau=0.5)
        0.75
    """
    check_binary("y", vectors(y=y)[0], "Pass a comparison, such as y == 2, or use value_at.")
    return min(1.0, value_at(y, score, tau, weights))


def value_at(
    y: ArrayLike,
    score: ArrayLike,
    tau: float,
    weights: ArrayLike | None = None,
    cost: ArrayLike | None = None,
) -> float:
    """The mean outcome in the top tau of the rows, ranked by `score`.

    Rows tied at the threshold share the places that are left, so row order never matters.

    Args:
        y: The outcome: any amount, or 0/1.
        score: Any model's scores, matched to `y` by position; higher is selected first. With a
            `cost`, they should rank the rows by their outcome per unit of it.
        tau: The share to select, strictly between 0 and 1.
        weights: Sampling weights. Both the share and the mean are weighted.
        cost: What selecting each row costs. Then tau is a share of the total cost.

    Returns:
        The mean outcome, or with a `cost` the outcome per unit of it.

    Examples:
        >>> import tdisc
        >>> tdisc.value_at([30, 0, 10, 0], [9, 5, 5, 1], tau=0.5)
        17.5
        >>> tdisc.value_at([30, 0, 10, 0], [9, 5, 5, 1], tau=0.5, cost=[3, 1, 1, 1])
        10.0
    """
    check_share("tau", tau)
    gain, scores, w, costs = vectors(y=y, score=score, weights=weights, cost=cost)
    if w.min() < 0 or not w.sum() > 0:
        raise TdiscError("weights must be finite, not negative and not all zero.")
    if costs.min() <= 0:
        raise TdiscError(f"cost must be positive, and holds {costs.min():g}. Drop those rows.")
    return value(gain / costs, scores, tau, w * costs)


def check_binary(name: str, values: Array, remedy: str) -> None:
    others = values[(values != 0) & (values != 1)]
    if len(others):
        raise TdiscError(f"{name} must hold only 0 and 1, and holds {others[0]:g}. {remedy}")


def vectors(**named: ArrayLike | None) -> list[Array]:
    """The arguments as floats, one for each row. After the first, None stands for ones."""
    first = next(iter(named))
    given = {k: _vector(k, v) for k, v in named.items() if v is not None or k in (first, "score")}
    if len({len(vector) for vector in given.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(vector):,}" for name, vector in given.items())
        raise TdiscError(f"Pass one value per row; the lengths differ: {lengths}.")
    return [given[name] if name in given else np.ones(len(given[first])) for name in named]


def _vector(name: str, values: ArrayLike | None) -> Array:
    try:
        vector = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise TdiscError(f"{name} must hold numbers or booleans, with none missing.") from None
    if vector.ndim != 1 or not len(vector):
        raise TdiscError(f"{name} must hold one value per row; its shape is {vector.shape}.")
    if np.isnan(vector).any():
        raise TdiscError(f"{name} has missing values. Drop those rows first.")
    if name != "score" and np.isinf(vector).any():
        raise TdiscError(f"{name} must be finite, and holds infinity. Drop those rows first.")
    return vector
