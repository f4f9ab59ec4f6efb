"""Tests of Komori's assumptions (A) and (B) in one class.

With s the score and g what is left of the columns, (A) says that E(g | s) = 0 at some direction,
and (B) that var(g | s) is constant there. So g, or its squares, are uncorrelated with any function
of s. The test of (A) is Hansen's J, minimised over the direction: at Fisher's estimate, that
estimate's own error would pass for a failure of (A) whenever the scores are far from normal.
"""

from dataclasses import dataclass

import numpy as np

from tdisc.methods.gauc.classes import Classes
from tdisc.numerics.arrays import Array
from tdisc.numerics.sphere import tangent_basis, unit

_MAX_STEPS = 25
_WIDEST_STEP = 0.3  # radians
_SETTLED = 0.05  # a fall in a chi-squared statistic that changes no p-value


@dataclass(frozen=True, eq=False)
class Conditions:
    """Moments that are zero under an assumption.

    Attributes:
        values: Rows by moments; each column's sum is a moment, and its terms are the influences.
        jacobian: Moments by turns of the direction.
    """

    values: Array
    jacobian: Array

    @classmethod
    def stack(cls, parts: list["Conditions"]) -> "Conditions":
        return cls(np.hstack([c.values for c in parts]), np.vstack([c.jacobian for c in parts]))


class ScoreTest:
    """That the sums of these columns are zero, judged by their outer product."""

    def __init__(self, values: Array, groups: Array | None):
        if groups is not None:
            values = np.array([np.bincount(groups, column) for column in values.T]).T
        size = np.linalg.norm(values, axis=0)
        size[size < 1e-9] = np.inf
        variances, axes = np.linalg.eigh(values.T @ values / size / size[:, None])
        kept = variances > 1e-9
        self.whitener = axes[:, kept] / np.sqrt(variances[kept]) / size[:, None]
        self.z = values.sum(axis=0) / size
        self.whitened = values.sum(axis=0) @ self.whitener
        self.statistic, self.df = float(self.whitened @ self.whitened), int(kept.sum())


class ClassView:
    """Class `y` at one direction. `z` holds the whitened rows, less their class's mean."""

    def __init__(self, classes: Classes, z: Array, y: int, direction: Array):
        self.classes, self.y, self.direction = classes, y, direction
        self.tangents, moments = tangent_basis(direction), classes.moments
        self.score, self.across = z @ direction, z @ self.tangents
        # From the coordinates across the direction to the columns, each in its own spread.
        self.loadings = self.tangents.T @ moments.basis.T @ moments.cov
        self.loadings /= np.where(moments.varies, moments.sd, np.inf)
        self.conditions = Conditions.stack([self._gap(), self._slope(), self._bends(spreads=False)])
        self.test = ScoreTest(self.conditions.values, classes.sample.groups)
        # The turn that best removes a given set of moments.
        whitener = self.test.whitener
        self.solver = -whitener @ np.linalg.pinv(self.conditions.jacobian.T @ whitener)

    def _gap(self) -> Conditions:
        """The class means differ along the direction alone."""
        classes = self.classes
        rho = classes.gap @ self.direction
        values = self.across * (classes.signed_share - rho * classes.share * self.score)[:, None]
        values += np.outer(classes.share / 2, classes.gap @ self.tangents)
        return Conditions(values @ self.loadings, -rho * self.loadings.T)

    def _slope(self) -> Conditions:
        """cov(g, s) in this class. The other class's is its negative."""
        share, inside = self.classes.share, self.classes.sample.y == self.y
        factor = share * (inside - (share * inside) @ self.score**2)
        columns = self.across @ self.loadings
        return Conditions(
            columns * (factor * self.score)[:, None], (columns.T * factor) @ self.across
        )

    def _bends(self, spreads: bool) -> Conditions:
        """The covariances of g, or of its squares, with an even and an odd function of s."""
        rows = self.classes.members[self.y]
        share, across = self.classes.share[rows], self.across[rows]
        spread = np.sqrt(share @ self.score[rows] ** 2) + 1e-100
        t = self.score[rows] / spread
        bump = np.exp(-np.minimum(t * t, 400) / 4)  # so that a few far rows do not swamp the test
        shapes = (bump**2, -t * bump**2), (t * bump, (1 - t * t / 2) * bump)
        # A bend in the mean is (A)'s business, so it is taken out before the spread is judged.
        fit = np.array([np.ones(len(t)), t, *(shape for shape, _ in shapes if spreads)])
        trends = np.linalg.lstsq((fit * share) @ fit.T, (fit * share) @ across, rcond=1e-10)[0]
        g = (across - fit.T @ trends) @ self.loadings
        g = g**2 if spreads else g
        g -= share @ g
        parts = []
        for shape, slope in shapes:
            trend = 0.0 if spreads else share @ (shape * t)
            values = np.zeros((len(self.score), g.shape[1]))
            values[rows] = (share * (shape - share @ shape - trend * t))[:, None] * g
            parts.append(Conditions(values, (g.T * (share * (slope - trend) / spread)) @ across))
        return Conditions.stack(parts)

    def constant_spread(self) -> ScoreTest:
        """The test of (B) here, allowing for an error in the direction as large as Fisher's."""
        squares, gap = self._bends(spreads=True), self._gap()
        turns = -gap.values @ np.linalg.pinv(gap.jacobian.T)
        turns -= np.outer(self.classes.share / 2, turns.sum(axis=0))
        return ScoreTest(squares.values + turns @ squares.jacobian.T, self.classes.sample.groups)


def most_favourable(start: ClassView, z: Array) -> ClassView:
    """The view at the direction where the class comes closest to (A), by Gauss-Newton steps."""
    best, reach = start, 1.0
    for _ in range(_MAX_STEPS):
        step = best.tangents @ (best.conditions.values.sum(axis=0) @ best.solver)
        step *= reach / max(1.0, np.linalg.norm(step) / _WIDEST_STEP)
        trial = ClassView(best.classes, z, best.y, unit(best.direction + step))
        fall = best.test.statistic - trial.test.statistic
        best, reach = (trial, reach) if fall > 0 else (best, reach / 2)
        if abs(fall) < _SETTLED or reach < 0.1:
            break
    return best
