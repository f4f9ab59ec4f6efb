"""The optimum in any dimension, by a mixed-integer program that HiGHS solves.

The program lets points on the boundary fall on either side, so no half-space escapes it and
its bound is valid whatever the solver's tolerances. It may therefore choose a set that no
half-space selects. Each choice is checked, and an impossible one is cut off.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

from tdisc.methods.halfspace.cell import separate
from tdisc.methods.halfspace.problem import TOLERANCE, Budget, Problem, Solution
from tdisc.numerics.arrays import Array

_OPTIMAL, _INFEASIBLE = 0, 2
_RESOLUTION = 1e-5  # the least improvement that is sought, in points of average mass


def solve_program(problem: Problem, known: Solution, budget: Budget) -> Solution:
    """Improve on `known`, and lower its bound, until it is proven or the budget is spent."""
    program = _Program(problem)
    while not known.proven and budget.left > 0:
        result = program.solve(known.value + program.resolution, budget.left)
        if result.status == _INFEASIBLE:
            return replace(known, bound=known.value)
        if result.x is None:
            break
        bound = min(known.bound, -result.mip_dual_bound + _RESOLUTION)
        tiers = program.tiers(result.x)
        direction, conflict = separate(problem.z, tiers)
        value = -np.inf if direction is None else problem.value(direction)
        if direction is not None and value > known.value + TOLERANCE:
            known = Solution(direction, value, bound)
            if result.status == _OPTIMAL and value > -result.fun - _RESOLUTION:
                return replace(known, bound=value)
        elif direction is None and not len(conflict):
            return replace(known, bound=bound)  # too close to call, so no proof
        else:
            known = replace(known, bound=bound)
            program.exclude(tiers, conflict)
    return known


class _Program:
    """The variables are the direction, the threshold, the face of the cube that the direction
    lies on, and for each point: whether it is selected at all (`touched`), whether in full
    (`full`), and its `share`. The last three are one variable where no point can be split."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        n, d, mass, quota = problem.n, problem.d, problem.mass, problem.quota
        whole = quota is None or (np.ptp(mass) < 1e-12 and abs(quota - round(quota)) < TOLERANCE)
        first = 3 * d + 1
        self.touched, self.full, self.share = (
            first + np.arange(n) + (0 if whole else k * n) for k in range(3)
        )
        self.width = self.share[-1] + 1
        self.objective = self._row(self.share, problem.gain)
        steps = np.abs(problem.gain[problem.gain != 0])
        on_lattice = whole and np.ptp(steps) < 1e-12
        self.resolution = steps[0] * (1 - _RESOLUTION) if on_lattice else _RESOLUTION
        # Under a free threshold the points with no reason to be misplaced need no constraint.
        self.binds_in = problem.gain > 0 if quota is None else np.ones(n, dtype=bool)
        self.binds_out = problem.gain < 0 if quota is None else np.ones(n, dtype=bool)

        size = np.abs(problem.z).sum(axis=1)
        reach = size.max() if quota is None else _threshold_reach(size, mass, quota)
        self.constraints = [*self._sides(size + reach), *self._faces()]
        if quota is not None:
            self.constraints.append(LinearConstraint(self._row(self.share, mass), quota, quota))
        if not whole:
            full, share, touched = map(self._pick, (self.full, self.share, self.touched))
            self.constraints += [
                LinearConstraint(sparse.vstack([share - full, touched - share]), lb=0),
                LinearConstraint(self._row(self.touched, 1.0) - self._row(self.full, 1.0), ub=1),
            ]
        lower, upper = np.zeros(self.width), np.ones(self.width)
        lower[:d], lower[d], upper[d] = -1, -reach, reach
        self.bounds = Bounds(lower, upper)
        self.integrality = np.arange(self.width) > d
        self.integrality[self.share] = whole

    def _row(self, variables: Array, values: Array | float) -> Array:
        row = np.zeros(self.width)
        row[variables] = values
        return row

    def _pick(self, variables: Array) -> sparse.csr_matrix:
        return sparse.identity(self.width, format="csr")[variables]

    def _sides(self, largest: Array) -> list[LinearConstraint]:
        """A touched point is at or above the threshold; one not in full is at or below it."""
        z = self.problem.z
        margin = sparse.csr_matrix(np.column_stack([z, -np.ones(len(z))]) / largest[:, None])
        margin.resize(len(z), self.width)
        return [
            LinearConstraint((margin - self._pick(self.touched))[self.binds_in], lb=-1),
            LinearConstraint((margin - self._pick(self.full))[self.binds_out], ub=0),
        ]

    def _faces(self) -> list[LinearConstraint]:
        """Some coordinate of the direction is 1 or -1, which rules out the direction zero."""
        d = self.problem.d
        faces, direction = d + 1 + np.arange(2 * d), self._pick(np.arange(d))
        signed = sparse.vstack([direction, -direction])
        return [
            LinearConstraint(signed - 2 * self._pick(faces), lb=-1),
            LinearConstraint(self._row(faces, 1.0), 1, 1),
        ]

    def solve(self, at_least: float, seconds: float) -> OptimizeResult:
        return milp(
            -self.objective,
            integrality=self.integrality,
            bounds=self.bounds,
            constraints=[*self.constraints, LinearConstraint(self.objective, lb=at_least)],
            options={"time_limit": seconds, "mip_rel_gap": 0.0},
        )

    def tiers(self, solution: Array) -> list[Array]:
        touched, full = solution[self.touched] > 0.5, solution[self.full] > 0.5
        members = (full & self.binds_in, touched & ~full, ~touched & self.binds_out)
        return [np.flatnonzero(tier) for tier in members]

    def exclude(self, tiers: list[Array], conflict: Array) -> None:
        """Cut off the conflict and others in the same choice, or else that choice alone."""
        if not len(conflict):
            self._cut(*tiers)
        while len(conflict):
            self._cut(*(np.intersect1d(tier, conflict) for tier in tiers))
            rest = [tiers[0], tiers[2]][len(tiers[0]) < len(tiers[2])]
            dropped = np.intersect1d(rest, conflict)[:1]
            tiers = [np.setdiff1d(tier, dropped) for tier in tiers]
            if not len(dropped) or not (len(tiers[0]) and len(tiers[2])):
                break
            conflict = separate(self.problem.z, tiers)[1]

    def _cut(self, full: Array, partial: Array, out: Array) -> None:
        row = self._row(self.full[full], 1.0) - self._row(self.touched[out], 1.0)
        row += self._row(self.touched[partial], 1.0) - self._row(self.full[partial], 1.0)
        self.constraints.append(LinearConstraint(row, ub=len(full) + len(partial) - 1))


def _threshold_reach(size: Array, mass: Array, quota: float) -> float:
    """A bound on the threshold's size, when no point's score exceeds its own `size`."""
    order = np.argsort(-size)
    outer = min(quota, mass.sum() - quota) - TOLERANCE
    return float(size[order[np.searchsorted(np.cumsum(mass[order]), outer)]])
