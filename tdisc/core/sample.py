"""The arrays that every method sees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tdisc.numerics.arrays import Array, generic, row_sums, take_rows
from tdisc.numerics.bands import Banded
from tdisc.numerics.families import GAUSSIAN, LOGISTIC, Family
from tdisc.numerics.far_rows import fade, far_bounds
from tdisc.numerics.matrix import Matrix
from tdisc.numerics.moments import Moments
from tdisc.numerics.sparse import matrix_of, moments_of

TAIL = 0.1  # the largest amounts form a stratum, so that every fold and subsample has its share
STRATUM_GAP = 4  # between the strata's keys, each of which spans less


@dataclass(frozen=True, eq=False)
class Assignment:
    """Who was treated, and what it takes to estimate each row's effect.

    Attributes:
        treated: 0 or 1.
        controls: The confounders, rows by columns.
        propensity: Each row's known chance of treatment, or None if it must be estimated.
        learner: A scikit-learn regressor for the nuisance fits, or None for the default.
    """

    treated: Array
    controls: Array
    propensity: Array | None = None
    learner: Any = None

    def take(self, rows: Array) -> "Assignment":
        controls, propensity = take_rows(self.controls, rows), _take(self.propensity, rows)
        return Assignment(self.treated[rows], controls, propensity, self.learner)


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows, as float64. Nothing writes to these arrays.

    A rule maximises the sum of `w * gain` over the rows that it selects, and may spend a share
    tau of the sum of `w * cost`. Methods see a sample with no cost: see `per_unit_cost`.

    Attributes:
        x: Rows by columns, column-major, with no intercept. For a method that is `sparse` it may
            be a `Banded`: read it through `matrix`, the moments, a scorer or `numerics.arrays`.
        y: The observed outcome.
        gain: What selecting a row is worth: `y`, its effect score, or either per unit of cost.
        w: Positive sampling weights with mean 1; all ones when there are none.
        stratum: Small whole numbers, within which folds and subsamples are drawn.
        binary: Whether the gain is a yes or no, so that scores are log odds.
        groups: Cluster codes 0, 1, ..., or None. Folds and resamples keep these whole.
        second_groups: The codes of a second clustering, which has at least as many clusters.
        cost: Positive, or None if every row costs the same.
        assignment: The treatment, if the gain is its effect.
        categories: The columns of each term that is made of categories alone.
    """

    x: Array
    y: Array
    gain: Array
    w: Array
    stratum: Array
    binary: bool = True
    groups: Array | None = None
    second_groups: Array | None = None
    cost: Array | None = None
    assignment: Assignment | None = None
    categories: tuple[Array, ...] = ()

    @classmethod
    def of(
        cls,
        x: Array,
        y: Array,
        w: Array | None = None,
        groups: Array | None = None,
        *,
        amount: bool = False,
        second_groups: Array | None = None,
        cost: Array | None = None,
        assignment: Assignment | None = None,
        categories: tuple[Array, ...] = (),
    ) -> "Sample":
        """With an `assignment`, the gain is `y` until effect scores replace it."""
        x = x if isinstance(x, Banded) else np.asfortranarray(x, dtype=float)
        y = np.asarray(y, dtype=float)
        w = np.ones(len(y)) if w is None else w / np.mean(w)
        stratum = (y > np.quantile(y, 1 - TAIL) if amount else y).astype(np.int8)
        if assignment is not None:
            stratum += 2 * assignment.treated.astype(np.int8)
        binary = not amount and cost is None and assignment is None
        return cls(x, y, y, w, stratum, binary, groups, second_groups, cost, assignment, categories)

    def per_unit_cost(self) -> "Sample":
        """The same problem with no cost: each row weighs its cost, and gains per unit of it."""
        if self.cost is None:
            return self
        w = self.w * self.cost
        return replace(self, gain=self.gain / self.cost, w=w / w.mean(), cost=None)

    @property
    def n(self) -> int:
        return self.x.shape[0]

    @property
    def p(self) -> int:
        return self.x.shape[1]

    @cached_property
    def rate(self) -> float:
        """The weighted mean gain: for a yes or no, the share of positives."""
        return float(self.w @ self.gain / self.n)

    @cached_property
    def effective_size(self) -> float:
        """Kish's effective number of rows."""
        return float(self.n**2 / (self.w @ self.w))

    @cached_property
    def moments(self) -> Moments:
        return moments_of(self.x, self.w)

    @cached_property
    def tame_w(self) -> Array:
        """The weights with far rows faded out; `w` itself when there are none."""
        factor = fade(self.x, far_bounds(self.x, self.w, self.moments, self.n))
        return self.w if factor is None else self.w * factor

    @cached_property
    def tame_moments(self) -> Moments:
        """Moments that a far row does not move."""
        return self.moments if self.tame_w is self.w else moments_of(self.x, self.tame_w)

    @cached_property
    def matrix(self) -> Matrix:
        return matrix_of(self.x, self.tame_moments)

    @cached_property
    def whitening(self) -> Array:
        """R for which X R has orthonormal columns under `tame_w`."""
        whitening = np.zeros((self.p + 1, len(self.matrix.free)))
        whitening[0, 0], whitening[1:, 1:] = 1, self.tame_moments.basis
        whitening[0, 1:] = (self.matrix.center - self.tame_moments.mean) @ whitening[1:, 1:]
        return whitening / np.sqrt(self.tame_w.sum())

    @property
    def gram(self) -> Array:
        """X' diag(tame_w) X, from the moments."""
        mean = np.append(1, self.tame_moments.mean - self.matrix.center)
        gram = np.outer(mean, mean)
        gram[1:, 1:] += self.tame_moments.cov
        return gram * self.tame_w.sum()

    @cached_property
    def inverse(self) -> Array:
        """Of `gram`."""
        return self.matrix.invert(self.gram)

    @cached_property
    def leverage(self) -> Array:
        """Each row's hat value in least squares, per unit of its weight."""
        return self.matrix.quadratic(self.inverse)

    def shares_every_direction(self, members: Array, least: float) -> bool:
        """Whether these rows, and the others, have over `least` of each direction's squares."""
        rows, whole = np.flatnonzero(members), self.gram
        own = self.matrix[rows].gram(self.tame_w[rows])
        try:
            self.matrix.invert(own - least * whole)
            self.matrix.invert((1 - least) * whole - own)
        except np.linalg.LinAlgError:
            return False
        return True

    @property
    def family(self) -> Family:
        """The model that gives a score its natural scale: log odds, or the gain's units."""
        return LOGISTIC if self.binary else GAUSSIAN

    @cached_property
    def order(self) -> Array:
        """Row positions, by stratum, in an order that depends only on the rows' content.

        Whatever is drawn along it is the same for any row order and any units.
        """
        key = self.keys(*(0.0, 1.0) if self.binary else (self.y.mean(), self.y.std()))
        if self.groups is not None:
            key += cluster_keys(np.bincount(self.groups, key))[self.groups]
        return np.argsort(key)

    def keys(self, mean: float, sd: float) -> Array:
        """What `order` sorts, but for the clusters. It takes the outcome's mean and spread."""
        moments = self.tame_moments
        mix = generic(self.p) / np.where(moments.varies, moments.sd, np.inf)
        key = row_sums(self.x, mix) - moments.mean @ mix
        key = np.arctan(key) + STRATUM_GAP * self.stratum + 1e-9 * self.w
        if not self.binary:
            key += 1e-8 * np.arctan((self.y - mean) / (sd or 1.0))
        for size, values in ((3e-9, self.cost), *self._assignment_keys()):
            key += 0 if values is None else size * np.arctan(values / (np.abs(values).mean() or 1))
        return key

    def _assignment_keys(self) -> Iterator[tuple[float, Array | None]]:
        """What else tells apart rows with equal columns, each with its weight in `order`."""
        if self.assignment is not None:
            yield 7e-9, self.assignment.propensity
            controls = self.assignment.controls
            spread = np.ptp(controls, axis=0)
            mix = generic(len(spread)) / np.where(spread, spread, np.inf)
            yield 1e-6, row_sums(controls - controls.min(axis=0), mix)

    def take(self, rows: Array, counts: Array | None = None) -> "Sample":
        """The rows at these integer positions, each `counts` times if that is given."""
        w = self.w[rows] if counts is None else self.w[rows] * counts
        return Sample(
            take_rows(self.x, rows),
            self.y[rows],
            self.gain[rows],
            w / w.mean(),
            self.stratum[rows],
            self.binary,
            _renumbered(self.groups, rows),
            _renumbered(self.second_groups, rows),
            _take(self.cost, rows),
            None if self.assignment is None else self.assignment.take(rows),
            self.categories,
        )

    def thinned(self, per_class: int) -> "Sample":
        """At most `per_class` rows of each stratum, weighted to stand for the whole sample."""
        sizes = np.bincount(self.stratum)
        if sizes.max() <= per_class:
            return self.take(self.order)
        rows, counts = [], []
        for members in np.split(self.order, np.cumsum(sizes)[:-1]):
            share = np.ones(len(members))
            if len(members) > per_class:
                hits, times, step = even_steps(self.w[members], per_class)
                members = members[hits]
                share = times * step / self.w[members]
            rows.append(members)
            counts.append(share)
        return self.take(np.concatenate(rows), np.concatenate(counts))


def cluster_keys(sums: Array) -> Array:
    """Equal rows of different clusters are told apart by the sums of those clusters' keys."""
    return 1e-7 * np.sin(sums)


def even_steps(w: Array, count: int) -> tuple[Array, Array, float]:
    """A systematic sample: the rows on which steps of weight end, how many on each, the step."""
    total = np.cumsum(w)
    step = total[-1] / count
    hits = np.searchsorted(total, (np.arange(count) + 0.382) * step)
    return *np.unique(hits, return_counts=True), step


def _take(values: Array | None, rows: Array) -> Array | None:
    return None if values is None else values[rows]


def _renumbered(codes: Array | None, rows: Array) -> Array | None:
    if codes is None:
        return None
    kept = codes[rows]
    return (np.cumsum(np.bincount(kept) > 0) - 1)[kept]
