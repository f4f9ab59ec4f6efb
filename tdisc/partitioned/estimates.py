"""Each method's solution on the pilot, carried to that of all the rows, and its scale."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Scorer
from tdisc.inference.scales import Calibrated, Scale
from tdisc.methods import separation
from tdisc.methods.base import Method
from tdisc.methods.contest import spread
from tdisc.methods.lda import LdaEstimate
from tdisc.methods.regressions import Regression, RegressionEstimate
from tdisc.methods.smoothed import Smoothed
from tdisc.methods.smoothed.windowed import WindowedEstimate
from tdisc.methods.window import base_model
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations, without_intercept
from tdisc.numerics.families import GAUSSIAN, Family
from tdisc.numerics.glm import Glm, Point, newton
from tdisc.numerics.matrix import Dense, root
from tdisc.partitioned.points import WholeGlm, WholeWindowPoint, window_on
from tdisc.partitioned.source import Source

_SETTLED = 1e-4  # squared standard errors: the estimate is within a hundredth of one
_STEPS = 20  # each is a pass, and two or three are usual


@dataclass(frozen=True, eq=False, kw_only=True)
class WholeLda(LdaEstimate):
    """`point` is least squares on all the rows."""

    point: Point

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        point = self.point
        return [Equations(without_intercept(point.inverse[1:]), regression=point.regression)]


Solved = WindowedEstimate | RegressionEstimate | WholeLda


def solve(source: Source, method: Method, tau: float, seed: int) -> Solved:
    if isinstance(method, Smoothed):
        return _smoothed(source, method, tau, seed)
    if isinstance(method, Regression):
        return _regression(source, method, tau, seed)
    glm = WholeGlm.of(source, partial(_plain, GAUSSIAN))
    point = glm.fit(_plain(GAUSSIAN, source.pilot).fit()[0].theta, _SETTLED, _STEPS)[0]
    return WholeLda(scorer=Linear(point.theta[1:]), point=point)


def _plain(family: Family, rows: Sample) -> Glm:
    return Glm(rows.matrix, rows.gain, rows.w, family)


def _carried(start: WindowedEstimate | RegressionEstimate, point: Point, settled: bool) -> Solved:
    """The pilot has every level with each of its outcomes, so its verdict on separation stands."""
    intercept, *coef = point.glm.matrix.uncentered(point.theta)
    return replace(
        start,
        scorer=Linear(np.array(coef)),
        intercept=None if start.intercept is None else float(intercept),
        converged=settled and (start.converged or start.doubt is None),
        point=point,  # type: ignore[arg-type]
    )


def _regression(source: Source, method: Regression, tau: float, seed: int) -> Solved:
    start = method.fit(source.pilot, tau, seed)
    glm = WholeGlm.of(source, partial(_checked, method))
    point, settled = glm.fit(start.point.theta, _SETTLED, _STEPS)
    if (found := start.separated) is not None:
        found = separation.Separation.at(point, source.pilot)
    if found is not None:
        others = root(found.inverse)
        inverse = others @ np.linalg.pinv(others.T @ point.information @ others) @ others.T
        found = replace(found, inverse=inverse)
    elif start.doubt:  # some row outside the pilot lies on the wrong side
        start = replace(start, doubt=None, intercept=0.0)
    return _carried(replace(start, separated=found), point, settled)


def _checked(method: Regression, rows: Sample) -> Glm:
    method.check(rows)
    return _plain(method.family, rows)


def _smoothed(source: Source, method: Smoothed, tau: float, seed: int) -> Solved:
    pilot, standing = source.pilot, source.standing
    start = method.fit(pilot, tau, seed)
    assert isinstance(start, WindowedEstimate)
    # The variance of a regression on all the rows, over that of one on the pilot.
    noise = pilot.w * (pilot.gain - pilot.rate) ** 2 + 1e-100
    ratio = float(noise @ (standing.w / source.copies) / (noise @ pilot.w)) * pilot.n / source.n
    narrowing, window = 1.0 if method.bandwidth else ratio**0.25, start.point.window
    window = window_on(standing, replace(window, h=window.h * narrowing, cov=window.cov * ratio))
    # Steps on the pilot cost no pass, so they take the solution as far as they can.
    near, settled = window.fit(base_model(standing), start.point.theta, 1 / ratio)
    glm, theta = WholeGlm.of(source, base_model), (near if settled else start.point).theta
    here = WholeWindowPoint.at(window, glm, theta, glm.matrix @ theta)
    point, settled = newton(here, _SETTLED, _STEPS)
    bandwidth = method.bandwidth or window.h / spread(standing, point.theta[1:])
    bandwidth /= 1 if method.bandwidth else window.kernel.width
    return _carried(replace(start, bandwidth=bandwidth), point, settled)


def whole_scale(
    source: Source, kind: str, position: int | None, estimate: Solved, tau: float, scores: Array
) -> Scale:
    """`scores` are the scorer's own, of the pilot's rows."""
    scale = Scale.of(kind, position, estimate, source.pilot, tau, scores)
    if isinstance(estimate, WholeLda) and kind == "link" and scale.note != separation.COMPLETE:
        model = partial(_line, estimate.scorer, float(source.pilot.w @ scores / len(scores)))
        glm = WholeGlm.of(source, model)
        point = glm.fit(model(source.pilot).fit()[0].theta, _SETTLED, _STEPS)[0]
        intercept, factor = glm.matrix.uncentered(point.theta)
        return Calibrated(kind=kind, factor=factor, intercept=intercept, point=point, scores=scores)
    if scale.kind == "sd":
        return replace(scale, factor=1 / spread(source.standing, estimate.scorer.coef))
    return scale


def _line(scorer: Scorer, center: float, rows: Sample) -> Glm:
    """The regression of the outcome on a score."""
    matrix = Dense(scorer(rows.x)[:, None], np.array([center]), np.arange(2))
    return Glm(matrix, rows.gain, rows.w, rows.family)
