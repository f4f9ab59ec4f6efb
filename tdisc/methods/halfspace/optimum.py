"""From a starting direction to the best half-space: search, prove, and centre."""

import numbers
from abc import abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Parametric
from tdisc.errors import check_positive
from tdisc.methods.base import Estimate, Method
from tdisc.methods.contest import Contest
from tdisc.methods.halfspace.branch_and_bound import branch_and_bound, within_reach
from tdisc.methods.halfspace.cell import centered
from tdisc.methods.halfspace.local_search import improve
from tdisc.methods.halfspace.problem import Budget, Problem, Solution
from tdisc.methods.lda import least_squares_direction
from tdisc.numerics.arrays import Array, generic
from tdisc.numerics.sphere import unit

_SWEPT = 2  # dimensions up to which the optimum takes no search and no time limit
_RESERVE = 0.3  # the share of the time that the cones leave to HiGHS
_PROGRAM_POINTS = 45  # times the root of the seconds: beyond it HiGHS does not move the bound


def _maximize(problem: Problem, start: Array, seed: int, seconds: float) -> Solution:
    """The best direction found, with a bound that `seconds` of proof may have lowered."""
    known = Solution(start, problem.value(start), problem.ceiling())
    if known.proven or not problem.d:
        return known
    if problem.d <= _SWEPT:
        return branch_and_bound(problem, known, Budget(np.inf))
    return _prove(problem, improve(problem, known, seed), seconds)


def _maximize_nearby(problem: Problem, start: Array, seed: int) -> Solution:
    """A quick optimum in the start's basin. The start itself wins no ties."""
    blank = Solution(start, -np.inf, problem.ceiling())
    if not problem.d:
        return blank
    if problem.d > _SWEPT:
        return improve(problem, blank, seed, thorough=False)
    best = branch_and_bound(problem, blank, Budget(np.inf), nearby=True)
    return replace(best, bound=blank.bound)


def _direction(sample: Sample, scorer: Parametric) -> Array:
    """The scorer's whitened direction, nudged off any edge between cells."""
    direction = unit(sample.tame_moments.direction(scorer.coef))
    return unit(direction + 1e-7 * generic(len(direction)))


def _prove(problem: Problem, known: Solution, seconds: float) -> Solution:
    def small(seconds: float) -> bool:
        return bool(problem.n <= _PROGRAM_POINTS * np.sqrt(seconds))

    budget = Budget(seconds)
    if within_reach(problem, seconds):
        # Each proof closes some problems that the other cannot, so small ones get both.
        reserve = _RESERVE * seconds if small(_RESERVE * seconds) else 0.0
        known = branch_and_bound(problem, known, Budget(seconds - reserve))
        seconds = reserve
    if known.proven or not small(seconds) or budget.left <= 0:
        return known
    from tdisc.methods.halfspace.integer_program import solve_program  # slow to import

    return solve_program(problem, known, Budget(min(seconds, budget.left)))


@dataclass(frozen=True, eq=False, kw_only=True)
class StepEstimate(Estimate):
    """A maximiser of a step criterion.

    Attributes:
        criterion: The value that it reaches.
        bound: A value that no linear rule exceeds on these rows.
        certified: Whether the two are proven to be equal.
    """

    scorer: Linear
    criterion: float
    bound: float
    certified: bool

    def boundary_share(self, tau: float) -> float | None:
        return tau

    def weights(self, sample: Sample) -> Array:
        return sample.tame_w

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        unproven = f"not proven, at most {self.bound:.4g}"
        return {"Optimum": "certified" if self.certified else unproven}


@dataclass(frozen=True)
class StepMethod(Method):
    """What the estimators with a step criterion share: a time limit, and cube-root inference."""

    cov_types = ("subsample",)
    cov_refusal = (
        "the maximiser of a step function converges at rate n^(1/3) to a limit that is not "
        "normal, so neither a sandwich nor the ordinary bootstrap is valid"
    )
    rate = 1 / 3
    max_columns = 250  # centring the cell takes half a minute there, and grows as the cube

    time_limit: float = field(default=5.0, kw_only=True)

    def __post_init__(self) -> None:
        if not (isinstance(self.time_limit, numbers.Real) and self.time_limit == 0):
            check_positive("time_limit", self.time_limit)

    @abstractmethod
    def smoothed(self) -> Method:
        """The estimator whose fit starts the search."""

    @abstractmethod
    def problem(self, sample: Sample, tau: float) -> Problem: ...

    @abstractmethod
    def estimate(
        self, sample: Sample, tau: float, problem: Problem, best: Solution
    ) -> StepEstimate:
        """The estimate for a direction in the centre of its cell."""

    def fit(self, sample: Sample, tau: float, seed: int) -> StepEstimate:
        problem = self.problem(sample, tau)
        if problem.d < 2:
            slope = least_squares_direction(sample, sample.tame_w, sample.tame_moments)
            best = _maximize(problem, np.copysign(1.0, slope), seed, self.time_limit)
            return self.estimate(sample, tau, problem, best)
        pilot = self.smoothed().fit(sample, tau, seed)
        assert isinstance(pilot.scorer, Linear)
        best = _maximize(problem, _direction(sample, pilot.scorer), seed, self.time_limit)
        estimate = self.estimate(sample, tau, problem, centered(problem, best))
        # Subsamples stay in the fit's own basin, so they would not show another.
        rivalled = Contest(sample, tau).is_rival(estimate.scorer.coef, pilot.scorer.coef)
        return replace(estimate, rivalled=rivalled or pilot.rivalled)

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> StepEstimate:
        assert isinstance(start, StepEstimate)
        problem = self.problem(sample, tau)
        best = _maximize_nearby(problem, _direction(sample, start.scorer), seed)
        return self.estimate(sample, tau, problem, centered(problem, best))

    def for_folds(self) -> "StepMethod":
        return replace(self, time_limit=0.0)
