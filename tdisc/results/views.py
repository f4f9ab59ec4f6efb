"""A fit as other packages' table makers read it."""

from dataclasses import dataclass
from types import SimpleNamespace

import pandas as pd

from tdisc.comparison.words import measure, opening
from tdisc.errors import TdiscError
from tdisc.results.estimates import estimates
from tdisc.results.interpretation import variance
from tdisc.results.protocol import Fitted
from tdisc.results.terms import reported


def slopes(fit: Fitted) -> pd.DataFrame:
    """The rows of `estimates` without the intercept and the fixed effects."""
    if not fit.cov_type:
        raise TdiscError(f"A {fit.method.name!r} rule has no coefficients. Use tdisc.table.")
    frame = estimates(fit).iloc[1:]
    return frame.iloc[reported(fit.design.schema, len(frame))]


def footer_labels(fit: Fitted) -> dict[str, str]:
    """The rows to put under the coefficients, by their keys for `statistic`."""
    name = measure(fit.design.schema)
    key = "precision" if name == "precision" else "value"
    return {
        "tau": "Share selected (tau)",
        "se_type": "Standard errors",
        key: f"{opening(name)}, in sample",
        f"cv_{key}": f"{opening(name)}, held out",
    }


def statistic(fit: Fitted, key: str) -> str | int | None:
    """A footer's cell; None for a figure that this fit does not have."""
    if key == "se_type":
        return variance(fit).partition(",")[0]
    if key.startswith("cv_"):
        value = getattr(fit.cross_validate(), key.removeprefix("cv_"), None)
    else:
        value = getattr(fit, "nobs" if key == "N" else key, None)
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
        return slopes(self.results).drop(columns=["fixed", "dof"]).rename(columns=names)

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
        return footer_labels(self.results)

    @property
    def __maketables_default_stat_keys__(self) -> list[str]:
        return ["N", *footer_labels(self.results)]
