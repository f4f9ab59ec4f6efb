"""Held-out precision and AUC of several rules on the same rows, with paired intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit, stdtr, stdtrit

from tdisc.comparison.splits import Split
from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.inference.covariance import variance_of_sum
from tdisc.inference.precision import auc_influence, precision_influence
from tdisc.methods.base import Candidate
from tdisc.numerics.arrays import Array, take_rows


@dataclass(frozen=True, eq=False)
class Measure:
    """A held-out figure, with each row's effect on it."""

    value: float
    influence: Array
    groups: Array | None

    def __sub__(self, other: "Measure") -> "Measure":
        return Measure(self.value - other.value, self.influence - other.influence, self.groups)

    def _error(self) -> tuple[float, float]:
        """The standard error and its degrees of freedom."""
        units = len(self.influence) if self.groups is None else len(np.unique(self.groups))
        return np.sqrt(variance_of_sum(self.influence, self.groups)), max(units - 1, 1)

    def interval(self, alpha: float) -> tuple[float, float]:
        error, df = self._error()
        half = stdtrit(df, 1 - alpha / 2) * error
        return self.value - half, self.value + half

    def share_interval(self, alpha: float, rows: float) -> tuple[float, float]:
        """An interval on the log-odds scale, for a share of about `rows` rows."""
        if min(self.value, 1 - self.value) < 1e-12:  # no spread to measure: the exact bound
            bound = (alpha / 2) ** (1 / rows)
            return (bound, 1.0) if self.value > 0.5 else (0.0, 1 - bound)
        half = (self.interval(alpha)[1] - self.value) / (self.value * (1 - self.value))
        return expit(logit(self.value) - half), expit(logit(self.value) + half)

    def pvalue(self) -> float:
        """Two-sided, for a value of zero."""
        error, df = self._error()
        if error < 1e-14:
            return float(abs(self.value) < 1e-12)
        return float(2 * stdtr(df, -abs(self.value) / error))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One rule's scores for test rows. Each part has its own fit, and so its own top tau."""

    sample: Sample
    parts: Sequence[Array]
    scores: Sequence[Array]

    def precision(self, tau: float) -> Measure:
        y, w = self.sample.y, self.sample.w
        pairs = zip(self.parts, self.scores, strict=True)
        return self._pool([(r, *precision_influence(y[r], s, tau, w[r])) for r, s in pairs])

    def lift(self, precision: Measure) -> Measure:
        """The precision over the test rows' share of positives."""
        tested = np.concatenate(self.parts)
        y, w = self.sample.y[tested], self.sample.w[tested]
        rate = np.average(y, weights=w) or np.nan
        lift = precision.value / rate
        influence = (precision.influence - lift * w * (y - rate) / w.sum()) / rate
        return Measure(lift, influence, precision.groups)

    def auc(self) -> Measure:
        y, w = self.sample.y, self.sample.w
        pairs = zip(self.parts, self.scores, strict=True)
        return self._pool([(r, *auc_influence(y[r], s, w[r])) for r, s in pairs if np.ptp(y[r])])

    def _pool(self, figures: list[tuple[Array, float, Array]]) -> Measure:
        sizes = np.array([self.sample.w[rows].sum() for rows, _, _ in figures])
        value, influence = 0.0 if figures else np.nan, np.zeros(self.sample.n)
        for share, (rows, figure, effects) in zip(sizes / sizes.sum(), figures, strict=True):
            value += share * figure
            influence[rows] = share * effects
        tested = np.concatenate(self.parts)
        groups = None if self.sample.groups is None else self.sample.groups[tested]
        return Measure(float(value), influence[tested], groups)


def cross_score(
    candidates: Sequence[Candidate], splits: Sequence[Split], workers: Workers
) -> list[HeldOut]:
    """Refit every candidate on each training part, and score the test part."""
    by_fold = workers.map(partial(_score_fold, candidates), splits, "Cross-validation")
    parts = [test for _, test in splits]
    return [
        HeldOut(candidate.sample, parts, [scores[i] for scores in by_fold])
        for i, candidate in enumerate(candidates)
    ]


def _score_fold(candidates: Sequence[Candidate], split: Split) -> list[Array]:
    scores, source = [], None
    for candidate in candidates:
        if candidate.sample is not source:  # neighbours on one design share the training rows
            source = candidate.sample
            train, test = source.take(split[0]), take_rows(source.x, split[1])
        if not train.tame_moments.varies.any():
            scores.append(np.zeros(len(test)))
            continue
        estimate = candidate.method.for_folds().fit(train, candidate.tau, candidate.seed)
        scores.append(estimate.scorer(test))
    return scores
