"""An additive model of linear splines, each as smooth as the marginal likelihood asks."""

from dataclasses import replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Additive, Inputs
from tdisc.methods.flexible.inputs import fit_inputs
from tdisc.methods.flexible.response import evidence_weights
from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.families import Family
from tdisc.numerics.glm import Glm
from tdisc.numerics.matrix import Dense

_KNOTS = 6
_BENT_COLUMNS = 30
_STEPS = 7
_FRESH_CURVATURE = (0, 1, 2, 4)  # the other steps reuse the last one
_LINE_VARIANCE, _BEND_VARIANCE = 0.1, 0.01  # first guesses, in squared log odds
_POOLING = 1.0  # degrees of freedom that each term's variance borrows from its kind


def fit_splines(sample: Sample, family: Family) -> Additive:
    """The index, up to a constant, for a working gain."""
    inputs = fit_inputs(sample)
    t, w = inputs(sample.x), sample.w
    p = t.shape[1]
    knots = _place_knots(inputs, t, sample.gain, w)
    column = np.concatenate([np.full(len(at), j) for j, at in enumerate(knots)])
    features = np.ones((1 + p + len(column), sample.n), np.float32)
    features[1 : 1 + p] = t.T
    for row, j, knot in zip(features[1 + p :], column, np.concatenate(knots), strict=True):
        np.abs(features[1 + j] - np.float32(knot), out=row)
    features[1:] -= (features[1:] @ (w / w.sum()).astype(np.float32))[:, None]
    term = np.concatenate([np.arange(p), p + np.unique(column, return_inverse=True)[1]])
    coef = _fit(
        _Features(features.T, np.zeros(len(term)), np.arange(len(features))),
        sample,
        family,
        term,
        p,
    )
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


class _Features(Dense):
    """Centred features after a column of ones, in single precision, which is twice as fast."""

    def __matmul__(self, theta: Array) -> Array:
        return self.x @ theta.astype(np.float32)

    def sums(self, w: Array) -> Array:
        return w.astype(np.float32) @ self.x

    def gram(self, w: Array) -> Array:
        root, total = np.sqrt(w).astype(np.float32), np.zeros((self.width, self.width))
        for block in blocks(*self.x.shape):
            part = self.x[block].T * root[block]
            total += part @ part.T
        return total


def _fit(features: _Features, sample: Sample, family: Family, term: Array, lines: int) -> Array:
    """Steps of the penalised likelihood, each after MacKay's update of every term's variance.

    The first `lines` terms are slopes, and the rest are bends.
    """
    bent = (np.arange(term.max(initial=-1) + 1) >= lines).astype(int)
    variance = np.where(bent, _BEND_VARIANCE, _LINE_VARIANCE)
    theta = np.append(family.link(sample.rate), np.zeros(len(term)))
    index = np.full(sample.n, theta[0])
    for step in range(_STEPS):
        if step in _FRESH_CURVATURE:
            glm = Glm(features, sample.gain, evidence_weights(sample, family, index), family)
            here = glm.at(theta, index)
            information = features.gram(here.curvature)
        target = features.sums(here.residual) + information @ theta
        for _ in range(2):
            ridge = np.append(1e-6, 1 / variance[term])
            inverse = np.linalg.inv(information + np.diag(ridge))
            proposal = inverse @ target
            freedom = np.bincount(term, np.maximum(1 - (np.diag(inverse) * ridge)[1:], 1e-9))
            size = np.bincount(term, proposal[1:] ** 2)
            typical = (np.bincount(bent, size) / np.bincount(bent, freedom))[bent]
            variance = np.clip((size + _POOLING * typical) / (freedom + _POOLING), 1e-6, 10)
        here = replace(here, glm=replace(glm, ridge=ridge)).advanced(proposal - theta)
        theta, index = here.theta, here.index
    return theta[1:]
