"""The part of a fit that scores and selects rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tdisc import metrics
from tdisc.design import Design
from tdisc.errors import check_share
from tdisc.methods.base import Estimate
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class FittedRule:
    """A score and a threshold. Users see `estimate.scorer(x) * scale`."""

    design: Design
    estimate: Estimate
    tau: float
    seed: int
    scale: float
    scores: Array

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self.design.sample.n

    @property
    def converged(self) -> bool:
        return bool(self.estimate.converged)

    @cached_property
    def threshold(self) -> float:
        """The score's sample quantile of order 1 - tau: the lowest score that is selected."""
        return metrics.threshold(self.scores, self.tau, self.design.sample.w)

    @cached_property
    def precision(self) -> float:
        """The share of positives in the top tau, in sample. Ties count fractionally."""
        sample = self.design.sample
        return metrics.precision(sample.y, self.scores, self.tau, sample.w)

    @property
    def lift(self) -> float:
        """The precision over the share of positives among all rows."""
        return self.precision / self.design.sample.rate

    @cached_property
    def share_selected(self) -> float:
        """The share at or above the threshold. Ties take it above tau."""
        return float(np.average(self.scores >= self.threshold, weights=self.design.sample.w))

    def predict(self, newdata: Any = None) -> pd.Series:
        """The score of each row, NaN where an input is missing.

        Without `newdata`, the fitted frame's scores, NaN for the rows that were dropped.
        """
        if newdata is None:
            scores, rows, index = self.scores, self.design.rows, self.design.index
        else:
            x, rows, index = self.design.schema.matrix(newdata)
            scores = self.estimate.scorer(x) * self.scale
        values = np.full(len(index), np.nan)
        values[rows if len(scores) < len(index) else slice(None)] = scores
        return pd.Series(values, index, name="score", copy=False)

    def select(self, newdata: Any = None, tau: float | None = None) -> pd.Series:
        """Which rows to select; False where the score is missing.

        By default, those at or above the fitted threshold. With `tau`, exactly that share
        of this batch's scored rows, rounded to whole rows, with ties broken by a seeded draw.
        """
        score = self.predict(newdata)
        values = score.to_numpy()
        if tau is None:
            return pd.Series(values >= self.threshold, score.index, name="selected")
        check_share("tau", tau)
        scored = values[~np.isnan(values)]
        count = int(tau * len(scored) + 0.5 + 1e-9)
        chosen = np.zeros(len(values), dtype=bool)
        if count:
            cut = np.partition(scored, -count)[-count]
            chosen, tied = values > cut, np.flatnonzero(values == cut)
            rng = np.random.default_rng(self.seed)
            chosen[rng.choice(tied, count - chosen.sum(), replace=False)] = True
        return pd.Series(chosen, score.index, name="selected")
