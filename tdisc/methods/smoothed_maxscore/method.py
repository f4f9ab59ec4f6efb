"""Horowitz's (1992) smoothed maximum score estimator: equation (39) of Owczarczuk (2007)."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.errors import TdiscError, check_choice, check_positive, check_share
from tdisc.methods.base import Estimate, Method
from tdisc.methods.halfspace.free_threshold import (
    OwnRuleEstimate,
    alpha_for,
    gains,
    rounded,
    unidentified,
)
from tdisc.methods.lda import least_squares_direction
from tdisc.methods.smoothed_maxscore.expansion import WIDER, Expansion, suggest_bandwidth
from tdisc.methods.smoothing import search
from tdisc.methods.smoothing.criterion import Point, ascend, ascend_near
from tdisc.methods.smoothing.rows import Problem, Rows, Rule
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations
from tdisc.numerics.kernels import KERNELS, Kernel
from tdisc.numerics.rivals import is_rival
from tdisc.numerics.sphere import unit

_GAUSSIAN = KERNELS["gaussian"]
_PILOT_ROWS = 15_000  # per class
_BISECTIONS, _ABOUT = 7, 0.15  # the default alpha's rule may miss tau by this share of it
_FLAT = (
    "The smoothed criterion has no clear maximum here, so there are no standard errors. "
    "Try another bandwidth, or method='smoothed'."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class SmoothedMaxScoreEstimate(OwnRuleEstimate):
    """`expansion` is in the fitted sample's whitened coordinates; None if `doubt` is set."""

    bandwidth: float
    kernel: str
    expansion: Expansion | None

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        assert self.expansion is not None
        return [self.expansion.equations(Problem.whitened(sample, None, gains(sample, self.alpha)))]

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        corrected = ", bias-corrected" if self.expansion and self.expansion.share else ""
        return {
            **super().facts(sample, scale),
            "Bandwidth": f"{self.bandwidth:.3g} (score sd)",
            "Kernel": self.kernel + corrected,
        }


