"""The empirical-cdf estimator: equations (26) and (27) of Owczarczuk (2007)."""

from dataclasses import dataclass

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.halfspace.optimum import StepEstimate, StepMethod
from tdisc.methods.halfspace.problem import TOLERANCE, Problem, Solution
from tdisc.methods.smoothed import Smoothed

_SATURATED = (
    "The rule gains as much as any set of this size could, and so may directions "
    "far from it: the direction is not point-identified. For standard errors, use "
    "method='smoothed' or another tau."
)


@dataclass(frozen=True)
class Exact(StepMethod):
    """Maximise the precision itself: the share of positives in the top tau of a'x. For an
    amount, a cost or a treatment, read "value" for "precision": the mean gain there.

    The precision is constant on cells of directions, and the fit returns the centre of the best
    cell. With two columns that is always the true optimum. With more, a search is followed by
    an attempt at a proof; `certified` says whether it succeeded, and `bound` is a precision
    that no direction exceeds.

    Attributes:
        time_limit: Seconds for the proof. Zero skips it.

    Examples:
        >>> x = np.array([[0, 0], [4, 0], [0, 3], [3, 3], [1, 1], [2, 0]])
        >>> estimate = Exact().fit(Sample.of(x, [1, 1, 0, 0, 1, 0]), tau=0.5, seed=0)
        >>> estimate.criterion, estimate.certified
        (0.6666666666666666, True)
    """

    any_gain = True
    name = "exact"
    effort = 30
    title = "Exact top-tau rule"

    def smoothed(self) -> Smoothed:
        return Smoothed()

    def problem(self, sample: Sample, tau: float) -> Problem:
        origin, step = _units(sample)
        return Problem.of(sample, (sample.gain - origin) / step, tau)

    def estimate(
        self, sample: Sample, tau: float, problem: Problem, best: Solution
    ) -> StepEstimate:
        scorer = Linear(sample.tame_moments.basis @ best.direction)
        # The claim rests on the scores that the user gets, not on the search's own count.
        value = metrics.value(sample.gain, scorer(sample.x), tau, sample.w)
        origin, step = _units(sample)
        quota = tau * problem.n
        certified = best.bound <= (value - origin) / step * quota + 10 * TOLERANCE
        bound = min(sample.gain.max(), origin + step * best.bound / quota)
        saturated = problem.d > 1 and problem.ceiling() <= best.value + TOLERANCE
        return StepEstimate(
            scorer=scorer,
            criterion=value,
            bound=value if certified else float(bound),
            certified=bool(certified),
            doubt=_SATURATED if saturated else None,
        )


def _units(sample: Sample) -> tuple[float, float]:
    """A poor row's gain, and a good row's lead on it: 0 and 1 for a yes or no.

    Under a quota they change no optimum, and the search's tolerances hold in these units.
    """
    good = sample.gain > sample.rate
    if sample.binary or good.all() or not good.any():
        return 0.0, 1.0
    low, high = (np.average(sample.gain, weights=sample.w * side) for side in (~good, good))
    return float(low), float(high - low)
