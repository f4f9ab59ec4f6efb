"""The two classes, in coordinates where the sum of their covariances is the identity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdisc.core.sample import Sample
from tdisc.methods.gauc.pairs import Pairs
from tdisc.numerics.arrays import Array, cross_products, gram
from tdisc.numerics.moments import Moments
from tdisc.numerics.sphere import unit

# S keeps this much of the variance between the classes, so that a column which is constant
# within each is not dropped. Fisher's direction does not change.
_BETWEEN = 1e-9


@dataclass(frozen=True, eq=False)
class Classes:
    """A sample seen as two classes. A direction is a unit vector in whitened coordinates.

    Attributes:
        members: The positions of the negatives, and of the positives.
        share: Each row's weight as a share of its class.
        moments: The point midway between the class means, and S = S_0 + S_1.
    """

    sample: Sample
    members: tuple[Array, Array]
    share: Array
    moments: Moments

    @classmethod
    def of(cls, sample: Sample, tame: bool = False) -> "Classes":
        """With `tame`, wild rows are faded out."""
        y, w = sample.y, sample.tame_w if tame else sample.w
        share = class_shares(y, w)
        members = np.flatnonzero(y == 0), np.flatnonzero(y)
        return cls(sample, members, share, _within(sample.x, y, share))

    @cached_property
    def gap(self) -> Array:
        """The difference between the class means, whitened."""
        return self.total(self.signed_share)

    @cached_property
    def sizes(self) -> Array:
        """Kish's effective number of rows in each class."""
        return np.array([1 / np.sum(self.share[rows] ** 2) for rows in self.members])

    @cached_property
    def size(self) -> float:
        """n_0 n_1 / n: the number of rows that sets the precision of a difference in means."""
        return float(1 / np.sum(1 / self.sizes))

    @cached_property
    def signed_share(self) -> Array:
        return self.share * (2 * self.sample.y - 1)

    @property
    def fisher(self) -> Array:
        """Fisher's direction; the first axis where the class means coincide."""
        return unit(self.gap)

    def direction(self, coef: Array) -> Array:
        return unit(self.moments.direction(coef))

    def scores(self, direction: Array) -> Array:
        coef = self.moments.basis @ direction
        return self.sample.x @ coef - self.moments.mean @ coef

    def pairs(self, direction: Array, step: float) -> Pairs:
        return Pairs(self.scores(direction), self.members, self.share, step)

    def total(self, factor: Array) -> Array:
        """The sum of `factor` times the whitened row."""
        return (factor @ self.sample.x - factor.sum() * self.moments.mean) @ self.moments.basis

    def second_moment(self, factor: Array) -> Array:
        """The sum of `factor` times the whitened row's outer product."""
        basis = self.moments.basis
        return basis.T @ gram(self.sample.x, factor, self.moments.mean) @ basis

    def gathered(self, pairs: Pairs) -> Array:
        """The whitened columns summed at the nodes: columns by nodes."""
        columns = zip(self.sample.x.T, self.moments.mean, strict=True)
        return self.moments.basis.T @ [pairs.gather(column - mean) for column, mean in columns]


def class_shares(y: Array, w: Array) -> Array:
    return w / np.where(y == 1, w @ y, w @ (1 - y))


def _within(x: Array, y: Array, share: Array) -> Moments:
    pooled = Moments.of(x, share)
    middle, gap = pooled.mean, cross_products(x, share * (2 * y - 1), pooled.mean) * pooled.varies
    moments = Moments(middle, 2 * pooled.cov - (1 - _BETWEEN) / 2 * np.outer(gap, gap))
    # A fold in which no column varies still needs a direction, and any will do.
    return moments if moments.varies.any() else Moments(middle, np.diag(1 + middle**2))
