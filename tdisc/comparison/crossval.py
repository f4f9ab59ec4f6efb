"""Cross-validation, with the folds drawn again until another seed would not change the verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tdisc.comparison.figures import Judge, Standing, excess, standings
from tdisc.comparison.intervals import Figure
from tdisc.comparison.ranks import HeldOut, apart, rank_held_out, tested_rows
from tdisc.comparison.splits import Folds, Split
from tdisc.core.folds import count_units
from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.methods.base import Candidate
from tdisc.methods.effects import rescored, with_propensity
from tdisc.methods.lda import Lda
from tdisc.methods.qda import Qda
from tdisc.methods.regressions import Regression
from tdisc.numerics.arrays import Array

LEVEL = 0.05  # the verdict that must be settled, whatever the intervals' level

# Work is counted in small fits, of a few milliseconds each, so that no result depends on a clock.
_SMALL_FIT_CELLS = 15_000
_BATCH_WORK, _ALL_WORK = 120, 2_000
_BATCH_DRAWS, _ALL_DRAWS = 10, 100
_EFFECT_WORK = 8  # the default nuisance fits; a user's learner is taken to cost five times that
_MARGIN = 2.5  # how many Monte Carlo errors must lie between a statistic and its critical value
_SEED_STEP = 1_000_003  # between draws, so that nearby seeds share none
_SAME_AT_ANY_TAU = (Regression, Lda, Qda)

Draw = tuple[Judge, dict[str, HeldOut]]


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Candidates on the same rows, and their folds. Effects have their propensity filled in.

    Attributes:
        kept: Along a path, the rankings by draw and name that hold for every tau.
    """

    candidates: Mapping[str, Candidate]
    folds: Folds
    seed: int
    workers: Workers
    kept: dict[int, dict[str, HeldOut]] | None = None

    @classmethod
    def of(
        cls,
        candidates: Mapping[str, Candidate],
        cv: Any,
        rows: Array,
        total: int,
        seed: int,
        workers: Workers,
    ) -> "CrossValidation":
        """The positions in `cv` refer to a frame of `total` rows, of which `rows` are used."""
        samples = dict.fromkeys(candidate.sample for candidate in candidates.values())
        filled = {sample: with_propensity(sample, seed) for sample in samples}
        candidates = {k: replace(c, sample=filled[c.sample]) for k, c in candidates.items()}
        first = next(iter(candidates.values()))
        return cls(candidates, Folds.of(cv, first.sample, first.tau, rows, total), seed, workers)

    @cached_property
    def tested(self) -> Sample:
        sample = self.folds.sample
        if self.folds.own is None:
            return sample
        rows = tested_rows(self.folds.own, sample.n)
        return sample if len(rows) == sample.n else apart(sample, rows)

    @cached_property
    def judge(self) -> Judge:
        return Judge.of(rescored(self.tested, self.seed))

    @cached_property
    def _work(self) -> float:
        """Of one draw of the folds, for the slowest candidate."""
        return (self.folds.count - 1) * max(map(_work, self.candidates.values()))

    @property
    def batch(self) -> int:
        """The draws that every cross-validation of this size gets."""
        return self._affordable(_BATCH_WORK, _BATCH_DRAWS)

    def _affordable(self, work: float, most: int) -> int:
        return int(np.clip(work / self._work, 1, most)) if self.folds.repeatable else 1

    def splits(self, draw: int) -> list[Split]:
        return self.folds.draw(self.seed + _SEED_STEP * draw)

    def draws(self, start: int = 0, count: int | None = None) -> Iterator[Draw]:
        """By default a batch. Every random choice is made anew in each, the methods' own too."""
        numbers = range(start, start + (count or self.batch))
        for draw, held in zip(numbers, self._rankings(numbers), strict=True):
            judge = self.judge
            if draw and self.tested.assignment is not None:
                scored = rescored(self.tested, self.seed + _SEED_STEP * draw)
                judge = replace(judge, gain=scored.per_unit_cost().gain)
            yield judge, held

    def _rankings(self, numbers: range) -> Iterator[dict[str, HeldOut]]:
        kept = {} if self.kept is None else self.kept
        lasting = [k for k, c in self.candidates.items() if isinstance(c.method, _SAME_AT_ANY_TAU)]
        known = lasting if all(draw in kept for draw in numbers) else []
        new = {k: c for k, c in self.candidates.items() if k not in known}
        splits = [(_SEED_STEP * draw, self.splits(draw)) for draw in numbers if new]
        found = rank_held_out([*new.values()], splits, self.workers) if new else [[]] * len(numbers)
        for draw, rankings in zip(numbers, found, strict=True):
            held = kept.get(draw, {}) | dict(zip(new, rankings, strict=True))
            kept[draw] = {name: held[name] for name in lasting}
            yield {name: held[name] for name in self.candidates}

    def settle(
        self, reference: str, tau: float, auc: bool = True
    ) -> tuple[dict[str, Standing], int]:
        """The mean standings, and the number of draws that it took to settle every verdict.

        This is Ritzwoller and Romano's sequential aggregation, aimed at the critical value.
        """
        mean: dict[str, Standing] = {}
        count, most = 0, self._affordable(_ALL_WORK, _ALL_DRAWS)
        while not count or (count < most and not self._settled(mean, reference, count)):
            for judge, held in self.draws(count):
                count += 1
                mean = averaged(mean, standings(judge, held, reference, tau, auc), count)
        return mean, count

    def _settled(self, mean: Mapping[str, Standing], reference: str, count: int) -> bool:
        rivals = [one for name, one in mean.items() if name != reference] or [mean[reference]]
        tests = [one["difference"] for one in rivals if "difference" in one]
        tests += [excess(one, self.judge) for one in rivals if self.tested.assignment is not None]
        return not any(_in_doubt(test, count) for test in tests)

    def description(self, count: int) -> str:
        """How the folds were made, as a sentence."""
        sample, folds = self.folds.sample, self.folds
        if folds.own is not None:
            return "The folds are those supplied."
        unit = "row" if sample.groups is None else "cluster"
        if not folds.repeatable:
            return f"Each of the {count_units(sample):,} {unit}s is left out in turn."
        strata = ", balanced by outcome" + " and treatment" * (sample.assignment is not None)
        strata *= folds.balanced
        whole = "" if sample.groups is None else ", with clusters kept whole"
        if sample.second_groups is not None:
            whole = ", with the coarser clusters kept whole"
        again = f", and the figures are averaged over {count} such draws" * (count > 1)
        drawn = f"The {folds.count} folds are drawn at random{strata}{whole}{again}."
        if folds.thinning == 1:
            return drawn
        rows = round(sample.n / (folds.count * folds.thinning), -3)
        return f"{drawn} Each fold's rule is fitted to about {rows:,.0f} of the other fold's rows."


def averaged(
    mean: dict[str, Standing], new: dict[str, Standing], count: int
) -> dict[str, Standing]:
    """The mean of `count` draws, from the last and the mean of those before it."""
    if count == 1:
        return new
    return {
        name: {key: figure.towards(new[name][key], 1 / count) for key, figure in standing.items()}
        for name, standing in mean.items()
    }


def _in_doubt(test: Figure, count: int) -> bool:
    distance = abs(test.statistic - test.quantile(LEVEL)) * test.error
    return bool(distance < _MARGIN * np.sqrt(test.reshuffle / count))


def _work(candidate: Candidate) -> float:
    sample, effort = candidate.sample, candidate.method.effort
    if sample.assignment is not None:
        effort += _EFFECT_WORK * (1 if sample.assignment.learner is None else 5)
    size = sample.n * (sample.p + 3) * (1 + sample.p / 100) / _SMALL_FIT_CELLS
    return effort * (1 + size)
