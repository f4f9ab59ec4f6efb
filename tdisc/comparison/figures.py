"""What a ranking achieves on held-out rows, and each row's influence on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdisc import metrics
from tdisc.comparison.intervals import Clusters, Figure, effective
from tdisc.comparison.ranks import HeldOut
from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array

#: One model's figures by name: "value", "overall", "difference", "auc" and "auc_difference".
Standing = dict[str, Figure]

_AUC_BINS = 2**16  # ranks this close count as tied in the AUC's error, which saves a sort


@dataclass(frozen=True, eq=False)
class Judge:
    """The held-out rows without their columns: gains per unit of cost, and weights of sum 1."""

    gain: Array
    w: Array
    clusters: Clusters
    binary: bool
    effects: bool = False

    @classmethod
    def of(cls, sample: Sample) -> "Judge":
        sample = sample.per_unit_cost()
        clusters = Clusters(
            tuple(c for c in (sample.groups, sample.second_groups) if c is not None)
        )
        effects = sample.assignment is not None
        return cls(sample.gain, sample.w / sample.w.sum(), clusters, sample.binary, effects)

    def take(self, rows: Array) -> "Judge":
        w, clusters = self.w[rows], Clusters(tuple(way[rows] for way in self.clusters.ways))
        return replace(self, gain=self.gain[rows], w=w / w.sum(), clusters=clusters)

    @cached_property
    def overall(self) -> Figure:
        """The mean gain, which is what selecting at random achieves."""
        return self.mean(np.ones(len(self.w)))

    @cached_property
    def noise(self) -> float:
        """The variance of a row's gain; exactly zero if all are equal."""
        if self.gain.min() == self.gain.max():
            return 0.0
        return float(np.average((self.gain - self.w @ self.gain) ** 2, weights=self.w**2))

    def mean(self, selection: Array) -> Figure:
        """The mean gain of a selection that was fixed in advance."""
        weight = self.w * selection
        if not weight.any():
            return Figure(np.nan, weight, weight, self.clusters)
        weight /= weight.sum()
        value = float(weight @ self.gain if self.noise else self.gain[0])
        influence = weight * (self.gain - value)
        if self.binary:
            rows = float(self.w @ selection / (weight @ self.w))
            return Figure(min(value, 1.0), influence, weight, self.clusters, rows=rows)
        # All the rows say more about the tail than the selected ones alone.
        level, unit = self.w @ self.gain, self.w @ selection
        up = np.max(self.w * (self.gain - max(value, level)))
        down = np.min(self.w * (self.gain - min(value, level)))
        tail = (max(up, 0) + min(down, 0)) / unit
        # Equal gains, such as all zeros, do not make a mean certain.
        floor = 0.0 if np.ptp(self.gain[selection > 0]) else self.noise * (weight @ weight)
        return Figure(value, influence, weight, self.clusters, floor=floor, tail=tail)


@dataclass(frozen=True, eq=False)
class Part:
    """A figure from one draw of the folds.

    Attributes:
        swings: For each fold's rule, what each cluster would add to the figure under it.
        stretch: The allowance for shared rows, over the variance from one draw to the next.
    """

    figure: Figure
    swings: Sequence[Array]
    stretch: float

    def __sub__(self, other: "Part") -> "Part":
        own, rival = self.figure, other.figure
        gap = Figure(
            own.value - rival.value, own.influence - rival.influence, own.weight, own.clusters
        )
        swings = [mine - theirs for mine, theirs in zip(self.swings, other.swings, strict=True)]
        return Part(gap, swings, self.stretch)

    def settled(self) -> Figure:
        """The figure, with an allowance for folds that train on each other's test rows.

        Row i moves the rule that is judged on row j and the reverse, so the folds' results are
        correlated, as far as the rule is unstable. As in Rubin's rules, the variance between
        draws is added. The correlation can at most double the variance.
        """
        figure = self.figure
        if len(self.swings) < 2:
            return figure
        # Over the clusters, the sum of the variances between the folds' rules.
        gaps = [swing - self.swings[0] for swing in self.swings[1:]]
        total = sum(gaps[1:], gaps[0])
        squares = sum(gap @ gap for gap in gaps) - total @ total / len(self.swings)
        reshuffle = float(squares / len(gaps))
        totals = figure.clusters.sums(figure.influence)
        allowance = figure.allowance + min(self.stretch * reshuffle, float(totals @ totals))
        return replace(figure, allowance=allowance, reshuffle=reshuffle)


def value_part(judge: Judge, held: HeldOut, tau: float) -> Part:
    """The mean gain in the top tau.

    A row that enters the top tau pushes out one on the boundary, whose mean gain is lambda, so
    it counts for its gain less lambda. That is how the estimated threshold enters.
    """
    gain, w, ranks = judge.gain, judge.w, held.ranks
    cut, half = held.cut(tau, w), metrics.boundary_band(tau, len(w))
    figure = judge.mean(ranks.selection(cut))
    boundary = w * (ranks.selection(cut + half) - ranks.selection(cut - half))
    level = boundary @ gain / boundary.sum() if judge.noise and boundary.any() else figure.value
    influence = (figure.weight - w) * (figure.value - level) + figure.influence
    stakes = (gain - level) * w / tau
    swings = [judge.clusters.sums(rule.selection(tau) * stakes) for rule in held.by_fold]
    return Part(replace(figure, influence=influence), swings, stretch(held))


