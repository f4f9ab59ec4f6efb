"""Local maxima from many starting directions, with one kept from each bunch."""

from collections.abc import Callable

import numpy as np

from tdisc.numerics.arrays import Array
from tdisc.numerics.sphere import P


def distinct(values: Array, directions: Array, cosine: float, most: int) -> list[int]:
    """Positions of the best directions, leaving out any within `cosine` of a better one."""
    close, kept = (directions @ directions.T >= cosine).tolist(), list[int]()
    for i in np.argsort(-values, kind="stable").tolist():
        if len(kept) < most and not any(close[i][j] for j in kept):
            kept.append(i)
    return kept


def multistart(
    climb: Callable[[Array], P], starts: Array, cosine: float, most: int, found: tuple[P, ...] = ()
) -> list[P]:
    """The distinct maxima, best first, from `most` climbs at most.

    Args:
        climb: The local maximum that a direction leads to.
        starts: Directions in rows, the most promising first.
        cosine: Directions closer than this share a basin, so a start is passed over if it lies
            so near an earlier start or a known maximum.
        found: Maxima that are known already.
    """
    peaks, seen = list(found), [peak.direction for peak in found]
    for _ in range(most):
        for direction in seen:
            starts = starts[starts @ direction < cosine]
        if not len(starts):
            break
        peaks.append(climb(starts[0]))
        seen = [starts[0], peaks[-1].direction]
    # Rounding lets the first of several equal maxima win, whatever the columns' units.
    values = np.array([peak.value for peak in peaks], dtype=np.float32)
    directions = np.array([peak.direction for peak in peaks])
    return [peaks[i] for i in distinct(values, directions, cosine, len(peaks))]
