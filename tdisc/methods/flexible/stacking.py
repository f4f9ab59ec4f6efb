"""Weigh rules by their held-out scores, and measure the evidence against the first one.

Precision counts only the few rows on which two rules disagree, so it is a noisy judge. The
judge here is the log likelihood, with the rows weighted towards the top-tau boundary.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri

from tdisc.core.sample import Sample
from tdisc.methods.flexible.inputs import evidence_weights
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import expit

_WINDOW = 2.0  # in normal scores of the rank
_SHRINKAGE = 30.0  # giving all the weight to one other rule costs half this in log likelihood
_NEGLIGIBLE = 0.03  # share of the weight


@dataclass(frozen=True, eq=False)
class Stack:
    """The blend of the rules, the first of which is the reference.

    Attributes:
        coef: What each rule's score is multiplied by.
        shares: Each rule's share of the blend, once all are scaled to log odds.
        leads: Each rule's own gain in log likelihood on the first, in standard errors.
        lead: The blend's, less what fitting its weights gains by chance.
    """

    coef: Array
    shares: Array
    leads: Array
    lead: float


def stack(scores: Array, sample: Sample, tau: float) -> Stack:
    """`scores` is rules by rows, each from a fit that did not see the row."""
    y, free = sample.y, np.zeros(1)
    pilot = _nonnegative_logit(scores, y, evidence_weights(sample), np.ones(len(scores)))[0]
    window = _window(pilot @ scores, sample.w, tau)
    w = evidence_weights(replace(sample, w=sample.w * window))
    alone = [_nonnegative_logit(score[None], y, w, free) for score in scores]
    slopes, reference = np.array([coef[0] for coef, _ in alone]), alone[0][1]
    penalty = _SHRINKAGE * (np.arange(len(scores)) > 0)
    weights = _nonnegative_logit(scores * slopes[:, None], y, w, penalty)[0]
    slopes = slopes * (weights > _NEGLIGIBLE * weights.sum())
    weights, blended = _nonnegative_logit(scores * slopes[:, None], y, w, penalty)
    weights = weights * (slopes > 0)
    return Stack(
        coef=weights * slopes,
        shares=weights / (weights.sum() or 1.0),
        leads=np.array([_lead(own - reference, sample.groups, 0.0) for _, own in alone]),
        lead=_lead(blended - reference, sample.groups, np.count_nonzero(weights[1:]) / 2),
    )


def _window(score: Array, w: Array, tau: float) -> Array:
    """A bell around the threshold, on a scale that depends only on the ranks."""
    position = np.unique(score, return_inverse=True)[1]
    share = np.bincount(position, w) / w.sum()
    normal = ndtri(np.clip(np.cumsum(share) - share / 2, 1e-9, 1 - 1e-9))
    return np.exp(-0.5 * ((normal + ndtri(tau)) / _WINDOW) ** 2)[position]


def _nonnegative_logit(scores: Array, y: Array, w: Array, ridge: Array) -> tuple[Array, Array]:
    """Slopes of at least zero, with a free intercept, and each row's log likelihood."""
    rate = np.clip(np.average(y, weights=w), 1e-9, 1 - 1e-9)
    coef, index = np.zeros(len(scores)), np.full(len(y), np.log(rate / (1 - rate)))
    for _ in range(12):
        fitted = expit(index)
        variance, residual = w * (fitted * (1 - fitted) + 1e-9), w * (y - fitted)
        centered = scores - (scores @ variance / variance.sum())[:, None]
        information = (centered * variance) @ centered.T
        root = np.linalg.cholesky(information + np.diag(ridge + 1e-3))
        wanted = nnls(root.T, np.linalg.solve(root, centered @ residual + information @ coef))[0]
        move = (wanted - coef) @ centered + residual.sum() / variance.sum()
        size = np.sqrt(np.average(move * move, weights=variance + w * y))
        damping = 1 / max(1.0, size / 2)
        coef, index = coef + damping * (wanted - coef), index + damping * move
        if size < 0.02:
            break
    return coef, w * ((y - 1) * index + np.log(expit(index)))


def _lead(gains: Array, groups: Array | None, allowance: float) -> float:
    """The total gain less the allowance, over its standard error."""
    sums = gains if groups is None else np.bincount(groups, gains)
    error = np.sqrt(len(sums) * sums.var(ddof=1))
    return float((sums.sum() - allowance) / max(error, 0.1))
