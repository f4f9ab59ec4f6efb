"""The exact threshold and value of a score, from the rows near the pilot's threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array
from tdisc.partitioned.source import Source

_MARGIN = 6.0  # standard errors of the pilot's quantile on each side, within which rows are kept


@dataclass(frozen=True)
class Cut:
    """
    Attributes:
        tied: The number of rows at the threshold.
        share: The part of each of them that is selected.
        selected: The share of all the weight that is above the threshold or wins the lottery.
    """

    threshold: float
    value: float
    tied: int
    share: float
    selected: float

    @classmethod
    def of(cls, source: Source, score: Callable[[Array], Array], tau: float) -> "Cut":
        pilot, threshold = source.pilot, np.inf
        own, margin = score(pilot.x), _MARGIN * np.sqrt(tau * (1 - tau) / pilot.effective_size)
        while np.isinf(threshold):
            low = metrics.threshold(own, tau + margin, pilot.w) if tau + margin < 1 else -np.inf
            high = metrics.threshold(own, tau - margin, pilot.w) if tau > margin else np.inf
            found = source.total(partial(_near, score, low, high), "threshold")
            scores, w, gain, rows = _merged(*map(np.concatenate, found))
            threshold, margin = metrics.threshold(scores, tau, w), 4 * margin
        parts, at = metrics.selection(scores, tau, w), scores == threshold
        tied, share = int(rows[at][0]), float(parts[at][0])
        selected = tau if tied > 1 else float(w @ (scores >= threshold) / w.sum())
        return cls(threshold, float(parts @ gain / (parts @ w)), tied, share, selected)

    def selection(self, scores: Array) -> Array:
        return (scores > self.threshold) + self.share * (scores == self.threshold)


def _near(score: Callable[[Array], Array], low: float, high: float, part: Sample) -> Any:
    """The rows on either side of the range count as one, with an infinite score."""
    scores, terms = score(part.x), (part.w, part.w * part.gain, np.ones(part.n))
    below, above = scores < low, scores > high
    near = np.flatnonzero(~(below | above))
    sums = (np.r_[values[near], values @ below, values @ above] for values in terms)
    return tuple([values] for values in _merged(np.r_[scores[near], -np.inf, np.inf], *sums))


def _merged(scores: Array, *terms: Array) -> tuple[Array, ...]:
    distinct, position = np.unique(scores, return_inverse=True)
    return distinct, *(np.bincount(position, values) for values in terms)
