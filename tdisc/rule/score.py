"""A rule's score, from design columns or from a frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdisc.core.scorers import Linear, Scorer
from tdisc.design import Schema
from tdisc.numerics.arrays import Array
from tdisc.rule.batch import Batch


@dataclass(frozen=True, eq=False)
class Score:
    """It holds no rows, so it is what goes to the workers that score a Dask frame."""

    schema: Schema
    scorer: Scorer
    scale: float
    intercept: float

    def __call__(self, x: Array) -> Array:
        x = x if isinstance(self.scorer, Linear) else np.asarray(x)
        return self.scorer(x) * self.scale + self.intercept

    def predict(self, frame: Any, errors: str) -> pd.Series:
        batch = Batch.of(self.schema, frame, errors)
        return batch.series(batch.spread(self(batch.x)), "score")
