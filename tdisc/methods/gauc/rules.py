"""How each kind of U is maximised, on the full sample and again on a resample."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tdisc.methods.gauc.classes import Classes
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.density import LogDensity, default_bandwidth
from tdisc.methods.gauc.log_odds import LogOddsStep
from tdisc.methods.gauc.optimal import choose_order, settle
from tdisc.methods.gauc.search import (
    ROUGH,
    Position,
    basins,
    climb,
    rough_peak,
    score_spread,
    sharpen,
    smooth_width,
)
from tdisc.methods.gauc.utilities import Line, SmoothStep, Supplied, Utility
from tdisc.numerics.arrays import Array
from tdisc.numerics.rivals import lead

_PILOT_ROWS = 6_000  # of each class
_CLEAR_LEAD = 1.0  # standard errors, beyond what a search in so many columns gains by chance
_SEARCH_STEPS = 4  # grid steps per width; three digits are enough to compare basins


@dataclass(frozen=True, eq=False)
class Solution:
    """A maximum, with the choices that led to it.

    Attributes:
        widths: For a U too rough to have a usable curvature: a width that has, and its own.
        order: The degree of optimal-U's polynomial.
        others: The coefficients of lower maxima that the search met, far from this one.
    """

    position: Position
    utility: Utility
    widths: tuple[float, float] | None = None
    order: int | None = None
    others: tuple[Array, ...] = ()

    @property
    def smooth_utility(self) -> Utility:
        """The U on which standard errors and c_U are computed."""
        return self.utility if self.widths is None else self.utility.widened(self.widths[0])

    def moved_to(self, classes: Classes, tolerance: float) -> "Solution":
        """The maximum nearby for other rows, with the same widths and order."""
        utility, start = self.utility, self.position
        if isinstance(utility, Line):
            return fisher_rule(classes)
        if self.widths is not None:
            position = sharpen(classes, utility, self.widths, start, tolerance)
        elif self.order is not None:
            assert isinstance(utility, LogDensity)
            position, utility = settle(classes, utility.bandwidth, self.order, start, tolerance)
        else:
            position = climb(classes, utility, start, tolerance)
        return replace(self, position=position, utility=utility)


def fisher_rule(classes: Classes) -> Solution:
    return Solution(Position(classes.moments.basis @ classes.fisher), Line())


def pilot_of(classes: Classes, tame: bool) -> Classes:
    """Few enough rows to search on."""
    if classes.sample.n <= 3 * _PILOT_ROWS:
        return classes
    return Classes.of(classes.sample.thinned(_PILOT_ROWS), tame)


def auc_pilot(pilot: Classes, size: float, sigma: float | None) -> Solution:
    """`size` is that of the full sample, which sets the default width."""
    start, columns = fisher_rule(pilot).position, len(pilot.gap)
    if sigma is None:
        utility = _regridded(pilot, LogOddsStep.default(min(size, pilot.size), columns), start)
        start = climb(pilot, utility, start, ROUGH)
    width = smooth_width(min(size, pilot.size), score_spread(pilot, start.coef))
    plain = SmoothStep(max(width, sigma or 0), _SEARCH_STEPS)
    home = (rough_peak if sigma else Criterion)(pilot, plain, pilot.direction(start.coef))
    best, *others = basins(home)
    if sigma is None:
        # Only a far better ranking elsewhere shows that the floor's pull to the logit is wrong.
        ahead = 0 if best is home else lead(best.parts - home.parts, pilot.sample.groups)
        if ahead < np.sqrt(columns) + _CLEAR_LEAD:
            utility = replace(LogOddsStep.default(size, columns), slope=utility.slope)
            return Solution(start, _regridded(pilot, utility, start))
    smooth = smooth_width(size, score_spread(pilot, best.coef))
    return _searched(best, others, SmoothStep(sigma or smooth), smooth, sigma or smooth)


def _searched(
    best: Criterion, others: list[Criterion], utility: Utility, smooth: float, own: float
) -> Solution:
    position = Position.at(best, best.curvature, best.direction)
    widths = (smooth, own) if own < smooth else None
    return Solution(position, utility, widths, others=tuple(other.coef for other in others))


def _regridded(classes: Classes, utility: LogOddsStep, position: Position) -> LogOddsStep:
    """With the slope at this position, and so a grid that is fine enough there."""
    while True:
        before = utility.slope
        utility = utility.fitted(classes.pairs(classes.direction(position.coef), utility.step))
        if utility.slope < 2 * before:
            return utility


def supplied_pilot(pilot: Classes, size: float, function: Callable[[Array], Array]) -> Solution:
    start, utility = fisher_rule(pilot).position, Supplied(function)
    own = utility.width(pilot.pairs(pilot.fisher, utility.step))
    spread = score_spread(pilot, start.coef)
    searched, smooth = smooth_width(pilot.size, spread), smooth_width(size, spread)
    first = utility.widened(searched) if own < searched else utility
    best, *others = basins(rough_peak(pilot, first, pilot.fisher))
    return _searched(best, others, utility, smooth, own)


def density_pilot(pilot: Classes, size: float, name: str, seed: int) -> Solution:
    """The ascent starts from Fisher's direction and stays local: far from it, the criterion
    rewards any direction that is not normal."""
    utility = LogDensity(default_bandwidth(size), tilt=1 if name == "approx" else 2)
    searched = replace(utility, bandwidth=default_bandwidth(pilot.size))
    position = climb(pilot, searched, fisher_rule(pilot).position, ROUGH)
    if position.coef @ pilot.moments.cov @ fisher_rule(pilot).position.coef < 0:
        position = replace(position, coef=-position.coef)  # the criterion is even
    order = choose_order(pilot, searched, position.coef, seed) if name == "optimal" else None
    return Solution(position, utility, order=order)
