"""From the search's local maxima to the best basin, its bandwidth and its close rivals."""

from dataclasses import dataclass

import numpy as np

from tdisc import metrics
from tdisc.methods.rows import Problem, Rows, Rule
from tdisc.methods.smoothed import bandwidth, boundary
from tdisc.methods.smoothed.boundary import Curve, Prior
from tdisc.numerics.arrays import Array
from tdisc.numerics.kernels import KERNELS, on_grid

PILOT_BANDWIDTH = 0.42
_SAME = 0.85  # cosine above which two directions share a basin


@dataclass(frozen=True, eq=False)
class Basin:
    """The corrected fit from one start, with its Gaussian-kernel bandwidth."""

    curve: Curve
    h: float
    converged: bool


def contenders(found: list[tuple[float, Rule]], problem: Problem, size: float) -> list[Rule]:
    """The search's maxima that sampling noise, its own or the data's, could have put first."""
    best, chance = found[0][0], (problem.tau or 0) * problem.sample.rate
    slack = max(0.15 * (best - chance), 1.5 * np.sqrt(2 * max(best, 0) / size))
    return [rule for value, rule in found if value >= best - slack]


def explore(
    rows: Rows, starts: list[Rule], fixed: float | None, prior: Prior, widen: float
) -> list[Basin]:
    """The distinct basins that the starts lead to, at a `fixed` bandwidth or each at its own.

    A subsample is too small for the whole sample's bandwidth, and works at `widen` times it.
    """
    basins: list[Basin] = []
    for start in starts:
        basin = _settle(rows, start, fixed, prior, widen, [b.curve for b in basins if b.converged])
        if basin is not None:
            basins.append(basin)
    return [basin for basin in basins if basin.converged] or basins[:1]


def _settle(
    rows: Rows, start: Rule, fixed: float | None, prior: Prior, widen: float, known: list[Curve]
) -> Basin | None:
    """Alternate between the fit and the bandwidth that it calls for. None if it is `known`."""
    kernel, h, tried = KERNELS["gaussian"], fixed or PILOT_BANDWIDTH, []
    state = boundary.begin(rows, kernel, h * (widen if fixed else 1), start, prior)
    if fixed is None:
        h = bandwidth.suggest(state)
        state = boundary.begin(rows, kernel, h * widen, state.curve, prior)
    while True:
        solution = boundary.solve(state, 0.05, steps=25)
        curve, converged = solution.curve, solution.converged
        if any(curve.a @ other.a > _SAME for other in known):
            return None
        tried.append(h)
        wanted = fixed or bandwidth.suggest(solution.state)
        if not converged and fixed is None:
            wanted = max(wanted, on_grid(min(1.5 * h, bandwidth.WIDEST)))
        if wanted in tried or len(tried) > 5:
            return Basin(curve, h, converged)
        h = wanted
        state = boundary.begin(rows, kernel, h * widen, curve if converged else start, prior)


class Contest:
    """Compares rules by their unsmoothed precision, which no bandwidth biases."""

    def __init__(self, rows: Rows, tau: float) -> None:
        self.rows, self.tau = rows, tau

    def _selection(self, rule: Rule) -> Array:
        return metrics.selection(self.rows.z @ rule.a, self.tau, self.rows.w)

    def precision(self, rule: Rule) -> float:
        return metrics.precision(self.rows.gain, self.rows.z @ rule.a, self.tau, self.rows.w)

    def lead(self, rule: Rule, other: Rule) -> float:
        """How many standard errors `rule` is ahead of `other`."""
        swapped = self.rows.w * (self._selection(rule) - self._selection(other))
        level = np.average(self.rows.gain, weights=np.abs(swapped) + 1e-100)
        gain = swapped * (self.rows.gain - level)
        return float(gain.sum() / (np.linalg.norm(gain) + 1e-9))

    def holds_up(self, rule: Rule, leader: Rule) -> bool:
        """Whether `rule` trails the search's best by no more than searching gains by chance."""
        return bool(rule.a @ leader.a > 0.95 or self.lead(leader, rule) <= len(rule.a) ** 0.5 + 2)

    def rivals(self, best: Rule, others: list[Rule]) -> list[Rule]:
        """Rules in other basins that are within a standard error of the best."""
        return [r for r in others if r.a @ best.a < _SAME and self.lead(best, r) < 1]
