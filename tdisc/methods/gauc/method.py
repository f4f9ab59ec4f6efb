"""Komori's generalized AUC as a method of the package."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.errors import TdiscError, check_choice, check_positive
from tdisc.methods.base import Estimate, Method
from tdisc.methods.gauc import rules
from tdisc.methods.gauc.classes import Classes
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.doubts import has_rival, judge
from tdisc.methods.gauc.efficiency import VarianceTerms
from tdisc.methods.gauc.estimate import GaucEstimate, GaucRule
from tdisc.methods.gauc.utilities import Line
from tdisc.numerics.arrays import Array

DENSITY_BASED = ("optimal", "upper", "approx")
NAMES = ("auc", *DENSITY_BASED, "linear")
_LEAST_SIGMA = 1e-3
_TOLERANCE = 1e-4  # on the scale of the standard errors, size^(-1/2)
_RESAMPLE_TOLERANCE = 3e-2


@dataclass(frozen=True)
class Gauc(Method):
    """Maximise the mean of U(w) over all pairs of a positive and a negative row.

    Here w = beta'(x_1 - x_0), with beta'S beta = 1 and S the sum of the classes' covariances
    (Komori 2015). tau sets the threshold only. With rho = E w and f the density of w:

    - "auc": U = Phi(w / sigma), the area under the ROC curve, smoothed.
    - "linear": U = w, Fisher's rule.
    - "approx": U = log f + rho w / (2 + rho^2).
    - "upper": U = log f + w^2 / 2 - rho^3 w / (2 + rho^2).
    - "optimal": upper-U plus the polynomial that minimises the variance factor c_U.

    Attributes:
        u: One of these names, or a function that takes and returns an array.
        sigma: For "auc", at least 0.001. By default it shrinks like n^(-1/3).

    Examples:
        >>> import tdisc
        >>> data = tdisc.datasets.poster_mixture(2000, 2000, p=3)
        >>> fisher = tdisc.fit("y ~ .", data, method="gauc", u="linear")
        >>> approx = tdisc.fit("y ~ .", data, method="gauc", u="approx")
        >>> approx.c_u < fisher.c_u / 5
        True
    """

    u: str | Callable[[Array], Array] = "auc"
    sigma: float | None = None

    name = "gauc"
    title = "Generalized AUC rule"
    max_columns = 1000  # every step of the search reads all the columns in full
    cov_types = (*Method.cov_types, "cu")

    def __post_init__(self) -> None:
        if not callable(self.u):
            check_choice("u", self.u, NAMES)
        if self.sigma is not None:
            check_positive("sigma", self.sigma)
            if self.sigma < _LEAST_SIGMA:
                raise TdiscError(
                    f"sigma={self.sigma:g} is below the limit of {_LEAST_SIGMA:g}, where the "
                    "criterion already is the AUC itself. Raise it, or leave it to the data."
                )

    @property
    def _tame(self) -> bool:
        """Far rows are faded out, except where the user has fixed U and so the criterion."""
        return self.u in DENSITY_BASED or (self.u == "auc" and self.sigma is None)

    def _solve(self, classes: Classes, seed: int, tolerance: float) -> rules.Solution:
        if self.u == "linear":
            return rules.fisher_rule(classes)
        pilot = rules.pilot_of(classes, self._tame)
        if callable(self.u):
            start = rules.supplied_pilot(pilot, classes.size, self.u)
        elif self.u == "auc":
            start = rules.auc_pilot(pilot, classes.size, self.sigma)
        else:
            start = rules.density_pilot(pilot, classes.size, self.u, seed)
        return start.moved_to(classes, tolerance / np.sqrt(classes.size))

    def fit(self, sample: Sample, tau: float, seed: int) -> Estimate:
        classes = Classes.of(sample, self._tame)
        solution = self._solve(classes, seed, _TOLERANCE)
        direction = classes.direction(solution.position.coef)
        here = Criterion(classes, solution.smooth_utility, direction)
        terms = VarianceTerms.single(here.pairs, here.kernels)
        fisher = VarianceTerms.single(here.pairs, Line().kernels(here.pairs))
        efficiency = fisher.c_u(classes.sizes) / (terms.c_u(classes.sizes) or np.nan)
        verdict = judge(here, efficiency)
        return GaucEstimate(
            scorer=Linear(here.coef),
            solution=solution,
            converged=solution.position.converged,
            doubt=verdict.doubt,
            rivalled=has_rival(here, solution.others),
            notes=verdict.notes + self._notes(sample, solution),
            u=self.u if isinstance(self.u, str) else "supplied",
            c_u=terms.c_u(),
            efficiency=efficiency,
            rho=here.pairs.rho,
            tame=self._tame,
            here=here,
            terms=terms,
        )

    def _notes(self, sample: Sample, solution: rules.Solution) -> tuple[str, ...]:
        notes = []
        if self.sigma is not None and self.u != "auc":
            notes.append("sigma belongs to u='auc', and plays no part in this fit.")
        if solution.widths is not None:
            notes.append(
                "U is too rough for its curvature to be measured on this many rows, so c_U and "
                f"the sandwich use U smoothed to sigma = {solution.widths[0]:.3g}."
            )
        faded = np.count_nonzero(sample.tame_w < sample.w / 2) if self._tame else 0
        if faded:
            notes.append(f"Rows with values far beyond all others count for less: {faded:,}.")
        return tuple(notes)

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> Estimate:
        assert isinstance(start, GaucRule)
        classes = Classes.of(sample, self._tame)
        return self._rule(
            start.solution.moved_to(classes, _RESAMPLE_TOLERANCE / np.sqrt(classes.size))
        )

    def _rule(self, solution: rules.Solution) -> GaucRule:
        scorer, converged = Linear(solution.position.coef), solution.position.converged
        return GaucRule(scorer=scorer, solution=solution, converged=converged, tame=self._tame)

    def for_folds(self) -> Method:
        return _RuleOnly(self.u, self.sigma)


@dataclass(frozen=True)
class _RuleOnly(Gauc):
    def fit(self, sample: Sample, tau: float, seed: int) -> Estimate:
        return self._rule(self._solve(Classes.of(sample, self._tame), seed, _RESAMPLE_TOLERANCE))
