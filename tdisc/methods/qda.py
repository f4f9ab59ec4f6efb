"""The quadratic rule: Theorem 3.2 of Owczarczuk (2007)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Quadratic
from tdisc.errors import TdiscError
from tdisc.methods.base import Estimate, Influence, Method
from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.moments import Moments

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
        whitened = basis.T @ moments.cov @ basis
        singular = np.linalg.eigvalsh(whitened).min(initial=1) < _SINGULAR
        keep = 1 - _SHRINKAGE if singular else 1.0
        whitened = keep * whitened + (1 - keep) * np.eye(len(whitened))
        precision = basis @ np.linalg.inv(whitened) @ basis.T
        return cls(moments.mean, moments.cov, precision, keep, w.sum())

    def _leave_out(self, x: Array, w: Array) -> tuple[Array, Array, Array]:
        """Without a row, the mean moves by -f P^-1 u, and P by g uu' - f keep P S P."""
        d, f = (x - self.mean).T, w / self.weight
        u = self.precision @ d
        leverage = np.minimum(self.keep * f * np.einsum("ij,ij->j", u, d), 0.9)
        return u, f, self.keep * f / (1 - leverage)

    @property
    def _average(self) -> Array:
        return self.keep * self.precision @ self.own_cov @ self.precision

    def influence(self, x: Array, w: Array) -> Array:
        """Each row's effect on the terms of x'Pm - x'Px/2."""
        i, j = np.triu_indices(len(self.mean))
        (u, f, g), average = self._leave_out(x, w), self._average
        g = np.sqrt(g * self.keep * f)  # half of the leverage correction, as in HC2
        linear = u * (g / self.keep - g * (self.mean @ u)) + np.outer(average @ self.mean, f)
        products = (u[i] * (u * g)[j] - np.outer(average[i, j], f)) / (1 + (i == j))[:, None]
        return np.vstack([linear, products]).T

    def self_pull(self, x: Array, w: Array) -> Array:
        """How much higher each row's log density is than it would be without that row."""
        u, f, g = self._leave_out(x, w)
        distance = np.einsum("ij,ji->j", u, x - self.mean)
        return distance * (g * distance + f) / 2

    def bias(self, x: Array, w: Array) -> Array:
        """These rows' part in the jackknife's bias: an inverted covariance runs too large."""
        i, j = np.triu_indices(len(self.mean))
        u, f, g = self._leave_out(x, w)
        excess = (u * (g - self.keep * f)) @ u.T
        return np.concatenate([excess @ self.mean, -excess[i, j] / (1 + (i == j))])


@dataclass(frozen=True, eq=False, kw_only=True)
class QdaEstimate(Estimate):
    scorer: Quadratic
    classes: tuple[_Gaussian, _Gaussian]

    def influence(self, sample: Sample, cov_type: str) -> Influence:
        def by_class(rows: slice) -> Iterator[tuple[int, _Gaussian, Array, Array, Array]]:
            for label, fitted in enumerate(self.classes):
                members = sample.y[rows] == label
                yield (
                    2 * label - 1,
                    fitted,
                    members,
                    sample.x[rows][members],
                    sample.w[rows][members],
                )

        def scores(rows: slice) -> Array:
            values = np.empty((len(sample.y[rows]), len(self.scorer.coef)))
            for sign, fitted, members, x, w in by_class(rows):
                values[members] = sign * fitted.influence(x, w)
            return values

        bias, pull = np.zeros(len(self.scorer.coef)), np.empty(sample.n)
        for block in blocks(sample.n, sample.p):
            for sign, fitted, members, x, w in by_class(block):
                pull[block][members] = sign * fitted.self_pull(x, w)
                bias += sign * fitted.bias(x, w)
        return Influence(scores, bias=bias, self_pull=pull)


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
