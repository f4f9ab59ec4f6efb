"""The logit: the baseline for a yes or no."""

from dataclasses import dataclass

from tdisc.methods.regressions import Regression
from tdisc.numerics.families import LOGISTIC


@dataclass(frozen=True)
class Logit(Regression):
    """Rank the rows by a logit's fitted probability. Its coefficients equal statsmodels'."""

    name = "logit"
    title = "Logit"
    family = LOGISTIC
