"""The kernel-cdf estimator: equations (41) and (42) of Owczarczuk (2007)."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc.errors import TdiscError, check_choice, check_positive
from tdisc.methods import bandwidth as bandwidths
from tdisc.methods import boundary, search
from tdisc.methods.base import Estimate, Influence, Method
from tdisc.methods.boundary import Boundary, Curve
from tdisc.methods.criterion import Point, Problem, Rows, Rule, ascend
from tdisc.methods.kernels import KERNELS, Kernel
from tdisc.methods.scorers import Linear
from tdisc.methods.smoothed_influence import corrected_influence, plain_influence
from tdisc.sample import Sample

_GAUSSIAN = KERNELS["gaussian"]
_PILOT_ROWS = 15_000  # per class
_PILOT_BANDWIDTH = 0.42
_CONTENDER = 0.85  # a basin is followed up if it has this share of the best one's gain


@dataclass(frozen=True, eq=False, kw_only=True)
class SmoothedEstimate(Estimate):
    """`rule` is in the coordinates (x - mean) basis; it is a `Curve` if the bias is corrected."""

    scorer: Linear
    bandwidth: float
    kernel: str
    standardize: bool
    tau: float
    rule: Rule
    mean: np.ndarray
    basis: np.ndarray

    def problem(self, sample: Sample) -> Problem:
        return Problem(sample, sample.y, self.tau, self.mean, self.basis)

    def influence(self, sample: Sample, cov_type: str) -> Influence:
        problem, kernel, h = self.problem(sample), KERNELS[self.kernel], self.bandwidth
        rows = problem.rows_near(self.rule, kernel.reach * h)
        point = Point(rows, kernel, h, self.rule, (rows.z @ self.rule.a - self.rule.b) / h)
        if not isinstance(self.rule, Curve):
            return plain_influence(problem, point, self.standardize)
        pseudo = boundary.pseudo_weights(rows, sample.effective_size)
        return corrected_influence(problem, Boundary(point, self.rule, pseudo, sample.rate))

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        unit = "sd of the score" if self.standardize else "(data units)"
        corrected = ", bias-corrected" if isinstance(self.rule, Curve) else ""
        return {"Bandwidth": f"{self.bandwidth:.3g} {unit}", "Kernel": self.kernel + corrected}


@dataclass(frozen=True)
class Smoothed(Method):
    """Maximise sum y K((a'x - b) / h) subject to mean K((a'x - b) / h) = tau and |a| = 1.

    Attributes:
        bandwidth: h, in standard deviations of the score, or in the data's units without
            `standardize`. By default it is chosen from the data.
        kernel: "gaussian", "logistic" or the fourth-order "gaussian4".
        standardize: Work on whitened columns, so that their units do not matter.
        correct_bias: Remove the leading smoothing bias from the first-order condition. It
            applies to standardised fits with a second-order kernel.
    """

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
        pilot = problem.thinned(_PILOT_ROWS) if sample.n > 2 * _PILOT_ROWS else problem
        found = search.search(pilot, seed)
        floor = sample.rate + _CONTENDER * (found[0][0] / tau - sample.rate)
        starts = [rule for value, rule in found if value / tau >= floor] or [found[0][1]]
        rows, corrected = pilot.rows(), self.standardize and self.correct_bias and kernel.order == 2

        if corrected or self.bandwidth is None:
            fixed = None if self.bandwidth is None else self.bandwidth * kernel.width
            fits = [_settle(rows, start, fixed, sample) for start in starts]
            curve, h, trusted = _best_curve(rows, fits, starts[0])
            if corrected and trusted:
                h = self.bandwidth or h / kernel.width
                estimate = self._finish(problem, h, curve, rows if pilot is problem else None)
                if estimate.converged:
                    return estimate
            h = h if trusted else min(h, _PILOT_BANDWIDTH)
            starts = [Rule(curve.a, curve.b)] if trusted else starts
            h /= kernel.width
        if not self.standardize:
            problem, starts, spreads = _in_data_units(problem, starts)
            rows = replace(pilot, basis=problem.basis).rows()
        else:
            spreads = [1.0] * len(starts)
        h = self.bandwidth or h * spreads[0]
        points = [
            _anneal(rows, kernel, spread * search.BANDWIDTH / kernel.width, h, start)
            for start, spread in zip(starts, spreads, strict=True)
        ]
        return self._finish(problem, h, max(points, key=Point.value).rule)

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> SmoothedEstimate:
        assert isinstance(start, SmoothedEstimate)
        problem, rule = start.problem(sample), start.rule
        if self.standardize and not isinstance(rule, Curve):  # the whitening is part of this fit
            problem = Problem.whitened(sample, tau)
            a = sample.tame_moments.direction(start.scorer.coef)
            rule = Rule(a / np.linalg.norm(a), rule.b)
        return self._finish(problem, start.bandwidth, rule, tolerance=3e-3)

    def _finish(
        self,
        problem: Problem,
        h: float,
        start: Rule,
        rows: Rows | None = None,
        tolerance: float = 1e-5,
    ) -> SmoothedEstimate:
        """Newton steps on the whole sample: corrected ones from a `Curve`, else plain ones."""
        kernel, sample, converged = KERNELS[self.kernel], problem.sample, False

        def solve(rows: Rows, rule: Rule) -> Rule:
            nonlocal converged
            if isinstance(start, Curve):
                size, rate = sample.effective_size, sample.rate
                state, converged = boundary.solve(rows, kernel, h, rule, size, rate, tolerance)
                return state.curve
            point, converged = ascend(rows, kernel, h, rule, tolerance)
            return point.rule

        rule = (
            solve(rows, start) if rows else problem.on_boundary(start, kernel.reach * h, solve)[1]
        )
        return SmoothedEstimate(
            scorer=Linear(problem.basis @ rule.a * getattr(rule, "slope", 1.0)),
            converged=converged,
            bandwidth=h,
            kernel=self.kernel,
            standardize=self.standardize,
            tau=problem.tau or 0.0,
            rule=rule,
            mean=problem.mean,
            basis=problem.basis,
        )


def _settle(
    rows: Rows, start: Rule, fixed: float | None, sample: Sample
) -> tuple[Curve, float, bool]:
    """Alternate between the corrected fit and the bandwidth that it calls for."""
    size, h, tried = sample.effective_size, fixed or _PILOT_BANDWIDTH, []
    rule, steps = start, 1 if fixed is None else 40
    while True:
        state, converged = boundary.solve(rows, _GAUSSIAN, h, rule, size, sample.rate, 0.01, steps)
        rule = state.curve
        if fixed is not None:
            return state.curve, h, converged
        if steps > 1:
            tried.append(h)
        wanted = bandwidths.suggest(state, size)
        if steps > 1 and not converged:
            wanted, rule = max(wanted, bandwidths.on_grid(min(1.5 * h, bandwidths.WIDEST))), start
        if wanted in tried or len(tried) > 5:
            return state.curve, h, converged
        h, steps = wanted, 25


def _best_curve(
    rows: Rows, fits: list[tuple[Curve, float, bool]], leader: Rule
) -> tuple[Curve, float, bool]:
    """The best of the fits, and whether it holds up against the search's best direction."""
    points = [Point.at(rows, _GAUSSIAN, search.BANDWIDTH, curve) for curve, _, _ in fits]
    best = int(np.argmax([point.value() for point in points])) if len(fits) > 1 else 0
    curve, h, converged = fits[best]
    if converged and curve.a @ leader.a < 0.95:
        rival = Point.at(rows, _GAUSSIAN, search.BANDWIDTH, leader)
        swapped = rows.tame_w * (_GAUSSIAN.cdf(rival.u) - _GAUSSIAN.cdf(points[best].u))
        level = np.average(rows.gain, weights=np.abs(swapped) + 1e-100)
        loss = swapped * (rows.gain - level)
        # Searching over the directions gains about sqrt(rank) standard errors by chance.
        converged = loss.sum() <= (np.sqrt(len(curve.a)) + 2) * np.linalg.norm(loss)
    return curve, h, converged


def _anneal(rows: Rows, kernel: Kernel, first: float, last: float, start: Rule) -> Point:
    """Follow a maximum while the bandwidth halves or doubles from `first` to `last`."""
    stages = int(np.ceil(abs(np.log2(last / first))))
    for h in np.geomspace(last, first, stages + 1)[:-1][::-1] if stages else [last]:
        point, _ = ascend(rows, kernel, h, start, tolerance=1e-2)
        start = point.rule
    return point


def _in_data_units(problem: Problem, rules: list[Rule]) -> tuple[Problem, list[Rule], list[float]]:
    """The problem and the rules without whitening, and each rule's spread of the score."""
    basis = np.eye(problem.sample.p)[:, problem.sample.tame_moments.independent]
    coefs = [basis.T @ problem.basis @ rule.a for rule in rules]
    spreads = [1 / float(np.linalg.norm(coef)) for coef in coefs]
    moved = [Rule(c * s, r.b * s) for c, s, r in zip(coefs, spreads, rules, strict=True)]
    return replace(problem, basis=basis), moved, spreads
