"""Manski's and Horowitz's own rule: its gains, its threshold, and whether the data pin it down."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate
from tdisc.methods.smoothed import Smoothed
from tdisc.numerics.arrays import Array

_NEAR = 0.5  # the rows within this share of tau of the threshold give the rate on the boundary


def gains(sample: Sample, alpha: float) -> Array:
    """What selecting each row earns. It is zero on average where P(y = 1 | x) = 1 - alpha."""
    return (2 * sample.y - 1) - (1 - 2 * alpha)


def alpha_for(sample: Sample, tau: float, seed: int) -> float:
    """The alpha at which the rule selects about tau: 1 less the rate on a top-tau boundary.

    That rate is read from an isotonic regression on the smoothed rule's score. Along this score,
    the best free threshold lies where the regression crosses it.
    """
    from scipy.optimize import isotonic_regression  # slow to import

    score = Smoothed().for_folds().fit(sample, tau, seed).scorer(sample.x)
    level = np.unique(-score, return_inverse=True)[1]
    mass = np.bincount(level, sample.w)
    rates = isotonic_regression(
        np.bincount(level, sample.w * sample.y) / mass, weights=mass, increasing=False
    ).x
    reach = _NEAR * min(tau, 1 - tau)
    ends = np.array([tau - reach, tau + reach]) * sample.n
    low, high = np.interp(ends, np.append(0, mass.cumsum()), np.append(0, (mass * rates).cumsum()))
    # Half a row of each outcome keeps alpha off 0 and 1 where the outcomes are separated.
    return rounded(1 - (high - low + 0.5) / (ends[1] - ends[0] + 1), digits=3)


def rounded(share: float, digits: int) -> float:
    """To this many digits of the share or its complement, whichever is smaller."""
    return round(float(share), digits - 1 - int(np.floor(np.log10(min(share, 1 - share)))))


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnRuleEstimate(Estimate):
    """A score with a threshold of its own.

    Attributes:
        own_threshold: In the scorer's units; infinite if the rule selects nobody or everybody.
        own_share: The weighted share of rows at or above it.
    """

    scorer: Linear
    alpha: float
    own_threshold: float
    own_share: float

    def boundary_share(self, tau: float) -> float | None:
        return self.own_share if 0 < self.own_share < 1 - 1e-9 else None

    def weights(self, sample: Sample) -> Array:
        return sample.tame_w

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        finite = np.isfinite(self.own_threshold)
        return {
            "Alpha": f"{self.alpha:.8g}",
            "Own threshold": f"{self.own_threshold * scale:.4g}" if finite else "none",
            "Own share selected": f"{self.own_share:.1%}",
            **super().facts(sample, scale),
        }


def unidentified(sample: Sample, alpha: float | None, selected: Array) -> str | None:
    """Why the direction cannot be trusted, unless the response rate clearly crosses 1 - alpha.

    Each side of the boundary must differ from 1 - alpha by more than a search over
    half-spaces finds by chance. Otherwise the best rule may be to select nobody, or everybody,
    and every direction can do that. An alpha of None was chosen so that the rule selects some
    rows, and then the smaller side need only differ from the mean response.
    """
    rank, rate = len(sample.tame_moments.independent), sample.rate
    level = rate if alpha is None else 1 - alpha
    excess = sample.w * (sample.y - level)
    chance = chdtri(rank + 1, 0.05) * level * (1 - level)
    sides = [(selected, 1, "above"), (~selected, -1, "below")]
    if alpha is None:
        sides = [min(sides, key=lambda side: sample.w @ side[0])]
    for side, sign, word in sides:
        if sign * (excess @ side) > np.sqrt(chance * (sample.w**2 @ side)):
            continue
        seeks = "The rule" if alpha is None else f"At alpha={alpha:.8g} the rule"
        remedy = "The columns say too little about the outcome for this estimator."
        if 0 < rate < 1 and abs(level - rate) >= 0.1 * rate * (1 - rate):
            remedy = (
                f"Use alpha={rounded(1 - rate, digits=2)}, which puts the boundary at the mean "
                "response, or method='smoothed'."
            )
        return (
            f"{seeks} seeks the rows whose response rate is above {level:.3g}, but no half-space "
            f"has a rate clearly {word} that, so the direction is not identified. {remedy}"
        )
    return None
