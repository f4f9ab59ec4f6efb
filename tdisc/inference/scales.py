"""The scale on which scores and coefficients are reported.

A rule is the same at any positive multiple of its score. "link" picks the multiple, and an
intercept, at which a regression of the outcome on the score has slope 1. Each of the other
scales divides the coefficients by a size with size^2 = coef' M coef.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Parametric
from tdisc.errors import TdiscError, check_choice
from tdisc.methods import separation
from tdisc.methods.base import Estimate
from tdisc.methods.window import Window, WindowPoint
from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.equations import Equations
from tdisc.numerics.glm import Glm, Point
from tdisc.numerics.matrix import Dense

_FLAT = 1e-13  # a range, relative to the scores, that is only rounding
_SETTLED = 1e-10  # squared standard errors
_UNRELATED = "The outcome does not rise with this score, so it has no scale of its own."


@dataclass(frozen=True, eq=False, kw_only=True)
class Scale(ABC):
    """Users see `scorer(x) * factor + intercept`.

    Attributes:
        kind: "link", "sd", "pooled", "unit" or a term's name.
        position: That term's.
        note: Why "link" was asked for and not given, if so.
    """

    kind: str
    factor: float
    intercept: float = 0.0
    position: int | None = None
    note: str | None = None

    @staticmethod
    def locate(kind: str, names: list[str]) -> int | None:
        """Check `normalize`, and find its term. A rule with no coefficients has no `names`."""
        general = ["link", "sd", "pooled", *(["unit"] if names else [])]
        check_choice("normalize", kind, general + names)
        return None if kind in general else names.index(kind)

    @staticmethod
    def of(
        kind: str,
        position: int | None,
        estimate: Estimate,
        sample: Sample,
        tau: float,
        scores: Array,
    ) -> "Scale":
        """`scores` are the scorer's own."""
        if kind != "link":
            return _Size.fitted(kind, position, estimate, sample, scores)
        if estimate.intercept is not None:
            return _Own(kind=kind, factor=1.0, intercept=estimate.intercept)
        found = Calibrated.fitted(estimate, sample, tau, scores)
        if isinstance(found, Scale):
            return found
        return replace(_Size.fitted("sd", None, estimate, sample, scores), note=found)

    def coefficients(self, scorer: Parametric) -> Array:
        return scorer.coef * self.factor

    @abstractmethod
    def carry(self, own: list[Equations], scorer: Parametric, sample: Sample) -> list[Equations]:
        """The method's equations, carried to this scale, and those of the scale itself."""


