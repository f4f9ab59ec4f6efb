"""The share that pays best, and what it pays, without the optimism of having picked it."""

import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdisc.comparison.crossval import CrossValidation
from tdisc.comparison.figures import Judge, Part, stretch, value_part
from tdisc.comparison.intervals import Figure, mean_figure
from tdisc.comparison.path import usable
from tdisc.comparison.printing import formatter
from tdisc.comparison.protocols import Fit
from tdisc.comparison.ranks import HeldOut, apart, places, tested_rows
from tdisc.comparison.splits import AUTO, Folds, Split
from tdisc.core.folds import count_units
from tdisc.errors import TdiscError, check_share
from tdisc.methods.base import Candidate
from tdisc.numerics.arrays import Array
from tdisc.report import Printable, Report
from tdisc.report.blocks import Table
from tdisc.report.coefficients import limit_titles
from tdisc.report.numbers import percent

_SHARES = np.r_[0.001, 0.002, 0.005, np.arange(1, 30) / 100, np.arange(15, 50) / 50]
_SHOWN = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)
_INNER_FOLDS = 3
_NESTED_DRAWS = 3  # each takes several times the work of a plain draw


@dataclass(frozen=True, eq=False, repr=False)
class BestTau(Printable):
    """The share with the highest held-out net gain.

    Gains are the benefit less the cost, per row of the population, selected or not. Multiply
    by a batch's number of rows for its total.

    Attributes:
        tau: The best share. 0 stands for selecting nobody, and 1 for everybody.
        gain: What choosing the share in this way earns on new rows, with `lower` and `upper`.
            It is free of the optimism in the curve's peak.
        curve: By share, the `gain` with its pointwise `lower` and `upper` limits.
    """

    tau: float
    gain: float
    lower: float
    upper: float
    curve: pd.DataFrame
    benefit: float
    unit_cost: float
    alpha: float
    notes: tuple[str, ...]

    def summary(self) -> Report:
        """The choice, and the curve at a few shares.

        Returns:
            The report that the result prints as.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
            >>> report = res.best_tau(benefit=50, unit_cost=10, cv=2).summary()
        """
        show = formatter(self.curve)
        shown = self.curve[self.curve.index.isin([*_SHOWN, self.tau])]
        rows = [[percent(tau), *map(show, figures)] for tau, *figures in shown.itertuples()]
        table = Table([["Share selected", "net gain per row", *limit_titles(self.alpha)]], [rows])
        who = "everybody" if self.tau == 1 else f"the top {percent(self.tau)}"
        limits = f" ({show(self.lower)} to {show(self.upper)})" * bool(show(self.lower))
        choice = (
            f"Select {who}. The net gain on new rows is {show(self.gain)} per row{limits}."
            if self.tau
            else "Select nobody: no share pays on held-out rows."
        )
        title = (
            f"The best share, for a benefit of {self.benefit:g} and a cost of {self.unit_cost:g}"
        )
        return Report(title, [choice, table], self.notes)

    _document = summary


