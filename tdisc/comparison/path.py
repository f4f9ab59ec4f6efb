"""Held-out figures against the share selected: refitting at each share, or cutting one ranking."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tdisc.comparison.contest import compare, cross_validation
from tdisc.comparison.crossval import Draw, averaged
from tdisc.comparison.figures import Judge, Standing, columns, standings
from tdisc.comparison.holdout import judged_sample, ranked, with_baseline
from tdisc.comparison.protocols import Fit, rule_of
from tdisc.comparison.splits import AUTO
from tdisc.core.scorers import Parametric
from tdisc.errors import TdiscError, check_share

DEFAULT_SHARES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
CURVE_SHARES = (0.01, 0.02, 0.03, 0.05, 0.075, *(k / 20 for k in range(2, 20)))

_FEWEST_ROWS = 5  # selected, at a share that the user did not ask for
_BASELINE = ("precision", "value", "lower", "upper", "lift", "excess")


def tau_path(fit: Fit, taus: Iterable[float] | None, cv: Any, alpha: float) -> pd.DataFrame:
    """The rule refitted and cross-validated at each share."""
    shares = _shares(taus, DEFAULT_SHARES, fit.design.sample.n)
    # An iterator of splits would be spent by the first share.
    cv = list(cv) if hasattr(cv, "__next__") else cv
    rows = []
    for tau in shares:
        own = fit if tau == fit.tau else fit.refit(tau=tau)
        found = compare(own, cv, alpha=alpha)
        figures = found.models.filter(regex="^(?!auc)").to_dict("index")
        row = _side_by_side(
            figures[found.models.index[0]], figures[found.reference], fit._baseline.name
        )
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
        found = _standings(draws, reference, tau)
        own, other = (columns(found[name], judge, alpha) for name in (rule.method, reference))
        rows.append(
            _side_by_side(own, other, reference) | {"overall": found[reference]["overall"].value}
        )
    frame = pd.DataFrame(rows, pd.Index(shares, name="tau"))
    for name in ("excess", "excess_lower", "excess_upper", "baseline_excess"):
        frame[name.replace("excess", "qini")] = frame[name] * np.array(shares)
    return frame if rule.schema.treatment is None else frame.filter(regex="^(?!.*lift)")


def _standings(draws: list[Draw], reference: str, tau: float) -> dict[str, Standing]:
    mean: dict[str, Standing] = {}
    for count, (judge, held) in enumerate(draws, 1):
        mean = averaged(mean, standings(judge, held, reference, tau, auc=False), count)
    return mean


def _shares(taus: Iterable[float] | None, default: Iterable[float], n: int) -> list[float]:
    if taus is None:
        taus = [tau for tau in default if tau * n >= _FEWEST_ROWS]
    shares = list(taus) if isinstance(taus, Iterable) else [taus]
    if not shares:
        raise TdiscError("The path needs at least one share. Pass taus, such as [0.1, 0.2].")
    for tau in shares:
        check_share("tau", tau)
    return [float(tau) for tau in shares]


def _side_by_side(
    own: Mapping[Any, float], other: Mapping[Any, float], baseline: str
) -> dict[Any, float]:
    """The baseline's figures go under "baseline_", and a logit's under "logit_" as well."""
    prefixes = ["logit"] * (baseline == "logit") + ["baseline"]
    beside = {f"{p}_{name}": other[name] for p in prefixes for name in _BASELINE if name in other}
    return {**own, **beside}
