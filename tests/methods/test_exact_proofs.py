"""Each proof on its own, from a poor start, so that the search cannot cover for it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.test_exact_oracle import best_precision, best_score, small_problems

from tdisc.core.sample import Sample
from tdisc.methods.exact import Exact
from tdisc.methods.halfspace.branch_and_bound import branch_and_bound
from tdisc.methods.halfspace.cell import separate
from tdisc.methods.halfspace.integer_program import solve_program
from tdisc.methods.halfspace.problem import Budget, Problem, Solution
from tdisc.numerics.arrays import generic
from tdisc.numerics.sphere import unit


def prove(solver, problem, seconds=60.0):
    start = unit(generic(problem.d))
    return solver(
        problem, Solution(start, problem.value(start), problem.ceiling()), Budget(seconds)
    )


@pytest.mark.parametrize(("solver", "examples"), [(branch_and_bound, 40), (solve_program, 15)])
def test_equals_enumeration(solver, examples):
    @settings(derandomize=True, deadline=None, max_examples=examples)
    @given(small_problems, st.sampled_from([0.25, 0.5, 0.7]))
    def check(drawn, share):
        x, y, w, sample = drawn
        for problem, best in (
            (Problem.of(sample, y, share), share * best_precision(x, y, w, share)),
            (Problem.of(sample, y - 1 + share, None), best_score(x, y, w, share) / 2),
        ):
            solution = prove(solver, problem)
            assert solution.proven
            assert problem.value(solution.direction) / problem.n == pytest.approx(best, abs=1e-9)

    check()


@pytest.mark.parametrize("levels", [2, 1000])
def test_the_two_proofs_agree_in_four_columns(levels):
    rng = np.random.default_rng(0)
    sample = Sample.of(rng.integers(levels, size=(16, 4)), np.arange(16) % 2)
    problem = Problem.of(sample, sample.y, 0.5)
    cones, program = prove(branch_and_bound, problem), prove(solve_program, problem)
    assert cones.proven
    assert program.proven
    assert cones.value == pytest.approx(program.value)


def test_an_interrupted_proof_keeps_a_true_bound():
    rng = np.random.default_rng(0)
    sample = Sample.of(rng.normal(size=(150, 3)), rng.random(150) < 0.3)
    problem = Problem.of(sample, sample.y, 0.3)
    optimum = prove(branch_and_bound, problem).value
    for solver in (branch_and_bound, solve_program):
        cut_short = prove(solver, problem, seconds=0.03)
        assert not cut_short.proven
        assert cut_short.value <= optimum <= cut_short.bound


def test_the_program_certifies_where_cones_are_out_of_reach():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12, 6))
    # A negative midway between every two positives of a pair rules out a perfect rule.
    x = np.vstack([x, (x[0:6:2] + x[1:6:2]) / 2])
    estimate = Exact(time_limit=25).fit(Sample.of(x, np.arange(15) < 6), 0.4, 0)
    assert estimate.certified
    assert estimate.criterion < 1


def test_exclusive_or_is_named_as_a_conflict():
    z = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0], [5, 9]])
    direction, conflict = separate(z, [np.array([0, 1]), np.array([2, 3])])
    assert direction is None
    assert set(conflict.ravel()) == {0, 1, 2, 3}
    direction, conflict = separate(z, [np.array([4]), np.array([1]), np.array([0, 2, 3])])
    assert not len(conflict)
    assert np.argsort(-z @ direction)[:2].tolist() == [4, 1]
