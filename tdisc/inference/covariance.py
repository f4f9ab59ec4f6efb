"""The one routine that turns per-row influence values into a covariance matrix."""

from collections.abc import Callable

import numpy as np

from tdisc.arrays import Array, blocks
from tdisc.inference.normalization import Normalization
from tdisc.methods.base import Influence
from tdisc.methods.scorers import Parametric
from tdisc.sample import Sample


def meat(scores: Callable[[slice], Array], n: int, groups: Array | None) -> Array:
    """The covariance of the scores' sum, over independent rows or independent clusters."""
    width = scores(slice(0, 1)).shape[1]
    if groups is None:
        total = np.zeros((width, width))
        for block in blocks(n, width):
            part = scores(block)
            total += part.T @ part
        return total * n / (n - 1)
    count = int(groups.max()) + 1
    sums = np.zeros((width, count))
    for block in blocks(n, width):
        for total, column in zip(sums, scores(block).T, strict=True):
            np.add.at(total, groups[block], column)
    return sums @ sums.T * count / max(count - 1, 1)


def variance_of_sum(values: Array, groups: Array | None) -> float:
    return float(meat(lambda rows: values[rows, None], len(values), groups)[0, 0])


def degrees_of_freedom(sample: Sample) -> float:
    """For t and F references: one less than the clusters, and infinite without them."""
    return np.inf if sample.groups is None else float(max(sample.groups.max(), 1))


def sandwich(
    influence: Influence,
    scorer: Parametric,
    scale: float,
    scores: Array,
    normalization: Normalization,
    sample: Sample,
    extra: Array | None = None,
) -> Array:
    """The covariance of `scorer.coef * scale`, where `scores` are on that scale.

    `extra` holds the influence values of one more statistic, which becomes the last row.
    """
    coef, metric = scorer.coef * scale, normalization.metric(scorer, sample)
    k = len(coef)
    project = scale * (np.eye(k) - np.outer(coef, metric @ coef))
    own = [normalization.influence(scores, sample), *([] if extra is None else [extra])]

    def stacked(rows: slice) -> Array:
        return np.vstack([influence.scores(rows).T, *(values[rows] for values in own)]).T

    middle = meat(stacked, sample.n, sample.groups)
    bread = np.zeros((k + len(own) - 1, len(middle)))
    bread[:k, : -len(own)] = project if influence.bread is None else project @ influence.bread
    bread[:k, -len(own)] = -coef
    bread[k:, -1] = 1
    cov = bread @ middle @ bread.T
    if influence.allowance is not None:
        cov[:k, :k] += project @ influence.allowance @ project.T
    if normalization.position is None:
        # Noise in the direction inflates the size, which shrinks every coefficient. The
        # delta method misses this, most of all for a coefficient that dominates the score.
        noise = np.sum(metric * cov[:k, :k]) - (metric @ coef) @ cov[:k, :k] @ (metric @ coef)
        cov[:k, :k] += np.outer(coef, coef) * (noise / 2) ** 2
    return (cov + cov.T) / 2
