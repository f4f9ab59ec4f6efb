"""The statsmodels logit on a design's rows and columns."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design import Design
from tdisc.errors import TdiscError


def fit_baseline(design: Design) -> Any:
    """`Logit`, or a binomial `GLM` with robust errors where there are sampling weights."""
    from statsmodels.discrete.discrete_model import Logit
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    sample, schema, index = design.sample, design.schema, design.index[design.rows]
    y = pd.Series(sample.y, index, name=schema.outcome)
    x = pd.DataFrame(sample.x, index, list(schema.columns))
    x.insert(0, "Intercept", 1.0, allow_duplicates=True)
    errors: dict[str, Any] = {} if schema.weights is None else {"cov_type": "HC0"}
    if sample.groups is not None:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": sample.groups}}
    # The caller reports separation once, in the package's own words.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            if schema.weights is None:
                return Logit(y, x).fit(disp=False, **errors)
            return GLM(y, x, Binomial(), var_weights=sample.w).fit(**errors)
        except np.linalg.LinAlgError:
            raise TdiscError(
                "statsmodels cannot fit this logit, most likely because it has no finite "
                "estimate. The `logit` attribute still ranks the rows by one."
            ) from None
