"""A fit as tables and figures read it, those of other packages included."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from tdisc.core.scorers import Parametric
from tdisc.inference.scales import feature_sums
from tdisc.numerics.arrays import blocks
from tdisc.results import wording
from tdisc.results.protocol import Fitted

LABELS = {
    "tau": "Share selected (tau)",
    "se_type": "Standard errors",
    "precision": "Precision, in sample",
    "cv_precision": "Precision, held out",
}


def estimates(results: Fitted, standardize: bool = False, alpha: float = 0.05) -> pd.DataFrame:
    """`coef`, `error`, `lower`, `upper`, `t`, `p` and `fixed` by term; NaN for what is withheld.

    With `standardize`, each is per standard deviation of its column, which is taken as known.
    """
    frame = results._coefficients.table(alpha).iloc[1:]
    if standardize:
        scorer, sample = results.estimate.scorer, results.design.sample
        assert isinstance(scorer, Parametric)
        mean, variance = feature_sums(scorer, sample, sample.w) / sample.n, np.zeros(1)
        for rows in blocks(sample.n, len(mean)):
            variance = (
                variance + sample.w[rows] @ (scorer.features(sample.x[rows]) - mean) ** 2 / sample.n
            )
        frame[["coef", "error", "lower", "upper"]] *= np.sqrt(variance)[:, None]
    if wording.withheld(results):
        frame[["lower", "upper", "t", "p"]] = np.nan
    return frame.drop(columns="dof")


def statistic(results: Any, key: str) -> str | int | None:
    """A footer's cell; None for a figure that this fit does not have."""
    if key == "cv_precision":
        return f"{results.cross_validate().precision:.3f}"
    value = getattr(results, {"N": "nobs", "se_type": "cov_type"}.get(key, key), None)
    if isinstance(value, float):
        return f"{value:g}" if key == "tau" else f"{value:.3f}"
    return value if isinstance(value, int | str) else None


def model_view(results: Fitted) -> SimpleNamespace:
    """The names that statsmodels reads from a result's `model`."""
    schema = results.design.schema
    names = results._coefficients.names if results.cov_type else schema.columns
    return SimpleNamespace(
        endog_names=schema.outcome, exog_names=list(names), formula=schema.formula
    )


@dataclass(frozen=True)
class View:
    """A fit in maketables' plug-in format.

    It hides `params`, since maketables takes whatever has them for a statsmodels result.
    """

    results: Fitted

    @property
    def __maketables_coef_table__(self) -> pd.DataFrame:
        names = {"coef": "b", "error": "se", "lower": "ci95l", "upper": "ci95u"}
        return estimates(self.results).drop(columns="fixed").rename(columns=names)

    def __maketables_stat__(self, key: str) -> str | int | None:
        return statistic(self.results, key)

    @property
    def __maketables_depvar__(self) -> str:
        return self.results.design.schema.outcome

    @property
    def __maketables_vcov_info__(self) -> dict[str, str | None]:
        clusters = "+".join(self.results.design.schema.groups) or None
        return {"vcov_type": self.results.cov_type, "clustervar": clusters}

    @property
    def __maketables_stat_labels__(self) -> dict[str, str]:
        return dict(LABELS)

    @property
    def __maketables_default_stat_keys__(self) -> list[str]:
        return ["N", *LABELS]
