"""The one routine that turns estimating equations into a covariance matrix."""

from collections.abc import Iterable, Sequence

import numpy as np

from tdisc.core.sample import Sample
from tdisc.inference import jackknife
from tdisc.methods.base import LEAVE_OUT
from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.cluster_sums import Sums, in_full, side_by_side
from tdisc.numerics.equations import Equations


def sandwich(parts: Sequence[Equations], sample: Sample, cov_type: str) -> Array:
    """The covariance of the statistics that the parts' breads lead to."""
    known = sum(e.bread @ e.known @ e.bread.T for e in parts if e.known is not None)
    parts = [e for e in parts if e.known is None]
    if not parts:
        return np.asarray(known)
    n, leave_out, k = sample.n, cov_type in LEAVE_OUT, len(sample.matrix.free)
    if sample.groups is None:
        cov = _over_rows(parts, n, leave_out) * (n / max(n - k, 1) if cov_type == "HC1" else 1)
        return (cov + cov.T) / 2 + known
    covs = [_over_clusters(parts, groups, leave_out) for groups in clusterings(sample)]
    cov = covs[0] if len(covs) == 1 else covs[0] + covs[1] - covs[2]
    if not leave_out:
        return cov * (n - 1) / max(n - k, 1)
    return cov if len(covs) == 1 else _repaired(cov, *covs[:2])


def clusterings(sample: Sample) -> list[Array]:
    """The clusters; with two ways, each and then their intersections."""
    first, second = sample.groups, sample.second_groups
    if first is None or second is None:
        return [] if first is None else [first]
    return [first, second, np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]]


def _over_rows(parts: Sequence[Equations], n: int, leave_out: bool) -> Array:
    """A regression's own scores are never formed, so that a sparse matrix stays sparse."""
    factors = [
        jackknife.row_factors(e.regression) if leave_out and e.regression else np.ones(n)
        for e in parts
    ]
    main = parts[0].regression if parts[0].scores is None else None
    others = list(zip(parts, factors, strict=True))[main is not None :]
    bread = np.hstack([e.bread for e in parts])
    meat, width = np.zeros((bread.shape[1],) * 2), 0
    if main is not None:
        residual, width = main.residual * factors[0], main.matrix.width
        meat[:width, :width] = main.matrix.gram(residual**2)
    for rows in blocks(n, len(meat) - width) if others else ():
        scores = np.vstack([e.rows(rows).T * factor[rows] for e, factor in others])
        meat[width:, width:] += scores @ scores.T
        if main is not None:
            meat[width:, :width] += main.matrix[rows].sums(scores * residual[rows])
    meat[:width, width:] = meat[width:, :width].T
    return bread @ meat @ bread.T


def _over_clusters(parts: Sequence[Equations], groups: Array, leave_out: bool) -> Array:
    totals = (cluster_sums(e, groups, compact=True) for e in parts)
    return over_cluster_sums(parts, totals, groups, leave_out)


def over_cluster_sums(
    parts: Sequence[Equations], totals: Iterable[Sums], groups: Array, leave_out: bool
) -> Array:
    """From each part's scores by cluster. Clusters beyond those in `groups` have no leverage."""
    adjusted, seen = [], int(groups.max()) + 1
    for part, sums in zip(parts, totals, strict=True):
        count = sums.shape[0]
        if leave_out and part.regression is not None:
            own = jackknife.cluster_scores(part.regression, sums[:seen], groups)
            sums = own if seen == count else np.vstack([own, sums[seen:]])
        elif leave_out:  # as for a mean, each cluster's leverage is its share of the clusters
            sums *= count / (count - 1)
        adjusted.append(sums)
    scores, bread = side_by_side(adjusted), np.hstack([e.bread for e in parts])
    if isinstance(scores, np.ndarray):
        moves = scores @ bread.T
        cov = moves.T @ moves
    else:
        cov = bread @ in_full(scores.T @ scores) @ bread.T
        cov = (cov + cov.T) / 2
    return cov * ((count - 1) / count if leave_out else count / (count - 1))


def cluster_sums(part: Equations, groups: Array, compact: bool = False) -> Sums:
    if part.scores is None and part.regression is not None:
        matrix, residual = part.regression.matrix, part.regression.residual
        return (matrix.compact_sums if compact else matrix.group_sums)(residual, groups)
    sums = np.zeros((part.bread.shape[1], groups.max() + 1))
    for rows in blocks(len(groups), len(sums)):
        for total, column in zip(sums, part.rows(rows).T, strict=True):
            np.add.at(total, groups[rows], column)
    return sums.T


def _repaired(cov: Array, first: Array, second: Array) -> Array:
    """A two-way covariance is a difference, and may fall below a one-way one, or below zero.

    Negative eigenvalues become zero, and each variance is the largest of the three.
    """
    scale = np.sqrt(first.diagonal() + second.diagonal()) + 1e-100
    sizes, axes = np.linalg.eigh(cov / scale / scale[:, None])
    cov = (axes * np.maximum(sizes, 0)) @ axes.T * scale * scale[:, None]
    np.fill_diagonal(cov, np.max([cov.diagonal(), first.diagonal(), second.diagonal()], axis=0))
    return cov
