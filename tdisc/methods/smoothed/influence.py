"""Influence values of the smoothed rule, for its plain and its corrected equations."""

import numpy as np

from tdisc.methods.base import Influence
from tdisc.methods.criterion import Point
from tdisc.methods.rows import Problem
from tdisc.methods.smoothed.boundary import Boundary, Jacobian
from tdisc.methods.smoothed.jumps import jumps
from tdisc.numerics.arrays import Array, blocks, gram
from tdisc.numerics.sphere import tangent_basis

_MOST_DRIFT = 0.6  # more than this is noise in the Jacobian far more often than flatness
_NARROWEST = 0.6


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
    sample, tau = problem.sample, problem.tau or 0.0

    def scores(block: slice) -> Array:
        z = problem.coordinates(sample.x[block])
        score = z @ a
        u = (score - point.rule.b) / h
        w = sample.tame_w[block]
        force = w * (problem.gain[block] - level) * point.kernel.derivatives(u)[0] / h
        values = (z - center) * force[:, None]
        values += np.outer(sample.w[block] * (point.kernel.cdf(u) - tau), by_threshold)
        if whitened:  # the constraint |a| = 1 then rests on an estimated covariance
            values -= z * (stretch * w * score / sample.n)[:, None]
        return values

    return Influence(scores, bread)


def corrected_influence(problem: Problem, state: Boundary) -> Influence:
    """The sandwich of the corrected equations, with each residual scaled for its leverage."""
    point, sample, jacobian = state.point, problem.sample, state.jacobian()
    to_coef = problem.basis @ jacobian.inverse(_MOST_DRIFT, _MOST_DRIFT)[1:]
    leverage = _leverage(state, jacobian)

    forces, shares = np.zeros(sample.n), (problem.score(state.curve.a) > state.curve.b) * 1.0
    forces[point.rows.positions] = state.weight * state.residual / np.sqrt(1 - leverage)
    shares[point.rows.positions] = point.kernel.cdf(point.u)
    shares = sample.w * (shares - (problem.tau or 0.0))

    def scores(block: slice) -> Array:
        values = np.empty((len(forces[block]), sample.p + 2), order="F")
        values[:, 0], values[:, -1] = forces[block], shares[block]
        np.subtract(sample.x[block], problem.mean, out=values[:, 1:-1])
        values[:, 1:-1] *= values[:, :1]
        return values

    lift = np.zeros((len(jacobian.drift), sample.p + 2))
    lift[0, 0], lift[1:, 1:-1] = 1, problem.basis.T
    lift[:, -1] = jacobian.by_threshold * point.h / state.mass  # excess share moves b
    coef = problem.basis @ state.curve.a
    turn = to_coef - np.outer(coef, (sample.tame_moments.cov @ coef) @ to_coef)
    allowance = to_coef @ _prior_meat(state, leverage) @ to_coef.T
    bias = _smoothing_bias(state, turn)
    return Influence(scores, to_coef @ lift, allowance, bias, jumps(problem, state, jacobian))


def _through(matrix: Array, z: Array) -> Array:
    """`matrix` times each row's (1, z), as columns."""
    values = matrix[:, 1:] @ z.T
    values += matrix[:, :1]
    return values


def _leverage(state: Boundary, jacobian: Jacobian) -> Array:
    z, lengths = state.point.rows.z, np.empty(len(state.weight))
    for block in blocks(*z.shape):
        scaled = _through(jacobian.root, z[block])
        lengths[block] = np.einsum("ij,ij->j", scaled, scaled)
    return np.minimum(state.weight * state.variance * lengths, 0.9)


def _prior_meat(state: Boundary, leverage: Array) -> Array:
    """The prior's terms are as uncertain as the observations that they stand in for."""
    rows, prior = state.point.rows, state.prior
    heavy = np.flatnonzero(leverage > 1e-3)
    fitted = state.fitted[heavy]
    spread = prior.pseudo(rows)[heavy] * (prior.rate * (1 - 2 * fitted) + fitted**2)
    lifted = np.column_stack([np.ones(len(heavy)), rows.z[heavy]])
    meat = gram(lifted, state.weight[heavy] ** 2 * spread * leverage[heavy])
    meat[1:, 1:] += prior.ridge * state.point.shape[0].max() * np.eye(len(meat) - 1)
    return meat


def _smoothing_bias(state: Boundary, turn: Array) -> Array:
    """The part of each coefficient's estimated bias that stands out from its own noise.

    The bias is proportional to the variance of the score in the window, so it follows from
    the estimate's derivative in log h, in which the threshold moves too.
    """
    z, u, information = state.point.rows.z, state.point.u, state.weight * state.variance
    pull = -state.tilt * state.residual * (u - state.weight @ u / state.mass)
    bias, noise = np.zeros((2, len(turn)))
    for block in blocks(*z.shape):
        effects = _through(turn, z[block])
        bias += effects @ pull[block]
        noise += np.square(effects, out=effects) @ pull[block] ** 2
    # The data narrow the window, so that its variance grows more slowly than h^2.
    spread = np.average((u - np.average(u, weights=information)) ** 2, weights=information)
    elasticity = 2 * np.clip(spread / state.point.kernel.width**2, _NARROWEST, 1)
    return np.sign(bias) * np.sqrt(np.maximum(bias**2 - noise, 0)) / elasticity
