"""The one routine that turns per-row influence values into a covariance matrix."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import stdtrit

from tdisc.core.sample import Sample
from tdisc.core.scorers import Parametric
from tdisc.inference.normalization import Normalization
from tdisc.methods.base import Influence
from tdisc.numerics.arrays import Array, blocks

Scores = Callable[[slice], Array]
_WEAK = 0.2  # radians of error, beyond which the sphere is too curved for the delta method


def _units(scores: Scores, n: int, groups: Array | None) -> Iterator[Array]:
    """The scores of independent units, in blocks: the rows, or each cluster's sum."""
    width = scores(slice(0, 1)).shape[1]
    if groups is None:
        yield from map(scores, blocks(n, width))
        return
    sums = np.zeros((width, groups.max() + 1))
    for block in blocks(n, width):
        for total, column in zip(sums, scores(block).T, strict=True):
            np.add.at(total, groups[block], column)
    yield sums.T


def count_units(n: int, groups: Array | None) -> int:
    return max(2, n if groups is None else int(np.count_nonzero(np.bincount(groups))))


def meat(scores: Scores, n: int, groups: Array | None) -> Array:
    """The covariance of the scores' sum, over independent rows or independent clusters."""
    count = count_units(n, groups)
    total = sum(part.T @ part for part in _units(scores, n, groups))
    return np.asarray(total) * count / (count - 1)


def variance_of_sum(values: Array, groups: Array | None) -> float:
    return float(meat(lambda rows: values[rows, None], len(values), groups)[0, 0])


def degrees_of_freedom(sample: Sample) -> float:
    """For t and F references: one less than the clusters, and infinite without them."""
    return np.inf if sample.groups is None else float(max(sample.groups.max(), 1))


def _corrected_meat(scores: Scores, sample: Sample) -> Array:
    """`meat`, enlarged where a few units carry a variance and so estimate it poorly.

    Each standard error grows by the ratio of t quantiles at Satterthwaite's degrees of
    freedom and at the nominal ones.
    """
    total = fourth = np.zeros(1)
    for part in _units(scores, sample.n, sample.groups):
        total = total + part.T @ part
        squares = part * part
        fourth = fourth + np.einsum("ij,ij->j", squares, squares)
    count, nominal = count_units(sample.n, sample.groups), degrees_of_freedom(sample)
    concentration = fourth / np.maximum(np.diag(total) ** 2, 1e-300) - 1 / count
    df = np.minimum(2 / np.maximum(concentration, 1e-12), nominal)
    factor = stdtrit(df, 0.975) / stdtrit(nominal, 0.975)
    return total * np.outer(factor, factor) * count / (count - 1)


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
    k, normal = len(coef), metric @ coef
    project = scale * (np.eye(k) - np.outer(coef, normal))
    bread = None if influence.bread is None else project @ influence.bread
    size = normalization.influence(scores, sample)

    def effects(rows: slice) -> Array:
        own, radial = influence.scores(rows).T, size[rows]
        if bread is None:
            own, radial = scale * own, radial + scale * (normal @ own)
        values = own if bread is None else bread @ own
        values -= coef[:, None] * radial
        return (values if extra is None else np.vstack([values, extra[rows]])).T

    whole = _corrected_meat(effects, sample)
    cov = whole[:k, :k]
    if influence.allowance is not None:
        cov += project @ influence.allowance @ project.T
    bias = np.zeros(k) if influence.bias is None else project @ influence.bias
    extremes = influence.extremes
    # Another statistic of the scores, such as their quantile, does not shrink with them.
    if normalization.position is None and extra is None:
        noise = (metric - np.outer(normal, normal)) @ cov
        extremes += _fieller_ends(noise, coef, metric) if influence.fieller else ()
        shrinkage, spread = _second_order(noise)
        if influence.self_pull is not None:  # overfitting spreads the scores in sample
            apart = scores - scale * influence.self_pull
            inflation = normalization.size(scorer, scores, sample) / normalization.size(
                scorer, apart, sample
            )
            shrinkage = (1 + shrinkage) * max(inflation, 1) - 1
        bias = bias - coef * shrinkage
        cov += np.outer(coef, coef) * spread
    cov += np.outer(bias, bias)
    for end in extremes:
        needed = ((end / np.sqrt(end @ metric @ end) - coef) / 1.96) ** 2
        cov[np.diag_indices(k)] = np.maximum(np.diag(cov), needed)
    return (whole + whole.T) / 2


def _second_order(noise: Array) -> tuple[float, float]:
    """The mean and the variance of the relative shrinkage that the delta method misses.

    Noise in the direction inflates the size, which shrinks every coefficient. That matters
    most for a coefficient that dominates the score, whose first-order error vanishes.
    """
    return (1 - min(np.trace(noise), 0.9)) ** -0.5 - 1, np.sum(noise * noise.T) / 2


def _fieller_ends(noise: Array, coef: Array, metric: Array) -> tuple[Array, ...]:
    """The ends of the 95% arc along the direction's least certain axis, if that arc is long."""
    if not np.trace(noise) > _WEAK**2:
        return ()
    variances, axes = np.linalg.eig(noise.T)
    error, axis = np.sqrt(variances.real.max()), axes[:, variances.real.argmax()].real
    sine = min(1.0, 1.96 * error)
    along, across = coef * np.sqrt(1 - sine**2), axis * sine / np.sqrt(axis @ metric @ axis)
    return (along + across, along - across) if error > _WEAK else ()
