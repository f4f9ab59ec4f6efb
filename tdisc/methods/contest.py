"""Linear rules compared in sample by their unsmoothed value, which no bandwidth biases."""

from dataclasses import dataclass

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.numerics import rivals
from tdisc.numerics.arrays import Array


def spread(sample: Sample, coef: Array) -> float:
    """The score's standard deviation."""
    return float(np.sqrt(abs(coef @ sample.tame_moments.cov @ coef))) + 1e-100


@dataclass(frozen=True, eq=False)
class Contest:
    sample: Sample
    tau: float

    def selection(self, coef: Array) -> Array:
        return metrics.selection(self.sample.matrix @ np.append(0, coef), self.tau, self.sample.w)

    def cosine(self, one: Array, other: Array) -> float:
        product = one @ self.sample.tame_moments.cov @ other
        return float(product / spread(self.sample, one) / spread(self.sample, other))

    def excess(self, coef: Array) -> float:
        """The gain selected, beyond that of selecting at random."""
        return float((self.sample.w * (self.sample.gain - self.sample.rate)) @ self.selection(coef))

    def _differences(self, one: Array, other: Array) -> Array:
        swapped, gain = (
            self.sample.w * (self.selection(one) - self.selection(other)),
            self.sample.gain,
        )
        return swapped * (gain - np.average(gain, weights=np.abs(swapped) + 1e-100))

    def lead(self, one: Array, other: Array) -> float:
        return rivals.lead(self._differences(one, other), self.sample.groups)

    def is_rival(self, best: Array, other: Array) -> bool:
        cosine = self.cosine(best, other)
        return rivals.is_rival(cosine, self._differences(best, other), self.sample.groups)
