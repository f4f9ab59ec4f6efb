"""The quadratic rule: Theorem 3.2 of Owczarczuk (2007)."""

from dataclasses import dataclass

import numpy as np

from tdisc.arrays import Array
from tdisc.errors import TdiscError
from tdisc.methods.base import Estimate, Influence, Method
from tdisc.methods.scorers import Quadratic
from tdisc.moments import Moments
from tdisc.sample import Sample

MAX_COLUMNS = 100  # 5,150 terms
_SINGULAR = 1e-8  # a class's variance in some direction, as a share of the overall variance
_SHRINKAGE = 0.05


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
        count = w.sum() ** 2 / (w @ w)
        whitened = basis.T @ moments.cov @ basis
        keep = count / max(count - 1, 1)  # equations (19) and (20) divide by n - 1
        singular = np.linalg.eigvalsh(whitened).min(initial=1) < _SINGULAR
        if singular:
            keep = 1 - _SHRINKAGE
        whitened = keep * whitened + singular * _SHRINKAGE * np.eye(len(whitened))
        precision = basis @ np.linalg.inv(whitened) @ basis.T
        return cls(moments.mean, moments.cov, precision, keep, w.sum())

    def influence(self, x: Array) -> Array:
        """Each row's effect on the terms of x'Pm - x'Px/2, per unit of its weight."""
        i, j = np.triu_indices(len(self.mean))
        u = self.precision @ (x - self.mean).T
        average = self.precision @ self.own_cov @ self.precision
        linear = u - self.keep * (u * (self.mean @ u) - (average @ self.mean)[:, None])
        products = (u[i] * u[j] - average[i, j, None]) * np.where(i == j, 0.5, 1.0)[:, None]
        return np.vstack([linear, self.keep * products]).T / self.weight


@dataclass(frozen=True, eq=False, kw_only=True)
class QdaEstimate(Estimate):
    scorer: Quadratic
    classes: tuple[_Gaussian, _Gaussian]

    def influence(self, sample: Sample, cov_type: str) -> Influence:
        def scores(rows: slice) -> Array:
            x, y = sample.x[rows], sample.y[rows]
            values = np.empty((len(y), len(self.scorer.coef)))
            for label, sign in enumerate((-1, 1)):
                members = y == label
                weight = sign * sample.w[rows][members, None]
                values[members] = weight * self.classes[label].influence(x[members])
            return values

        return Influence(scores)


@dataclass(frozen=True)
class Qda(Method):
    """The best rule when both classes are normal, each with its own covariance matrix."""

    name = "qda"
    title = "Quadratic discriminant rule"

    def fit(self, sample: Sample, tau: float, seed: int) -> QdaEstimate:
        if sample.p > MAX_COLUMNS:
            raise TdiscError(
                f"QDA takes at most {MAX_COLUMNS} design columns, since it has a term for each "
                f"pair; this design has {sample.p}. Use fewer columns, or method='auto'."
            )
        negative, positive = _Gaussian.of(sample, 0), _Gaussian.of(sample, 1)
        center = sample.tame_moments.mean
        slope = positive.precision @ (positive.mean - center)
        slope -= negative.precision @ (negative.mean - center)
        notes = tuple(
            f"Regularised: among the {name}, a column or a combination of columns is constant, "
            f"so their covariance is mixed with {_SHRINKAGE:.0%} of the overall covariance."
            for name, fitted in (("negatives", negative), ("positives", positive))
            if fitted.keep < 1
        )
        return QdaEstimate(
            scorer=Quadratic.around(center, slope, (negative.precision - positive.precision) / 2),
            notes=notes,
            classes=(negative, positive),
        )
