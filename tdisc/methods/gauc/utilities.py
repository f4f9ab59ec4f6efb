"""The functions U that are fixed before the data are seen."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from tdisc.errors import TdiscError
from tdisc.methods.gauc.pairs import Pairs
from tdisc.numerics.arrays import Array

STEPS_PER_WIDTH = 10
_FIVE_POINTS = np.array([[0, 0, 12, 0, 0], [1, -8, 0, 8, -1], [-1, 16, -30, 16, -1]]) / 12


def bell(w: Array, width: float) -> Array:
    """The normal density with this standard deviation, and its first two derivatives."""
    t = np.clip(w / width, -30, 30)
    density = np.exp(-0.5 * t * t) / (np.sqrt(2 * np.pi) * width)
    return np.array([density, -t / width * density, (t * t - 1) / width**2 * density])


class Utility(ABC):
    """A function U of a pair's difference in scores."""

    @property
    @abstractmethod
    def step(self) -> float:
        """The grid spacing that resolves U."""

    @abstractmethod
    def kernels(self, pairs: Pairs) -> Array:
        """U, U' and U'' at `pairs.differences`."""

    def curve(self, pairs: Pairs, w: Array) -> Array:
        """U at these points, for a plot."""
        return np.interp(w, pairs.lags, self.kernels(pairs)[0, : len(pairs.lags)])

    def widened(self, width: float) -> "Utility":
        """U smoothed to this width."""
        return self

    def feedback(self, pairs: Pairs, kernels: Array, gathered: Array) -> tuple[Array, Array] | None:
        """For a U that follows the law of w: what that adds to the Hessian, and the kernels
        whose mean over a change in that law is the change in the gradient."""
        return None


@dataclass(frozen=True)
class Line(Utility):
    """U(w) = w, which gives Fisher's rule."""

    step = 0.05

    def kernels(self, pairs: Pairs) -> Array:
        w = pairs.differences
        return np.array([w, np.ones(len(w)), np.zeros(len(w))])


@dataclass(frozen=True)
class SmoothStep(Utility):
    """U(w) = Phi(w / sigma), whose mean tends to the AUC as sigma shrinks."""

    sigma: float
    steps_per_width: int = 2 * STEPS_PER_WIDTH  # with ties, rounding errors do not average out

    @property
    def step(self) -> float:
        return self.sigma / self.steps_per_width

    def kernels(self, pairs: Pairs) -> Array:
        w = pairs.differences
        return np.vstack([ndtr(w / self.sigma), bell(w, self.sigma)[:2]])

    def widened(self, width: float) -> "SmoothStep":
        return SmoothStep(max(width, self.sigma))


@dataclass(frozen=True)
class Supplied(Utility):
    """The user's function, averaged over normal noise of standard deviation `blur`.

    Differences are taken at the grid's own spacing, so a kink or a jump keeps its mass.
    """

    function: Callable[[Array], Array]
    blur: float = 0.0

    @property
    def step(self) -> float:
        return max(0.004, self.blur / STEPS_PER_WIDTH)

    def kernels(self, pairs: Pairs) -> Array:
        reach = 6 * STEPS_PER_WIDTH if self.blur else 2
        offsets = self.step * np.arange(-reach, reach + 1)
        if self.blur:
            weights = bell(-offsets, self.blur) * self.step
            weights[2] -= weights[2].mean()  # a constant has no curvature, tails cut or not
        else:
            weights = _FIVE_POINTS / self.step ** np.arange(3)[:, None]
        lags, far = pairs.lags, pairs.differences[len(pairs.lags) :]
        values = self._values(lags[0] + self.step * np.arange(-reach, len(lags) + reach))
        near = [np.correlate(values, row) for row in weights]
        if not len(far):
            return np.array(near)
        stride = np.maximum(np.abs(far) / 20, 1)  # or the differences would lose every digit
        shifted = zip(offsets, weights.T, strict=True)
        beyond = sum(np.outer(row, self._values(far + t * stride)) for t, row in shifted)
        return np.hstack([near, beyond / stride ** np.arange(3)[:, None]])

    def _values(self, w: Array) -> Array:
        with np.errstate(all="ignore"):
            try:
                values = np.asarray(self.function(w.copy()), dtype=float)
            except (TypeError, ValueError) as error:
                raise TdiscError(
                    f"u failed on an array of score differences ({error}). Write it with numpy "
                    "functions, as in u=np.tanh, or wrap it in np.vectorize."
                ) from error
        if values.shape != w.shape:
            raise TdiscError("u must return one number for each element of the array it is given.")
        if not np.isfinite(values).all():
            raise TdiscError(
                f"u is not finite at w = {w[~np.isfinite(values)][0]:.3g}. Score differences "
                "take either sign and any size, so define u on the whole real line."
            )
        return values

    def width(self, pairs: Pairs) -> float:
        """The scale of U's features; for Phi(w / sigma) it is sigma."""
        slope, bend = pairs.mean(pairs.against(self.kernels(pairs)[1:] ** 2))
        return float(np.sqrt(slope / bend / 2)) if bend > 0 and slope > 0 else np.inf

    def widened(self, width: float) -> "Supplied":
        return replace(self, blur=width)
