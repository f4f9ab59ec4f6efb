"""The rules that "auto" weighs, apart from the network, each scoring in about log odds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Clipped, Linear, Scorer
from tdisc.methods.contest import spread
from tdisc.methods.flexible.response import rarer_rows
from tdisc.methods.flexible.splines import fit_splines
from tdisc.methods.flexible.trees import fit_trees
from tdisc.methods.logit import Logit
from tdisc.methods.qda import Qda
from tdisc.methods.regressions import Ols
from tdisc.methods.smoothed import Smoothed
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import Family

_NARROW = 50  # columns; with more, QDA and the smoothed rule are slow and too noisy to help
_QDA_REACH = 6.0  # standard deviations; a square would carry a far row away
_ROWS_FOR_TREES = 250  # of each outcome


def baseline_name(sample: Sample) -> str:
    return "logit" if sample.binary else "ols"


def eligible(sample: Sample) -> tuple[list[str], tuple[str, ...]]:
    """The rules that suit this sample, the baseline first, and notes on those that do not."""
    names, notes = [baseline_name(sample)], []
    if sample.p <= _NARROW:
        names += ["smoothed", "qda"] if sample.binary else ["smoothed"]
    else:
        rules = "QDA and the smoothed rule are" if sample.binary else "The smoothed rule is"
        notes.append(f"{rules} not tried on over {_NARROW} columns.")
    names.append("splines")
    if rarer_rows(sample.gain) >= _ROWS_FOR_TREES:
        names.append("trees")
    return names, tuple(notes)


@dataclass(frozen=True, eq=False)
class Fits:
    """The rules by name, fitted on first use.

    Attributes:
        whole: The rows of the baseline, with the gain as it was given.
        thinned: Those of the other rules, with the working gain.
        family: The working gain's.
    """

    whole: Sample
    thinned: Sample
    family: Family
    tau: float
    seed: int

    def __getitem__(self, name: str) -> Scorer:
        return getattr(self, name)

    @cached_property
    def baseline(self) -> Linear:
        method = Logit() if self.whole.binary else Ols()
        return method.fit(self.whole, self.tau, self.seed).scorer

    @property
    def logit(self) -> Scorer:
        return self.baseline

    @cached_property
    def ols(self) -> Scorer:
        return self._standardized(self.baseline.coef)

    @cached_property
    def smoothed(self) -> Scorer:
        return self._standardized(Smoothed().fit(self.thinned, self.tau, self.seed).scorer.coef)

    @cached_property
    def qda(self) -> Scorer:
        sample, moments = self.thinned, self.thinned.tame_moments
        low, high = moments.mean - _QDA_REACH * moments.sd, moments.mean + _QDA_REACH * moments.sd
        clipped = replace(sample, x=np.clip(sample.x, low, high))
        return Clipped(Qda().fit(clipped, self.tau, self.seed).scorer, low, high)

    @cached_property
    def splines(self) -> Scorer:
        return fit_splines(self.thinned, self.family)

    @cached_property
    def trees(self) -> Scorer:
        return fit_trees(self.thinned, self.family, self.splines, self.seed)

    def _standardized(self, coef: Array) -> Linear:
        return Linear(coef / spread(self.thinned, coef))
