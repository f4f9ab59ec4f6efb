"""A fitted generalized-AUC rule, and what summaries, plots and standard errors read from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.density import Density, LogDensity, default_bandwidth
from tdisc.methods.gauc.diagnostics import Diagnostics, diagnose
from tdisc.methods.gauc.efficiency import VarianceTerms
from tdisc.methods.gauc.log_odds import LogOddsStep
from tdisc.methods.gauc.rules import Solution
from tdisc.methods.gauc.sandwich import closed_form, linearized
from tdisc.methods.gauc.utilities import SmoothStep
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations


@dataclass(frozen=True, eq=False, kw_only=True)
class GaucRule(Estimate):
    """The rule alone, which is all that a fold or a resample needs. beta'S beta = 1."""

    scorer: Linear
    solution: Solution
    tame: bool

    def weights(self, sample: Sample) -> Array:
        return sample.tame_w if self.tame else sample.w


@dataclass(frozen=True, eq=False, kw_only=True)
class GaucEstimate(GaucRule):
    """The rule with its inference.

    Attributes:
        u: The name of U.
        c_u: Komori's variance factor: with equal classes that meet (A) and (B), the
            direction's covariance is c_u (S^-1 - beta beta') / n.
        efficiency: The variance of Fisher's direction over this one's, under (A) and (B),
            for these class sizes.
        rho: The mean difference in scores between the classes, where beta'S beta = 1.
    """

    u: str
    c_u: float
    efficiency: float
    rho: float
    here: Criterion
    terms: VarianceTerms

    @property
    def sigma(self) -> float | None:
        utility = self.solution.utility
        if isinstance(utility, LogOddsStep):
            return utility.fitted(self.here.pairs).sigma
        return utility.sigma if isinstance(utility, SmoothStep) else None

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        return [closed_form(self.here, self.terms) if cov_type == "cu" else linearized(self.here)]

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        facts = {"U": self.u}
        if self.sigma is not None:
            facts["Sigma"] = f"{self.sigma:.3g}"
        if self.solution.order is not None:
            facts["Polynomial order"] = str(self.solution.order)
        facts["c_U"] = f"{self.c_u:.4g}"
        known = np.isfinite(self.efficiency) and not self.doubt
        facts["Efficiency vs Fisher"] = f"{self.efficiency:.2f}" if known else "n/a"
        return facts

    def u_curve(self, sample: Sample) -> tuple[Array, Array, Array]:
        """w on the scale beta'S beta = 1, U(w), and the density of w, over most of the pairs."""
        classes, utility = self.here.classes, self.solution.utility
        pairs = classes.pairs(self.here.direction, utility.step)
        low, high = pairs.quantiles([0.002, 0.998])
        w = np.linspace(low, high, 501)
        values = utility.curve(pairs, w)
        bandwidth = default_bandwidth(classes.size)
        density = Density(classes.pairs(self.here.direction, LogDensity(bandwidth).step), bandwidth)
        return w, values, np.interp(w, density.grid, density.f)

    def diagnostics(self, sample: Sample, columns: Sequence[str]) -> Diagnostics:
        return diagnose(sample, columns)
