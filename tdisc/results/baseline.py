"""The baseline as a statsmodels result, which reads new data through the fit's formula."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design import Design, Schema
from tdisc.design.layout import check_plain
from tdisc.errors import TdiscError
from tdisc.inference.cov_types import FORMULAS
from tdisc.results.coefficients import Coefficients


def fit_baseline(design: Design, fit: Coefficients) -> Any:
    """statsmodels' model at the estimate of `fit`, with the same covariance."""
    fit, schema, index = fit.on_link, design.schema, design.index[design.rows]
    if fit.scale.note:
        raise TdiscError(
            f"{fit.scale.note} statsmodels cannot fit it; `baseline_rule` still ranks the rows."
        )
    sample = fit.candidate.sample
    check_plain(sample.n, sample.p, "statsmodels", "Use `baseline_rule`, which is the same fit.")
    y = pd.Series(sample.gain, index, name=schema.outcome)
    x = pd.DataFrame(np.asarray(sample.x), index, list(schema.columns))
    x.insert(0, "Intercept", 1.0, allow_duplicates=True)
    w = None if sample.w.min() == sample.w.max() else sample.w
    # The caller reports separation once, in the package's own words.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        result = _fitted(fit.candidate.method.name, y, x, w, fit.theta)
    inner = result._results
    inner._transform_predict_exog = _ThroughFormula(schema)
    inner.get_prediction = partial(_get_prediction, inner)
    if fit.cov_type != "nonrobust":
        inner.cov_params_default, inner.use_t = fit.uncertainty.cov, False
        inner.cov_type = {"robust": "HC3", "cluster": "CR3"}.get(str(fit.cov_type), fit.cov_type)
        formula = FORMULAS[str(fit.cov_type)].partition(",")[0]
        inner.cov_kwds = {"use_t": False, "description": f"Standard errors: {formula}."}
    return result


def _fitted(name: str, y: pd.Series, x: pd.DataFrame, w: Any, start: Any) -> Any:
    from statsmodels.discrete.discrete_model import Logit, Poisson, Probit
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS

    if name == "ols":
        return (OLS(y, x) if w is None else WLS(y, x, w)).fit(method="qr")
    # The start has converged, and statsmodels' own test of that depends on the columns' units.
    options = {"start_params": start, "method": "newton", "disp": False, "tol": 1e300}
    if w is None:
        return {"logit": Logit, "probit": Probit, "poisson": Poisson}[name](y, x).fit(**options)
    link = families.links.Probit() if name == "probit" else None
    family = families.Poisson() if name == "poisson" else families.Binomial(link)
    return GLM(y, x, family, var_weights=w).fit(max_start_irls=0, **options)


@dataclass(frozen=True)
class _ThroughFormula:
    """Stands in for the step in which statsmodels turns new data into a design matrix."""

    schema: Schema

    def __call__(self, exog: Any, transform: bool = True) -> tuple[Any, Any]:
        if exog is None:
            return None, None
        columns = ["Intercept", *self.schema.columns]
        if isinstance(exog, pd.DataFrame) and set(columns) <= set(exog.columns):
            return exog[columns].to_numpy(float), exog.index
        if not transform or isinstance(exog, np.ndarray | list):
            return np.atleast_2d(np.asarray(exog, dtype=float)), getattr(exog, "axes", [None])[0]
        x, rows, index = self.schema.matrix(exog)
        matrix = np.full((len(index), len(columns)), np.nan)
        matrix[rows, 0], matrix[rows, 1:] = 1, x
        return matrix, index


def _get_prediction(result: Any, exog: Any = None, **options: Any) -> Any:
    """statsmodels does not take that step here."""
    matrix, index = result._transform_predict_exog(exog, options.pop("transform", True))
    options = {"row_labels": index} | options
    return type(result).get_prediction(result, matrix, transform=False, **options)
