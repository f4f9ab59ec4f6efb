"""Each method's solution on the pilot, carried to that of all the rows, and its scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Parametric, Scorer
from tdisc.inference.scales import Calibrated, Scale
from tdisc.methods import separation
from tdisc.methods.base import Method
from tdisc.methods.lda import LdaEstimate
from tdisc.methods.regressions import Regression, RegressionEstimate
from tdisc.methods.smoothed import Smoothed
from tdisc.methods.smoothed.method import PILOT_ROWS
from tdisc.methods.smoothed.windowed import WindowedEstimate, best_basin
from tdisc.methods.window import base_model
from tdisc.numerics.arrays import Array
from tdisc.numerics.cholesky import root
from tdisc.numerics.equations import Equations, without_intercept
from tdisc.numerics.families import GAUSSIAN, Family
from tdisc.numerics.glm import Glm, Point
from tdisc.numerics.matrix import Dense
from tdisc.partitioned.points import SETTLED, WholeGlm, WholeWindow, on_partition
from tdisc.partitioned.source import Source
from tdisc.partitioned.thinning import thinned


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
    point = glm.fit(_plain(GAUSSIAN, source.pilot).fit()[0].theta, SETTLED)[0]
    return WholeLda(scorer=Linear(point.theta[1:]), point=point)


def _plain(family: Family, rows: Sample) -> Glm:
    return Glm(rows.matrix, rows.gain, rows.w, family)


def _regression(source: Source, method: Regression, tau: float, seed: int) -> Solved:
    """The pilot has every level with each of its outcomes, so it shows any separation."""
    start = method.fit(source.pilot, tau, seed)
    glm = WholeGlm.of(source, partial(_checked, method))
    point, settled = glm.fit(start.point.theta, SETTLED)
    if (found := start.separated) is not None:
        found = separation.Separation.at(point, source.pilot)
    if found is not None:
        others = root(found.inverse)
        inverse = others @ np.linalg.pinv(others.T @ point.information @ others) @ others.T
        found = replace(found, inverse=inverse)
    return RegressionEstimate.at(point, point.theta, settled, found)


def _checked(method: Regression, rows: Sample) -> Glm:
    method.check(rows)
    return _plain(method.family, rows)


def _smoothed(source: Source, method: Smoothed, tau: float, seed: int) -> Solved:
    standing = source.standing
    few, effect = thinned(source, PILOT_ROWS if source.n > 2 * PILOT_ROWS else source.n)
    best, rivalled = best_basin(few, tau, seed)
    window = WholeWindow(**vars(best.enlarged(few, standing, effect / source.n)))
    return method.solved(standing, WholeGlm.of(source, base_model), window, best, rivalled)


@dataclass(frozen=True, eq=False, kw_only=True)
class _WholeCalibrated(Calibrated):
    whole: Array

    def sums(self, scorer: Parametric, sample: Sample) -> Array:
        return self.whole


def _line_sums(local: Callable[[Sample], Point], part: Sample) -> Array:
    point = local(part)
    centered = point.glm.matrix @ np.array([0.0, 1.0])
    return part.matrix.sums(np.array([point.curvature, point.curvature * centered, point.residual]))


def whole_scale(
    source: Source, kind: str, position: int | None, estimate: Solved, tau: float, scores: Array
) -> Scale:
    """`scores` are the scorer's own, of the pilot's rows."""
    scale = Scale.of(kind, position, estimate, source.pilot, tau, scores)
    if isinstance(estimate, WholeLda) and kind == "link" and scale.note != separation.COMPLETE:
        model = partial(_line, estimate.scorer, float(source.pilot.w @ scores / len(scores)))
        glm = WholeGlm.of(source, model)
        point = glm.fit(model(source.pilot).fit()[0].theta, SETTLED)[0]
        intercept, factor = glm.matrix.uncentered(point.theta)
        sums = source.total(partial(_line_sums, on_partition(point)), "scale")
        sums[:2, 1:] += np.outer(sums[:2, 0], source.pilot.matrix.center)  # residuals sum to zero
        scale = _WholeCalibrated(
            kind=kind,
            factor=factor,
            intercept=intercept,
            point=point,
            scores=scores,
            whole=sums[:, 1:],
        )
    if scale.kind == "sd":
        direction = source.design.sample.moments.direction(estimate.scorer.coef)
        return replace(scale, factor=1 / float(np.linalg.norm(direction) or 1))
    return scale


def _line(scorer: Scorer, center: float, rows: Sample) -> Glm:
    """The regression of the outcome on a score."""
    matrix = Dense(scorer(rows.x)[:, None], np.array([center]), np.arange(2))
    return Glm(matrix, rows.gain, rows.w, rows.family)
