"""Arguments that Stata, R, statsmodels and scikit-learn users type, and tdisc's way to say each."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from tdisc.errors import TdiscError

_CLUSTERS = "groups='{column}', which clusters the standard errors and keeps folds whole"
_ERRORS = (
    "cov_type='robust' (the default), 'HC1', 'HC3', 'nonrobust' or 'bootstrap'; for clusters, "
    "groups='{column}'"
)
_ADVICE = {
    "cluster clusters clustervar cluster_var cluster_entity group": _CLUSTERS,
    "vcov vce cov_kwds cov se se_type cov_config robust use_t": _ERRORS,
    "bootstrap boot reps n_boot nboot B R": "cov_type='bootstrap', with replicates=999",
    "random_state rng random_seed set_seed": "seed={number}",
    "subset if_ where query mask": "a filtered frame, as in tdisc.fit(formula, df[df.year > 2000])",
    "family link distribution model estimator": (
        "method='logit', 'probit', 'ols' or 'poisson' for that model, or baseline= to compare a "
        "rule with it; a numeric outcome needs outcome='amount'"
    ),
    "sample_weight sample_weights weight w pweight pweights pw aweight aweights aw var_weights": (
        "weights='{column}', the name of the column of sampling weights"
    ),
    "fweight fweights fw freq frequency freq_weight": (
        "freq_weights='{column}', the name of the column that counts each row's copies"
    ),
    "weights_type": "weights='w' for sampling weights, or freq_weights='n' for counts",
    "absorb fe fixef fixed_effects entity_effects time_effects": (
        "a bar in the formula, as in 'y ~ x | {column}', or the term C({column}) to see the effects"
    ),
    "df dataframe frame dataset": "data=, as in tdisc.fit('y ~ x1 + x2', data=df)",
    "fml X x y endog exog": "a formula and a frame, as in tdisc.fit('y ~ x1 + x2', df)",
    "missing na_action na_rm dropna": (
        "no argument: rows with a missing value are dropped, and res.design.dropped counts them"
    ),
    "intercept fit_intercept noconstant nocons hasconst": (
        "no argument: the threshold plays the intercept's part"
    ),
    "offset exposure": "a term in the formula, as in log({column}), or cost='{column}' for a rate",
    "pos_label event": "positive={value}",
    "treat treatment_col W D": "treatment='{column}'",
    "pscore ps W_hat": "propensity=, a number or the name of a column",
    "confounders covariates": "controls='x1 + x2'",
    "top share quantile k top_k budget": "tau=0.1 for a share, or select(new, n=500) for a count",
    "level conf_level alpha": "res.conf_int(alpha=0.05), after the fit",
    "cv folds nfolds": "res.cross_validate(cv=5) or res.summary(cv=5), after the fit",
    "disp verbose quietly": "progress=False or True",
    "class_weight": "tau, which sets the share selected, so a rare outcome needs no class weights",
}
_SPELLINGS = {name: advice for names, advice in _ADVICE.items() for name in names.split()}
_COV_TYPES = {
    "cr3 crv3 jackknife clustered": "cluster",
    "cr1 crv1": "CR1",
    "hetero hc1": "HC1",
    "iid oim": "nonrobust",
}
#: Words that name a kind of errors, as in vce="robust", and so no column.
_KINDS = ("robust", "hetero", "iid", "cluster", "bootstrap", "hc", "crv")


def refuse_habits(options: Mapping[str, Any], own: Collection[str], known: Collection[str]) -> None:
    """Refuse an option that is not the method's `own`, if it stands for one of `fit`'s `known`."""
    for name, value in options.items():
        if name in own:
            continue
        if advice := _SPELLINGS.get(name):
            number = value if isinstance(value, int) else 0
            advice = advice.format(column=_column(value), number=number, value=_short(value))
            raise TdiscError(f"tdisc.fit has no argument {name!r}. Use {advice}.")
        if close := get_close_matches(name, [*known, *own], n=1, cutoff=0.8):
            raise TdiscError(f"Unknown option {name!r}. Did you mean {close[0]}=?")


def refuse_cov_habits(cov_type: Any) -> None:
    """Refuse another name for one of tdisc's kinds of errors, such as the summary's own "CR3"."""
    for names, ours in _COV_TYPES.items():
        if str(cov_type).lower() in names.split() and cov_type != ours:
            raise TdiscError(f"Unknown cov_type {cov_type!r}. Write cov_type={ours!r} for it.")


def _column(value: Any) -> str:
    """The column that the user seems to mean: "firm", "cluster firm", df.firm, {"CRV1": "firm"}."""
    if isinstance(value, Mapping | list | tuple) and value:
        value = next(iter(value.values() if isinstance(value, Mapping) else value))
    name = getattr(value, "name", value)
    words = name.replace("~", " ").split() if isinstance(name, str) else []
    return words[-1] if words and words[-1].lower().rstrip("0123") not in _KINDS else "column"


def _short(value: Any) -> str:
    return repr(value) if isinstance(value, str | int) else "'yes'"
