"""Held-out scores as ranks, which mean the same in every fold and so can be cut once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tdisc import metrics
from tdisc.comparison.splits import Split
from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Scorer
from tdisc.methods.base import Candidate
from tdisc.methods.effects import rescored
from tdisc.numerics.arrays import Array, generic, row_sums, take_rows

_WITNESSES = 10  # folds whose rules are compared with each other; more would tell little more
_ROUNDING = 1e-12  # of a sum of shares


@dataclass(frozen=True, eq=False)
class Ranks:
    """For each row, the shares of all rows that score above it and that tie with it."""

    above: Array
    tied: Array

    @classmethod
    def of(cls, score: Array, w: Array) -> "Ranks":
        order, n = np.argsort(score)[::-1], len(score)
        ranked, above, tied = np.sort(score)[::-1], np.empty(n), w / w.sum()
        tied.clip(1e-300, out=tied)
        mass = tied if w.min() == w.max() else tied[order]
        edges = np.zeros(n)
        np.cumsum(mass[:-1], out=edges[1:])
        first = np.r_[True, ranked[1:] != ranked[:-1]]
        if not first.all():
            starts = np.flatnonzero(first)
            counts = np.diff(starts, append=n)
            edges = np.repeat(edges[starts], counts)
            tied[order] = np.repeat(np.add.reduceat(mass, starts), counts)
        above[order] = edges
        return cls(above, tied)

    @property
    def middle(self) -> Array:
        return self.tied / 2 + self.above

    def selection(self, share: float | Array) -> Array:
        """Each row's part in the top `share`: 1, 0, or a fraction for a tie across the cut."""
        parts = share - self.above
        parts /= self.tied
        return parts.clip(0, 1, out=parts)

    def take(self, rows: Array) -> "Ranks":
        return Ranks(self.above[rows], self.tied[rows])


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One method's ranking of the tested rows.

    Attributes:
        ranks: Each row's rank among all tested rows, under the rule that did not see it.
        by_fold: The whole rankings of the first few folds' rules; none for a single rule.
        overlap: Training rows over test rows, which says how alike the folds' rules must be.
    """

    ranks: Ranks
    by_fold: Sequence[Ranks] = ()
    overlap: float = 1.0

    def cut(self, tau: float, w: Array) -> float:
        """The least rank down to which the held-out rows hold a share tau of `w`, of sum 1.

        That share is piecewise linear in the rank, and mostly reaches tau within a sampling error
        of tau, so only the rows there are sorted.
        """
        if not self.by_fold:
            return tau
        ranks, reach = self.ranks, len(w) ** -0.5
        starts, stops = ranks.above, ranks.above + ranks.tied
        while True:
            low, high = tau - reach, tau + reach
            near = np.flatnonzero((starts < high) & (stops > low))
            knots = np.concatenate([[low], starts[near], stops[near]]).clip(low, high)
            order, slopes = np.argsort(knots), w[near] / ranks.tied[near]
            slopes, knots = np.concatenate([[0], slopes, -slopes])[order].cumsum(), knots[order]
            held = np.append(w @ ranks.selection(low), slopes[:-1] * np.diff(knots)).cumsum()
            if reached := int(np.argmax(held >= tau - _ROUNDING)):
                piece = slice(reached - 1, reached + 1)
                return float(np.interp(tau, held[piece], knots[piece]))
            if reach > 1:  # tau is within rounding of 0 or 1
                return tau
            reach *= 4


def rank_held_out(
    candidates: Sequence[Candidate], draws: Sequence[tuple[int, Sequence[Split]]], workers: Workers
) -> list[list[HeldOut]]:
    """For each draw of the folds, with its seed's offset, every candidate's held-out ranking.

    A fold's rule scores all the tested rows, but only to place the fold's own rows among them.
    All draws must test the same rows.
    """
    tested = tested_rows(draws[0][1], candidates[0].sample.n)
    tasks = [(offset, k, split) for offset, splits in draws for k, split in enumerate(splits)]
    found = iter(workers.map(partial(_rank_fold, candidates, tested), tasks, "Cross-validation"))
    return [_joined([next(found) for _ in splits], splits, tested) for _, splits in draws]


def tested_rows(splits: Sequence[Split], n: int) -> Array:
    tested = np.zeros(n, dtype=bool)
    for _, test in splits:
        tested[test] = True
    return np.flatnonzero(tested)


def places(rows: Array, tested: Array) -> Array:
    """The positions of some of the tested rows among them all."""
    return rows if len(tested) == tested[-1] + 1 else np.searchsorted(tested, rows)


def _rank_fold(
    candidates: Sequence[Candidate], tested: Array, task: tuple[int, int, Split]
) -> list[Ranks]:
    offset, fold, (train, test) = task
    found, source = [], None
    for candidate in candidates:
        if candidate.sample is not source:  # neighbours on one design share the training rows
            source = candidate.sample
            # Effects are scored afresh, so that no test row's outcome reaches the rule.
            rows = rescored(apart(source, train), candidate.seed + offset).per_unit_cost()
            x = source.x if len(tested) == source.n else take_rows(source.x, tested)
            w = source.per_unit_cost().w
            w = w if len(tested) == source.n else w[tested]
        ranks = Ranks.of(_scores(_refit(candidate, rows, offset), rows, x), w)
        found.append(ranks if fold < _WITNESSES else ranks.take(places(test, tested)))
    return found


def apart(sample: Sample, rows: Array) -> Sample:
    """These rows as if there were no others: the largest amounts are the largest among them."""
    part = sample.take(rows)
    if np.array_equal(part.stratum % 2, part.y):
        return part
    strata = Sample.of(part.x, part.y, amount=True, assignment=part.assignment).stratum
    return replace(part, stratum=strata)


def _refit(candidate: Candidate, rows: Sample, offset: int) -> Scorer:
    if not rows.tame_moments.varies.any() or rows.gain.min() == rows.gain.max():
        return Linear(np.zeros(rows.p))
    return candidate.method.for_folds().fit(rows, candidate.tau, candidate.seed + offset).scorer


def _scores(scorer: Scorer, fitted: Sample, x: Array) -> Array:
    """A level that the `fitted` rows lack gets the median row's effect.

    It would otherwise get the reference level's, which is arbitrary and may be infinite.
    """
    scores = scorer(x)
    if not isinstance(scorer, Linear) or len(fitted.tame_moments.independent) == fitted.p:
        return scores
    for columns in fitted.categories:
        seen, new, coef = fitted.x[:, columns], x[:, columns], scorer.coef[columns]
        mix = generic(fitted.p)[columns]  # gives each level a number of its own
        unseen = ~np.isin(row_sums(new, mix), row_sums(seen, mix))
        if unseen.any():
            typical = metrics.threshold(row_sums(seen, coef), 0.5, fitted.w)
            scores = scores + unseen * (typical - row_sums(new, coef))
    return scores


def _joined(folds: list[list[Ranks]], splits: Sequence[Split], tested: Array) -> list[HeldOut]:
    if len(splits) == 1:
        return [HeldOut(ranks) for ranks in folds[0]]
    overlap = max(sum(len(train) for train, _ in splits) / len(tested), 1.0)
    held, owns = [], [places(test, tested) for _, test in splits]
    for by_fold in zip(*folds, strict=True):
        ranks = Ranks(np.empty(len(tested)), np.empty(len(tested)))
        for fold, (found, own) in enumerate(zip(by_fold, owns, strict=True)):
            part = found.take(own) if fold < _WITNESSES else found
            ranks.above[own], ranks.tied[own] = part.above, part.tied
        held.append(HeldOut(ranks, by_fold[:_WITNESSES], overlap))
    return held
