"""A fitted smoothed rule."""

from dataclasses import dataclass

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate, Influence
from tdisc.methods.criterion import Point
from tdisc.methods.rows import Problem, Rule
from tdisc.methods.smoothed.boundary import Boundary, Curve, Jacobian, Prior
from tdisc.methods.smoothed.influence import corrected_influence, plain_influence
from tdisc.methods.smoothed.reweighting import reweighted_slopes
from tdisc.numerics.arrays import Array
from tdisc.numerics.kernels import KERNELS


@dataclass(frozen=True, eq=False, kw_only=True)
class SmoothedEstimate(Estimate):
    """`rule` is in the coordinates (x - mean) basis; it is a `Curve` if the bias is corrected."""

    scorer: Linear
    bandwidth: float
    kernel: str
    standardize: bool
    tau: float
    rule: Rule
    mean: Array
    basis: Array
    size: float
    jacobian: Jacobian | None

    def problem(self, sample: Sample) -> Problem:
        return Problem(sample, sample.y, self.tau, self.mean, self.basis)

    def _point(self, problem: Problem, share_of_reach: float) -> Point:
        kernel, h = KERNELS[self.kernel], self.bandwidth
        rows = problem.rows_near(self.rule, share_of_reach * kernel.reach * h)
        return Point.fixed(rows, kernel, h, self.rule)

    def influence(self, sample: Sample, cov_type: str) -> Influence:
        problem = self.problem(sample)
        point = self._point(problem, 0.8)
        if isinstance(self.rule, Curve):
            state = Boundary(point, self.rule, Prior.of(sample, self.size))
            return corrected_influence(problem, state)
        return plain_influence(problem, point, self.standardize)

    def reweighted(self, sample: Sample, factors: Array) -> list[Linear | None]:
        if not isinstance(self.rule, Curve) or self.jacobian is None:
            return [None] * len(factors)
        problem = self.problem(sample)
        point = self._point(problem, 1.0)
        near = point.rows.positions
        beyond = sample.w * (problem.score(self.rule.a) > self.rule.b)
        beyond[near] = 0
        state = Boundary(point, self.rule, Prior.of(sample, self.size))
        quotas = self.tau * sample.n - factors @ beyond
        slopes = reweighted_slopes(state, self.jacobian, factors[:, near], quotas)
        return [None if beta is None else Linear(self.basis @ beta) for beta in slopes]

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        unit = "score sd" if self.standardize else "data units"
        corrected = ", bias-corrected" if isinstance(self.rule, Curve) else ""
        return {"Bandwidth": f"{self.bandwidth:.3g} ({unit})", "Kernel": self.kernel + corrected}
