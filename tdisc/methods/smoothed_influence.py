"""Influence values of the smoothed rule, for its plain and its corrected equations."""

import numpy as np

from tdisc.arrays import Array, blocks
from tdisc.methods.base import Influence
from tdisc.methods.boundary import Boundary
from tdisc.methods.criterion import Point, Problem, tangent_basis

_MOST_DRIFT = 0.6  # more than this is noise in the Jacobian far more often than flatness
_BIAS_WEIGHT = 1.5


def plain_influence(problem: Problem, point: Point, whitened: bool) -> Influence:
    """The sandwich of the criterion's first-order conditions in (a, b, lambda)."""
    rows, h, a = point.rows, point.h, point.rule.a
    gradient, hessian, center, level = point.derivatives()
    tangent, stretch = tangent_basis(a), a @ gradient
    curvature = stretch * np.eye(len(a) - 1) - tangent.T @ hessian @ tangent
    bread = problem.basis @ tangent @ np.linalg.pinv(curvature, hermitian=True) @ tangent.T
    slope = point.kernel.derivatives(point.u)[1] * rows.tame_w * (rows.gain - level)
    mass = rows.w @ point.kernel.derivatives(point.u)[0]
    by_threshold = -(slope @ rows.z - slope.sum() * center) / (h * mass)
    sample = problem.sample

    def scores(block: slice) -> Array:
        z = problem.coordinates(sample.x[block])
        score = z @ a
        u = (score - point.rule.b) / h
        w = sample.tame_w[block]
        force = w * (problem.gain[block] - level) * point.kernel.derivatives(u)[0] / h
        values = (z - center) * force[:, None]
        values += np.outer(sample.w[block] * (point.kernel.cdf(u) - problem.tau), by_threshold)
        if whitened:  # the constraint |a| = 1 then rests on an estimated covariance
            values -= z * (stretch * w * score / sample.n)[:, None]
        return values

    return Influence(scores, bread)


def corrected_influence(problem: Problem, state: Boundary) -> Influence:
    """The sandwich of the corrected equations, with each residual scaled for its leverage."""
    point, sample, prior = state.point, problem.sample, state.prior
    rows, equations = point.rows, state.equations()
    to_coef = problem.basis @ equations.inverse(_MOST_DRIFT, _MOST_DRIFT)[1:]
    by_share = equations.by_threshold * point.h / state.mass  # excess share moves the threshold

    # The bias is of order h^2, so it is half of the estimate's derivative in log h. The
    # threshold moves with h too.
    pull = -state.tilt * state.residual * (point.u - state.weight @ point.u / state.mass) / 2
    # The prior's terms are as uncertain as the observations that they stand in for.
    prior_meat = prior.ridge * point.shape[0].max() * np.diag(np.arange(len(by_share)) > 0)
    spread = prior.pseudo(rows) * (prior.rate * (1 - 2 * state.fitted) + state.fitted**2)
    force, bias, bias_noise = np.empty(len(pull)), np.zeros(sample.p), np.zeros(sample.p)
    coef = problem.basis @ state.curve.a
    turn = to_coef - np.outer(coef, (sample.tame_moments.cov @ coef) @ to_coef)
    for block in blocks(*rows.z.shape):
        lifted = np.vstack([np.ones(len(pull[block])), rows.z[block].T])
        weight, scaled = state.weight[block], equations.root @ lifted
        leverage = weight * state.variance[block] * np.einsum("ij,ij->j", scaled, scaled)
        leverage = np.minimum(leverage, 0.9)
        force[block] = weight * state.residual[block] / (1 - leverage) ** LEVERAGE
        heavy = np.flatnonzero(leverage > 1e-3)
        weighted = lifted[:, heavy] * (weight**2 * spread[block] * leverage)[heavy]
        prior_meat += weighted @ lifted[:, heavy].T
        effects = turn @ lifted
        bias += effects @ pull[block]
        bias_noise += effects**2 @ pull[block] ** 2
    # Only the part of the estimated bias that stands out from its own noise counts.
    bias = np.sign(bias) * np.sqrt(_BIAS_WEIGHT * np.maximum(bias**2 - bias_noise, 0))

    lift = np.zeros((len(by_share), sample.p + 2))
    lift[0, 0], lift[1:, 1:-1], lift[:, -1] = 1, problem.basis.T, by_share
    forces, shares = np.zeros(sample.n), (problem.score(state.curve.a) > state.curve.b) * 1.0
    forces[rows.positions], shares[rows.positions] = force, point.kernel.cdf(point.u)
    shares = sample.w * (shares - problem.tau)

    def scores(block: slice) -> Array:
        values = np.empty((len(forces[block]), sample.p + 2), order="F")
        values[:, 0], values[:, -1] = forces[block], shares[block]
        np.subtract(sample.x[block], problem.mean, out=values[:, 1:-1])
        values[:, 1:-1] *= values[:, :1]
        return values

    allowance = to_coef @ prior_meat @ to_coef.T + np.outer(bias, bias)
    return Influence(scores, to_coef @ lift, allowance)


LEVERAGE = 1.0
