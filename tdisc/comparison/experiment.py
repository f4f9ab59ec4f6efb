"""The effect in the top tau of any model's scores, in an experiment."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tdisc import metrics
from tdisc.comparison.figures import Judge, excess, standings
from tdisc.comparison.intervals import Clusters
from tdisc.comparison.ranks import HeldOut, Ranks
from tdisc.errors import TdiscError, check_share
from tdisc.methods.effects import doubly_robust


@dataclass(frozen=True)
class Effect:
    """What `effect_at` returns.

    Attributes:
        value: The mean effect in the top tau, with its standard error `value_se`.
        excess: That less the average effect: the TOC of Yadlowsky and others (2025). It has
            `excess_se` and a two-sided `excess_pvalue`.
        average: The mean effect over all rows, with `average_se`.
    """

    value: float
    value_se: float
    excess: float
    excess_se: float
    excess_pvalue: float
    average: float
    average_se: float


def effect_at(
    y: ArrayLike,
    treated: ArrayLike,
    score: ArrayLike,
    tau: float,
    propensity: ArrayLike | None = None,
) -> Effect:
    """The mean effect of a randomised treatment in the top tau of the rows, ranked by `score`.

    It averages doubly robust scores that use each arm's mean outcome. Rows tied at the threshold
    share the places that are left. The errors hold if the scores were fitted on other rows.

    Args:
        y: The outcome: any amount, or 0/1.
        treated: 0/1 or booleans.
        score: Any model's scores, matched to `y` by position; higher is selected first.
        tau: The share to select, strictly between 0 and 1.
        propensity: The chance of treatment, as a number or one for each row. By default it is
            the share treated.

    Returns:
        An `Effect`, with `.value`, `.excess` and `.excess_se`.

    Examples:
        >>> import tdisc
        >>> y, treated = [5, 1, 7, 3, 2, 2, 4, 4], [1, 0] * 4
        >>> found = tdisc.effect_at(y, treated, score=[1, 1, 1, 1, 0, 0, 0, 0], tau=0.5)
        >>> round(found.value, 6), round(found.excess, 6)
        (4.0, 2.0)
    """
    check_share("tau", tau)
    outcome, arm, scores = metrics.vectors(y=y, treated=treated, score=score)
    metrics.check_binary("treated", arm, "Pass a comparison, such as arm == 'mail'.")
    if arm.min() == arm.max():
        raise TdiscError(f"treated is {arm[0]:g} in every row. An effect needs both arms.")
    known = arm.mean() if propensity is None else propensity
    known = known if np.ndim(known) else np.full(len(arm), known)
    _, chance = metrics.vectors(y=y, propensity=known)
    for extreme in (chance.min(), chance.max()):
        check_share("propensity", float(extreme))
    gain = doubly_robust(outcome, arm, chance, outcome[arm == 0].mean(), outcome[arm == 1].mean())
    judge = Judge(gain, np.full(len(gain), 1 / len(gain)), Clusters(), binary=False)
    found = standings(judge, {"": HeldOut(Ranks.of(scores, judge.w))}, "", tau)[""]
    value, gap, mean = found["value"], excess(found, judge), found["overall"]
    return Effect(
        value.value, value.error, gap.value, gap.error, gap.pvalue(), mean.value, mean.error
    )
