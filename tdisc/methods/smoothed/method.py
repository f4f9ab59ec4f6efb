"""The kernel-cdf estimator: equations (41) and (42) of Owczarczuk (2007)."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.errors import TdiscError, check_choice, check_positive
from tdisc.methods import search
from tdisc.methods.base import Estimate, Method
from tdisc.methods.criterion import Point, ascend
from tdisc.methods.rows import Problem, Rows, Rule
from tdisc.methods.smoothed import basins, boundary
from tdisc.methods.smoothed.boundary import Curve, Prior
from tdisc.methods.smoothed.estimate import SmoothedEstimate
from tdisc.numerics.kernels import KERNELS, Kernel

_PILOT_ROWS = 15_000  # per class


@dataclass(frozen=True)
class Smoothed(Method):
    """Maximise sum y K((a'x - b) / h) subject to mean K((a'x - b) / h) = tau and |a| = 1.

    Attributes:
        bandwidth: h, in standard deviations of the score, or in the data's units without
            `standardize`. By default it is chosen from the data.
        kernel: "gaussian", "logistic" or the fourth-order "gaussian4".
        standardize: Work on whitened columns, so that their units do not matter.
        correct_bias: Correct the first-order condition for the response rate's climb across
            the kernel's window. It applies to standardised fits with a second-order kernel.
    """

    any_gain = True
    name = "smoothed"
    title = "Smoothed top-tau rule"

    bandwidth: float | None = None
    kernel: str = "gaussian"
    standardize: bool = True
    correct_bias: bool = True

    def __post_init__(self) -> None:
        if self.bandwidth is not None:
            check_positive("bandwidth", self.bandwidth)
        check_choice("kernel", self.kernel, KERNELS)
        for option in ("standardize", "correct_bias"):
            if getattr(self, option) not in (True, False):
                raise TdiscError(f"{option} must be True or False, not {getattr(self, option)!r}.")

    def fit(self, sample: Sample, tau: float, seed: int) -> SmoothedEstimate:
        problem, kernel = Problem.whitened(sample, tau), KERNELS[self.kernel]
        size = sample.effective_size
        pilot = problem.thinned(_PILOT_ROWS) if sample.n > 2 * _PILOT_ROWS else problem
        starts = basins.contenders(search.search(pilot, seed), pilot, size)
        corrected = self.standardize and self.correct_bias and kernel.order == 2
        if not corrected and self.bandwidth is not None:
            return self._plain(problem, pilot, starts, self.bandwidth)

        rows, contest = pilot.all_rows, basins.Contest(pilot.all_rows, tau)
        fixed = self.bandwidth and self.bandwidth * kernel.width
        widen = (sample.n / pilot.sample.n) ** 0.2
        found = basins.explore(rows, starts, fixed, Prior.of(pilot.sample, size), widen)
        best = max(found, key=lambda b: contest.precision(b.curve)) if found[1:] else found[0]
        sound = best.converged and contest.holds_up(best.curve, starts[0])
        if corrected and sound:
            estimate = self._finish(
                problem, self.bandwidth or best.h / kernel.width, best.curve, size
            )
            if estimate.converged:
                rivals = contest.rivals(best.curve, [basin.curve for basin in found])
                return replace(estimate, rivals=tuple(Linear(problem.basis @ r.a) for r in rivals))
        if sound:
            starts = [Rule(basin.curve.a, basin.curve.b) for basin in found]
        h = (best.h if sound else min(best.h, basins.PILOT_BANDWIDTH)) / kernel.width
        if not self.standardize:
            h /= float(np.linalg.norm(problem.basis @ best.curve.a))
        return self._plain(problem, pilot, starts, self.bandwidth or h)

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> SmoothedEstimate:
        assert isinstance(start, SmoothedEstimate)
        problem, rule = start.problem(sample), start.rule
        if self.standardize and not isinstance(rule, Curve):  # the whitening is part of this fit
            problem = Problem.whitened(sample, tau)
            a = sample.tame_moments.direction(start.scorer.coef)
            rule = Rule(a / np.linalg.norm(a), rule.b)
        return self._finish(problem, start.bandwidth, rule, start.size, tolerance=1e-3)

    def _plain(
        self, problem: Problem, pilot: Problem, starts: list[Rule], h: float
    ) -> SmoothedEstimate:
        """The best of the maxima of the criterion itself that the starts lead to."""
        kernel, spreads = KERNELS[self.kernel], [1.0] * len(starts)
        if not self.standardize:
            basis = np.eye(problem.sample.p)[:, problem.sample.tame_moments.independent]
            coefs = [basis.T @ problem.basis @ start.a for start in starts]
            spreads = [1 / float(np.linalg.norm(coef)) for coef in coefs]
            starts = [Rule(c * s, r.b * s) for c, s, r in zip(coefs, spreads, starts, strict=True)]
            problem, pilot = replace(problem, basis=basis), replace(pilot, basis=basis)
        rows = pilot.all_rows
        points = [
            _anneal(rows, kernel, spread * search.BANDWIDTH / kernel.width, h, start)
            for start, spread in zip(starts, spreads, strict=True)
        ]
        best = max(points, key=lambda point: point.value).rule
        rivals = basins.Contest(rows, problem.tau or 0).rivals(best, [p.rule for p in points])
        estimate = self._finish(problem, h, best, problem.sample.effective_size, tolerance=1e-6)
        return replace(estimate, rivals=tuple(Linear(problem.basis @ r.a) for r in rivals))

    def _finish(
        self,
        problem: Problem,
        h: float,
        start: Rule,
        size: float,
        tolerance: float = 1e-4,
    ) -> SmoothedEstimate:
        """Newton steps on the whole sample: corrected ones from a `Curve`, else plain ones."""
        kernel, converged, jacobian = KERNELS[self.kernel], False, None

        def solve(rows: Rows, rule: Rule) -> Rule:
            nonlocal converged, jacobian
            if isinstance(start, Curve):
                prior = Prior.of(problem.sample, size)
                state = boundary.begin(rows, kernel, h, rule, prior)
                solution = boundary.solve(state, tolerance)
                converged, jacobian = solution.converged, solution.jacobian
                return solution.curve
            point, converged = ascend(rows, kernel, h, rule, tolerance)
            return point.rule

        rule = problem.on_boundary(start, kernel.reach * h, solve)[1]
        return SmoothedEstimate(
            scorer=Linear(problem.basis @ rule.a * (rule.slope if isinstance(rule, Curve) else 1)),
            converged=converged,
            bandwidth=h,
            kernel=self.kernel,
            standardize=self.standardize,
            tau=problem.tau or 0.0,
            rule=rule,
            mean=problem.mean,
            basis=problem.basis,
            size=size,
            jacobian=jacobian,
        )


def _anneal(rows: Rows, kernel: Kernel, first: float, last: float, start: Rule) -> Point:
    """Follow a maximum while the bandwidth halves or doubles from `first` to `last`."""
    stages = max(1, int(np.ceil(abs(np.log2(last / first)))))
    for h in np.geomspace(first, last, stages + 1)[1:]:
        point, _ = ascend(rows, kernel, h, start, tolerance=1e-2)
        start = point.rule
    return point
