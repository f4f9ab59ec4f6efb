"""Fits in other packages' tables: statsmodels' `summary_col`, maketables and stargazer."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import pandas as pd

from tdisc.rule.rule import FittedRule
from tdisc.tables import terms

if TYPE_CHECKING:
    from tdisc.results.results import Results

_LABELS = {
    "tau": "Share selected (tau)",
    "se_type": "Standard errors",
    "precision": "Precision, in sample",
    "cv_precision": "Precision, held out",
}


def _statistic(results: Any, key: str) -> str | int | None:
    """A footer's cell; None for a figure that this fit does not have."""
    if key == "cv_precision":
        return f"{results.cross_validate().precision:.3f}"
    value = getattr(results, {"N": "nobs", "se_type": "cov_type"}.get(key, key), None)
    if isinstance(value, float):
        return f"{value:g}" if key == "tau" else f"{value:.3f}"
    return value if isinstance(value, int | str) else None


def model_view(results: "Results") -> SimpleNamespace:
    """The names that statsmodels reads from a result's `model`."""
    schema = results.design.schema
    names = results.params.index if results.cov_type else schema.columns
    return SimpleNamespace(
        endog_names=schema.outcome, exog_names=list(names), formula=schema.formula
    )


@dataclass(frozen=True)
class View:
    """A fit in maketables' plug-in format.

    It hides `params`, since maketables takes whatever has them for a statsmodels result.
    """

    results: "Results"

    @property
    def __maketables_coef_table__(self) -> pd.DataFrame:
        names = {"coef": "b", "error": "se", "lower": "ci95l", "upper": "ci95u"}
        return terms.estimates(self.results).drop(columns="fixed").rename(columns=names)

    def __maketables_stat__(self, key: str) -> str | int | None:
        return _statistic(self.results, key)

    @property
    def __maketables_depvar__(self) -> str:
        return self.results.design.schema.outcome

    @property
    def __maketables_vcov_info__(self) -> dict[str, str | None]:
        clusters = "+".join(self.results.design.schema.groups) or None
        return {"vcov_type": self.results.cov_type, "clustervar": clusters}

    @property
    def __maketables_stat_labels__(self) -> dict[str, str]:
        return dict(_LABELS)

    @property
    def __maketables_default_stat_keys__(self) -> list[str]:
        return ["N", *_LABELS]


def view(results: "Results") -> View:
    """What `maketables.ETable` needs to show tau and the precision under the coefficients."""
    return View(results)


def _for_stargazer(results: "Results") -> dict[str, Any]:
    frame = terms.estimates(results)
    # stargazer prints nothing for None, but three stars for a p-value of NaN.
    cells = frame.astype(object).where(frame.notna(), None)
    return {
        "dependent_variable": results.design.schema.outcome,
        "cov_names": list(frame.index),
        "cov_values": cells["coef"],
        "cov_std_err": cells["error"],
        "p_values": cells["p"],
        "conf_int_low_values": cells["lower"],
        "conf_int_high_values": cells["upper"],
        "nobs": results.nobs,
        "resid_std_err": None,
        "f_statistic": None,
    }


def register_stargazer() -> None:
    """Teach stargazer to read fits, so that `Stargazer([res])` works."""
    from stargazer.translators import register_class

    register_class(FittedRule, _for_stargazer)


def stargazer(results: Sequence[Any]) -> Any:
    """A `Stargazer` of these fits, with rows for tau and the precision.

    statsmodels results may be among them.
    """
    from stargazer.stargazer import Stargazer

    register_stargazer()
    table = Stargazer(list(results))
    names = (name for model in table.model_data for name in model["cov_names"])
    table.covariate_order(list(dict.fromkeys(names)))
    for key, label in _LABELS.items():
        cells = [_statistic(fit, key) if isinstance(fit, FittedRule) else "" for fit in results]
        table.add_line(label, cells, "fb")
    return table
