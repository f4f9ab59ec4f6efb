"""The default smoothed rule: the windowed regression, in the basin with the best selection."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods import separation
from tdisc.methods.base import Estimate
from tdisc.methods.contest import Contest, spread
from tdisc.methods.window import Window, WindowPoint, base_model
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations
from tdisc.numerics.glm import Glm
from tdisc.numerics.rivals import APART

_SAME = 0.92  # the cosine above which two solutions differ by no more than their bandwidths
_ROUGH = 0.01  # squared standard errors; enough to compare solutions
_START_WIDTH = 0.5  # standard deviations of the score within which a start's slope is fitted
# Away from the regression's own basin its model is plainly wrong, and so is the floor's pull
# towards it. The window there is this much narrower.
_NARROWED = 0.5
_CLEAR_GAIN = 1.06  # the ratio by which a neighbouring solution must select better


@dataclass(frozen=True, eq=False, kw_only=True)
class WindowedEstimate(Estimate):
    """`bandwidth` is in standard deviations of the default fit's score."""

    scorer: Linear
    point: WindowPoint
    bandwidth: float
    kernel: str = "gaussian"

    @classmethod
    def solved(cls, sample: Sample, glm: Glm, window: Window, start: Array) -> "WindowedEstimate":
        point, converged = window.fit(glm, start)
        theta = glm.matrix.uncentered(point.theta)
        complete = separation.is_complete(sample, point.index)
        return cls(
            scorer=Linear(theta[1:]),
            intercept=None if complete else float(theta[0]),
            converged=converged,
            doubt=separation.COMPLETE if complete else None,
            point=point,
            bandwidth=window.h / spread(sample, theta[1:]),
        )

    def resampled(self, sample: Sample) -> "WindowedEstimate":
        """The fit to other rows, from this one and with its window."""
        glm, point = base_model(sample), self.point
        window = point.window.on(glm.matrix, sample.w)
        theta = point.glm.matrix.uncentered(point.theta)
        return self.solved(sample, glm, window, glm.matrix.centered(theta[0], theta[1:]))

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        uncentered = sample.matrix.uncentered
        return [replace(part, bread=uncentered(part.bread)) for part in self.point.equations()]

    def boundary_share(self, tau: float) -> float:
        return tau

    def weights(self, sample: Sample) -> Array:
        return sample.tame_w

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        return {"Bandwidth": f"{self.bandwidth:.3g} (score sd)", "Kernel": self.kernel}


@dataclass(frozen=True, eq=False)
class Basin:
    """The best solution on a sample small enough to search.

    Attributes:
        plain: The intercept and slopes of the regression with no window.
        theta: Those of the solution.
        narrowed: The default bandwidth's factor, for a basin that the search found.
    """

    plain: Array
    theta: Array
    narrowed: float = 1.0
    rivalled: bool = False


def best_basin(sample: Sample, tau: float, maxima: list[Array]) -> Basin:
    """Solve from the regression with no window, then from the search's distant `maxima`."""
    glm, uncentered = base_model(sample), sample.matrix.uncentered
    plain = glm.fit(tolerance=_ROUGH)[0]
    default = Window.default(plain, sample, tau)
    home = default.fit(glm, plain.theta, _ROUGH)[0]
    basin = Basin(uncentered(plain.theta), uncentered(home.theta))
    contest, here = Contest(sample, tau), home.theta[1:]

    def contends(coef: Array, gain: float = _CLEAR_GAIN) -> bool:
        """A neighbour must be clearly better, or noise would toss samples between the two."""
        cosine = contest.cosine(coef, here)
        if cosine < APART:
            return contest.lead(here, coef) < 1
        return (
            cosine < _SAME
            and contest.lead(coef, here) > 1
            and contest.excess(coef) > gain * contest.excess(here)
        )

    window = replace(default, h=default.h * _NARROWED)
    starts = [coef for coef in maxima if contends(coef, 1.0)]
    solved = (window.fit(glm, _start(glm, sample, tau, coef), _ROUGH) for coef in starts)
    found = [point for point, converged in solved if converged and contends(point.theta[1:])]
    if not found:
        return basin
    best = max([home, *found], key=lambda point: contest.excess(point.theta[1:]))
    rivalled = any(contest.is_rival(best.theta[1:], other.theta[1:]) for other in (home, *found))
    return Basin(basin.plain, uncentered(best.theta), 1.0 if best is home else _NARROWED, rivalled)


def _start(glm: Glm, sample: Sample, tau: float, coef: Array) -> Array:
    """The regression on one score of standard deviation 1, among the rows near its boundary."""
    line = Sample.of((sample.x @ coef)[:, None], sample.y, amount=not sample.binary)
    distance = (line.x[:, 0] - metrics.threshold(line.x[:, 0], tau, sample.w)) / _START_WIDTH
    w = glm.w * np.exp(-0.5 * np.minimum(distance**2, 100))
    theta = Glm(line.matrix, glm.y, w, glm.family).fit(tolerance=1.0, steps=8)[0].theta
    intercept, slope = line.matrix.uncentered(theta)
    return glm.matrix.centered(intercept, slope * coef)
