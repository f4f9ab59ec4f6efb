"""The clusters' leverage, for the jackknife: exact for the largest, and else the pilot's.

Leaving a cluster out divides by 1 less its leverage. Near 1 that would magnify a sample's error.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from tdisc.inference import jackknife
from tdisc.inference.wide_clusters import floored
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations
from tdisc.partitioned.source import Part, Source

_CLUSTERS, _CELLS = 50, 2_000_000  # the most clusters, and numbers, that a partition sends back
_ALL = -1  # stands for all the clusters together


def largest(source: Source) -> dict[Any, int]:
    """The codes of the heaviest clusters, by name."""
    pilot = source.pilot
    assert pilot.groups is not None and source.clusters is not None
    count = min(_CLUSTERS, _CELLS // pilot.matrix.width**2)
    codes = np.argsort(-np.bincount(pilot.groups, pilot.w), stable=True)[:count]
    return dict(zip(source.clusters[codes], codes.tolist(), strict=True))


def grams(equations: Equations, part: Part, large: dict[Any, int]) -> dict[int, Array]:
    """A partition's information, in all and for each of the `large` clusters."""
    if (own := equations.regression) is None or not large:
        return {}
    assert part.labels is not None
    curvature = floored(own.curvature)
    found = {_ALL: own.matrix.gram(curvature)}
    for group in np.flatnonzero(part.labels.isin(large)):
        rows = np.flatnonzero(part.groups == group)
        found[large[part.labels[group]]] = own.matrix[rows].gram(curvature[rows])
    return found


def apply(groups: Array, equations: Equations, sums: Array, totals: dict[int, Array]) -> Equations:
    """Adjust the large clusters' `sums` in place. Return equations that give the others leverage.

    Either way a cluster's information is set against that of the same rows. Only then is its
    leverage in its own fixed effect exactly 1, which the jackknife must skip.
    """
    if (own := equations.regression) is None:
        return equations
    large = [code for code in totals if code != _ALL]
    if large:
        inverse = own.matrix.invert(totals[_ALL])
        for code in large:
            sums[code] = jackknife.cluster_score(sums[code], totals[code], inverse)
    curvature = floored(own.curvature)
    inverse = own.matrix.invert(own.matrix.gram(curvature))
    others = replace(own, curvature=curvature * ~np.isin(groups, large), inverse=inverse)
    return replace(equations, regression=others)
