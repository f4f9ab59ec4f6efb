"""Standard errors that hold where the criterion has a plateau instead of a peak.

The sandwich extrapolates the curvature at the maximum. On a plateau, the maximum sits at a noisy
edge whose curvature says little. The slope is zero at the target whatever the shape, though.
So along the flattest axis the direction is turned until the slope is significant, and that angle
sets the standard error.
"""

from dataclasses import dataclass, replace

import numpy as np

from tdisc.methods.gauc.classes import Classes
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.efficiency import VarianceTerms
from tdisc.methods.gauc.sandwich import Linearization
from tdisc.numerics.arrays import Array
from tdisc.numerics.moments import Moments

_CRITICAL = 1.96
_QUADRATIC = 0.03  # radians within which the curvature does not change
_BROAD = 0.5  # U's width for finding the axis: it sees past the plateau's edge
_LONGEST_TURN = 0.25
_WIDEST = 1.4
_MAX_TURNS = 8


@dataclass(frozen=True, eq=False)
class Plateau:
    """The directions along the flattest axis that the data do not reject at 5%.

    Attributes:
        axis: As coefficients.
        dual: S times `axis`.
        stretch: The factor on the sandwich's errors along the axis.
        ends: The coefficients at each end.
    """

    axis: Array
    dual: Array
    stretch: float
    ends: tuple[Array, ...]

    @classmethod
    def around(cls, here: Criterion, terms: VarianceTerms) -> "Plateau | None":
        """None where the sandwich needs no help, or there is no maximum to help it at."""
        classes = here.classes
        flattest = here.principal()[0].min(initial=np.inf)
        typical_error = np.sqrt(np.sum(terms.noise.ravel() / classes.sizes))
        if not here.rounding < flattest < _CRITICAL * typical_error / _QUADRATIC:
            return None
        arcs = (_arc(here, axis) for axis in _suspects(here))
        angles, reach, coef = max(arcs, key=lambda arc: np.abs(arc[0]).max())
        ratio = np.abs(angles).max() / reach
        ends = tuple(np.cos(angle) * here.coef + np.sin(angle) * coef for angle in angles)
        # An axis that misses the ridge meets a slope early, so a ratio a little below 1 is no news.
        return cls(coef, classes.moments.cov @ coef, max(ratio, min(1.0, 1.5 * ratio)), ends)

    def stretched(self, bread: Array) -> Array:
        return bread + (self.stretch - 1) * np.outer(self.axis, self.dual @ bread)


def _suspects(here: Criterion) -> list[Array]:
    """Where a plateau may lie: the flattest axis of a broad U, and the axis along which one
    class spreads most beyond the other, as it does between clusters."""
    classes, across = here.classes, here.tangents
    if across.shape[1] == 1:
        return [across[:, 0]]
    flat = Criterion(classes, here.utility.widened(_BROAD), here.direction).principal()[1][:, 0]
    excess, axes = here.principal(classes.second_moment(classes.signed_share))
    return [flat, axes[:, np.argmax(np.abs(excess))]]


def _arc(here: Criterion, axis: Array) -> tuple[list[float], float, Array]:
    """The angles not rejected, the sandwich's own reach, and the axis as coefficients."""
    classes = here.classes
    z = np.array([classes.scores(here.direction), classes.scores(axis)]).T
    sample = replace(classes.sample, x=z)
    plane = Classes(sample, classes.members, classes.share, Moments(np.zeros(2), np.eye(2)))
    reach = _CRITICAL * _slope(plane, here, 0.0)[1] / (axis @ here.curvature @ axis)
    angles = [side * _turn(plane, here, side, min(reach, 0.6)) for side in (-1, 1)]
    return angles, reach, classes.moments.basis @ axis


def _slope(plane: Classes, here: Criterion, angle: float) -> tuple[float, float]:
    """The criterion's slope at this angle, and its standard error."""
    cos, sin = np.cos(angle), np.sin(angle)
    there, tangent = Criterion(plane, here.utility, np.array([cos, sin])), np.array([-sin, cos])
    linear = Linearization.along(there, tangent[:, None])
    values = linear.influence(plane, there.pairs, leverage=False).scores(slice(None))[:, 0]
    if plane.sample.groups is not None:
        values = np.bincount(plane.sample.groups, values)
    return float(there.gradient @ tangent), float(np.linalg.norm(values)) + here.rounding


def _turn(plane: Classes, here: Criterion, side: int, angle: float) -> float:
    """The angle at which the criterion first falls significantly on one side."""
    inner, inner_z = 0.0, 0.0
    for _ in range(_MAX_TURNS):
        slope, error = _slope(plane, here, side * angle)
        z = -side * slope / error
        if z > 0.9 * _CRITICAL:
            return min(inner + (angle - inner) * (_CRITICAL - inner_z) / (z - inner_z), _WIDEST)
        if angle >= _WIDEST:
            break
        inner, inner_z = angle, z
        growth = min(1.6, 1.1 * _CRITICAL / max(z, 1))
        angle = min(angle * growth, angle + _LONGEST_TURN, _WIDEST)
    return angle
