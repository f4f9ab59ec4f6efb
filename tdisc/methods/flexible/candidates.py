"""The rules that "auto" weighs, apart from the network, each scoring in about log odds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Scorer
from tdisc.core.scorers.blend import Clipped
from tdisc.methods.flexible.splines import fit_splines
from tdisc.methods.flexible.trees import fit_trees
from tdisc.methods.logit import Logit
from tdisc.methods.qda import Qda
from tdisc.methods.smoothed import Smoothed

_NARROW = 50  # columns; with more, QDA and the smoothed rule are slow and too noisy to help
_QDA_REACH = 6.0  # standard deviations
_ROWS_FOR_TREES = 250  # of each outcome


def rarer_rows(sample: Sample) -> float:
    """How many rows have the rarer outcome."""
    return min(sample.y.sum(), sample.n - sample.y.sum())


def eligible(sample: Sample) -> tuple[list[str], tuple[str, ...]]:
    """The rules that suit this sample, the logit first, and notes on those that do not."""
    names, notes = ["logit", "splines"], []
    if sample.p <= _NARROW:
        names[1:1] = ["smoothed", "qda"]
    else:
        notes.append(f"QDA and the smoothed rule are not tried on over {_NARROW} columns.")
    if rarer_rows(sample) >= _ROWS_FOR_TREES:
        names.append("trees")
    return names, tuple(notes)


@dataclass(frozen=True, eq=False)
class Fits:
    """The rules by name, fitted on first use: the logit to `whole`, the rest to it `thinned`."""

    whole: Sample
    thinned: Sample
    tau: float
    seed: int

    def __getitem__(self, name: str) -> Scorer:
        return getattr(self, name)

    @cached_property
    def logit(self) -> Scorer:
        return Logit().fit(self.whole, self.tau, self.seed).scorer

    @cached_property
    def smoothed(self) -> Scorer:
        coef = Smoothed().fit(self.thinned, self.tau, self.seed).scorer.coef
        return Linear(coef / (np.linalg.norm(self.thinned.tame_moments.direction(coef)) or 1.0))

    @cached_property
    def qda(self) -> Scorer:
        sample, moments = self.thinned, self.thinned.tame_moments
        low, high = moments.mean - _QDA_REACH * moments.sd, moments.mean + _QDA_REACH * moments.sd
        clipped = Sample.of(np.clip(sample.x, low, high), sample.y, sample.w)
        return Clipped(Qda().fit(clipped, self.tau, self.seed).scorer, low, high)

    @cached_property
    def splines(self) -> Scorer:
        return fit_splines(self.thinned)

    @cached_property
    def trees(self) -> Scorer:
        return fit_trees(self.thinned, self.splines, self.seed)
