"""All that scoring needs, and no rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdisc.core.scorers import Scorer
from tdisc.design import Schema
from tdisc.errors import check_share
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """A score and a threshold. Users see `scorer(x) * scale`."""

    schema: Schema
    method: str
    scorer: Scorer
    scale: float
    tau: float
    threshold: float
    tie_share: float
    seed: int
    baseline: "Rule | None" = None

    def predict(self, newdata: Any) -> pd.Series:
        x, rows, index = self.schema.matrix(newdata)
        return on_index(self.scorer(x) * self.scale, rows, index)

    def select(self, newdata: Any, tau: float | None = None) -> pd.Series:
        return self._choose(self.predict(newdata), tau)

    def _choose(self, score: pd.Series, tau: float | None) -> pd.Series:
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


def on_index(scores: Array, rows: Array, index: pd.Index) -> pd.Series:
    values = np.full(len(index), np.nan)
    values[rows] = scores
    return pd.Series(values, index, name="score", copy=False)
