"""The smoothed top-tau rule, after equations (41) and (42) of Owczarczuk (2007)."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, check_choice, check_positive
from tdisc.methods.base import Estimate, Method
from tdisc.methods.contest import spread
from tdisc.methods.smoothed.maximiser import Maximiser, finish, maximise
from tdisc.methods.smoothed.windowed import WindowedEstimate, best_basin
from tdisc.methods.smoothing import search
from tdisc.methods.smoothing.rows import Problem, Rule
from tdisc.methods.window import Window, WindowPoint, base_model, design_effect
from tdisc.numerics.glm import Glm
from tdisc.numerics.kernels import KERNELS

PILOT_ROWS = 15_000  # per stratum
_PLAIN_COLUMNS = 1000  # the plain maximiser searches all the columns, whitened and in full
_WIDEST_PLAIN = 1.0  # standard deviations; a wider kernel only biases the plain maximiser


@dataclass(frozen=True)
class Smoothed(Method):
    """The half-space with the highest mean gain in its top tau, by a kernel and a global search.

    By default it is a logit, or least squares, in which rows count for more the nearer they lie
    to the rule's own boundary. The window narrows as the sample grows.

    Attributes:
        bandwidth: h, in standard deviations of the score, or in the data's units without
            `standardize`. By default it is chosen from the data.
        kernel: "gaussian", "logistic" or the fourth-order "gaussian4".
        standardize: Let the columns' units play no part.
        correct_bias: False maximises sum y K((a'x - b) / h) itself, subject to
            mean K((a'x - b) / h) = tau and |a| = 1. So do `standardize=False` and "gaussian4".

    Examples:
        >>> import tdisc
        >>> data = tdisc.datasets.example1()
        >>> literal = tdisc.fit("y ~ x1 + x2", data, bandwidth=1, standardize=False)
        >>> literal.facts["Bandwidth"]
        '1 (data units)'
    """

    name = "smoothed"
    title = "Smoothed top-tau rule"
    any_gain = True
    sparse = True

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

    @property
    def is_windowed(self) -> bool:
        return self.standardize and self.correct_bias and KERNELS[self.kernel].order == 2

    def check_width(self, columns: int) -> None:
        if not self.is_windowed and columns > _PLAIN_COLUMNS:
            raise TdiscError(
                f"With these options, method='smoothed' takes at most {_PLAIN_COLUMNS:,} design "
                f"columns, and would not finish on these {columns:,}. Leave out standardize=False, "
                "correct_bias=False and kernel='gaussian4', or use fewer columns."
            )

    def fit(self, sample: Sample, tau: float, seed: int) -> WindowedEstimate | Maximiser:
        few = sample.thinned(PILOT_ROWS) if sample.n > 2 * PILOT_ROWS else sample
        if self.is_windowed:
            best, rivalled = best_basin(few, tau, seed)
            glm, window = best.glm, best.window
            if few is not sample:
                window = best.enlarged(few, sample, design_effect(sample) / sample.n)
                glm = base_model(sample)
            return self.solved(sample, glm, window, best, rivalled)
        problem, kernel = Problem.whitened(sample, tau), KERNELS[self.kernel]
        pilot = replace(problem, sample=few, gain=few.gain)
        maxima = search.search(pilot, seed)
        h = self.bandwidth
        if h is None:
            default = Smoothed().fit(sample, tau, seed)
            h, coef = min(default.bandwidth, _WIDEST_PLAIN) / kernel.width, default.scorer.coef
            if not self.standardize:
                h *= spread(sample, coef) / (float(np.linalg.norm(coef)) or 1.0)
        return maximise(problem, pilot, maxima, h, self.kernel, self.standardize)

    def solved(
        self, sample: Sample, glm: Glm, window: Window, best: WindowPoint, rivalled: bool
    ) -> WindowedEstimate:
        """From the `best` of a basin, the solution for all the rows."""
        start, first, kernel = best.theta, None, KERNELS[self.kernel]
        if glm is not best.glm:
            theta = best.glm.matrix.uncentered(start)
            start, first = sample.matrix.centered(theta[0], theta[1:]), best.scoring(window)
        estimate = WindowedEstimate.solved(sample, glm, window, start, first)
        bandwidth = self.bandwidth or estimate.bandwidth / kernel.width
        if self.bandwidth is not None or self.kernel != estimate.kernel:
            h = bandwidth * kernel.width * spread(sample, estimate.scorer.coef)
            window = replace(window, h=h, kernel=kernel)
            estimate = WindowedEstimate.solved(sample, glm, window, estimate.point.theta)
        return replace(estimate, bandwidth=bandwidth, kernel=self.kernel, rivalled=rivalled)

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> Estimate:
        if not isinstance(start, Maximiser):
            return self.fit(sample, tau, seed)
        problem, rule = replace(start.problem, sample=sample, gain=sample.gain), start.rule
        if self.standardize:  # the whitening is part of this fit
            problem = Problem.whitened(sample, tau)
            a = sample.tame_moments.direction(start.scorer.coef)
            rule = Rule(a / np.linalg.norm(a), rule.b)
        return finish(problem, rule, start.bandwidth, self.kernel, self.standardize, 1e-3)
