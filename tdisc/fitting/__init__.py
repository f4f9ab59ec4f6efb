"""The front door."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

from tdisc.core.parallel import Workers
from tdisc.design import caller_context, prepare
from tdisc.ecosystem import register_stargazer
from tdisc.errors import TdiscError, check_count, check_share
from tdisc.fitting.habits import refuse_cov_habits, refuse_habits
from tdisc.methods import make_method, method_options
from tdisc.methods.effects import with_effects
from tdisc.results.estimation import estimated, warn_of_doubts
from tdisc.results.results import Results
from tdisc.results.settings import Settings, choose_baseline
from tdisc.rule.lazy import is_lazy


def fit(
    formula: str | None = None,
    data: Any = None,
    *,
    tau: float = 0.1,
    method: str = "smoothed",
    baseline: str | None = None,
    outcome: str = "binary",
    positive: Any = None,
    cost: str | None = None,
    treatment: str | None = None,
    treated: Any = None,
    propensity: str | float | None = None,
    controls: str | None = None,
    learner: Any = None,
    weights: str | None = None,
    freq_weights: str | None = None,
    cov_type: str | None = None,
    groups: str | Sequence[str] | None = None,
    replicates: int | None = None,
    normalize: str = "link",
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Results:
    """Find the rule that selects the best share `tau` of the rows.

    The best rows are those with the most positives, the highest mean amount, the most outcome for
    their cost, or the highest mean effect of a treatment.

    Args:
        formula: Such as `"y ~ x1 + log(x2) + C(g)"`. The threshold replaces the intercept.
        data: A pandas or polars frame, a pyarrow table, or a Dask DataFrame, which is read a
            partition at a time. It is never changed.
        tau: The share to select, strictly between 0 and 1.
        method: "smoothed", "lda", "qda", "logit", "gauc", "exact", "maxscore",
            "smoothed_maxscore", "neural" or "auto"; or another baseline: "probit", "ols" or
            "poisson". Amounts, costs and treatments take "smoothed", "exact", "neural", "auto",
            "ols" and "poisson".
        baseline: The method that the rule is compared with: "logit", "probit", "ols" or
            "poisson". By default the logit for a yes or no, and otherwise OLS.
        outcome: "binary" for a yes or no, or "amount" for any number.
        positive: The outcome's label that counts as 1, unless it is 1, true or yes.
        cost: The column of each row's positive cost. `tau` is then a share of the total cost.
        treatment: The two-valued column that says who was treated. The rule then ranks by effect.
        treated: The treatment's label that counts as treated, unless it is 1, true or yes.
        propensity: The known chance of treatment, as a number or a column. Otherwise it is
            estimated from the controls.
        controls: The confounders, as a formula's right-hand side; by default the formula's own.
        learner: A scikit-learn regressor for the treatment's nuisance fits.
        weights: The column of sampling weights. Their scale does not matter.
        freq_weights: The column that counts each row's copies. It is as if they were repeated.
        cov_type: "robust" (HC3), "cluster" (the jackknife, CR3), "cu", "bootstrap" or
            "subsample"; or the textbook "HC0", "HC1", "HC3", "CR1" or "nonrobust". The default
            is valid for the method, and clustered if `groups` is given.
        groups: The column of clusters, or two for two-way clusters. Standard errors, resamples
            and folds respect them.
        replicates: How many resamples: by default 999 for the bootstrap and 200 subsamples.
        normalize: The coefficients' scale. "link": log odds, or the outcome's units.
            "sd": the score has standard deviation 1.
            "unit": they have length 1. "pooled": beta'(S0 + S1)beta = 1. A column's
            name: its coefficient is +1 or -1.
        seed: Drives every random choice. Global random state is never touched.
        n_jobs: joblib's workers for resampling and cross-validation. It changes no number.
        progress: Whether work longer than two seconds shows a bar. By default it does on a
            terminal or in a notebook.
        **options: The method's own, such as `bandwidth` or `u`.

    Returns:
        The fit, whose `summary()` sets it beside the baseline.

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
    if options:
        refuse_habits(options, method_options(method), signature(fit).parameters)
    refuse_cov_habits(cov_type)
    if formula is None or data is None:
        raise TdiscError("Pass a formula and a DataFrame, as in tdisc.fit('y ~ x1 + x2', data=df).")
    check_share("tau", tau)
    check_count("seed", seed, least=0)
    estimator, workers = make_method(method, **options), Workers(n_jobs, progress)
    arguments: dict[str, Any] = {
        "formula": formula,
        "outcome": outcome,
        "positive": positive,
        "weights": weights,
        "freq_weights": freq_weights,
        "groups": groups,
        "cost": cost,
        "treatment": treatment,
        "treated": treated,
        "propensity": propensity,
        "controls": controls,
        "learner": learner,
        "context": caller_context(1),
        "check_width": estimator.check_width,
        "sparse": estimator.sparse,
    }

    def choose(binary: bool) -> Settings:
        rival = choose_baseline(baseline, estimator, binary)
        return Settings(
            estimator, rival, float(tau), int(seed), normalize, cov_type, replicates, workers
        )

    if "stargazer" in sys.modules:  # it reads only the classes that it has been told about
        register_stargazer()
    if is_lazy(data):
        from tdisc.partitioned import fit_partitioned

        results = fit_partitioned(data, arguments, choose)
    else:
        design = prepare(data=data, **arguments)
        settings = choose(design.sample.binary)
        design = replace(design, sample=with_effects(design.sample, seed))
        results = Results(design, settings, estimated(design, settings))
    warn_of_doubts(results._coefficients)
    return results
