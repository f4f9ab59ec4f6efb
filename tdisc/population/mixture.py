"""A normal mixture with class labels, and the precision of rules under it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logsumexp, ndtr, ndtri

from tdisc import metrics
from tdisc.errors import TdiscError, check_count, check_share
from tdisc.numerics.arrays import Array
from tdisc.population.search import Components, local_maxima, profile

_POINTS = 2**16  # per component; integrals are then good to about 1e-4 in 2 columns and 1e-3 in 20


@dataclass(frozen=True, eq=False)
class HalfSpace:
    """The set direction'x >= threshold, with its probability and its share of positives."""

    direction: Array
    threshold: float
    share: float
    precision: float

    @property
    def angle(self) -> float:
        """The direction's angle in the plane of the first two columns, in degrees."""
        return float(np.degrees(np.arctan2(*np.append(self.direction, 0.0)[1::-1])))

    def contains(self, x: ArrayLike) -> Array:
        """Whether rows lie in the half-space.

        Args:
            x: Rows of numbers, or a frame with the columns x1, x2, ...

        Returns:
            A boolean for each row.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> EXAMPLE1.half_space([1, 0]).contains([[9, 0], [0, 9]]).tolist()
            [True, False]
        """
        return _points(x, len(self.direction)) @ self.direction >= self.threshold


@dataclass(frozen=True, eq=False)
class BestSet:
    """The set log P(Y=1 | x) / P(Y=0 | x) >= threshold, with its share of positives."""

    mixture: "NormalMixture" = field(repr=False)
    threshold: float
    share: float
    precision: float

    def contains(self, x: ArrayLike) -> Array:
        """Whether rows lie in the set.

        Args:
            x: Rows of numbers, or a frame with the columns x1, x2, ...

        Returns:
            A boolean for each row.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> EXAMPLE1.best_set().contains([[10, 10], [4, 4]]).tolist()
            [True, False]
        """
        return self.mixture.log_odds(x) >= self.threshold


