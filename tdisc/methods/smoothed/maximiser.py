"""The maximiser of the smoothed criterion itself: the working paper's own estimator."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate
from tdisc.methods.contest import Contest
from tdisc.methods.smoothing import search
from tdisc.methods.smoothing.criterion import Point, ascend, ascend_near
from tdisc.methods.smoothing.rows import Problem, Rule
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations, without_intercept
from tdisc.numerics.kernels import KERNELS
from tdisc.numerics.sphere import tangent_basis


@dataclass(frozen=True, eq=False, kw_only=True)
class Maximiser(Estimate):
    """`rule` is in the coordinates of `problem`."""

    scorer: Linear
    bandwidth: float
    kernel: str
    standardize: bool
    problem: Problem
    rule: Rule

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        """The criterion's first-order conditions in (a, b, lambda)."""
        problem, kernel, h, a = self.problem, KERNELS[self.kernel], self.bandwidth, self.rule.a
        point = Point.fixed(problem.rows_near(self.rule, kernel.reach * h), kernel, h, self.rule)
        rows, (density, change) = point.rows, point.shape
        gradient, hessian, (center, level) = point.gradient, point.hessian, point.boundary
        tangent, stretch = tangent_basis(a), a @ gradient
        curvature = stretch * np.eye(len(a) - 1) - tangent.T @ hessian @ tangent
        bread = problem.basis @ tangent @ np.linalg.pinv(curvature, hermitian=True) @ tangent.T
        slope = change * rows.tame_w * (rows.gain - level)
        by_threshold = -(slope @ rows.z - slope.sum() * center) / (h * (rows.w @ density))

        def scores(block: slice) -> Array:
            z, w = problem.coordinates(sample.x[block]), sample.tame_w[block]
            score = z @ a
            u = (score - self.rule.b) / h
            force = w * (problem.gain[block] - level) * kernel.derivatives(u)[0] / h
            values = (z - center) * force[:, None]
            values += np.outer(sample.w[block] * (kernel.cdf(u) - (problem.tau or 0)), by_threshold)
            if self.standardize:  # the constraint |a| = 1 then rests on an estimated covariance
                values -= z * (stretch * w * score / sample.n)[:, None]
            return values

        return [Equations(without_intercept(bread), scores)]

    def boundary_share(self, tau: float) -> float:
        return tau

    def weights(self, sample: Sample) -> Array:
        return sample.tame_w

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        unit = "score sd" if self.standardize else "data units"
        return {"Bandwidth": f"{self.bandwidth:.3g} ({unit})", "Kernel": self.kernel + ", plain"}


def maximise(
    problem: Problem, pilot: Problem, starts: list[Rule], h: float, kernel: str, standardize: bool
) -> Maximiser:
    """The best of the maxima that the starts lead to. Both problems are whitened."""
    spreads, shape = [1.0] * len(starts), KERNELS[kernel]
    if not standardize:
        basis = np.eye(problem.sample.p)[:, problem.sample.tame_moments.independent]
        coefs = [basis.T @ problem.basis @ start.a for start in starts]
        spreads = [1 / float(np.linalg.norm(coef)) for coef in coefs]
        starts = [Rule(c * s, r.b * s) for c, s, r in zip(coefs, spreads, starts, strict=True)]
        problem, pilot = replace(problem, basis=basis), replace(pilot, basis=basis)
    points = []
    for start, spread in zip(starts, spreads, strict=True):
        first = spread * search.BANDWIDTH / shape.width  # from there it halves or doubles
        for width in np.geomspace(first, h, 2 + int(abs(np.log2(h / first))))[1:]:
            point, _ = ascend(pilot.all_rows, shape, width, start, tolerance=1e-2)
            start = point.rule
        points.append(point)
    best, contest = (
        max(points, key=lambda point: point.value).rule,
        Contest(pilot.sample, problem.tau or 0),
    )
    rivalled = any(contest.is_rival(pilot.basis @ best.a, pilot.basis @ p.rule.a) for p in points)
    return replace(finish(problem, best, h, kernel, standardize, 1e-6), rivalled=rivalled)


def finish(
    problem: Problem, start: Rule, h: float, kernel: str, standardize: bool, tolerance: float
) -> Maximiser:
    """Newton steps on the whole sample."""
    shape = KERNELS[kernel]
    point, converged = ascend_near(problem, shape, h, start, tolerance, shape.reach * h)
    rule = point.rule
    return Maximiser(
        scorer=Linear(problem.basis @ rule.a),
        converged=converged,
        bandwidth=h,
        kernel=kernel,
        standardize=standardize,
        problem=problem,
        rule=rule,
    )
