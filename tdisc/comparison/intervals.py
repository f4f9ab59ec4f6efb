"""A held-out figure with its error: cluster jackknife, effective clusters, exact bounds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, stdtr, stdtrit

from tdisc.numerics.arrays import Array

_FEWEST_UNITS = 2.01  # two clusters, or two rows of an amount, say nothing usable about spread


@dataclass(frozen=True, eq=False)
class Clusters:
    """Codes of no, one or two clusterings. Without any, each row is a cluster of its own."""

    ways: tuple[Array, ...] = ()

    @cached_property
    def cells(self) -> Array:
        first, second = self.ways
        return np.unique(first.astype(np.int64) * len(first) + second, return_inverse=True)[1]

    def sums(self, values: Array) -> Array:
        """Totals by the coarser clustering."""
        return np.bincount(self.ways[0], values) if self.ways else values

    def variance(self, influence: Array, weight: Array) -> float:
        """The cluster jackknife's (CR3), where a cluster's leverage is its share of `weight`.

        Two ways are combined as Cameron, Gelbach and Miller do, but never below either alone.
        """
        if not self.ways:
            return _jackknife(influence, weight)
        codes = self.ways if len(self.ways) == 1 else (*self.ways, self.cells)
        parts = [_jackknife(np.bincount(c, influence), np.bincount(c, weight)) for c in codes]
        return parts[0] if len(parts) == 1 else max(parts[0] + parts[1] - parts[2], *parts[:2])

    def count(self, weight: Array) -> float:
        """The effective number of clusters that carry `weight`."""
        return min(map(effective, [np.bincount(way, weight) for way in self.ways] or [weight]))


def effective(weight: Array) -> float:
    """Kish's count: how many equal units would carry a weight as evenly as these."""
    return float(weight.sum() ** 2 / (weight @ weight or 1.0))


def _jackknife(influence: Array, weight: Array) -> float:
    rest = weight / -(weight.sum() or 1.0)
    rest += 1
    left_out = np.divide(influence, rest.clip(1e-9, out=rest), out=rest)
    return float(left_out @ left_out * (1 - 1 / max(effective(weight), 1.0)))


@dataclass(frozen=True, eq=False)
class Figure:
    """An estimate, and all that its interval needs.

    Attributes:
        influence: Each row's effect on `value`.
        weight: How much each row has to do with it, on any scale.
        allowance: Variance that the rows' influence does not show.
        floor: The least that the variance can be.
        reshuffle: The variance of `value` from one draw of the folds to the next.
        tail: For a skewed amount, what one more row from its long tail would add.
        rows: For a share, how many independent rows it counts at most; else zero.
    """

    value: float
    influence: Array
    weight: Array
    clusters: Clusters
    allowance: float = 0.0
    floor: float = 0.0
    reshuffle: float = 0.0
    tail: float = 0.0
    rows: float = 0.0

    def towards(self, other: "Figure", step: float) -> "Figure":
        """One step of a running mean over draws of the folds."""
        if other is self:
            return self
        mine, theirs = vars(self), vars(other)
        names = (name for name in self.__dataclass_fields__ if name != "clusters")
        return replace(self, **{k: mine[k] + step * (theirs[k] - mine[k]) for k in names})

    @cached_property
    def units(self) -> float:
        """The effective number of clusters, or else rows, that the figure rests on."""
        return self.clusters.count(self.weight)

    @property
    def too_few(self) -> bool:
        """Whether no honest interval exists. A share of independent rows always has one."""
        return self.units < _FEWEST_UNITS and bool(self.clusters.ways or not self.rows)

    @cached_property
    def error(self) -> float:
        """The standard error; NaN where there is none."""
        variance = self.clusters.variance(self.influence, self.weight) + self.allowance
        error = np.sqrt(max(variance, self.floor))
        return float(error) if error > 1e-12 * abs(self.value) and not self.too_few else np.nan

    def quantile(self, alpha: float) -> float:
        return float(stdtrit(self.units - 1, 1 - alpha / 2))

    def interval(self, alpha: float) -> tuple[float, float]:
        if self.too_few or np.isnan(self.value):
            return np.nan, np.nan
        if self.rows:
            return self._korn_graubard(alpha)
        (low, below), (high, above) = self._side(-1), self._side(1)
        return low - self.quantile(alpha) * below, high + self.quantile(alpha) * above

    def pvalue(self) -> float:
        """Two-sided, for a value of zero. It is below alpha when `interval` leaves zero out."""
        return float(2 * stdtr(self.units - 1, -np.maximum(self.statistic, 0)))

    @property
    def statistic(self) -> float:
        """How many standard errors the value lies from zero."""
        sign = 1 if self.value >= 0 else -1
        center, error = self._side(-sign)
        return sign * center / error

    def _side(self, sign: int) -> tuple[float, float]:
        """A limit's centre and error: Fay and Feuer's one more row, on the long tail's side."""
        extra = self.tail if self.tail * sign > 0 else 0.0
        return self.value + extra, float(np.hypot(self.error, extra))

    def _korn_graubard(self, alpha: float) -> tuple[float, float]:
        """Clopper and Pearson's limits, for as many rows as would give this variance."""
        share, size = min(max(self.value, 0.0), 1.0), self.rows
        if share * (1 - share) > 1e-12 and self.error > 0:
            size = min(size, share * (1 - share) / self.error**2)
        if self.clusters.ways:
            size *= (
                min(1, stdtrit(max(self.rows, 2) - 1, 1 - alpha / 2) / self.quantile(alpha)) ** 2
            )
        hits, misses = size * share, size * (1 - share)
        return (
            float(betaincinv(hits, misses + 1, alpha / 2)) if hits > 1e-9 else 0.0,
            float(betaincinv(hits + 1, misses, 1 - alpha / 2)) if misses > 1e-9 else 1.0,
        )


def mean_figure(figures: Iterable[Figure]) -> Figure:
    """The mean over draws of the folds."""
    draws = iter(figures)
    mean = next(draws)
    for count, figure in enumerate(draws, 2):
        mean = mean.towards(figure, 1 / count)
    return mean