def best_tau(
    fit: Fit, benefit: float, unit_cost: float, cv: Any = AUTO, alpha: float = 0.05
) -> BestTau:
    """Cut the method's held-out ranking at each share, and judge the choice by nested folds."""
    _check(benefit, unit_cost)
    check_share("alpha", alpha)
    design = fit.design
    candidate = {"rule": Candidate(fit.method, design.sample, fit.tau, fit.seed)}
    validation = CrossValidation.of(
        candidate, cv, design.rows, len(design.index), fit.seed, fit._workers
    )
    # Balanced folds would tell the training rows the test rows' mean, on which the choice turns.
    validation = replace(validation, folds=replace(validation.folds, balanced=False))
    tested = validation.tested
    shares = np.array([0, *usable(_SHARES, tested.n), 1])
    prices = np.array([benefit, unit_cost], dtype=float)
    # Gains are reckoned per unit of cost, and reported per row.
    scale = 1.0 if tested.cost is None else float(np.average(tested.cost, weights=tested.w))
    draws = [(judge, held["rule"]) for judge, held in validation.draws()]
    rows = [np.zeros(3)]
    for share in shares[1:]:
        parts = (value_part(j, h, share).settled() if share < 1 else j.overall for j, h in draws)
        rows.append(scale * share * (benefit * _with_limits(mean_figure(parts), alpha) - unit_cost))
    curve = pd.DataFrame(rows, pd.Index(shares, name="tau"), ["gain", "lower", "upper"])
    tau, gains = _best(shares, curve["gain"].to_numpy()), rows[0]
    if tau:
        nested = (
            _nested(validation, k, _net(judge, prices), held, prices, shares)
            for k, (judge, held) in enumerate(draws[:_NESTED_DRAWS])
        )
        gains = scale * _with_limits(mean_figure(nested), alpha)
    notes = [
        validation.description(len(draws)),
        "The curve's peak flatters the share that was picked for it. The net gain on new rows does "
        "not: in each fold, the share is picked again from the training rows alone.",
    ]
    if np.isnan(gains[1]):
        notes.append("Too few rows or clusters are selected to give that gain an interval.")
    gain, lower, upper = map(float, gains)
    return BestTau(tau, gain, lower, upper, curve, benefit, unit_cost, alpha, tuple(notes))


def _best(shares: Array, gains: Array) -> float:
    """The share with the highest gain, if any is positive; of equals, the largest."""
    return float(shares[gains >= gains.max() * (1 - 1e-9)][-1]) if gains.max() > 0 else 0.0


def _with_limits(figure: Figure, alpha: float) -> Array:
    return np.array([figure.value, *figure.interval(alpha)])


def _net(judge: Judge, prices: Array) -> Judge:
    return replace(judge, gain=prices[0] * judge.gain - prices[1], binary=False)


def _nested(
    validation: CrossValidation,
    draw: int,
    judge: Judge,
    held: HeldOut,
    prices: Array,
    shares: Array,
) -> Figure:
    """The net gain when each fold is cut at the share that its own training rows favour."""
    splits = validation.splits(draw)
    tested = tested_rows(splits, validation.folds.sample.n)
    picks = [_pick(validation, draw, split, prices, shares) for split in splits]
    cuts = np.empty(len(tested))
    for pick, (_, test) in zip(picks, splits, strict=True):
        cuts[places(test, tested)] = pick
    earned = replace(judge, gain=judge.gain * held.ranks.selection(cuts))
    stakes = judge.w * judge.gain
    swings = [
        judge.clusters.sums(stakes * rule.selection(pick))
        for rule, pick in zip(held.by_fold, picks, strict=False)
    ]
    figure = Part(earned.overall, swings, stretch(held)).settled()
    # Where hardly a row was picked, one more could have been.
    return replace(figure, allowance=figure.allowance + judge.noise * (judge.w @ judge.w) ** 2)


def _pick(
    validation: CrossValidation, draw: int, split: Split, prices: Array, shares: Array
) -> float:
    candidate = validation.candidates["rule"]
    rows = apart(candidate.sample, split[0])
    if count_units(rows) == 1:  # a lone training cluster can only be split by row
        rows = replace(rows, groups=None, second_groups=None)
    folds = Folds(rows, min(_INNER_FOLDS, count_units(rows)))
    inner = replace(validation, candidates={"rule": replace(candidate, sample=rows)}, folds=folds)
    judge, held = next(inner.draws(draw, 1))
    stakes, ranks = judge.w * _net(judge, prices).gain, held["rule"].ranks
    return _best(shares, np.array([stakes @ ranks.selection(share) for share in shares]))


def _check(benefit: float, unit_cost: float) -> None:
    meanings = {
        "benefit": "what a unit of the outcome is worth",
        "unit_cost": "the price of selecting a row, or of a unit of cost",
    }
    for (name, meaning), value in zip(meanings.items(), (benefit, unit_cost), strict=True):
        real = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (real and 0 <= value < np.inf and (value or name == "unit_cost")):
            least = "positive" if name == "benefit" else "zero or more"
            raise TdiscError(f"{name} is {meaning}: one number, {least}, not {value!r}.")