class NormalMixture:
    """A population in which X is N(means[k], covs[k]) and Y is labels[k] with chance shares[k].

    Args:
        shares: The components' sizes, in any unit.
        means: A row for each component.
        covs: For each component a matrix, the columns' variances, or one variance for all.
        labels: Each component's class, 0 or 1.

    Examples:
        >>> from tdisc.population import NormalMixture
        >>> two = NormalMixture([9, 1], means=[[0, 0], [1, 1]], covs=[1, 1], labels=[0, 1])
        >>> round(two.best_half_space(0.1).angle, 3), round(two.precision([1, 0], 0.1), 3)
        (45.0, 0.329)
    """

    def __init__(
        self, shares: ArrayLike, means: ArrayLike, covs: ArrayLike | list, labels: ArrayLike
    ) -> None:
        self._parts = Components.checked(shares, means, covs, labels)
        self.shares, self.means, self.covs, self.labels = self._parts
        self.p: int = self.means.shape[1]
        self.rate = float(self.shares @ self.labels)
        self.columns = [f"x{j + 1}" for j in range(self.p)]

    def __repr__(self) -> str:
        return f"<NormalMixture: {len(self.shares)} components, p={self.p}, rate={self.rate:.3g}>"

    def with_noise(self, columns: int, rotate: bool = False) -> "NormalMixture":
        """Add independent standard normal columns.

        Args:
            columns: How many to add.
            rotate: Then mix all the columns by a fixed rotation.

        Returns:
            The wider population.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> EXAMPLE1.with_noise(1).columns
            ['x1', 'x2', 'x3']
        """
        check_count("The number of noise columns", columns, least=0)
        p = self.p + columns
        covs = np.tile(np.eye(p), (len(self.shares), 1, 1))
        covs[:, : self.p, : self.p] = self.covs
        means = np.pad(self.means, ((0, 0), (0, columns)))
        wider = NormalMixture(self.shares, means, covs, self.labels)
        if not rotate:
            return wider
        q, r = np.linalg.qr(np.random.default_rng(p).standard_normal((p, p)))
        return wider.transformed(q * np.sign(np.diag(r)))

    def transformed(self, matrix: ArrayLike) -> "NormalMixture":
        """Map the columns linearly.

        Args:
            matrix: A row for each column of the population.

        Returns:
            The population of `x @ matrix`.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> EXAMPLE1.transformed([[1], [1]]).means.ravel().tolist()
            [-2.0, 18.0, 14.0, 8.0]
        """
        a = np.asarray(matrix, dtype=float)
        if a.ndim != 2 or len(a) != self.p:
            raise TdiscError(f"The matrix must have {self.p} rows, but has shape {a.shape}.")
        return NormalMixture(self.shares, self.means @ a, a.T @ self.covs @ a, self.labels)

    def sample(self, n: int, seed: int = 0) -> pd.DataFrame:
        """Draw rows, with each component's size fixed at its share.

        Args:
            n: The number of rows.
            seed: The same seed gives the same frame.

        Returns:
            A frame with the columns y, x1, x2, ..., in random order.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> int(EXAMPLE1.sample(1000).y.sum())
            50
        """
        check_count("n", n)
        check_count("seed", seed, least=0)
        rng = np.random.default_rng(seed)
        by_class = np.argsort(self.labels, kind="stable")  # so that class sizes round well too
        ends = np.rint(n * np.cumsum(self.shares[by_class])).astype(int)
        component = rng.permutation(np.repeat(by_class, np.diff(ends, prepend=0)))
        x = rng.standard_normal((n, self.p))
        for k, (mean, root) in enumerate(zip(self.means, self._roots, strict=True)):
            x[component == k] = mean + x[component == k] @ root.T
        return pd.DataFrame(
            {"y": self.labels[component], **dict(zip(self.columns, x.T, strict=True))}
        )

    def log_odds(self, x: ArrayLike) -> Array:
        """The best possible score.

        Args:
            x: Rows of numbers, or a frame with the columns x1, x2, ...

        Returns:
            log P(Y=1 | x) / P(Y=0 | x) for each row.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> (EXAMPLE1.log_odds([[10, 10], [4, 4]]) > 0).tolist()
            [True, False]
        """
        x = _points(x, self.p)
        logs = np.empty((len(self.shares), len(x)))
        for k, root in enumerate(self._roots):
            distance = np.sum(((x - self.means[k]) @ np.linalg.inv(root).T) ** 2, axis=1)
            logs[k] = np.log(self.shares[k]) - np.log(np.diag(root)).sum() - distance / 2
        return logsumexp(logs[self.labels == 1], axis=0) - logsumexp(logs[self.labels == 0], axis=0)

    def probability(self, x: ArrayLike) -> Array:
        """The true chance of a positive.

        Args:
            x: Rows of numbers, or a frame with the columns x1, x2, ...

        Returns:
            P(Y=1 | x) for each row.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> EXAMPLE1.probability([[10, 10], [4, 4]]).round(2).tolist()
            [0.58, 0.0]
        """
        return expit(self.log_odds(x))

    def half_space(
        self, direction: ArrayLike, tau: float = 0.1, *, threshold: float | None = None
    ) -> HalfSpace:
        """The half-space with this direction and probability tau, or with this threshold.

        In closed form: component k lies in a'x >= b with chance Phi((a'm_k - b) / sqrt(a'S_k a)).

        Args:
            direction: A number for each column, such as a fit's `params`.
            tau: The half-space's probability.
            threshold: Cut `x @ direction` here instead.

        Returns:
            The half-space, scaled to a direction of length 1.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> round(EXAMPLE1.half_space([1, 0], tau=0.1).precision, 2)
            0.23
        """
        a = _points(direction, self.p)[0]
        length = float(np.linalg.norm(a))
        if not 0 < length < np.inf:
            raise TdiscError("The direction must be finite and not all zero.")
        a = a / length
        check_share("tau", tau)
        b = profile(self._parts, a[None], tau)[0][0] if threshold is None else threshold / length
        inside = self.shares * ndtr((self.means @ a - b) / np.sqrt(self.covs @ a @ a))
        if not inside.sum() > 0:
            raise TdiscError(f"Nothing lies beyond threshold={threshold!r}. Choose a lower one.")
        precision = inside @ self.labels / inside.sum()
        return HalfSpace(a, float(b), float(inside.sum()), float(precision))

    def precision(
        self, rule: ArrayLike | Callable[[pd.DataFrame], ArrayLike], tau: float = 0.1
    ) -> float:
        """P(Y=1) in the population's top tau.

        Args:
            rule: A direction, or a function of a frame with the columns x1, x2, ..., such as a
                fit's `predict`.
            tau: The share to select.

        Returns:
            The precision: exact for a direction, and by quasi-Monte Carlo for a function.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> round(EXAMPLE1.precision(lambda frame: frame.x1, tau=0.1), 2)
            0.23
        """
        if not callable(rule):
            return self.half_space(rule, tau).precision
        check_share("tau", tau)
        x, w, log_odds = self._grid
        score = np.asarray(rule(pd.DataFrame(x, columns=self.columns, copy=True)), dtype=float)
        if score.shape != w.shape or np.isnan(score).any():
            raise TdiscError("The scoring function must return one number for each row.")
        return metrics.precision(expit(log_odds), score, tau, w)

    def local_half_spaces(self, tau: float = 0.1) -> list[HalfSpace]:
        """The local maxima of the precision over directions.

        Args:
            tau: The share to select.

        Returns:
            Their half-spaces, the best first.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> len(EXAMPLE1.local_half_spaces(0.1))
            2
        """
        check_share("tau", tau)
        return [self.half_space(a, tau) for a in local_maxima(self._parts, tau)]

    def best_half_space(self, tau: float = 0.1) -> HalfSpace:
        """Maximise P(Y=1 | a'X >= b) subject to P(a'X >= b) = tau and |a| = 1.

        Args:
            tau: The share to select.

        Returns:
            The half-space, with its `direction`, `threshold` and `precision`.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> round(EXAMPLE1.best_half_space(0.1).precision, 3)
            0.255
        """
        return self.local_half_spaces(tau)[0]

    def best_set(self, tau: float = 0.1) -> BestSet:
        """The best set of any shape, where P(Y=1 | x) is highest, by quasi-Monte Carlo.

        Args:
            tau: The share to select.

        Returns:
            The set, with its `threshold` in log odds and its `precision`.

        Examples:
            >>> from tdisc.population import EXAMPLE1
            >>> round(EXAMPLE1.best_set(0.1).precision, 3)
            0.346
        """
        check_share("tau", tau)
        _, w, log_odds = self._grid
        precision = metrics.precision(expit(log_odds), log_odds, tau, w)
        return BestSet(self, metrics.threshold(log_odds, tau, w), tau, precision)

    @cached_property
    def _roots(self) -> Array:
        return np.linalg.cholesky(self.covs)

    @cached_property
    def _grid(self) -> tuple[Array, Array, Array]:
        """Integration points, their weights and their log odds."""
        from scipy.stats.qmc import Sobol

        z = ndtri(Sobol(self.p, seed=0).random(_POINTS).clip(1e-12))
        x = np.concatenate([m + z @ r.T for m, r in zip(self.means, self._roots, strict=True)])
        return x, np.repeat(self.shares * len(self.shares), _POINTS), self.log_odds(x)


def _points(x: ArrayLike, p: int) -> Array:
    """Rows of p numbers. Labelled input is read by the names x1, x2, ..., in any order."""
    names = [f"x{j + 1}" for j in range(p)]
    if isinstance(x, pd.DataFrame) and set(names) <= set(x.columns):
        x = x[names]
    elif isinstance(x, pd.Series) and set(x.index) <= set(names):
        x = x.reindex(names, fill_value=0.0)
    points = np.atleast_2d(np.asarray(x, dtype=float))
    if points.ndim != 2 or points.shape[1] != p:
        raise TdiscError(f"The population has {p} columns, but the input has shape {np.shape(x)}.")
    return points
