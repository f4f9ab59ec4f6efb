"""Weigh rules by their held-out scores, and measure the evidence against the first one.

The mean gain in the top tau turns on the few rows on which two rules disagree, so it is a noisy
judge. The judge here is the log likelihood, with the rows weighted towards the boundary.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri

from tdisc.core.sample import Sample
from tdisc.methods.flexible.response import evidence_weights
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import Family
from tdisc.numerics.glm import Glm, Point
from tdisc.numerics.matrix import Dense

_WINDOW = 2.0  # in normal scores of the rank
_SHRINKAGE = 15.0  # giving all the weight to one other rule costs half this in log likelihood
_NEGLIGIBLE = 0.03  # share of the weight
_LEAST_RIDGE = 1e-3  # keeps slopes finite where rules agree or separate the outcomes
_TOLERANCE = 1e-10  # in squared standard errors; tight, as rounding picks the active set's path


@dataclass(frozen=True, eq=False)
class Stack:
    """The blend of the rules, the first of which is the reference.

    Attributes:
        coef: What each rule's score is multiplied by.
        shares: Each rule's share of the blend, once all are on the likelihood's scale.
        leads: Each rule's own gain in log likelihood on the first, in standard errors.
        lead: The blend's, less what fitting its weights gains by chance.
    """

    coef: Array
    shares: Array
    leads: Array
    lead: float


def stack(scores: Array, sample: Sample, family: Family, tau: float) -> Stack:
    """`scores` is rules by rows, each from a fit that did not see the row."""
    y, w = sample.gain, evidence_weights(sample, family)
    pilot = _nonnegative(scores, y, w, family, np.ones(len(scores))).index
    near = sample.w * _window(pilot, sample.w, tau)
    w = evidence_weights(replace(sample, w=near / near.mean()), family, pilot)
    alone = [_nonnegative(score[None], y, w, family, np.zeros(1)) for score in scores]
    slopes = np.array([fit.theta[1] for fit in alone])
    penalty = _SHRINKAGE * (np.arange(len(scores)) > 0)
    weights = _nonnegative(scores * slopes[:, None], y, w, family, penalty).theta[1:]
    slopes = slopes * (weights > _NEGLIGIBLE * weights.sum())
    blend = _nonnegative(scores * slopes[:, None], y, w, family, penalty)
    weights = blend.theta[1:] * (slopes > 0)

    reference = _calibrated_loss(alone[0])

    def lead(fit: Point, allowance: float = 0.0) -> float:
        """The total gain less the allowance, over its standard error."""
        gains = reference - _calibrated_loss(fit)
        sums = gains if sample.groups is None else np.bincount(sample.groups, gains)
        return float((sums.sum() - allowance) / max(np.sqrt(len(sums) * sums.var(ddof=1)), 0.1))

    return Stack(
        coef=weights * slopes,
        shares=weights / (weights.sum() or 1.0),
        leads=np.array([lead(fit) for fit in alone]),
        lead=lead(blend, np.count_nonzero(weights[1:]) / 2),
    )


def _calibrated_loss(fit: Point) -> Array:
    """Each row's loss once a cubic has mended the link's shape, which no ranking depends on."""
    z = (fit.index - fit.index.mean()) / (fit.index.std() + 1e-9)
    powers = Dense(np.array([z, z * z, z * z * z]).T, np.zeros(3), np.arange(4))
    glm = replace(fit.glm, matrix=powers, offset=fit.index, ridge=1.0)
    return glm.w * glm.family.loss(glm.y, glm.fit(np.zeros(4), _TOLERANCE)[0].index)


def _window(score: Array, w: Array, tau: float) -> Array:
    """A bell around the threshold, on a scale that depends only on the ranks."""
    position = np.unique(score, return_inverse=True)[1]
    share = np.bincount(position, w) / w.sum()
    normal = ndtri(np.clip(np.cumsum(share) - share / 2, 1e-9, 1 - 1e-9))
    return np.exp(-0.5 * ((normal + ndtri(tau)) / _WINDOW) ** 2)[position]


def _nonnegative(scores: Array, y: Array, w: Array, family: Family, ridge: Array) -> Point:
    """The regression on the scores with slopes of at least zero, by an active set.

    The quadratic expansion at each fit says which slopes the next one leaves free.
    """
    matrix = Dense(scores.T, scores.mean(axis=1), np.arange(len(scores) + 1))
    glm, start = Glm(matrix, y, w, family, ridge=np.append(0, ridge + _LEAST_RIDGE)), None
    for _ in range(matrix.width):
        fit = replace(glm, matrix=matrix).fit(start, _TOLERANCE)[0]
        if start is None and fit.theta[1:].min() > 0:
            break
        information = matrix.gram(fit.curvature) + np.diag(glm.ridge)
        root = np.linalg.cholesky(information + 1e-9 * np.diag(information.diagonal() + 1))
        # With the intercept first, the factor's other rows are free of it.
        target = root.T @ fit.theta + np.linalg.solve(root, fit.gradient)
        slopes = nnls(root.T[1:, 1:], target[1:])[0]
        start, free = np.append(fit.theta[0], slopes), np.append(0, np.flatnonzero(slopes) + 1)
        if np.array_equal(free, matrix.free):
            break
        matrix = replace(matrix, free=free)
    return fit if fit.theta[1:].min() >= 0 else glm.at(np.append(fit.theta[0], slopes))
