"""Which covariance a fit gets, and the covariance of its coefficients and threshold."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tdisc import metrics
from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Parametric, Scorer
from tdisc.errors import TdiscError, check_choice, check_count
from tdisc.inference.covariance import sandwich
from tdisc.inference.normalization import Normalization, feature_mean
from tdisc.inference.precision import boundary_window, threshold_influence
from tdisc.inference.resampling import DEFAULT_REPLICATES, Replicates, resample
from tdisc.methods.base import Candidate, Estimate, Method
from tdisc.numerics.arrays import Array

COV_TYPES = ("robust", "cu", "cluster", "bootstrap", "subsample")


def resolve_cov_type(
    method: Method, asked: str | None, clustered: bool, replicates: int | None
) -> str | None:
    """The user's kind of covariance if it is valid, or else the method's default."""
    valid = method.cov_types
    if asked is None:
        asked = "cluster" if clustered and "cluster" in valid else next(iter(valid), None)
    else:
        check_choice("cov_type", asked, COV_TYPES)
        if asked not in valid:
            remedy = f"Use one of {', '.join(map(repr, valid))}." if valid else "Leave it out."
            raise TdiscError(
                f"cov_type={asked!r} is not valid for method {method.name!r}: "
                f"{method.cov_refusal.rstrip('.')}. {remedy}"
            )
    if asked == "cluster" and not clustered:
        raise TdiscError("cov_type='cluster' needs groups=, the name of the clusters' column.")
    if asked in ("robust", "cu") and clustered:
        raise TdiscError(
            f"cov_type={asked!r} treats the rows as independent, but groups= is given. "
            "Use cov_type='cluster', or leave groups out."
        )
    if replicates is not None:
        check_count("replicates", replicates, least=2)
        if asked not in DEFAULT_REPLICATES:
            raise TdiscError("replicates applies only to cov_type 'bootstrap' and 'subsample'.")
    return asked


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The sampling error of one estimate, whose `scores` are its scorer's times `scale`."""

    candidate: Candidate
    estimate: Estimate
    normalization: Normalization
    scale: float
    scores: Array
    cov_type: str
    count: int | None
    workers: Workers

    @property
    def scorer(self) -> Parametric:
        assert isinstance(self.estimate.scorer, Parametric)
        return self.estimate.scorer

    def steadied(self) -> "Uncertainty":
        """On a scale that leaves wild rows out, if they make up most of the score's spread.

        The variance of that spread would otherwise drown every z value.
        """
        sample, tame = self.candidate.sample, replace(self.normalization, tame=True)
        if not tame.from_scores or sample.tame_w is sample.w:
            return self
        size = tame.size(self.scorer, self.scores, sample)
        # Squares let an ordinary long tail carry half of a quadratic score's variance.
        if not 0 < size**2 < (0.5 if isinstance(self.scorer, Linear) else 0.02):
            return self
        return replace(self, normalization=tame, scale=self.scale / size, scores=self.scores / size)

    @cached_property
    def fixed(self) -> Array:
        """Which coefficients the normalisation decides alone."""
        k = len(self.scorer.coef)
        return np.full(k, k == 1) | (np.arange(k) == self.normalization.position)

    @cached_property
    def replicates(self) -> Replicates | None:
        """Resampled coefficients, then the threshold."""
        if self.cov_type not in DEFAULT_REPLICATES or self.estimate.doubt:
            return None
        c = self.candidate
        return resample(
            partial(_refitted, c.method, c.tau, c.seed, self.estimate, self.normalization),
            _reported(self.scorer, self.normalization, c.sample, c.tau),
            c.sample,
            self.cov_type,
            self.count or DEFAULT_REPLICATES[self.cov_type],
            c.method.rate,
            c.seed,
            self.workers,
        )

    @cached_property
    def cov(self) -> Array:
        k = len(self.fixed)
        if self.estimate.doubt or self.fixed.all():
            return np.full((k, k), np.nan if self.estimate.doubt else 0.0)
        cov = self._sandwich(None) if self.replicates is None else self.replicates.cov[:k, :k]
        cov = cov + self._rival_spread[:k, :k]
        return cov * np.outer(~self.fixed, ~self.fixed)

    @cached_property
    def threshold_variance(self) -> float:
        if self.estimate.doubt:
            return np.nan
        if self.replicates is not None:
            return float(self.replicates.cov[-1, -1] + self._rival_spread[-1, -1])
        sample, tau = self.candidate.sample, self.candidate.tau
        low, high, _ = boundary_window(self.scores, tau, sample.w)
        near = sample.w * ((self.scores >= low) & (self.scores <= high))
        # A change in the coefficients moves the threshold by the boundary's mean row.
        gradient = np.append(feature_mean(self.scorer, sample, near), 1)
        cov = self._sandwich(threshold_influence(self.scores, tau, sample.w))
        return float(gradient @ cov @ gradient + self._rival_spread[-1, -1])

    @cached_property
    def _rival_spread(self) -> Array:
        """Enough variance for a 95% interval to reach each rival, and a little past it."""
        spread = np.zeros((len(self.fixed) + 1,) * 2)
        where = (self.normalization, self.candidate.sample, self.candidate.tau)
        for rival in self.estimate.rivals:
            gap = _reported(rival, *where) - _reported(self.scorer, *where)
            spread += np.outer(gap, gap) / 3
        return spread

    def _sandwich(self, extra: Array | None) -> Array:
        sample = self.candidate.sample
        influence = self.estimate.influence(sample, self.cov_type)
        return sandwich(
            influence, self.scorer, self.scale, self.scores, self.normalization, sample, extra
        )


def _reported(scorer: Parametric, norm: Normalization, sample: Sample, tau: float) -> Array:
    scores = scorer(sample.x)
    values = np.append(scorer.coef, metrics.threshold(scores, tau, sample.w))
    return values * norm.scale(scorer, scores, sample)


def _refitted(
    method: Method,
    tau: float,
    seed: int,
    start: Estimate,
    normalization: Normalization,
    sample: Sample,
    factors: Array,
) -> list[Array | None]:
    def one(factor: Array, scorer: Scorer | None) -> Array | None:
        resampled = replace(sample, w=sample.w * factor)
        if scorer is None:
            rows = np.flatnonzero(factor)
            resampled = sample.take(rows, factor[rows])
            if not np.ptp(resampled.y) or not any(np.ptp(column) for column in resampled.x.T):
                return None
            estimate = method.refit(resampled, tau, seed, start)
            if not estimate.converged:
                return None
            scorer = estimate.scorer
        assert isinstance(scorer, Parametric)
        return _reported(scorer, normalization, resampled, tau)

    values: list[Array | None] = []
    for factor, shortcut in zip(factors, start.reweighted(sample, factors), strict=True):
        try:
            values.append(one(factor, shortcut))
        except (np.linalg.LinAlgError, TdiscError):
            values.append(None)
    return values
