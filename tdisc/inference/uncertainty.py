"""The sampling error of one fit's statistics: its intercept, its coefficients, its threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from tdisc import metrics
from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Parametric
from tdisc.inference import jackknife, satterthwaite
from tdisc.inference.resampling import DEFAULT_REPLICATES, Replicates, resample
from tdisc.inference.sandwich import sandwich
from tdisc.inference.scales import Scale, feature_sums
from tdisc.inference.threshold import quantile_terms
from tdisc.methods.base import Candidate, Estimate, Method
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations

_ADJUSTED = ("robust", "cluster")  # the kinds whose degrees of freedom are Satterthwaite's


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Computed on first use. `scores` are on the reported scale."""

    candidate: Candidate
    estimate: Estimate
    scale: Scale
    scores: Array
    cov_type: str
    count: int | None
    workers: Workers
    columns: Sequence[str]

    def __getstate__(self) -> dict[str, Any]:
        """The equations hold closures, and are quickly made again."""
        return {k: v for k, v in vars(self).items() if k not in ("_equations", "_with_threshold")}

    @property
    def scorer(self) -> Parametric:
        assert isinstance(self.estimate.scorer, Parametric)
        return self.estimate.scorer

    @cached_property
    def fixed(self) -> Array:
        """Whether the scale alone decides the intercept, and each coefficient."""
        k = len(self.scorer.coef)
        if self.scale.kind == "link":
            return np.zeros(k + 1, dtype=bool)
        return np.append(True, np.full(k, k == 1) | (np.arange(k) == self.scale.position))

    @cached_property
    def unbounded(self) -> Array:
        """Which of them separation leaves with no finite estimate."""
        if self.scale.note or not self._is_linear:
            return np.zeros_like(self.fixed)
        return self.estimate.unbounded(self.candidate.sample) & ~self.fixed

    @cached_property
    def lonely(self) -> Array:
        """Which of them rest on a single row or cluster. The textbook formulas do not ask."""
        sample = self.candidate.sample
        if self.cov_type not in (*_ADJUSTED, *DEFAULT_REPLICATES) or not self._is_linear:
            return np.zeros_like(self.fixed)
        at_hand = self.cov_type == "robust" and not self._withheld
        own = self._equations[0].regression if at_hand else None
        leverage = sample.tame_w * sample.leverage if own is None else own.leverage
        found = [jackknife.resting_on_one(sample, groups, leverage) for groups in self._units]
        return np.any(found, axis=0) & ~self.fixed & ~self.unbounded

    @property
    def _is_linear(self) -> bool:
        return isinstance(self.scorer, Linear)

    @cached_property
    def _units(self) -> list[Array | None]:
        sample = self.candidate.sample
        return [sample.groups] + [sample.second_groups] * (sample.second_groups is not None)

    @cached_property
    def fragile(self) -> str | None:
        if self.cov_type not in _ADJUSTED:
            return None
        return self.estimate.fragile(self.candidate.sample, self.columns)

    @cached_property
    def _withheld(self) -> bool:
        # A coefficient that runs off takes with it any scale that it is part of.
        runs_off = self.candidate.method.family is not None and self.scale.kind != "link"
        return bool(self.estimate.doubt or self.fragile or (runs_off and self.unbounded.any()))

    @cached_property
    def replicates(self) -> Replicates | None:
        if self.cov_type not in DEFAULT_REPLICATES or self._withheld:
            return None
        c, scale = self.candidate, (self.scale.kind, self.scale.position)
        return resample(
            partial(_refitted, c.method, c.tau, c.seed, self.estimate, *scale),
            _statistics(self.scorer, self.scale, self.scores, c.sample, c.tau),
            c.sample,
            self.cov_type,
            self.count or DEFAULT_REPLICATES[self.cov_type],
            c.method.rate,
            c.seed,
            self.workers,
        )

    @cached_property
    def _equations(self) -> list[Equations]:
        sample = self.candidate.sample
        return self.scale.carry(self.estimate.equations(sample, self.cov_type), self.scorer, sample)

    @cached_property
    def _with_threshold(self) -> list[Equations]:
        """A change in the coefficients moves the threshold by the boundary's mean row."""
        sample, k = self.candidate.sample, len(self.fixed)
        effects, near = quantile_terms(self.scores, self.candidate.tau, sample.w)
        jacobian = np.vstack([np.eye(k), np.append(1, feature_sums(self.scorer, sample, near))])
        own = Equations.single(np.eye(k + 1)[-1], effects)
        return [*(part.then(jacobian) for part in self._equations), own]

    def estimable_cov(self, threshold: bool) -> Array:
        """Of the intercept, the coefficients and perhaps the threshold. It holds only for
        combinations of them that can be estimated."""
        fixed = np.append(self.fixed, [False] * threshold).astype(bool)
        if self._withheld:
            return np.full((len(fixed), len(fixed)), np.nan)
        if self.replicates is not None:
            cov = self.replicates.cov[: len(fixed), : len(fixed)]
        else:
            cov = self._sandwich(threshold)
        return cov * np.outer(~fixed, ~fixed)

    def _sandwich(self, threshold: bool) -> Array:
        parts = self._with_threshold if threshold else self._equations
        return sandwich(parts, self.candidate.sample, self.cov_type)

    @cached_property
    def cov(self) -> Array:
        """Of the intercept and the coefficients; NaN for those that cannot be estimated."""
        cov = self.estimable_cov(threshold=False)
        unknown = self.unbounded | self.lonely | (cov.diagonal() < 0) & self._is_difference
        return np.where(unknown | unknown[:, None], np.nan, cov)

    @property
    def _is_difference(self) -> bool:
        return self.cov_type == "CR1" and self.candidate.sample.second_groups is not None

    @property
    def negative(self) -> Array:
        """Which of them have a negative variance, as the textbook two-way formula allows."""
        if not self._is_difference or self._withheld:
            return np.zeros_like(self.fixed)
        return np.isnan(self.cov.diagonal()) & ~self.unbounded

    @cached_property
    def threshold_variance(self) -> float:
        variance = float(self.estimable_cov(threshold=True)[-1, -1])
        return variance if variance >= 0 else np.nan

    @property
    def nominal_dof(self) -> float:
        """One less than the clusters. Without them, and for statsmodels' CR1, it is infinite."""
        groups = self.candidate.sample.groups
        return np.inf if groups is None or self.cov_type == "CR1" else float(max(groups.max(), 1))

    @property
    def _adjusted(self) -> bool:
        return self.cov_type in _ADJUSTED and not self._withheld

    @cached_property
    def _noise(self) -> satterthwaite.Noise:
        """For a yes or no, the working model takes its chances from the score in log odds."""
        c, scale, scores = self.candidate, self.scale, self.scores
        family = c.method.family or c.sample.family
        if not c.sample.binary:
            return satterthwaite.Noise.normal(c.sample.n)
        if scale.kind != "link":
            raw = (scores - scale.intercept) / scale.factor
            scale = Scale.of("link", None, self.estimate, c.sample, c.tau, raw)
            scores = raw * scale.factor + scale.intercept
        known = family.binary and scale.kind == "link"
        chance = family.mean(scores) if known else np.full(len(scores), c.sample.rate)
        return satterthwaite.Noise.of_chances(chance)

    def _dof(self, parts: list[Equations]) -> Array:
        each = [satterthwaite.degrees_of_freedom(parts, self._noise, g) for g in self._units]
        return np.min(each, axis=0)

    @cached_property
    def dof(self) -> Array:
        """Of the t reference for the intercept and each coefficient."""
        if not self._adjusted:
            return np.full(len(self.fixed), self.nominal_dof)
        return self._dof(self._equations)

    def dof_among(self, wanted: Array) -> Array:
        """As `dof`, which is NaN where not `wanted` if that saves work: each takes a pass."""
        if not self._adjusted or wanted.mean() > 0.5 or "dof" in vars(self):
            return self.dof
        dof = np.full(len(wanted), np.nan)
        if wanted.any():
            dof[wanted] = self._dof([replace(e, bread=e.bread[wanted]) for e in self._equations])
        return dof

    @cached_property
    def threshold_dof(self) -> float:
        if not self._adjusted:
            return self.nominal_dof
        last = np.eye(len(self.fixed) + 1)[-1:]
        return float(self._dof([part.then(last) for part in self._with_threshold])[0])

    def joint_dof(self, contrasts: Array) -> float:
        """Of the sandwich of these combinations of the intercept and the coefficients."""
        if not self._adjusted:
            return self.nominal_dof
        parts = [part.then(contrasts) for part in self._equations]
        return min(satterthwaite.joint_degrees(parts, self._noise, g) for g in self._units)


def _statistics(scorer: Parametric, scale: Scale, scores: Array, rows: Sample, tau: float) -> Array:
    threshold = metrics.threshold(scores, tau, rows.w)
    return np.concatenate([[scale.intercept], scorer.coef * scale.factor, [threshold]])


def _refitted(
    method: Method,
    tau: float,
    seed: int,
    start: Estimate,
    kind: str,
    position: int | None,
    sample: Sample,
    rows: Array,
) -> Array | None:
    """The statistics of one resample, or None if it has none on this scale."""
    estimate = start.reweighted(sample, rows)
    if estimate is None and sample.moments.varies.any():
        estimate = method.refit(sample, tau, seed, start)
    if estimate is None:
        return None
    assert isinstance(estimate.scorer, Parametric)
    scores = estimate.scorer(sample.x)
    scale = Scale.of(kind, position, estimate, sample, tau, scores)
    if not estimate.converged or scale.kind != kind:
        return None
    scores = scores * scale.factor + scale.intercept
    return _statistics(estimate.scorer, scale, scores, sample, tau)
