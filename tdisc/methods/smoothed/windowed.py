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

_SAME = 0.85  # the cosine above which a start would only lead back to a known solution
_ROUGH = 0.01  # squared standard errors; enough to compare solutions
_START_WIDTH = 0.5  # standard deviations of the score within which a start's slope is fitted
_HALVINGS = 3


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
        narrowed: The default bandwidth's factor, where the default could not hold this basin.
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
    contest = Contest(sample, tau)
    starts = [coef for coef in maxima if contest.cosine(coef, home.theta[1:]) < _SAME]
    starts = [coef for coef in starts if contest.lead(home.theta[1:], coef) < 1]
    if not starts:
        return basin

    def solutions(narrowed: float) -> list[Array]:
        window = replace(default, h=default.h * narrowed)
        solved = (window.fit(glm, _start(glm, sample, tau, coef), _ROUGH) for coef in starts)
        return [point.theta for point, converged in solved if converged]

    found, narrowed = [home.theta, *solutions(1.0)], 1.0
    best = max(found, key=lambda theta: contest.value(theta[1:]))
    # A search gains about the root of its dimension in standard errors by chance alone.
    chance = np.sqrt(sample.p) + 2
    while contest.lead(starts[0], best[1:]) > chance and narrowed > 0.5**_HALVINGS:
        narrowed /= 2
        found = [home.theta, *solutions(narrowed)]
        best = max(found, key=lambda theta: contest.value(theta[1:]))
    if best is home.theta or contest.cosine(best[1:], home.theta[1:]) > 0.99:
        best, narrowed = home.theta, 1.0
    rivalled = any(contest.is_rival(best[1:], other[1:]) for other in found)
    return Basin(basin.plain, uncentered(best), narrowed, rivalled)


def _start(glm: Glm, sample: Sample, tau: float, coef: Array) -> Array:
    """The regression on one score of standard deviation 1, among the rows near its boundary."""
    line = Sample.of((sample.x @ coef)[:, None], sample.y, amount=not sample.binary)
    distance = (line.x[:, 0] - metrics.threshold(line.x[:, 0], tau, sample.w)) / _START_WIDTH
    w = glm.w * np.exp(-0.5 * np.minimum(distance**2, 100))
    theta = Glm(line.matrix, glm.y, w, glm.family).fit(tolerance=1.0, steps=8)[0].theta
    intercept, slope = line.matrix.uncentered(theta)
    return glm.matrix.centered(intercept, slope * coef)
