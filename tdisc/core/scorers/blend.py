"""Rules of different kinds on one scale, and their weighted sum."""

from dataclasses import dataclass

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.core.scorers.base import Scorer
from tdisc.numerics.arrays import Array

BOUND = 4.0  # log odds from the threshold


def bounded(distance: Array) -> Array:
    """Keep the order, but let no rule's extreme score outvote all the others."""
    return distance / np.hypot(1, distance / BOUND)


@dataclass(frozen=True, eq=False)
class Vote(Scorer):
    """A rule's bounded distance from its own threshold."""

    scorer: Scorer
    threshold: float

    @classmethod
    def of(cls, scorer: Scorer, sample: Sample, tau: float) -> "Vote":
        return cls(scorer, metrics.threshold(scorer(sample.x), tau, sample.w))

    def __call__(self, x: Array) -> Array:
        return bounded(self.scorer(x) - self.threshold)


@dataclass(frozen=True, eq=False)
class Blend(Scorer):
    parts: tuple[tuple[float, Scorer], ...]

    def __call__(self, x: Array) -> Array:
        return sum((weight * vote(x) for weight, vote in self.parts), np.zeros(len(x)))


@dataclass(frozen=True, eq=False)
class Clipped(Scorer):
    """A rule that sees each column between two limits."""

    scorer: Scorer
    low: Array
    high: Array

    def __call__(self, x: Array) -> Array:
        return self.scorer(np.clip(x, self.low, self.high))
