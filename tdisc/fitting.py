"""The front door."""

import sys
from typing import Any

from tdisc.core.parallel import Workers
from tdisc.design import caller_context, prepare
from tdisc.ecosystem import register_stargazer
from tdisc.errors import check_count, check_share
from tdisc.methods import make_method
from tdisc.results.results import Results, fit_design
from tdisc.results.settings import Settings, choose_baseline


def fit(
    formula: str,
    data: Any,
    *,
    tau: float = 0.1,
    method: str = "smoothed",
    baseline: str | None = None,
    positive: Any = None,
    weights: str | None = None,
    cov_type: str | None = None,
    groups: str | None = None,
    replicates: int | None = None,
    normalize: str = "sd",
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Results:
    """Find the rule that selects a share `tau` of the rows with the most positives in it.

    Args:
        formula: Such as `"y ~ x1 + log(x2) + C(g)"`. The threshold replaces the intercept.
        data: A pandas or polars frame, or a pyarrow table. It is never changed.
        tau: The share to select, strictly between 0 and 1.
        method: "smoothed", "lda", "qda", "logit", "gauc", "exact", "maxscore",
            "smoothed_maxscore", "neural" or "auto".
        baseline: The method that the rule is compared with: "logit", "probit", "ols" or
            "poisson". By default the logit for a yes or no, and otherwise OLS.
        positive: The outcome's label that counts as 1, unless it is 1, true or yes.
        weights: The column of sampling weights. Their scale does not matter.
        cov_type: "robust", "cluster", "cu", "bootstrap" or "subsample". The default is
            valid for the method, and clustered if `groups` is given.
        groups: The column of clusters. Standard errors, resamples and folds respect them.
        replicates: How many resamples: by default 999 for the bootstrap and 200 subsamples.
        normalize: The coefficients' scale. "sd": the score has standard deviation 1.
            "unit": they have length 1. "pooled": beta'(S0 + S1)beta = 1. A column's
            name: its coefficient is +1 or -1.
        seed: Drives every random choice. Global random state is never touched.
        n_jobs: joblib's workers for resampling and cross-validation. It changes no number.
        progress: Whether work longer than two seconds shows a bar. By default it does on a
            terminal or in a notebook.
        **options: The method's own, such as `bandwidth` or `u`.

    Raises:
        TdiscError: For bad input, naming the cause and the remedy.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example1(), tau=0.1)
        >>> res.precision > res.logit.precision
        True
        >>> int(res.select().sum())
        600
    """
    check_share("tau", tau)
    check_count("seed", seed, least=0)
    estimator, workers = make_method(method, **options), Workers(n_jobs, progress)
    context = caller_context(1)
    design = prepare(
        formula, data, positive=positive, weights=weights, groups=groups, context=context
    )
    rival = choose_baseline(baseline, design.sample)
    settings = Settings(
        estimator, rival, float(tau), seed, normalize, cov_type, replicates, workers
    )
    if "stargazer" in sys.modules:  # it reads only the classes that it has been told about
        register_stargazer()
    return fit_design(design, settings)
