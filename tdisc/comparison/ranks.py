"""Held-out scores as ranks, which mean the same in every fold and so can be cut once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tdisc.comparison.splits import Split
from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Scorer
from tdisc.methods.base import Candidate
from tdisc.methods.effects import rescored
from tdisc.numerics.arrays import Array, take_rows

_WITNESSES = 10  # folds whose rules are compared with each other; more would tell little more


@dataclass(frozen=True, eq=False)
class Ranks:
    """For each row, the shares of all rows that score above it and that tie with it."""

    above: Array
    tied: Array

    @classmethod
    def of(cls, score: Array, w: Array) -> "Ranks":
        order, n = np.argsort(score)[::-1], len(score)
        ranked, above, tied = np.sort(score)[::-1], np.empty(n), np.maximum(w / w.sum(), 1e-300)
        edges = np.r_[0, np.cumsum(tied if w.min() == w.max() else tied[order])]
        first = np.r_[True, ranked[1:] != ranked[:-1], True]
        if first.all():
            above[order] = edges[:-1]
        else:
            starts = np.flatnonzero(first)
            counts = np.diff(starts)
            above[order] = np.repeat(edges[starts[:-1]], counts)
            tied[order] = np.repeat(np.add.reduceat(tied[order], starts[:-1]), counts)
        return cls(above, tied)

    @property
    def middle(self) -> Array:
        return self.above + self.tied / 2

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
        """The rank down to which the held-out rows hold a share tau of `w`, which sums to 1."""
        from scipy.optimize import brentq

        if not self.by_fold:
            return tau
        ranks = self.ranks
        near = np.flatnonzero(ranks.above < 2 * tau)
        if tau < 0.25 and w[near] @ ranks.take(near).selection(2 * tau) > tau:
            ranks, w = ranks.take(near), w[near]
        cut = brentq(lambda cut: w @ ranks.selection(cut) - tau, 0, 1 + 1e-9, xtol=1e-14)
        # Where no held-out row lies at the cut, it goes back to the last one selected.
        return min(
            cut, np.max(ranks.above + ranks.tied, where=ranks.above < cut - 1e-12, initial=0)
        )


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
            rows = _training(source, train, candidate.seed + offset)
            x = source.x if len(tested) == source.n else take_rows(source.x, tested)
            w = source.per_unit_cost().w
            w = w if len(tested) == source.n else w[tested]
        ranks = Ranks.of(_refit(candidate, rows, offset)(x), w)
        found.append(ranks if fold < _WITNESSES else ranks.take(places(test, tested)))
    return found


def apart(sample: Sample, rows: Array) -> Sample:
    """These rows as if there were no others: the largest amounts are the largest among them."""
    part = sample.take(rows)
    if np.array_equal(part.stratum % 2, part.y):
        return part
    strata = Sample.of(part.x, part.y, amount=True, assignment=part.assignment).stratum
    return replace(part, stratum=strata)


def _training(sample: Sample, rows: Array, seed: int) -> Sample:
    """Effects are scored afresh, so that no test row's outcome reaches the rule through them."""
    return rescored(apart(sample, rows), seed).per_unit_cost()


def _refit(candidate: Candidate, rows: Sample, offset: int) -> Scorer:
    if not rows.tame_moments.varies.any() or rows.gain.min() == rows.gain.max():
        return Linear(np.zeros(rows.p))
    return candidate.method.for_folds().fit(rows, candidate.tau, candidate.seed + offset).scorer


def _joined(folds: list[list[Ranks]], splits: Sequence[Split], tested: Array) -> list[HeldOut]:
    if len(splits) == 1:
        return [HeldOut(ranks) for ranks in folds[0]]
    overlap = max(sum(len(train) for train, _ in splits) / len(tested), 1.0)
    held = []
    for by_fold in zip(*folds, strict=True):
        ranks = Ranks(np.empty(len(tested)), np.empty(len(tested)))
        for fold, (found, (_, test)) in enumerate(zip(by_fold, splits, strict=True)):
            own = places(test, tested)
            found = found.take(own) if fold < _WITNESSES else found
            ranks.above[own], ranks.tied[own] = found.above, found.tied
        held.append(HeldOut(ranks, by_fold[:_WITNESSES], overlap))
    return held
