"""The global maximum for a fixed U: several starts on a smooth criterion, then a sharper one."""

from itertools import product

import numpy as np
from scipy.special import ndtri

from tdisc.methods.gauc.ascent import Position, climb
from tdisc.methods.gauc.classes import Classes, class_shares
from tdisc.methods.gauc.utilities import Utility
from tdisc.numerics.arrays import Array, gram, row_sums

ROUGH = 5e-3  # radians; enough for a start
_SCREENING_ROWS = 400  # of each class
_RIVALS = 4
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_APART = 0.7  # the cosine below which two directions may lie in different basins
_SAME = 0.95
_CLOSE = 0.75  # a rival's separation, relative to the best so far


def score_spread(classes: Classes, coef: Array) -> float:
    """The spread of the bulk of w, which long tails make less than its standard deviation, 1."""
    low, high = classes.pairs(classes.direction(coef), 0.02).quantiles([0.25, 0.75])
    return float(np.clip((high - low) / 1.349, 0.1, 1.0))


def resolution(pilot: Classes, size: float) -> float:
    """`size`, or the number of distinct rows where those are few.

    With discrete columns the AUC stays a step function however many rows there are, and its
    maximum is a whole cell. sigma must stay wide enough to pick a point in it.
    """
    distinct = len(np.unique(row_sums(pilot.sample.x, pilot.moments.basis @ pilot.fisher)))
    return min(size, distinct) if distinct < pilot.sample.n / 5 else size


def default_sigma(size: float, spread: float) -> float:
    """Smoothing bias is of order sigma^2 and the standard error of order size^(-1/2)."""
    return 0.8 * spread * size ** (-1 / 3)


def basins(classes: Classes, utility: Utility, start: Position) -> list[Position]:
    """Climb from `start`, then from distant directions that rank the classes about as well.

    Returns the highest maximum, then any others that lie far from it.
    """
    best = climb(classes, utility, start, ROUGH)
    if len(classes.gap) < 2:
        return [best]
    rows = classes.sample.thinned(_SCREENING_ROWS)
    z, y = classes.moments.whiten(rows.x), rows.y
    share = class_shares(y, rows.w)
    candidates = _candidates(z, y, share, classes.fisher)
    merit = _separation(z @ candidates, y, share)
    candidates, merit = candidates * np.where(merit < 0, -1, 1), np.abs(merit)
    visited, maxima = [best.coef], [best]
    for _ in range(_RIVALS):
        bar = _separation((z @ classes.direction(best.coef))[:, None], y, share)
        seen = np.array([classes.direction(coef) for coef in visited])
        nearest = (seen @ candidates).max(axis=0)
        promising = np.where(nearest < _APART, merit > _CLOSE * bar, merit > bar) & (
            nearest < _SAME
        )
        if not promising.any():
            break
        coef = classes.moments.basis @ candidates[:, np.argmax(merit * promising)]
        rival = climb(classes, utility, Position(coef), ROUGH)
        visited, maxima = [*visited, coef, rival.coef], [*maxima, rival]
        best = rival if rival.value > best.value + 1e-9 * abs(best.value) else best
    distinct = [best]
    for other in maxima:
        if all(other.coef @ classes.moments.cov @ kept.coef < _APART for kept in distinct):
            distinct.append(other)
    return distinct


def _candidates(z: Array, y: Array, share: Array, fisher: Array) -> Array:
    """Mixes of Fisher's direction with the axes along which one class spreads most beyond the
    other, as it does between clusters; and a direction that far clusters do not sway."""
    signed = share * (2 * y - 1)
    values, vectors = np.linalg.eigh(gram(z, signed))
    axes = np.column_stack([fisher, vectors[:, np.argsort(-np.abs(values))[:3]]])
    mixes = np.array(list(product([-1, 0, 1], repeat=axes.shape[1])))
    centered = z - np.median(z, axis=0)
    signs = signed / (np.linalg.norm(centered, axis=1) + 1e-9) @ centered
    circle = axes[:, 1:3] @ [np.cos(_ANGLES), np.sin(_ANGLES)]
    candidates = np.column_stack([axes @ mixes[: len(mixes) // 2].T, circle, signs])
    lengths = np.linalg.norm(candidates, axis=0)
    return candidates[:, lengths > 1e-6] / lengths[lengths > 1e-6]


def _separation(scores: Array, y: Array, share: Array) -> Array:
    """Phi^-1 of each column's AUC, which is rho for normal classes. Ties are not shared."""
    order = np.argsort(scores.T, axis=1)
    auc = np.vecdot((share * y)[order], np.cumsum((share * (1 - y))[order], axis=1))
    return ndtri(np.clip(auc, 1e-6, 1 - 1e-6))


def sharpen(
    classes: Classes, utility: Utility, widths: tuple[float, float], start: Position, tol: float
) -> Position:
    """Follow the maximum while U's width halves from `widths[0]` to its own, `widths[1]`."""
    width, least = widths[0], max(widths[1], utility.step)
    while width > 1.5 * least:
        start = climb(classes, utility.widened(width), start, min(ROUGH, width / 20))
        width /= 2
    return climb(classes, utility, start, tol)
