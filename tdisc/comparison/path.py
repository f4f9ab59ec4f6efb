"""The rule and its held-out precision at each share, for choosing a budget."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from tdisc.comparison.contest import paired_figures
from tdisc.comparison.heldout import cross_score
from tdisc.comparison.splits import make_splits
from tdisc.core.scorers import Parametric
from tdisc.errors import TdiscError
from tdisc.methods.logit import Logit

if TYPE_CHECKING:
    from tdisc.results.results import Results

DEFAULT_SHARES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


def tau_path(
    results: "Results", taus: Iterable[float] | None, cv: Any, alpha: float
) -> pd.DataFrame:
    design = results.design
    if taus is None:
        taus = [tau for tau in DEFAULT_SHARES if tau * results.nobs >= 5]
    fits = [results if tau == results.tau else results.refit(tau=tau) for tau in taus]
    if not fits:
        raise TdiscError("The path needs at least one share. Pass taus, such as [0.1, 0.2].")
    splits = make_splits(cv, design.sample, design.rows, len(design.index), results.seed)
    candidates = [
        replace(results._coefficients.candidate, method=Logit()),
        *(fit._coefficients.candidate for fit in fits),
    ]
    logit, *held = cross_score(candidates, splits, results._workers)
    rows = []
    for fit, scores in zip(fits, held, strict=True):
        figures = paired_figures({"rule": scores, "logit": logit}, "logit", fit.tau, alpha)
        own = figures.filter(regex="^(?!auc)").iloc[0]
        reference = figures[["precision", "lower", "upper", "lift"]].iloc[1]
        row = {**own, **reference.add_prefix("logit_")}
        row |= {"in_sample": fit.precision, "threshold": fit.threshold}
        if isinstance(fit.estimate.scorer, Parametric):
            row |= fit.params.add_prefix("coef_").to_dict()
        rows.append(row)
    return pd.DataFrame(rows, pd.Index([fit.tau for fit in fits], name="tau"))