def stretch(held: HeldOut) -> float:
    """What more than five folds hide of a selection's instability.

    Their rules lie closer together, by the root of the overlap, yet depend on each other as much.
    """
    return max(1.0, np.sqrt(held.overlap / 4))


def auc_part(judge: Judge, held: HeldOut) -> Part:
    """The AUC, as the covariance of the outcome with the rank, and DeLong's influence values."""
    y, w, rate = judge.gain, judge.w, judge.overall.value
    if not judge.noise:
        return Part(Figure(np.nan, 0 * w, w, judge.clusters), (), 1.0)
    middle, stakes = held.ranks.middle, w * (rate - y) / (rate * (1 - rate))
    value = float(np.clip(0.5 + stakes @ middle, 0, 1))
    placed = metrics.placements(y, ((1 - middle) * min(8 * len(y), _AUC_BINS)).astype(int), w)
    weight = np.abs(stakes)  # it sums to 1 over each class
    influence = weight * (placed - weight @ placed / 2)
    # With no signal a row counts three times in the AUC; at 0 or 1 only the rarer class's bound.
    rows = effective(weight) * (3 if 0 < value < 1 - 1e-12 else 1 / 4)
    swings = [judge.clusters.sums(stakes * rule.middle) for rule in held.by_fold]
    figure = Figure(value, influence, weight, judge.clusters, rows=rows)
    return Part(figure, swings, held.overlap)


def standings(
    judge: Judge, held: Mapping[str, HeldOut], reference: str, tau: float, auc: bool = True
) -> dict[str, Standing]:
    """Each model's figures from one draw of the folds, paired by row with the reference's."""
    values = {name: value_part(judge, one, tau) for name, one in held.items()}
    areas = {name: auc_part(judge, one) for name, one in held.items() if auc and judge.binary}
    found = {}
    for name, part in values.items():
        found[name] = standing = {"value": part.settled(), "overall": judge.overall}
        if name != reference:
            standing["difference"] = _difference(judge, part, values[reference], tau)
        if areas:
            standing["auc"] = areas[name].settled()
        if areas and name != reference:
            standing["auc_difference"] = (areas[name] - areas[reference]).settled()
    return found


def _difference(judge: Judge, own: Part, other: Part, tau: float) -> Figure:
    """It rests on the rows where the rules disagree, and one more such pair (Agresti and Min)."""
    gap, one_row = (own - other).settled(), own.figure.weight @ judge.w / tau
    weight = np.abs(own.figure.weight - other.figure.weight) + 2 * one_row * judge.w
    return replace(gap, weight=weight, allowance=gap.allowance + 2 * judge.noise * one_row**2)


def excess(standing: Standing, judge: Judge) -> Figure:
    """The value less the overall mean. Its variance is at least a random selection's."""
    value, overall = standing["value"], standing["overall"]
    lean = value.weight - overall.weight
    # A rule that ties every row leans nowhere; it could have on one row.
    chance = judge.noise * max(lean @ lean, (judge.w @ judge.w) ** 2)
    return replace(
        value,
        value=value.value - overall.value,
        influence=value.influence - overall.influence,
        floor=max(value.floor, chance + value.allowance),
        tail=value.tail - overall.tail,
        rows=0.0,
    )


def lift_limits(standing: Standing, limits: tuple[float, float]) -> tuple[float, ...]:
    """The value over the overall mean, and its limits, which keep the shape of the value's."""
    value, overall = standing["value"], standing["overall"]
    if not overall.value > 0:
        return (np.nan,) * 3
    lift = value.value / overall.value
    error = replace(value, influence=value.influence - lift * overall.influence).error
    ratio = error / value.error if error > 0 and value.error > 0 else 1.0
    ends = lift + (np.array(limits) - value.value) * ratio / overall.value
    return lift, *(np.maximum(ends, 0) if value.rows else ends)


def columns(standing: Standing, judge: Judge, alpha: float) -> dict[str, float]:
    """A row of `Comparison.frame`."""
    value = standing["value"]
    limits = value.interval(alpha)
    row = {"value": value.value, "lower": limits[0], "upper": limits[1]}
    if not judge.effects:  # a ratio of effects means nothing when the mean is near 0
        row |= zip(("lift", "lift_lower", "lift_upper"), lift_limits(standing, limits), strict=True)
    row |= _tested("difference", "pvalue", standing.get("difference"), alpha)
    if "auc" in standing:
        row["auc"] = standing["auc"].value
        row["auc_lower"], row["auc_upper"] = standing["auc"].interval(alpha)
        row |= _tested("auc_difference", "auc_pvalue", standing.get("auc_difference"), alpha)
    row |= _tested("excess", "excess_pvalue", excess(standing, judge), alpha)
    if judge.binary:
        row["precision"] = value.value
    first = ["precision" if judge.binary else "value", "lower", "upper", "difference", "pvalue"]
    return {name: row[name] for name in (*first, "lift", "auc", *row) if name in row}


def _tested(name: str, test: str, figure: Figure | None, alpha: float) -> dict[str, float]:
    names = (name, f"{name}_lower", f"{name}_upper", test)
    if figure is None:  # the reference, against itself
        return dict(zip(names, (0.0, np.nan, np.nan, np.nan), strict=True))
    return dict(zip(names, (figure.value, *figure.interval(alpha), figure.pvalue()), strict=True))
