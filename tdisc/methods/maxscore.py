"""Manski's (1975) maximum score estimator: equation (22) of Owczarczuk (2007)."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.errors import check_share
from tdisc.methods.base import Estimate
from tdisc.methods.halfspace.free_threshold import OwnRuleEstimate, alpha_for, gains, unidentified
from tdisc.methods.halfspace.optimum import StepEstimate, StepMethod
from tdisc.methods.halfspace.problem import TOLERANCE, Problem, Solution
from tdisc.methods.smoothed_maxscore import SmoothedMaxScore


@dataclass(frozen=True, eq=False, kw_only=True)
class MaxScoreEstimate(OwnRuleEstimate, StepEstimate):
    """`criterion` and `bound` are weighted means of the gain times 1(a'x >= b)."""


@dataclass(frozen=True)
class MaxScore(StepMethod):
    """Maximise the mean of [(2y - 1) - (1 - 2 alpha)] 1(a'x >= b) over a and b.

    The boundary estimates where P(y = 1 | x) = 1 - alpha.

    Attributes:
        alpha: By default, the one at which the rule selects about a share tau. At 0.5 it
            misclassifies the fewest rows. Given an alpha, tau plays no part in the direction.
        time_limit: Seconds for the proof of optimality, as in `Exact`.

    Examples:
        >>> x = np.array([[0, 0], [3, 0], [0, 3], [3, 3], [1, 1], [2, 1]])
        >>> estimate = MaxScore(alpha=0.5).fit(Sample.of(x, [0, 1, 0, 1, 0, 1]), tau=0.1, seed=0)
        >>> estimate.own_share, estimate.criterion, estimate.certified
        (0.5, 0.5, True)
    """

    name = "maxscore"
    effort = 30
    title = "Maximum score rule"

    alpha: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha is not None:
            check_share("alpha", self.alpha)

    def fit(self, sample: Sample, tau: float, seed: int) -> StepEstimate:
        if self.alpha is not None:
            return super().fit(sample, tau, seed)
        found = replace(self, alpha=alpha_for(sample, tau, seed)).fit(sample, tau, seed)
        assert isinstance(found, MaxScoreEstimate)
        selected = found.scorer(sample.x) >= found.own_threshold
        return replace(found, doubt=found.doubt and unidentified(sample, None, selected))

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> StepEstimate:
        assert isinstance(start, MaxScoreEstimate)
        return StepMethod.refit(replace(self, alpha=start.alpha), sample, tau, seed, start)

    def smoothed(self) -> SmoothedMaxScore:
        return SmoothedMaxScore(self.alpha)

    def problem(self, sample: Sample, tau: float) -> Problem:
        assert self.alpha
        # Halved, a positive and a negative differ by 1, as they do under a quota.
        return Problem.of(sample, gains(sample, self.alpha) / 2, None)

    def estimate(
        self, sample: Sample, tau: float, problem: Problem, best: Solution
    ) -> MaxScoreEstimate:
        assert self.alpha
        gain, moments = gains(sample, self.alpha), sample.tame_moments
        scorer = Linear(moments.basis @ best.direction)
        inside, _, outside = problem.tiers(best.direction)
        score = problem.z @ best.direction + moments.mean @ scorer.coef
        threshold = np.inf if not len(inside) else -np.inf
        if len(inside) and len(outside):
            threshold = (score[inside].min() + score[outside].max()) / 2
        selected = scorer(sample.x) >= threshold
        criterion = float((sample.w * gain) @ selected / sample.n)
        certified = best.bound <= criterion * problem.n / 2 + 10 * TOLERANCE
        return MaxScoreEstimate(
            scorer=scorer,
            criterion=criterion,
            bound=criterion if certified else 2 * best.bound / problem.n,
            certified=bool(certified),
            alpha=self.alpha,
            own_threshold=float(threshold),
            own_share=float(sample.w @ selected / sample.n),
            doubt=unidentified(sample, self.alpha, selected),
        )
