"""Manski's and Horowitz's own rule: its gains, its threshold, and whether the data pin it down."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate
from tdisc.numerics.arrays import Array


def gains(sample: Sample, alpha: float) -> Array:
    """What selecting each row earns. It is zero on average where P(y = 1 | x) = 1 - alpha."""
    return (2 * sample.y - 1) - (1 - 2 * alpha)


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
            "Alpha": f"{self.alpha:.4g}",
            "Own threshold": f"{self.own_threshold * scale:.4g}" if finite else "none",
            "Own share selected": f"{self.own_share:.1%}",
            **super().facts(sample, scale),
        }


def unidentified(sample: Sample, alpha: float, selected: Array) -> str | None:
    """Why the direction cannot be trusted, unless the response rate clearly crosses 1 - alpha.

    Each side of the boundary must differ from 1 - alpha by more than a search over
    half-spaces finds by chance. Otherwise the best rule may be to select nobody, or everybody,
    and every direction can do that.
    """
    rank = len(sample.tame_moments.independent)
    excess = sample.w * (sample.y - (1 - alpha))
    chance = chdtri(rank + 1, 0.05) * alpha * (1 - alpha)
    for side, sign, word in ((selected, 1, "above"), (~selected, -1, "below")):
        if sign * (excess @ side) <= np.sqrt(chance * (sample.w**2 @ side)):
            return (
                f"At alpha={alpha:g} the rule seeks the rows whose response rate is above "
                f"{1 - alpha:.3g}, but no half-space has a rate clearly {word} that, so the "
                f"direction is not identified. {_remedy(sample.rate, alpha)}"
            )
    return None


def _remedy(rate: float, alpha: float) -> str:
    if not 0 < rate < 1 or abs(1 - alpha - rate) < 0.1 * rate * (1 - rate):
        return "The columns say too little about the outcome for this estimator."
    balanced = round(1 - rate, 1 - int(np.floor(np.log10(min(rate, 1 - rate)))))
    return (
        f"Use alpha={balanced}, which puts the boundary at the mean response, or method='smoothed'."
    )
