"""The arrays that every method sees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.arrays import Array, row_sums, take_rows
from tdisc.moments import Moments, tameness


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows, as float64. Nothing writes to these arrays.

    Attributes:
        x: Rows by columns, column-major, with no intercept.
        y: The outcome, 0 or 1.
        w: Positive sampling weights with mean 1; all ones when there are none.
        groups: Cluster codes 0, 1, ..., or None.
    """

    x: Array
    y: Array
    w: Array
    groups: Array | None = None

    @classmethod
    def of(
        cls, x: Array, y: Array, w: Array | None = None, groups: Array | None = None
    ) -> "Sample":
        y = np.asarray(y, dtype=float)
        w = np.ones(len(y)) if w is None else w / np.mean(w)
        return cls(np.asfortranarray(x, dtype=float), y, w, groups)

    @property
    def n(self) -> int:
        return self.x.shape[0]

    @property
    def p(self) -> int:
        return self.x.shape[1]

    @cached_property
    def rate(self) -> float:
        """The weighted share of positives."""
        return float(self.w @ self.y / self.n)

    @cached_property
    def effective_size(self) -> float:
        """Kish's effective number of rows."""
        return float(self.n**2 / (self.w @ self.w))

    @cached_property
    def moments(self) -> Moments:
        return Moments.of(self.x, self.w)

    @cached_property
    def tame_w(self) -> Array:
        """The weights with wild rows faded out; `w` itself when there are none."""
        factor = tameness(self.x, self.w, self.moments)
        return self.w if factor is None else self.w * factor

    @cached_property
    def tame_moments(self) -> Moments:
        """Moments that a wild row does not move."""
        return self.moments if self.tame_w is self.w else Moments.of(self.x, self.tame_w)

    @cached_property
    def order(self) -> Array:
        """Row positions, negatives first, in an order that depends only on the rows' content.

        Whatever is drawn along it is the same for any row order and any units.
        """
        moments = self.tame_moments
        mix = np.sin(np.arange(1.0, self.p + 1) ** 2) / np.where(moments.varies, moments.sd, np.inf)
        key = row_sums(self.x, mix) - moments.mean @ mix
        key = np.arctan(key) + 4 * self.y + 1e-9 * self.w
        if self.groups is not None:  # equal rows of different clusters are told apart by those
            key += 1e-7 * np.sin(np.bincount(self.groups, key))[self.groups]
        return np.argsort(key)

    def take(self, rows: Array, counts: Array | None = None) -> "Sample":
        """The rows at these integer positions, each `counts` times if that is given."""
        w = self.w[rows] if counts is None else self.w[rows] * counts
        groups = None
        if self.groups is not None:
            groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return Sample.of(take_rows(self.x, rows), self.y[rows], w, groups)

    def thinned(self, per_class: int) -> "Sample":
        """At most `per_class` rows of each class, weighted to stand for the whole sample."""
        negatives = self.n - int(self.y.sum())
        if max(negatives, self.n - negatives) <= per_class:
            return self.take(self.order)
        rows, counts = [], []
        for members in np.split(self.order, [negatives]):
            share = np.ones(len(members))
            if len(members) > per_class:
                total = np.cumsum(self.w[members])
                step = total[-1] / per_class
                hits = np.searchsorted(total, (np.arange(per_class) + 0.382) * step)
                hits, times = np.unique(hits, return_counts=True)
                members = members[hits]
                share = times * step / self.w[members]
            rows.append(members)
            counts.append(share)
        return self.take(np.concatenate(rows), np.concatenate(counts))
