"""The corrected smoothed rule under many sets of weights at once, for the bootstrap.

Each replicate starts from the full fit and keeps its Jacobian, so a step for all of them
is two matrix products.
"""

import numpy as np

from tdisc.methods.logit import expit
from tdisc.methods.smoothed.boundary import Boundary, Jacobian
from tdisc.numerics.arrays import Array, blocks

_STEPS = 12
_TOLERANCE = 0.02  # of the bandwidth; what is left after such a step is about a third of it


def reweighted_slopes(
    state: Boundary, jacobian: Jacobian, factors: Array, quotas: Array
) -> list[Array | None]:
    """beta for each row of `factors`, which multiply the weights; None if it does not settle.

    `quotas` are the weights to select among the boundary's rows.
    """
    curve, point = state.curve, state.point
    theta = np.tile(np.r_[curve.intercept, curve.slope * curve.a], (len(factors), 1))
    b, active = np.full(len(factors), curve.b), np.arange(len(factors))
    shortfall = quotas - factors @ (point.rows.w * point.kernel.cdf(point.u))
    forces = factors * (state.weight * state.residual)
    values, moved = np.column_stack([forces.sum(1), forces @ point.rows.z]), np.zeros(len(factors))
    solved: list[Array | None] = [None] * len(factors)
    last_step, last_move = np.zeros((2, *theta.shape))
    for _ in range(_STEPS):
        values[:, 1:] -= state.prior.ridge * theta[active, 1:]
        shift = point.h * np.clip((moved - shortfall[active]) / state.mass, -1, 1)
        step = (values + np.outer(shift, jacobian.by_threshold)) @ jacobian.stepper.T
        before = _unit(theta[active, 1:])
        # Anderson's secant step makes up for the replicate's own Jacobian.
        change = step - last_step[active]
        weighed = change @ jacobian.information
        mix = (weighed * step).sum(axis=1) / ((weighed * change).sum(axis=1) + 1e-100)
        mix = np.clip(mix, -2, 0.7) * last_move[active].any(axis=1)
        last_move[active] = step - mix[:, None] * (last_move[active] + change)
        last_step[active] = step
        theta[active] += last_move[active]
        turn = _unit(theta[active, 1:]) - before
        b[active] += shift + (turn - before * (turn * before).sum(1, keepdims=True)) @ state.center
        size = np.linalg.norm(turn, axis=1) / min(point.h, 1) + np.abs(shift) / point.h / 10
        for i in active[size < _TOLERANCE]:
            solved[i] = theta[i, 1:]
        active = active[(size >= _TOLERANCE) & (size < 2)]
        if not len(active):
            break
        values, moved = _equations(state, theta[active], b[active], factors[active])
    return solved


def _unit(beta: Array) -> Array:
    return beta / np.linalg.norm(beta, axis=1, keepdims=True)


def _equations(state: Boundary, theta: Array, b: Array, factors: Array) -> tuple[Array, Array]:
    """The equations without their ridge, and the weight selected beyond the full fit's."""
    point, rows, pseudo = state.point, state.point.rows, state.prior.pseudo(state.point.rows)
    scale = point.h * np.linalg.norm(theta[:, 1:], axis=1)
    # Single precision makes the exponentials several times as fast. The sums stay in double.
    trials, hits, density0, u0, intercept, steepness, offset = (
        values.astype(np.float32)
        for values in (
            rows.tame_w * (1 + pseudo),
            rows.tame_w * (rows.gain + pseudo * state.prior.rate),
            point.shape[0],
            point.u,
            theta[:, :1],
            1 / scale[:, None],
            b[:, None] / point.h,
        )
    )
    values, moved = np.zeros_like(theta), np.zeros(len(theta))
    for block in blocks(len(pseudo), 2 * len(theta)):
        z, weights = rows.z[block], factors[:, block]
        index = (theta[:, 1:] @ z.T).astype(np.float32)
        u = index * steepness - offset
        density = point.kernel.derivatives(u)[0]
        force = (hits[block] - trials[block] * expit(index + intercept)) * density * weights
        values[:, 0] += force.sum(axis=1)
        values[:, 1:] += force @ z
        # The trapezoid rule for K(u) - K(u0) spares the cdf, which costs more than all the rest.
        moved += ((density + density0[block]) * (u - u0[block]) * weights) @ rows.w[block] / 2
    return values, moved
