"""The scale on which coefficients are reported, and its derivatives.

A rule is the same at any positive multiple of its coefficients. Each normalisation divides
them by a size with size^2 = coef' M coef.
"""

from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Parametric, Scorer
from tdisc.errors import TdiscError, check_choice
from tdisc.numerics.arrays import Array, blocks


@dataclass(frozen=True)
class Normalization:
    """`kind` is "sd", "pooled", "unit" or a term's name; `position` is that term's.

    A `tame` one measures the spread of the scores without the wild rows.
    """

    kind: str
    position: int | None = None
    tame: bool = False

    @classmethod
    def parse(cls, kind: str, names: list[str]) -> "Normalization":
        """`names` is empty for a rule with no coefficients."""
        general = ["sd", "pooled", *(["unit"] if names else [])]
        check_choice("normalize", kind, general + names)
        return cls(kind, None if kind in general else names.index(kind))

    @property
    def from_scores(self) -> bool:
        """Whether the size is a spread of the scores, and so is itself estimated."""
        return self.position is None and self.kind != "unit"

    def _strata(self, sample: Sample) -> list[Array]:
        """Weights, each summing to 1, whose variances of the score add up to size^2."""
        whole = sample.tame_w if self.tame else sample.w
        strata = [whole * sample.y, whole * (1 - sample.y)] if self.kind == "pooled" else [whole]
        return [w / w.sum() for w in strata]

    def size(self, scorer: Scorer, scores: Array, sample: Sample) -> float:
        if self.from_scores:
            variance = sum(w @ (scores - w @ scores) ** 2 for w in self._strata(sample))
            return float(np.sqrt(variance))
        assert isinstance(scorer, Parametric)
        chosen = scorer.coef if self.position is None else scorer.coef[self.position]
        return float(np.linalg.norm(chosen))

    def scale(self, scorer: Scorer, scores: Array, sample: Sample) -> float:
        size = self.size(scorer, scores, sample)
        if size > 0:
            return 1 / size
        if np.ptp(scores) > 0:
            raise TdiscError(
                f"normalize={self.kind!r} would divide this rule by zero. Use normalize='sd'."
            )
        return 1.0

    def influence(self, scores: Array, sample: Sample) -> Array:
        """Each row's effect on log size at fixed coefficients, for `scores` of size 1."""
        total = np.zeros(sample.n)
        for w in self._strata(sample) if self.from_scores else ():
            squares = (scores - w @ scores) ** 2
            total += w * (squares - w @ squares) / 2
        return total

    def metric(self, scorer: Parametric, sample: Sample) -> Array:
        """M."""
        k = len(scorer.coef)
        if not self.from_scores:
            return np.eye(k) if self.position is None else np.diag(np.arange(k) == self.position)
        if self.kind == "sd" and isinstance(scorer, Linear):
            return (sample.tame_moments if self.tame else sample.moments).cov
        total = np.zeros((k, k))
        for w in self._strata(sample):
            mean = feature_mean(scorer, sample, w)
            for block in blocks(sample.n, k):
                rooted = (scorer.features(sample.x[block]) - mean).T * np.sqrt(w[block])
                total += rooted @ rooted.T
        return total


def feature_mean(scorer: Parametric, sample: Sample, w: Array) -> Array:
    total = np.zeros(len(scorer.coef))
    for block in blocks(sample.n, len(total)):
        total += w[block] @ scorer.features(sample.x[block])
    return total / w.sum()
