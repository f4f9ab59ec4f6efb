"""An additive logit of linear splines, each as smooth as the marginal likelihood asks."""

from dataclasses import replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Additive, Inputs
from tdisc.methods.flexible.inputs import evidence_weights, fit_inputs
from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.families import expit

_KNOTS = 6
_BENT_COLUMNS = 30
_STEPS = 7
_FRESH_CURVATURE = (0, 1, 2, 4)  # the other steps reuse the last one
_LINE_VARIANCE, _BEND_VARIANCE = 0.1, 0.01  # first guesses, in squared log odds
_POOLING = 1.0  # degrees of freedom that each term's variance borrows from its kind


def fit_splines(sample: Sample) -> Additive:
    inputs = fit_inputs(sample)
    t, w = inputs(sample.x), evidence_weights(sample)
    p = t.shape[1]
    knots = _place_knots(inputs, t, sample.y, w)
    column = np.concatenate([np.full(len(at), j) for j, at in enumerate(knots)])
    features = np.ones((1 + p + len(column), sample.n), np.float32)
    features[1 : 1 + p] = t.T
    for row, j, knot in zip(features[1 + p :], column, np.concatenate(knots), strict=True):
        np.abs(features[1 + j] - np.float32(knot), out=row)
    features[1:] -= (features[1:] @ (w / w.sum()).astype(np.float32))[:, None]
    term = np.concatenate([np.arange(p), p + np.unique(column, return_inverse=True)[1]])
    coef = _fit(features, sample.y, w, term, p)
    curves = tuple(
        coef[j] * values + np.abs(values[:, None] - knots[j]) @ coef[p:][column == j]
        for j, values in enumerate(inputs.values)
    )
    return Additive(replace(inputs, values=curves))


def _place_knots(inputs: Inputs, t: Array, y: Array, w: Array) -> list[Array]:
    """Knots among each input's own. In a wide design, only the likeliest columns bend."""
    knots = []
    for values in inputs.values:
        inner = values[1:-1]
        if len(inner) > _KNOTS:
            inner = inner[np.linspace(0, len(inner) - 1, 2 * _KNOTS + 1)[1::2].round().astype(int)]
        knots.append(inner)
    bendable = np.flatnonzero([len(at) for at in knots])
    if len(bendable) > _BENT_COLUMNS:
        residual, t = w * (y - np.average(y, weights=w)), t[:, bendable]
        promise = (residual @ t) ** 2 + (residual @ t**2) ** 2 / 2
        for j in bendable[np.argsort(-promise)[_BENT_COLUMNS:]]:
            knots[j] = knots[j][:0]
    return knots


def _fit(features: Array, y: Array, w: Array, term: Array, lines: int) -> Array:
    """Newton steps on the penalised likelihood, with MacKay's update of each term's variance.

    The first feature is the intercept; the first `lines` terms are slopes, the rest bends.
    """
    bent = (np.arange(term.max() + 1) >= lines).astype(int)
    variance = np.where(bent, _BEND_VARIANCE, _LINE_VARIANCE)
    theta, rate = np.zeros(len(features)), np.average(y, weights=w)
    theta[0] = np.log(rate / (1 - rate))
    index = np.full(len(y), theta[0])
    for step in range(_STEPS):
        fitted = expit(index)
        if step in _FRESH_CURVATURE:
            information = _information(features, w * fitted * (1 - fitted))
        target = features @ (w * (y - fitted)).astype(np.float32) + information @ theta
        for _ in range(2):
            inverse = np.linalg.inv(information + np.diag(np.r_[1e-6, 1 / variance[term]]))
            proposal = inverse @ target
            freedom = np.bincount(term, np.maximum(1 - np.diag(inverse)[1:] / variance[term], 1e-9))
            size = np.bincount(term, proposal[1:] ** 2)
            typical = (np.bincount(bent, size) / np.bincount(bent, freedom))[bent]
            variance = np.clip((size + _POOLING * typical) / (freedom + _POOLING), 1e-6, 10)
        move = (proposal - theta).astype(np.float32) @ features
        # A full step from a rare outcome's mean overshoots.
        damping = 1 / max(1.0, float(np.sqrt(np.average(move**2, weights=w * (y + fitted)))) / 1.5)
        theta, index = theta + damping * (proposal - theta), index + damping * move
    return theta[1:]


def _information(features: Array, w: Array) -> Array:
    root, total = np.sqrt(w).astype(np.float32), np.zeros((len(features), len(features)))
    for block in blocks(len(w), len(features)):
        part = features[:, block] * root[block]
        total += part @ part.T
    return total