@dataclass(frozen=True)
class SmoothedMaxScore(Method):
    """Maximise the mean of [(2y - 1) - (1 - 2 alpha)] K((a'x - b) / h) over a and b.

    The boundary estimates where P(y = 1 | x) = 1 - alpha.

    Attributes:
        alpha: By default, the one at which the rule selects about a share tau. At 0.5 it
            misclassifies the fewest rows. Given an alpha, tau plays no part in the direction.
        bandwidth: h, in standard deviations of the score. By default it is chosen from the data.
        kernel: "gaussian", "logistic" or the fourth-order "gaussian4".
        correct_bias: Apply Horowitz's correction. False gives the maximiser itself.

    Examples:
        >>> rng = np.random.default_rng(0)
        >>> x = rng.normal(size=(20_000, 2))
        >>> y = x @ [2, 1] + (1 + x[:, 1] ** 2) * rng.logistic(size=20_000) > 0
        >>> coef = SmoothedMaxScore(0.5).fit(Sample.of(x, y), tau=0.1, seed=0).scorer.coef
        >>> round(float(coef[1] / coef[0]), 1)
        0.5
    """

    name = "smoothed_maxscore"
    title = "Smoothed maximum score rule"
    max_columns = 400  # beyond it, hundreds of Newton steps each take seconds

    alpha: float | None = None
    bandwidth: float | None = None
    kernel: str = "gaussian"
    correct_bias: bool = True

    def __post_init__(self) -> None:
        if self.alpha is not None:
            check_share("alpha", self.alpha)
        if self.bandwidth is not None:
            check_positive("bandwidth", self.bandwidth)
        check_choice("kernel", self.kernel, KERNELS)
        if self.correct_bias not in (True, False):
            raise TdiscError(f"correct_bias must be True or False, not {self.correct_bias!r}.")

    def fit(self, sample: Sample, tau: float, seed: int) -> SmoothedMaxScoreEstimate:
        return self._at(self.alpha, sample, seed) if self.alpha else self._aimed(sample, tau, seed)

    def _at(self, alpha: float, sample: Sample, seed: int) -> SmoothedMaxScoreEstimate:
        problem = Problem.whitened(sample, None, gains(sample, alpha))
        kernel, h = KERNELS[self.kernel], self.bandwidth or search.BANDWIDTH
        if not problem.basis.size:
            return self._constant(problem, alpha, h)
        pilot = problem.thinned(_PILOT_ROWS) if sample.n > 2 * _PILOT_ROWS else problem
        rows = pilot.all_rows
        starts = [_cut(rows, rule.a) for rule in search.search(pilot, seed)]
        peaks = _climb(rows, _GAUSSIAN, search.BANDWIDTH, starts)
        if not peaks:
            return self._constant(problem, alpha, h)
        rivalled = any(_is_rival(peaks[0], other, pilot.sample.groups) for other in peaks[1:])
        if self.bandwidth is None:
            peaks = [_settle(peaks[0], sample.effective_size)]
            h = peaks[0].h / kernel.width
        # A narrow bandwidth has many maxima, so it is approached by halving.
        halvings = np.arange(np.log2(peaks[0].h / kernel.width / h) - 1, 0, -1)
        for width in [*(h * 2**halvings), h]:
            peaks = _climb(rows, kernel, width, [peak.rule for peak in peaks])
        if not peaks:
            return replace(self._constant(problem, alpha, h), doubt=_FLAT)
        return replace(self._finish(problem, alpha, h, peaks[0].rule), rivalled=rivalled)

    def refit(
        self, sample: Sample, tau: float, seed: int, start: Estimate
    ) -> SmoothedMaxScoreEstimate:
        assert isinstance(start, SmoothedMaxScoreEstimate)
        problem = Problem.whitened(sample, None, gains(sample, start.alpha))
        a = sample.tame_moments.direction(start.scorer.coef)
        length = float(np.linalg.norm(a))
        if not (length and np.isfinite(start.own_threshold)):
            return self._at(start.alpha, sample, seed)
        b = start.own_threshold - problem.mean @ start.scorer.coef
        return self._finish(
            problem, start.alpha, start.bandwidth, Rule(a / length, b / length), False
        )

    def _aimed(self, sample: Sample, tau: float, seed: int) -> SmoothedMaxScoreEstimate:
        """Smoothing moves the threshold, so alpha is bisected until the rule selects about tau."""
        pilot = sample.thinned(_PILOT_ROWS) if sample.n > 2 * _PILOT_ROWS else sample
        alpha, low, high, fits = alpha_for(pilot, tau, seed), 0.0, 1.0, []
        for _ in range(_BISECTIONS):
            fits.append(self._at(alpha, pilot, seed))
            excess = fits[-1].own_share - tau
            if abs(excess) < _ABOUT * min(tau, 1 - tau):
                break
            low, high = (low, alpha) if excess > 0 else (alpha, high)
            # The boundary's rate seldom has to pass the mean, so a first step stops short of it.
            far = 1 - pilot.rate if low < 1 - pilot.rate < high else low + high - alpha
            alpha = rounded((alpha + far) / 2, digits=3)
        best = min(fits, key=lambda fit: abs(fit.own_share - tau))
        return best if pilot is sample else self._at(best.alpha, sample, seed)

    def _finish(
        self, problem: Problem, alpha: float, h: float, start: Rule, judged: bool = True
    ) -> SmoothedMaxScoreEstimate:
        """Newton steps on the whole sample, then the bias correction."""
        kernel, sample, tolerance = KERNELS[self.kernel], problem.sample, 1e-5 if judged else 3e-3
        peak, converged = ascend_near(
            problem, kernel, h, start, tolerance, kernel.reach * WIDER * h
        )
        rule = peak.rule
        selected = problem.score(rule.a) >= rule.b
        expansion = Expansion.at(peak, self.correct_bias)
        doubt = unidentified(sample, self.alpha, selected) if judged else None
        if not doubt and not expansion.curved:
            doubt = _FLAT
        if not doubt:
            rule = expansion.corrected()
            selected = problem.score(rule.a) >= rule.b
        coef = problem.basis @ rule.a
        return SmoothedMaxScoreEstimate(
            scorer=Linear(coef),
            converged=converged,
            doubt=doubt,
            alpha=alpha,
            own_threshold=float(rule.b + problem.mean @ coef),
            own_share=float(sample.w @ selected / sample.n),
            bandwidth=h,
            kernel=self.kernel,
            expansion=None if doubt else expansion,
        )

    def _constant(self, problem: Problem, alpha: float, h: float) -> SmoothedMaxScoreEstimate:
        """No boundary beats selecting nobody or everybody. Fisher's direction is as good as any."""
        sample = problem.sample
        everybody = bool(sample.w @ problem.gain > 0)
        direction = least_squares_direction(sample, sample.tame_w, sample.tame_moments)
        return SmoothedMaxScoreEstimate(
            scorer=Linear(problem.basis @ unit(direction)),
            doubt=unidentified(sample, alpha, np.full(sample.n, everybody)),
            alpha=alpha,
            own_threshold=-np.inf if everybody else np.inf,
            own_share=float(everybody),
            bandwidth=h,
            kernel=self.kernel,
            expansion=None,
        )


def _cut(rows: Rows, a: Array) -> Rule:
    """The direction `a` with its best unsmoothed threshold."""
    score = rows.z @ a
    order = np.argsort(-score)
    return Rule(a, float(score[order[np.cumsum((rows.tame_w * rows.gain)[order]).argmax()]]))


def _climb(rows: Rows, kernel: Kernel, h: float, starts: list[Rule]) -> list[Point]:
    """The maxima reached from `starts` that beat both constant rules, best first."""
    constant = max(0.0, float(rows.tame_w @ rows.gain)) + 1e-3
    peaks = [ascend(rows, kernel, h, start, tolerance=1e-2)[0] for start in starts]
    return sorted((peak for peak in peaks if peak.value > constant), key=lambda p: -p.value)


def _is_rival(best: Point, other: Point, groups: Array | None) -> bool:
    swapped = best.kernel.cdf(best.u) - other.kernel.cdf(other.u)
    return is_rival(best.rule.a @ other.rule.a, best.rows.tame_w * best.rows.gain * swapped, groups)


def _settle(point: Point, size: float) -> Point:
    """Alternate between the maximum and the bandwidth that it calls for."""
    tried: list[float] = []
    while len(tried) < 5 and (h := suggest_bandwidth(point, size)) not in tried:
        tried.append(h)
        moved = _climb(point.rows, _GAUSSIAN, h, [point.rule])
        if not moved:
            break
        point = moved[0]
    return point
