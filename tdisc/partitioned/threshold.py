"""The exact threshold and value of a score, from the rows near the pilot's threshold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tdisc import metrics
from tdisc.comparison.intervals import effective
from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array
from tdisc.partitioned.source import Source

#: Gives some rows' scores and their weights.
Ranked = Callable[[Sample], tuple[Array, Array]]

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
    def of(cls, source: Source, ranked: Ranked, tau: float, label: str = "threshold") -> "Cut":
        (own, weights), threshold = (
            ranked(replace(source.standing, w=source.standing.w / source.copies)),
            np.inf,
        )
        weights = weights * source.copies
        margin = _MARGIN * np.sqrt(tau * (1 - tau) / effective(weights))
        while np.isinf(threshold):
            low = metrics.threshold(own, tau + margin, weights) if tau + margin < 1 else -np.inf
            high = metrics.threshold(own, tau - margin, weights) if tau > margin else np.inf
            found = source.total(partial(_near, ranked, low, high), label)
            scores, w, gain, rows = merged(*map(np.concatenate, found))
            threshold, margin = metrics.threshold(scores, tau, w), 4 * margin
        parts, at = metrics.selection(scores, tau, w), scores == threshold
        tied, share = int(rows[at][0]), float(parts[at][0])
        selected = tau if tied > 1 else float(w @ (scores >= threshold) / w.sum())
        return cls(threshold, float(parts @ gain / (parts @ w)), tied, share, selected)

    def selection(self, scores: Array) -> Array:
        return (scores > self.threshold) + self.share * (scores == self.threshold)


def _near(ranked: Ranked, low: float, high: float, part: Sample) -> Any:
    """The rows on either side of the range count as one, with an infinite score."""
    scores, w = ranked(part)
    terms = w, w * part.gain, np.ones(part.n)
    below, above = scores < low, scores > high
    near = np.flatnonzero(~(below | above))
    sums = (np.r_[values[near], values @ below, values @ above] for values in terms)
    return tuple([values] for values in merged(np.r_[scores[near], -np.inf, np.inf], *sums))


def merged(scores: Array, *terms: Array) -> tuple[Array, ...]:
    distinct, position = np.unique(scores, return_inverse=True)
    return distinct, *(np.bincount(position, values) for values in terms)
