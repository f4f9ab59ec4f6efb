"""Solutions at neighbouring bandwidths that lie far from the fit, yet select as well.

On clumped columns a range of directions selects nearly the same rows. The fit then rests
against some clump, where the curvature is steep and says nothing about that range.
"""

import numpy as np

from tdisc.methods.rows import Problem
from tdisc.methods.smoothed import boundary
from tdisc.methods.smoothed.basins import Contest
from tdisc.methods.smoothed.boundary import Boundary, Jacobian, Prior
from tdisc.numerics.arrays import Array

_REGULAR = (-1.0, 0.5)  # drift over information, along any axis
_FACTORS = (0.5, 1.25)
_JUMP = 0.5  # radians per unit of bandwidth; a smooth path moves much less
_ROWS = 25_000  # per class


def jumps(problem: Problem, state: Boundary, jacobian: Jacobian) -> tuple[Array, ...]:
    """Their coefficients. There are none where the boundary is as smooth as a logit's."""
    curve, kernel, h = state.curve, state.point.kernel, state.point.h
    drift = jacobian.root @ jacobian.drift @ jacobian.root.T
    shares = np.linalg.eigvalsh((drift + drift.T) / 2)
    if _REGULAR[0] < shares[0] and shares[-1] < _REGULAR[1]:
        return ()
    pilot = problem.thinned(_ROWS) if problem.sample.n > 2 * _ROWS else problem
    rows, prior = pilot.all_rows, Prior.of(pilot.sample, state.prior.size)
    least = _JUMP * min(1.0, h * kernel.width * (problem.sample.n / pilot.sample.n) ** 0.3)
    contest, found = Contest(rows, problem.tau or 0.0), []
    for factor in _FACTORS:
        other = boundary.solve(boundary.begin(rows, kernel, factor * h, curve, prior), 0.01, 25)
        far = other.converged and other.curve.a @ curve.a < np.cos(least)
        if far and abs(contest.lead(curve, other.curve)) < 2:
            found.append(problem.basis @ other.curve.a)
    return tuple(found)
