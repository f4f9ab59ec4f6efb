"""auc-U with its width left to the data: a smoothed step in the pairs' log odds, t = c w.

    U = Phi(t / h + h / 2) - floor * log(1 + exp(-t))

In a logit model, pairs at t are exp(t) times as common as those at -t. Both terms' slopes stand
in the inverse ratio, so the true coefficients are the maximum at any h: there is no smoothing
bias. The second term keeps a pull on pairs that are ranked far wrong, without which a column
with a long tail gives several maxima. Both h and the floor vanish as the sample grows, and
the mean of U tends to the AUC. The slope c is set to maximise it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from tdisc.methods.gauc.pairs import Pairs
from tdisc.methods.gauc.utilities import STEPS_PER_WIDTH, Line, Utility, bell
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import expit

_WIDTH, _WIDEST = 2.4, 2.5  # h is this many roots of the log odds' standard error, up to a limit
_FLOOR = 0.35  # times h^2
_REACH = 3.0  # the factor by which c may outgrow the grid that was laid for it
_LEAST_SIGMA = 2e-3


@dataclass(frozen=True)
class LogOddsStep(Utility):
    """`slope` is a guess at c."""

    h: float
    slope: float = 1.0

    @classmethod
    def default(cls, size: float, columns: int) -> "LogOddsStep":
        return cls(min(_WIDTH * (columns / size) ** 0.25, _WIDEST))

    @property
    def sigma(self) -> float:
        """The step's width on the scale of w."""
        return self.h / self.slope

    @property
    def step(self) -> float:
        return min(self.sigma / (2 * STEPS_PER_WIDTH), Line.step)

    def _slopes(self, t: Array) -> tuple[Array, Array]:
        step, floor, wrong = bell(t + self.h**2 / 2, self.h), _FLOOR * self.h**2, expit(-t)
        return step[0] + floor * wrong, step[1] - floor * wrong * (1 - wrong)

    def fitted(self, pairs: Pairs) -> "LogOddsStep":
        """With the c at which the mean of U'(w) w is zero, by Newton's method in a bracket."""
        w, pull = pairs.differences, pairs.shares * pairs.differences
        low, high, c = 0.0, min(_REACH * self.h / self.step / 20, self.h / _LEAST_SIGMA), self.slope
        for _ in range(40):
            first, second = self._slopes(c * w)
            rise, bend = pull @ first, (pull * w) @ second
            low, high = (c, high) if rise > 0 else (low, c)
            before, c = c, c - rise / min(bend, -1e-100)
            c = c if low <= c <= high else (low + high) / 2
            if abs(c - before) < 1e-5 * (c + 1e-3):
                break
        return replace(self, slope=max(float(c), 1e-6))

    def kernels(self, pairs: Pairs) -> Array:
        c = self.fitted(pairs).slope
        t = c * pairs.differences
        value = ndtr(t / self.h + self.h / 2) - _FLOOR * self.h**2 * np.logaddexp(0, -t)
        first, second = self._slopes(t)
        return np.array([value, c * first, c * c * second])

    def feedback(self, pairs: Pairs, kernels: Array, gathered: Array) -> tuple[Array, Array]:
        w, (_, first, second) = pairs.differences, kernels
        change = gathered @ (pairs.sign * pairs.against(first + w * second))  # per unit of log c
        response = change / -min(pairs.shares @ (w * w * second), -1e-100)
        return np.outer(response, change), np.outer(response, w * first)
