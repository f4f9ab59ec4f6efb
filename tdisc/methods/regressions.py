"""The regressions that a rule is compared with. Each ranks the rows by its fitted mean."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.errors import TdiscError
from tdisc.methods import separation
from tdisc.methods.base import Estimate, Method
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations
from tdisc.numerics.families import GAUSSIAN, POISSON, PROBIT, Family
from tdisc.numerics.glm import Glm, Point


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionEstimate(Estimate):
    scorer: Linear
    point: Point
    separated: separation.Separation | None

    @classmethod
    def at(
        cls, point: Point, theta: Array, converged: bool, separated: separation.Separation | None
    ) -> "RegressionEstimate":
        matrix = point.glm.matrix
        complete = separated is not None and separated.unbounded[matrix.free[1:]].all()
        theta = matrix.uncentered(theta)
        return cls(
            scorer=Linear(theta[1:]),
            intercept=None if complete else float(theta[0]),
            converged=converged and not complete,
            doubt=separation.COMPLETE if complete else None,
            point=point,
            separated=separated,
        )

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        point, regression = self.point, self.point.regression
        if self.separated is not None:
            regression = replace(regression, inverse=self.separated.inverse)
        bread = sample.matrix.uncentered(regression.inverse)
        if cov_type != "nonrobust":
            return [Equations(bread, regression=regression)]
        information = point.information.copy()
        if point.glm.family is GAUSSIAN:
            information *= point.residual @ point.residual / (sample.n - len(sample.matrix.free))
        return [Equations(bread, known=information)]

    def unbounded(self, sample: Sample) -> Array:
        return np.zeros(sample.p + 1, bool) if self.separated is None else self.separated.unbounded


@dataclass(frozen=True)
class Regression(Method):
    """A generalized linear model of the gain, by maximum likelihood. It survives separation."""

    family: ClassVar[Family]
    cov_types = (*Method.cov_types, "nonrobust")
    sparse = True

    def check(self, sample: Sample) -> None:
        """Refuse gains that the model cannot have."""

    def fit(self, sample: Sample, tau: float, seed: int) -> RegressionEstimate:
        self.check(sample)
        return self._solve(sample, None)

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> RegressionEstimate:
        assert isinstance(start, RegressionEstimate) and start.intercept is not None
        coef = sample.tame_moments.basis @ sample.tame_moments.direction(start.scorer.coef)
        warm = start.converged and start.separated is None
        return self._solve(sample, sample.matrix.centered(start.intercept, coef) if warm else None)

    def _solve(self, sample: Sample, start: Array | None) -> RegressionEstimate:
        point, converged = Glm(sample.matrix, sample.gain, sample.w, self.family).fit(start)
        separated = None if self.family is GAUSSIAN else separation.Separation.at(point, sample)
        # One more step gives the last digits, and its Jacobian serves the sandwich.
        last = point.inverse @ point.gradient if separated is None else 0
        return RegressionEstimate.at(point, point.theta + last, converged, separated)


@dataclass(frozen=True)
class Probit(Regression):
    """Rank the rows by a probit's fitted probability. Its coefficients are the probit's own."""

    name = "probit"
    title = "Probit"
    family = PROBIT


@dataclass(frozen=True)
class Ols(Regression):
    """Rank the rows by least squares: the baseline for an amount, a cost or a treatment."""

    name = "ols"
    title = "Least squares"
    family = GAUSSIAN
    any_gain = True


@dataclass(frozen=True)
class Poisson(Regression):
    """Rank the rows by a Poisson regression, for any outcome that is never negative."""

    name = "poisson"
    title = "Poisson regression"
    family = POISSON
    any_gain = True

    def check(self, sample: Sample) -> None:
        if sample.gain.min() < 0:
            what = "the outcome" if sample.assignment is None else "a treatment's effect score"
            raise TdiscError(
                f"A Poisson regression needs an outcome that is never negative, but {what} falls "
                f"to {sample.gain.min():.4g}. Use 'ols'."
            )
