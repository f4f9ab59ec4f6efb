"""Scores adjusted so that a sandwich of them is the one-step jackknife: HC3 and CR3.

With information J, leaving out a unit with score u and information J_u moves the estimate by
(J - J_u)^-1 u. The adjusted score is J times that.
"""

import numpy as np

from tdisc.core.sample import Sample
from tdisc.inference.wide_clusters import WideClusters
from tdisc.numerics.arrays import Array
from tdisc.numerics.cholesky import root
from tdisc.numerics.cluster_sums import Sums, dots, in_full, times, with_rows
from tdisc.numerics.equations import Regression
from tdisc.numerics.matrix import Matrix

_ALONE = 0.999  # a unit with this leverage decides a direction, and cannot be left out of it
_NOTHING = 1e-7  # the other units' share of a direction that rests on one
_MANY = 100  # clusters or columns; with more, a series for all is quicker than a solve for each
_TERMS, _TOLERANCE = 8, 1e-6
_SUSPECT = 0.99  # a unit's leverages sum to 1 if it decides a direction; this allows for rounding


def _inflation(leverage: Array) -> Array:
    if leverage.max(initial=0) >= _ALONE:
        leverage = leverage * (leverage < _ALONE)
    return 1 / (1 - leverage)


def row_factors(regression: Regression) -> Array:
    """1 / (1 - leverage)."""
    return _inflation(regression.leverage)


def cluster_scores(regression: Regression, sums: Sums, groups: Array) -> Sums:
    """`sums`, which are clusters by equations, adjusted."""
    matrix, inverse, curvature = regression.matrix, regression.inverse, regression.curvature
    adjusted, left = sums, np.arange(sums.shape[0])
    if max(sums.shape) > _MANY:
        summed = matrix.group_sums if isinstance(sums, np.ndarray) else matrix.compact_sums
        moves = times(sums, inverse)
        size = np.abs(dots(moves, sums))
        for _ in range(_TERMS):  # (I - H)^-1 = I + H + H^2 + ...
            term = summed(curvature * matrix.group_products(moves, groups), groups)
            adjusted, moves = adjusted + term, times(term, inverse)
            last = np.abs(dots(moves, term))
            # The next term is about this one times its ratio to the first.
            left = np.flatnonzero(last > _TOLERANCE * (size + size.mean()))
            if not len(left):
                return adjusted
    solved, wide = in_full(sums[left]), WideClusters(matrix, curvature)
    for score, rows in zip(solved, _members(groups, left), strict=True):
        if wide.includes(rows):
            score[:] = wide.adjusted(score, rows)
            continue
        lift, own, axes, leverage = _hat(matrix[rows], curvature[rows], inverse)
        score += lift.T @ _adjustment(lift @ inverse @ score, own, axes, leverage)
    return with_rows(adjusted, left, solved)


def cluster_score(score: Array, own: Array, inverse: Array) -> Array:
    """One cluster's score, adjusted, from its `own` information."""
    return score + _adjustment(inverse @ score, own, *_axes(own, inverse))


def _adjustment(move: Array, own: Array, axes: Array, leverage: Array) -> Array:
    return own @ (move + axes @ (_inflation(leverage) * (axes.T @ own @ move)))


def _members(groups: Array, wanted: Array) -> list[Array]:
    if not len(wanted):
        return []
    rows = np.flatnonzero(np.isin(groups, wanted))
    rows = rows[np.argsort(groups[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1)


def _hat(rows: Matrix, w: Array, inverse: Array) -> tuple[Array, Array, Array, Array]:
    """A cluster in the few columns that vary in it: the map from theta to those, its information
    there, and the axes and eigenvalues of its hat matrix."""
    z, lift = rows.local()
    own = (z.T * w) @ z
    return lift, own, *_axes(own, lift @ inverse @ lift.T)


def _axes(own: Array, inverse: Array) -> tuple[Array, Array]:
    whitening = root(inverse)
    leverage, axes = np.linalg.eigh(whitening.T @ own @ whitening)
    return whitening @ axes, leverage


def resting_on_one(sample: Sample, groups: Array | None, leverage: Array) -> Array:
    """Whether the intercept, and each column's coefficient, needs one row or cluster to exist.

    Such a unit's residuals sum to zero in that direction, so they show none of its noise. Its
    `leverage` then sums to 1 or more, under any weights.
    """
    totals = leverage if groups is None else np.bincount(groups, leverage)
    suspects = np.flatnonzero(totals > _SUSPECT)
    # If two halves of the clusters each show every direction, none rests on one cluster.
    if not len(suspects) or (
        groups is not None and sample.shares_every_direction(groups % 2 == 0, _NOTHING)
    ):
        return np.zeros(sample.p + 1, dtype=bool)
    matrix, w, inverse = sample.matrix, sample.tame_w, sample.inverse
    groups = np.arange(sample.n) if groups is None else groups
    # The usual cause is a unit's own dummy, which is found for all of them at once.
    rows = np.flatnonzero(np.isin(groups, suspects))
    units = np.searchsorted(suspects, groups[rows])
    sums = matrix[rows].group_sums(w[rows], units)
    moves = sums @ inverse
    has_dummy = np.vecdot(moves, sums) > (1 - _NOTHING) * np.bincount(units, w[rows])
    directions, wide = [moves[has_dummy].T], WideClusters(matrix, w)
    for rows in _members(groups, suspects[totals[suspects] - has_dummy > _SUSPECT]):
        if wide.includes(rows):
            directions.append(wide.own_direction(rows))
            continue
        lift, own, axes, leverage = _hat(matrix[rows], w[rows], inverse)
        directions.append((lift @ inverse).T @ (own @ axes[:, leverage > 1 - _NOTHING]))
    return matrix.involves(np.hstack(directions), sample.tame_moments.sd)