class _Own(Scale):
    """The method's coefficients are log odds, or in the outcome's units, as they are."""

    def carry(self, own: list[Equations], scorer: Parametric, sample: Sample) -> list[Equations]:
        return own


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibrated(Scale):
    """`point` solves the regression on the score, which is windowed for a rule's boundary."""

    point: Point
    scores: Array

    @classmethod
    def fitted(cls, estimate: Estimate, sample: Sample, tau: float, scores: Array) -> "Scale | str":
        """The scale, or why there is none."""
        w = estimate.weights(sample)
        if not np.ptp(scores) > _FLAT * np.abs(scores[0]):
            return _UNRELATED
        line = Dense(scores[:, None], np.array([w @ scores / w.sum()]), np.arange(2))
        glm = Glm(line, sample.gain, w, sample.family)
        point = glm.fit(tolerance=_SETTLED)[0]
        if estimate.doubt == separation.COMPLETE or separation.is_complete(sample, point.index):
            return separation.COMPLETE
        if (share := estimate.boundary_share(tau)) is not None:
            window = Window.default(point, sample, share)
            # The direction was fitted on these rows too, so the window is one for all columns.
            window = replace(window, h=window.h * ((sample.p + 1) / 2) ** 0.25)
            near, converged = window.fit(glm, point.theta, _SETTLED)
            point = near if converged and near.theta[1] > 0 else point
        intercept, factor = line.uncentered(point.theta)
        if not factor > 0:
            return _UNRELATED
        return cls(kind="link", factor=factor, intercept=intercept, point=point, scores=scores)

    def sums(self, scorer: Parametric, sample: Sample) -> Array:
        """The terms' sums under the residuals' slopes, those times the score, and the residuals."""
        point, line = self.point, self.point.glm.matrix
        slope = point.curvature + (point.tilt if isinstance(point, WindowPoint) else 0)
        # The residuals sum to zero, but a column such as a year would magnify their rounding.
        residual = point.residual - point.glm.w * (point.residual.sum() / point.glm.w.sum())
        weights = [slope, slope * (self.scores - line.center[0]), residual]
        return feature_sums(scorer, sample, np.array(weights))

    def carry(self, own: list[Equations], scorer: Parametric, sample: Sample) -> list[Equations]:
        point, line, k = self.point, self.point.glm.matrix, len(scorer.coef)
        sums = self.sums(scorer, sample)
        # How the two equations change with the coefficients, through every row's score.
        change = -self.factor * sums[:2]
        change[1] += sums[2]
        if isinstance(point, WindowPoint):
            center = feature_sums(scorer, sample, point.on_boundary)
            change += self.factor * np.outer(line.sums(point.tilt), center)
        reported = np.zeros((k + 1, 2))  # from the regression's theta
        reported[0], reported[1:, 1] = (1, -line.center[0]), scorer.coef
        jacobian = np.zeros((k + 1, k + 1))
        jacobian[1:, 1:] = self.factor * np.eye(k)
        jacobian[:, 1:] += reported @ point.stepper @ change
        return [*(e.then(jacobian) for e in own), *(e.then(reported) for e in point.equations())]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Size(Scale):
    """`strata` are weights, each summing to 1, whose variances of the score add up to size^2."""

    strata: list[Array]
    scores: Array

    @classmethod
    def fitted(
        cls, kind: str, position: int | None, estimate: Estimate, sample: Sample, scores: Array
    ) -> Scale:
        if kind == "pooled" and not sample.binary:
            raise TdiscError("normalize='pooled' needs two classes. Use 'link' or 'sd'.")
        strata = []
        if position is None and kind != "unit":
            classes = [sample.y, 1 - sample.y] if kind == "pooled" else [np.ones(sample.n)]
            strata = [sample.w * members / (sample.w @ members) for members in classes]
            size = np.sqrt(sum(w @ (scores - w @ scores) ** 2 for w in strata))
        else:
            assert isinstance(estimate.scorer, Parametric)
            size = _length(estimate.scorer.coef, position)
        if not size > 0 and np.ptp(scores) > 0:
            raise TdiscError(f"normalize={kind!r} would divide this rule by zero. Use 'link'.")
        factor = 1 / float(size or 1)
        return cls(kind=kind, factor=factor, position=position, strata=strata, scores=scores)

    def coefficients(self, scorer: Parametric) -> Array:
        if self.strata:
            return super().coefficients(scorer)
        # Only a division leaves exactly 1 in the coefficient that fixes the scale.
        return scorer.coef / (_length(scorer.coef, self.position) or 1)

    def carry(self, own: list[Equations], scorer: Parametric, sample: Sample) -> list[Equations]:
        coef, k = self.coefficients(scorer), len(scorer.coef)
        normal = coef if self.position is None else coef * (np.arange(k) == self.position)
        parts = []
        if self.strata:
            deviations = [(self.scores - w @ self.scores) * self.factor for w in self.strata]
            pairs = list(zip(self.strata, deviations, strict=True))
            normal = feature_sums(
                scorer, sample, np.sum([w * d for w, d in pairs], axis=0)
            )  # M coef
            log_size = np.sum([w * (d * d - w @ (d * d)) / 2 for w, d in pairs], axis=0)
            parts = [Equations.single(np.append(0, -coef), log_size)]
        jacobian = np.zeros((k + 1, k + 1))
        jacobian[1:, 1:] = self.factor * (np.eye(k) - np.outer(coef, normal))
        return [*(e.then(jacobian) for e in own), *parts]


def _length(coef: Array, position: int | None) -> float:
    return float(np.linalg.norm(coef if position is None else coef[position]))


def feature_sums(scorer: Parametric, sample: Sample, w: Array) -> Array:
    """The weighted sums of the terms that the coefficients multiply. `w` may be a stack."""
    if isinstance(scorer, Linear):
        sums = sample.matrix.sums(w)
        return sums[..., 1:] + sums[..., :1] * sample.matrix.center
    parts = blocks(sample.n, len(scorer.coef))
    return sum((w[..., rows] @ scorer.features(sample.x[rows]) for rows in parts), np.zeros(1))
