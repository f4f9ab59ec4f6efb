"""The default smoothed rule: the windowed regression, in the basin with the best selection."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods import separation
from tdisc.methods.base import Estimate
from tdisc.methods.contest import Contest, spread
from tdisc.methods.smoothing.rows import Problem
from tdisc.methods.smoothing.search import search
from tdisc.methods.window import Window, WindowPoint, base_model
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations
from tdisc.numerics.glm import Glm, newton

_SEARCHED_COLUMNS = 100  # with more, whatever a search finds is noise
_SAME = 0.7  # the cosine above which two directions share a basin
# Tolerances, in squared standard errors. On a large sample a step is dear, and they are tiny.
_ROUGH = 0.01  # enough to compare solutions, and for a resample
_SETTLED, _LARGE = (1e-9, 1e-3), 250_000
_START_WIDTH = 0.5  # standard deviations of the score within which a start's slope is fitted
# Away from the regression's own basin its model is plainly wrong, and so is the floor's pull
# towards it. The window there is this much narrower.
_NARROWED = 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class WindowedEstimate(Estimate):
    """`bandwidth` is in standard deviations of the default fit's score."""

    scorer: Linear
    point: WindowPoint
    bandwidth: float
    kernel: str = "gaussian"

    @classmethod
    def solved(
        cls, sample: Sample, glm: Glm, window: Window, start: Array, first: Array | None = None
    ) -> "WindowedEstimate":
        point, converged = window.fit(glm, start, _SETTLED[sample.n > _LARGE], first)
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

    def reweighted(self, resample: Sample, rows: Array) -> "WindowedEstimate":
        """It starts from this fit's solution and Jacobian, and keeps its window."""
        full, glm, window = self.point, self.point.glm, self.point.window
        counted = resample.w * (len(glm.w) / len(rows))
        w = glm.w[rows] * (counted / window.counted[rows])
        glm = Glm(glm.matrix[rows], glm.y[rows], w, glm.family)
        window = replace(window, variances=window.variances[rows], counted=counted)
        start = WindowPoint.at(window, glm, full.theta, full.index[rows], full.boundary.b)
        point, converged = newton(start, _ROUGH, stepper=full.stepper)
        intercept, *coef = glm.matrix.uncentered(point.theta)
        scorer = Linear(np.array(coef))
        return replace(self, scorer=scorer, intercept=intercept, converged=converged, point=point)

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        uncentered = sample.matrix.uncentered
        return [replace(part, bread=uncentered(part.bread)) for part in self.point.equations()]

    def boundary_share(self, tau: float) -> float:
        return tau

    def weights(self, sample: Sample) -> Array:
        return sample.tame_w

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        return {"Bandwidth": f"{self.bandwidth:.3g} (score sd)", "Kernel": self.kernel}


def best_basin(sample: Sample, tau: float, seed: int) -> tuple[WindowPoint, bool]:
    """Solve from the regression with no window, then from the search's distant maxima.

    Returns the best solution, and whether a quite different one is about as good.
    """
    glm = base_model(sample)
    plain = glm.fit(tolerance=_ROUGH)[0]
    default = Window.default(plain, sample, tau)
    home = default.fit(glm, plain.theta, _ROUGH)[0]
    contest, here = Contest(sample, tau), home.theta[1:]

    def contends(coef: Array) -> bool:
        """A near neighbour never does, or noise would toss samples between the two."""
        return contest.cosine(coef, here) < _SAME and contest.lead(here, coef) < 1

    maxima = _searched(sample, tau, seed)
    window = replace(default, h=default.h * _NARROWED)
    solved = (window.fit(glm, _start(glm, sample, tau, c), _ROUGH) for c in maxima if contends(c))
    found = [point for point, converged in solved if converged and contends(point.theta[1:])]
    best = max([home, *found], key=lambda point: contest.excess(point.theta[1:])) if found else home
    others = (point for point in (home, *found) if point is not best)
    return best, any(contest.is_rival(best.theta[1:], point.theta[1:]) for point in others)


def _searched(sample: Sample, tau: float, seed: int) -> list[Array]:
    if not 0 < len(sample.tame_moments.independent) <= _SEARCHED_COLUMNS:
        return []
    problem = Problem.whitened(sample, tau)
    return [problem.basis @ rule.a for rule in search(problem, seed)]


def _start(glm: Glm, sample: Sample, tau: float, coef: Array) -> Array:
    """The regression on one score of standard deviation 1, among the rows near its boundary."""
    line = Sample.of((sample.x @ coef)[:, None], sample.y, amount=not sample.binary)
    distance = (line.x[:, 0] - metrics.threshold(line.x[:, 0], tau, sample.w)) / _START_WIDTH
    w = glm.w * np.exp(-0.5 * np.minimum(distance**2, 100))
    theta = Glm(line.matrix, glm.y, w, glm.family).fit(tolerance=1.0, steps=8)[0].theta
    intercept, slope = line.matrix.uncentered(theta)
    return glm.matrix.centered(intercept, slope * coef)
