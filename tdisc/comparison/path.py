"""Held-out figures against the share selected: refitting at each share, or cutting one ranking."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tdisc.comparison.contest import cross_validation
from tdisc.comparison.crossval import averaged
from tdisc.comparison.figures import Judge, Standing, columns, standings
from tdisc.comparison.holdout import judged_sample, ranked, with_baseline
from tdisc.comparison.protocols import Fit, rule_of
from tdisc.comparison.splits import AUTO
from tdisc.core.scorers import Parametric
from tdisc.errors import TdiscError, check_share

DEFAULT_SHARES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
CURVE_SHARES = (0.01, 0.02, 0.03, 0.05, 0.075, *(k / 20 for k in range(2, 20)))

_FEWEST_ROWS = 5
_BASELINE = ("precision", "value", "lower", "upper", "lift", "excess")


def tau_path(fit: Fit, taus: Iterable[float] | None, cv: Any, alpha: float) -> pd.DataFrame:
    """The rule refitted and cross-validated at each share."""
    check_share("alpha", alpha)
    shares = _shares(taus, DEFAULT_SHARES, fit.design.sample.n)
    name, rows = fit.method.name, []
    kept: dict[Any, Any] = {}
    for tau in shares:
        own = fit if tau == fit.tau else fit.refit(tau=tau)
        validation, reference = cross_validation({name: own}, cv)
        folds = validation.folds
        # A splitter may shuffle anew each time that it is asked, and an iterator is spent.
        cv = cv if folds.own is None else folds
        # On a large sample the folds depend on tau. Only the latest ones' rankings are kept.
        key = own.design.sample, folds.count, folds.thinning
        kept = {key: kept.get(key, {})}
        found, _ = replace(validation, kept=kept[key]).settle(reference, tau, auc=False)
        row = _side_by_side(found, name, reference, validation.judge, alpha)
        row |= {"in_sample": own.value, "threshold": own.threshold}
        if isinstance(own.estimate.scorer, Parametric):
            row |= own.params.add_prefix("coef_").to_dict()
        rows.append(row)
    return pd.DataFrame(rows, pd.Index(shares, name="tau"))


def curve(
    fit: Any,
    newdata: Any = None,
    taus: Iterable[float] | None = None,
    cv: Any = AUTO,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """One ranking cut at each share, on `newdata` or else cross-validated.

    `excess` against tau is the TOC curve (Yadlowsky and others 2025). `qini` is tau times it: the
    gain over a random selection of the same size, per row of the population.

    Args:
        fit: Results, or with `newdata` a rule.

    Returns:
        A row per share, with the held-out columns of `Results.path` and `qini`, `qini_lower`,
        `qini_upper`, `baseline_qini` and `overall`. The limits are pointwise.
    """
    check_share("alpha", alpha)
    rule = rule_of(fit)
    if newdata is None:
        validation, reference = cross_validation({rule.method: fit}, cv)
        draws = list(validation.draws())
    else:
        rules, reference = with_baseline({rule.method: rule})
        sample = judged_sample(rule.schema, newdata, rule.seed)
        judge = Judge.of(sample)
        draws = [(judge, ranked({k: one._score(sample.x) for k, one in rules.items()}, judge))]
    judge = draws[0][0]
    shares = _shares(taus, sorted({*CURVE_SHARES, rule.tau}), len(judge.w))
    rows = []
    for tau in shares:
        found: dict[str, Standing] = {}
        for count, (own, held) in enumerate(draws, 1):
            found = averaged(found, standings(own, held, reference, tau, auc=False), count)
        row = _side_by_side(found, rule.method, reference, judge, alpha)
        rows.append(row | {"overall": found[reference]["overall"].value})
    frame = pd.DataFrame(rows, pd.Index(shares, name="tau"))
    for name in ("excess", "excess_lower", "excess_upper", "baseline_excess"):
        frame[name.replace("excess", "qini")] = frame[name] * np.array(shares)
    return frame


def usable(shares: Iterable[float], n: int) -> list[float]:
    """The shares of `n` rows that select enough of them to be offered unasked."""
    return [tau for tau in shares if tau * n >= _FEWEST_ROWS]


def _shares(taus: Iterable[float] | None, default: Iterable[float], n: int) -> list[float]:
    taus = usable(default, n) if taus is None else taus
    shares = list(taus) if isinstance(taus, Iterable) else [taus]
    if not shares:
        raise TdiscError("The path needs at least one share. Pass taus, such as [0.1, 0.2].")
    for tau in shares:
        check_share("tau", tau)
    return [float(tau) for tau in shares]


def _side_by_side(
    found: Mapping[str, Standing], name: str, reference: str, judge: Judge, alpha: float
) -> dict[Any, float]:
    """The baseline's figures go under "baseline_", and a logit's under "logit_" as well."""
    own, other = (columns(found[key], judge, alpha) for key in (name, reference))
    prefixes = ["logit"] * (reference == "logit") + ["baseline"]
    return own | {f"{p}_{key}": other[key] for p in prefixes for key in _BASELINE if key in other}
