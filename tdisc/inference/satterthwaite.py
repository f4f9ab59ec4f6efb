"""Degrees of freedom for a sandwich, by matching its variance to a chi-squared's.

A statistic's error is sum a_i e_i over the rows' noise e_i. Under a working model of independent
rows, the sandwich's variance follows from the a_i and the noise's moments. It is large where a
few clusters, or a few expected events, carry the statistic.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.cholesky import root
from tdisc.numerics.equations import Equations

_CELLS = 10**7  # statistics by clusters that are held at once


@dataclass(frozen=True, eq=False)
class Noise:
    """Each row's variance, and its fourth cumulant where the tails are heavier than normal."""

    variance: Array
    cumulant: Array

    @classmethod
    def of_chances(cls, chance: Array) -> "Noise":
        variance = chance * (1 - chance)
        return cls(variance, variance * np.maximum(1 - 6 * variance, 0))

    @classmethod
    def normal(cls, n: int) -> "Noise":
        """Bell and McCaffrey's working model. Heavier tails only make a t test more cautious."""
        return cls(np.ones(n), np.zeros(n))


def _loadings(parts: Sequence[Equations], rows: slice | Array, count: int) -> Array:
    """The a_i of these `count` rows: statistics by rows."""
    total = np.zeros((len(parts[0].bread), count))
    for part in parts:
        if part.regression is not None:
            total += (part.regression.matrix[rows] @ part.bread.T).T * part.regression.lever[rows]
    return total


def _degrees(square: Any, normal: Any, excess: Any, groups: Array | None) -> Array:
    """From twice the sandwich's squared mean, and its variance under normal noise and beyond.

    `square / normal` is the effective number of units. The estimate uses one of them up.
    """
    with np.errstate(all="ignore"):
        matched = np.where(normal > 0, (square - normal) / (normal + excess), np.inf)
    return np.clip(matched, 1, np.inf if groups is None else max(groups.max(), 1))


def degrees_of_freedom(parts: Sequence[Equations], noise: Noise, groups: Array | None) -> Array:
    """One for each statistic."""
    k, n = len(parts[0].bread), len(noise.variance)
    if groups is not None and k > 1 and k * groups.max() > _CELLS:
        halves = (slice(k // 2), slice(k // 2, k))
        each = ([replace(e, bread=e.bread[half]) for e in parts] for half in halves)
        return np.concatenate([degrees_of_freedom(some, noise, groups) for some in each])
    total, normal, excess = np.zeros((3, k))
    clusters = np.zeros((k, 0 if groups is None else groups.max() + 1))
    for rows in blocks(n, k):
        variance = noise.variance[rows]
        squares = _loadings(parts, rows, len(variance)) ** 2
        total += squares @ variance
        if groups is not None:
            for sums, values in zip(clusters, squares * variance, strict=True):
                np.add.at(sums, groups[rows], values)
        squares *= squares
        excess += squares @ noise.cumulant[rows]
        if groups is None:
            normal += squares @ (2 * variance**2)
    return _degrees(2 * total**2, normal + 2 * np.vecdot(clusters, clusters), excess, groups)


def joint_degrees(parts: Sequence[Equations], noise: Noise, groups: Array | None) -> float:
    """Those of the Wishart distribution with the total variance of the statistics' sandwich."""
    k, n = len(parts[0].bread), len(noise.variance)
    cov = np.zeros((k, k))
    for rows in blocks(n, k):
        loadings = _loadings(parts, rows, len(noise.variance[rows]))
        cov += (loadings * noise.variance[rows]) @ loadings.T
    if not cov.any():
        return float(_degrees(np.zeros(()), 0, 0, groups))
    whitening, lengths = np.linalg.pinv(root(cov)), np.empty(n)
    parts, k = [part.then(whitening) for part in parts], len(whitening)
    for rows in blocks(n, k):
        lengths[rows] = np.sum(_loadings(parts, rows, len(lengths[rows])) ** 2, axis=0)
    traces = lengths * noise.variance
    if groups is None:
        spread = float(2 * traces @ traces)
    else:
        spread = np.sum(np.bincount(groups, traces) ** 2) + _squared_norms(parts, noise, groups)
    return float(_degrees(k * (k + 1), spread, noise.cumulant @ lengths**2, groups))


def _squared_norms(parts: Sequence[Equations], noise: Noise, groups: Array) -> float:
    """The sum over the clusters of their covariances' squared entries, by clusters of one size."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    total, k = 0.0, len(parts[0].bread)
    for size in np.unique(sizes):
        members = order[sizes[groups[order]] == size].reshape(-1, size)
        for some in np.array_split(members, min(len(members), 1 + members.size * k // 10**6)):
            rows = some.ravel()
            loadings = _loadings(parts, rows, len(rows)) * np.sqrt(noise.variance[rows])
            stacked = loadings.T.reshape(len(some), size, k)
            total += float(
                np.sum((stacked @ stacked.mT if size < k else stacked.mT @ stacked) ** 2)
            )
    return total
