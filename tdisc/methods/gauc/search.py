"""Maxima for a fixed U: the nearest, the highest from several starts, and that of a rough U."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from scipy.special import ndtri

from tdisc.methods.gauc.classes import Classes, class_shares
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.utilities import Utility
from tdisc.numerics.arrays import Array, gram
from tdisc.numerics.multistart import multistart
from tdisc.numerics.sphere import ascend, unit

ROUGH = 5e-3  # radians; enough for a start
_SCREENING_ROWS = 400  # of each class
_MOST_CLIMBS = 4
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_APART = 0.7  # the cosine below which two directions may lie in different basins
_CLOSE = 0.75  # the separation, relative to the best seen, that makes a start worth a climb


@dataclass(frozen=True, eq=False)
class Position:
    """Where an ascent starts or ends, in the columns' own units, so it suits any sample."""

    coef: Array
    curvature: Array | None = None
    converged: bool = True

    @classmethod
    def at(cls, here: Criterion, curvature: Array, top: Array | None) -> "Position":
        """From the result of `ascend`."""
        moments = here.classes.moments
        coef, dual = here.coef if top is None else moments.basis @ top, moments.cov @ moments.basis
        return cls(coef, dual @ curvature @ dual.T, top is not None)


def climb(classes: Classes, utility: Utility, start: Position, tolerance: float) -> Position:
    """Ascend to a local maximum, until the next step is below `tolerance` radians."""
    basis, here = classes.moments.basis, Criterion(classes, utility, classes.direction(start.coef))
    curvature = None if start.curvature is None else basis.T @ start.curvature @ basis
    return Position.at(*ascend(here, Criterion.turned, tolerance, curvature, utility.step))


def rough_peak(classes: Classes, utility: Utility, direction: Array) -> Criterion:
    here = Criterion(classes, utility, direction)
    return ascend(here, Criterion.turned, ROUGH, resolution=utility.step)[0]


def score_spread(classes: Classes, coef: Array) -> float:
    """The spread of the bulk of w, which long tails make less than its standard deviation, 1."""
    low, high = classes.pairs(classes.direction(coef), 0.02).quantiles([0.25, 0.75])
    return float(np.clip((high - low) / 1.349, 0.1, 1.0))


def smooth_width(size: float, spread: float) -> float:
    """The narrowest U whose curvature this many rows can measure."""
    return 0.8 * spread * size ** (-1 / 3)


def basins(first: Criterion) -> list[Criterion]:
    """Beside the maximum `first`, climb from distant directions that rank about as well.

    Returns the highest maximum, then any others that lie far from it.
    """
    classes = first.classes
    if len(classes.gap) < 2:
        return [first]
    rows = classes.sample.thinned(_SCREENING_ROWS)
    z, share = classes.moments.whiten(rows.x), class_shares(rows.y, rows.w)
    starts = np.vstack([first.direction, _candidates(z, rows.y, share, classes.fisher)])
    merit = _separation(starts @ z.T, rows.y, share)
    starts, merit = starts * np.where(merit < 0, -1, 1)[:, None], np.abs(merit)
    starts = starts[np.argsort(-merit)[: np.count_nonzero(merit > _CLOSE * merit.max())]]
    peak = partial(rough_peak, classes, first.utility)
    return multistart(peak, starts, _APART, _MOST_CLIMBS, (first,))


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
    return unit(np.vstack([mixes[: len(mixes) // 2] @ axes.T, circle.T, signs]))


def _separation(scores: Array, y: Array, share: Array) -> Array:
    """Phi^-1 of each row's AUC, which is rho for normal classes. Ties are not shared."""
    order = np.argsort(scores, axis=1)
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
