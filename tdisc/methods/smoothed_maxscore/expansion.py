"""Horowitz's (1992) bias correction, sandwich and bandwidth, for a free threshold.

The parameters are d - 1 turns of the unit direction, then the threshold. Write T for the
criterion's gradient in them and Q for minus its Hessian. For a kernel of order r, T has mean
h^r A at the true rule. It vanishes at the maximum, so the gradient T* there at a wider
bandwidth h* estimates (h*^r - h^r) A, and the estimate's bias is c Q^-1 T* with
c = h^r / (h*^r - h^r).
"""

from dataclasses import dataclass

import numpy as np

from tdisc.methods.smoothing.criterion import Point
from tdisc.methods.smoothing.rows import Problem, Rule
from tdisc.numerics.arrays import Array, gram
from tdisc.numerics.equations import Equations, without_intercept
from tdisc.numerics.kernels import Kernel, on_grid
from tdisc.numerics.sphere import tangent_basis

WIDER = 1.4  # h* / h
_RATE_CONSTANT = 1.25
_ERRORS_PER_BANDWIDTH = 3.3
_WIDEST = 0.9
_NARROWEST = 0.3  # times n^(-1/5); a boundary in a gap between rows would shrink h for ever


def suggest_bandwidth(point: Point, size: float) -> float:
    """The Gaussian bandwidth that this fit calls for, if its rows stand for an effective `size`.

    The direction's squared error is about e / h. Horowitz's rate is h ~ e^(1/5); thin data
    need more, because the sandwich holds only while that error is small beside h.
    """
    rows, h = point.rows, point.h
    density, slope = point.shape
    noise = rows.tame_w @ (rows.gain * density) ** 2
    curvature = (rows.tame_w * rows.gain) @ slope / h
    variance = noise / max(curvature**2, 1e-100) * rows.w.sum() / size
    # Smoothing flattens the criterion in the threshold, but costs the direction nothing.
    error = h * variance * max(len(point.rule.a) - 1, 1) / (1 + h**2) ** 3
    wanted = max(_RATE_CONSTANT * error ** (1 / 5), (_ERRORS_PER_BANDWIDTH**2 * error) ** (1 / 3))
    return on_grid(float(np.clip(wanted, _NARROWEST * size ** (-1 / 5), _WIDEST)))


@dataclass(frozen=True, eq=False)
class _Slopes:
    """T and Q at one bandwidth. `stretch` is the derivative in the direction's length."""

    h: float
    gradient: Array
    curvature: Array
    stretch: float

    @classmethod
    def at(cls, point: Point) -> "_Slopes":
        (density, slope), z, h, a = point.shape, point.rows.z, point.h, point.direction
        gain, tangent = point.rows.tame_w * point.rows.gain, tangent_basis(a)
        force, bend = gain * density / h, gain * slope / h**2
        pull, mixed = force @ z, (bend @ z @ tangent)[None]
        turns = pull @ a * np.eye(len(a) - 1) - tangent.T @ gram(z, bend) @ tangent
        curvature = np.block([[turns, mixed.T], [mixed, -bend.sum()]])
        return cls(h, np.append(pull @ tangent, -force.sum()), curvature, pull @ a)


@dataclass(frozen=True, eq=False)
class Expansion:
    """The criterion around its maximum `peak`. `share` is c, or 0 for no bias correction."""

    kernel: Kernel
    peak: Rule
    own: _Slopes
    wide: _Slopes
    share: float

    @classmethod
    def at(cls, peak: Point, correct: bool) -> "Expansion":
        wide = Point.fixed(peak.rows, peak.kernel, WIDER * peak.h, peak.rule)
        share = 1 / (WIDER**peak.kernel.order - 1) if correct else 0.0
        return cls(peak.kernel, peak.rule, _Slopes.at(peak), _Slopes.at(wide), share)

    @property
    def curved(self) -> bool:
        """Whether the maximum is strict at both bandwidths, and too sharp to drift a radian."""
        sizes = np.linalg.eigvalsh([self.own.curvature, self.wide.curvature])
        strict = sizes.min() > 1e-6 * np.abs(sizes).max()
        return bool(strict and np.linalg.norm(self.bias[:-1]) < 1)

    @property
    def bias(self) -> Array:
        return self.share * np.linalg.solve(self.own.curvature, self.wide.gradient)

    def corrected(self) -> Rule:
        """The maximum less its bias, but no further from it than the expansion holds."""
        step, reach = -self.bias, self.own.h * self.kernel.width
        step /= max(1.0, np.linalg.norm(step[:-1]) / (reach / 2), abs(step[-1]) / (2 * reach))
        a = self.peak.a + tangent_basis(self.peak.a) @ step[:-1]
        length = np.linalg.norm(a)
        return Rule(a / length, float((self.peak.b + step[-1]) / length))

    def equations(self, problem: Problem) -> Equations:
        """The sandwich Q^-1 D Q^-1, with the noise of the bias correction included.

        A maximum is where noise has made the criterion steepest, so the outer Q is taken at h*.
        """
        sample, tangent, share = problem.sample, tangent_basis(self.peak.a), self.share
        flattening = self.wide.curvature @ np.linalg.inv(self.own.curvature)
        through_peak = np.eye(len(flattening)) + share * flattening

        def scores(block: slice) -> Array:
            z = problem.coordinates(sample.x[block])
            score, w = z @ self.peak.a, sample.tame_w[block]
            levers = np.vstack([tangent.T @ z.T, -np.ones(len(z))])  # of the parameters, on a'z - b

            def gradients(slopes: _Slopes) -> Array:
                density = self.kernel.derivatives((score - self.peak.b) / slopes.h)[0]
                terms = levers * (w * problem.gain[block] * density / slopes.h)
                # The direction has length 1 in a covariance that is itself estimated.
                terms[:-1] -= levers[:-1] * (slopes.stretch * w * score / sample.n)
                return terms - np.outer(slopes.gradient, w / sample.n)

            return (through_peak @ gradients(self.own) - share * gradients(self.wide)).T

        bread = problem.basis @ tangent @ np.linalg.inv(self.wide.curvature)[:-1]
        return Equations(without_intercept(bread), scores)
