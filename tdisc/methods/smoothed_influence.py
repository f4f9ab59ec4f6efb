"""Influence values of the smoothed rule, for its plain and its corrected equations."""

import numpy as np

from tdisc.arrays import Array, blocks
from tdisc.methods.base import Influence
from tdisc.methods.boundary import Boundary, stable_jacobian
from tdisc.methods.criterion import Point, Problem, tangent_basis

LEVERAGE = 0.5
MOST = 0.6
BIAS = 0.0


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
    point, curve, sample = state.point, state.curve, problem.sample
    kernel, h, z = point.kernel, point.h, point.rows.z
    weight, tilt = state.kernel_terms
    _, information, drift = state.equations()
    inverse = np.linalg.inv(stable_jacobian(information, drift, MOST))
    root = np.linalg.inv(np.linalg.cholesky(information))

    # The errors in (c, beta) that a unit of excess share causes, by moving the threshold.
    moved = tilt * state.residual
    by_share = -np.append(moved.sum(), moved @ z) / weight.sum()

    pseudo_meat = np.zeros_like(information)
    spread = weight**2 * state.pseudo * (state.rate * (1 - 2 * state.fitted) + state.fitted**2)
    force = np.empty(len(z))
    for block in blocks(*z.shape):
        lifted = np.vstack([np.ones(len(z[block])), z[block].T])
        scaled = root @ lifted
        leverage = weight[block] * state.variance[block] * np.einsum("ij,ij->j", scaled, scaled)
        leverage = np.minimum(leverage, 0.9)
        force[block] = weight[block] * state.residual[block] / (1 - leverage) ** LEVERAGE
        pseudo_meat += (lifted * (spread[block] * leverage)) @ lifted.T

    to_coef = problem.basis @ inverse[1:]
    lift = np.zeros((len(information), sample.p + 2))
    lift[0, 0], lift[1:, 1:-1], lift[:, -1] = 1, problem.basis.T, by_share
    all_force, all_share = np.zeros(sample.n), (problem.score(curve.a) > curve.b).astype(float)
    all_force[point.rows.positions], all_share[point.rows.positions] = force, kernel.cdf(point.u)
    all_share = sample.w * (all_share - problem.tau)

    def scores(block: slice) -> Array:
        values = np.empty((len(all_force[block]), sample.p + 2), order="F")
        values[:, 0], values[:, -1] = all_force[block], all_share[block]
        np.subtract(sample.x[block], problem.mean, out=values[:, 1:-1])
        values[:, 1:-1] *= values[:, :1]
        return values

    allowance = to_coef @ pseudo_meat @ to_coef.T
    if BIAS:
        pull = -moved * point.u / 2
        bias = to_coef @ np.append(pull.sum(), pull @ z)
        allowance += BIAS * np.outer(bias, bias)
    return Influence(scores, to_coef @ lift, allowance)
