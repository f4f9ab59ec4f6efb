"""Columns on a common, bounded scale."""

import numpy as np
from scipy.special import ndtr, ndtri

from tdisc.core.sample import Sample
from tdisc.core.scorers import Inputs
from tdisc.numerics.arrays import Array

_LEVELS = ndtr(np.linspace(-3, 3, 19))
_CLOSEST = 1e-6  # standard deviations; knots any closer would read a value's rounding
_REACH = 4.0  # standard deviations


def fit_inputs(sample: Sample) -> Inputs:
    """For each column that varies, the mean of its normal score and its clipped z score.

    A normal column is only standardised, a skewed one is evened out, and a wild value counts as
    a large one.
    """
    moments = sample.tame_moments
    maps = {
        j: _column_map(sample.x[:, j], sample.w, moments.mean[j], moments.sd[j])
        for j in np.flatnonzero(moments.varies)
    }
    return Inputs(
        np.array(list(maps), dtype=int),
        tuple(knots for knots, _ in maps.values()),
        tuple(values for _, values in maps.values()),
    )


def _column_map(column: Array, w: Array, mean: float, sd: float) -> tuple[Array, Array]:
    distinct, position = np.unique(column, return_inverse=True)
    share = np.bincount(position, w) / w.sum()
    below = np.cumsum(share)
    # The least and greatest values are knots only where the column would otherwise be constant.
    quantiles = np.searchsorted(below[:-1], _LEVELS + 1e-9)
    for at in (quantiles, np.array([0, quantiles[0], len(distinct) - 1])):
        at = at[np.diff(distinct[at], prepend=-np.inf) > _CLOSEST * sd]
        if len(at) > 1:
            break
    normal = ndtri(np.clip(below[at] - share[at] / 2, 1e-4, 1 - 1e-4))
    values = normal + np.clip((distinct[at] - mean) / sd, -_REACH, _REACH)
    mapped = np.interp(distinct, distinct[at], values)
    center = share @ mapped
    spread = max(np.sqrt(share @ (mapped - center) ** 2), np.ptp(values) / (2 * _REACH))
    return distinct[at], (values - center) / spread
