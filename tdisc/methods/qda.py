"""The quadratic rule: Theorem 3.2 of Owczarczuk (2007)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Quadratic
from tdisc.methods.base import LEAVE_OUT, Estimate, Method
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations, without_intercept
from tdisc.numerics.moments import Moments

_SINGULAR = 1e-8  # a class's variance in some direction, as a share of the overall variance
_SHRINKAGE = 0.05
_FEWEST_CARRIERS = 8  # effective rows; normal columns have that from about 100 rows a class
_CLASSES = ("negatives", "positives")
_FRAGILE = (
    "QDA gives no standard errors here: {} among the {}, so intervals would be too short. For "
    "intervals, add squares and products to method='logit' or 'smoothed'."
)
_LEAST_LEFT = 0.01  # of 1 - leverage, so that a row which is alone in a direction stays finite


@dataclass(frozen=True, eq=False)
class _Gaussian:
    """One class. Its covariance is `keep` times its own, plus the rest from all rows."""

    mean: Array
    own_cov: Array
    precision: Array
    keep: float
    weight: float

    @classmethod
    def of(cls, sample: Sample, label: int) -> "_Gaussian":
        w = sample.w * (sample.y == label)
        moments, basis = Moments.of(sample.x, w), sample.tame_moments.basis
        whitened = basis.T @ moments.cov @ basis
        singular = np.linalg.eigvalsh(whitened).min(initial=1) < _SINGULAR
        keep = 1 - _SHRINKAGE if singular else 1.0
        whitened = keep * whitened + (1 - keep) * np.eye(len(whitened))
        precision = basis @ np.linalg.inv(whitened) @ basis.T
        return cls(moments.mean, moments.cov, precision, keep, w.sum())

    def influence(self, x: Array, w: Array, leave_out: bool) -> Array:
        """Each row's effect on the terms of x'Pm - x'Px/2.

        Without a row, the mean moves by -f P^-1 u, and P by g uu' - f keep P S P.
        """
        i, j = np.triu_indices(len(self.mean))
        d, f = (x - self.mean).T, w / self.weight
        u, average = self.precision @ d, self.keep * self.precision @ self.own_cov @ self.precision
        g = self.keep * f
        if leave_out:
            g = g / np.maximum(1 - g * np.einsum("ij,ij->j", u, d), _LEAST_LEFT)
        linear = u * (g / self.keep - g * (self.mean @ u)) + np.outer(average @ self.mean, f)
        products = (u[i] * (u * g)[j] - np.outer(average[i, j], f)) / (1 + (i == j))[:, None]
        return np.vstack([linear, products]).T


@dataclass(frozen=True, eq=False, kw_only=True)
class QdaEstimate(Estimate):
    scorer: Quadratic
    classes: tuple[_Gaussian, _Gaussian]

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        k = len(self.scorer.coef)

        def scores(rows: slice) -> Array:
            values = np.empty((len(sample.y[rows]), k))
            for label, fitted in enumerate(self.classes):
                members = sample.y[rows] == label
                x, w = sample.x[rows][members], sample.w[rows][members]
                values[members] = (2 * label - 1) * fitted.influence(x, w, cov_type in LEAVE_OUT)
            return values

        return [Equations(without_intercept(np.eye(k)), scores)]

    def fragile(self, sample: Sample, columns: Sequence[str]) -> str | None:
        """A squared term's variance rests on fourth powers, in each class."""
        for label, fitted in enumerate(self.classes):
            rows = np.flatnonzero(sample.y == label)
            d, kept = (sample.x[rows] - fitted.mean).T, sample.tame_moments.independent
            tails = {columns[j]: (d[j] / sample.moments.sd[j]) ** 2 for j in kept}
            # A rare reference level has no column, but its rows lie far from the others.
            tails["the columns together"] = np.vecdot((fitted.precision @ d).T, d.T)
            for name, squares in tails.items():
                fourths = sample.w[rows] * squares * squares
                if fourths.sum() ** 2 <= _FEWEST_CARRIERS * (fourths @ fourths):
                    return _FRAGILE.format(f"a few rows carry the tails of {name}", _CLASSES[label])
            if fitted.keep < 1:
                return _FRAGILE.format("a combination of columns is constant", _CLASSES[label])
        return None


@dataclass(frozen=True)
class Qda(Method):
    """The best rule when both classes are normal, each with its own covariance matrix."""

    name = "qda"
    title = "Quadratic discriminant rule"
    max_columns = 100  # with a term for each pair, 5,150 terms

    def fit(self, sample: Sample, tau: float, seed: int) -> QdaEstimate:
        negative, positive = _Gaussian.of(sample, 0), _Gaussian.of(sample, 1)
        center = sample.tame_moments.mean
        slope = positive.precision @ (positive.mean - center)
        slope -= negative.precision @ (negative.mean - center)
        notes = tuple(
            f"Regularised: among the {name}, a column or a combination of columns is constant, "
            f"so their covariance is mixed with {_SHRINKAGE:.0%} of the overall covariance."
            for name, fitted in zip(_CLASSES, (negative, positive), strict=True)
            if fitted.keep < 1
        )
        return QdaEstimate(
            scorer=Quadratic.around(center, slope, (negative.precision - positive.precision) / 2),
            notes=notes,
            classes=(negative, positive),
        )
