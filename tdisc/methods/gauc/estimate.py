"""A fitted generalized-AUC rule, and what summaries, plots and standard errors read from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate, Influence
from tdisc.methods.gauc.classes import Classes
from tdisc.methods.gauc.density import Density, LogDensity, default_bandwidth
from tdisc.methods.gauc.efficiency import VarianceTerms
from tdisc.methods.gauc.plateau import Plateau
from tdisc.methods.gauc.rules import Solution
from tdisc.methods.gauc.sandwich import Linearization, closed_form
from tdisc.methods.gauc.utilities import SmoothStep
from tdisc.numerics.arrays import Array
from tdisc.numerics.moments import Moments

if TYPE_CHECKING:
    from tdisc.methods.gauc.diagnostics import Diagnostics


@dataclass(frozen=True, eq=False, kw_only=True)
class GaucRule(Estimate):
    """The rule alone, which is all that a fold or a resample needs. beta'S beta = 1."""

    scorer: Linear
    solution: Solution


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
    tame: bool
    moments: Moments
    direction: Array
    terms: VarianceTerms
    linearization: Linearization
    plateau: Plateau | None

    @property
    def sigma(self) -> float | None:
        utility = self.solution.utility
        return utility.sigma if isinstance(utility, SmoothStep) else None

    def _classes(self, sample: Sample) -> Classes:
        return Classes.of(sample, self.tame, self.moments)

    def influence(self, sample: Sample, cov_type: str) -> Influence:
        classes = self._classes(sample)
        if cov_type == "cu":
            return closed_form(classes, self.direction, self.terms)
        pairs = classes.pairs(self.direction, self.solution.smooth_utility.step)
        influence = self.linearization.influence(classes, pairs)
        if self.plateau is None:
            return influence
        bread = self.plateau.stretched(self.linearization.axes)
        return Influence(influence.scores, bread, extremes=self.plateau.ends)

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
        classes, utility = self._classes(sample), self.solution.utility
        pairs = classes.pairs(self.direction, utility.step)
        low, high = pairs.quantiles([0.002, 0.998])
        w = np.linspace(low, high, 501)
        values = utility.curve(pairs, w)
        bandwidth = default_bandwidth(classes.size)
        density = Density(classes.pairs(self.direction, LogDensity(bandwidth).step), bandwidth)
        return w, values, np.interp(w, density.grid, density.f)

    def diagnostics(self, sample: Sample, columns: Sequence[str]) -> "Diagnostics":
        from tdisc.methods.gauc.diagnostics import diagnose

        return diagnose(sample, columns)
