"""The smoothed criterion's derivatives, against finite differences."""

import numpy as np
import pytest
from frames import logit_frame
from scipy.integrate import quad

from tdisc.core.sample import Sample
from tdisc.methods.smoothing.criterion import Point, ascend, ascend_near
from tdisc.methods.smoothing.rows import Problem, Rule
from tdisc.numerics.kernels import KERNELS

DATA = logit_frame(600)
SAMPLE = Sample.of(DATA[["x1", "x2", "x3"]].to_numpy(), DATA.y, DATA.w.to_numpy())
A = np.array([0.8, -0.36, 0.48])


def slopes(function, at, step=1e-5):
    moves = step * np.eye(len(at))
    return np.array([function(at + move) - function(at - move) for move in moves]) / (2 * step)


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_matches_its_derivatives_and_its_order(name):
    kernel, u = KERNELS[name], np.linspace(-4, 4, 17)
    density, slope = kernel.derivatives(u)
    np.testing.assert_allclose(np.diag(slopes(kernel.cdf, u)), density, atol=1e-8)
    np.testing.assert_allclose(
        np.diag(slopes(lambda v: kernel.derivatives(v)[0], u)), slope, atol=1e-8
    )
    second_moment = quad(lambda v: v * v * kernel.derivatives(v)[0], -40, 40)[0]
    assert (abs(second_moment) < 1e-6) == (kernel.order == 4)
    assert abs(kernel.cdf(-kernel.reach)) < 2e-6


@pytest.mark.parametrize("tau", [0.2, None])
@pytest.mark.parametrize("name", KERNELS)
def test_gradient_and_hessian_with_the_threshold_profiled_out(name, tau):
    rows = Problem.whitened(SAMPLE, tau, None if tau else 2 * SAMPLE.y - 1).rows()

    def point(a):
        return Point.at(rows, KERNELS[name], 0.6, Rule(a, 1.0), tolerance=1e-9)

    gradient, hessian, center = point(A).gradient, point(A).hessian, point(A).boundary[0]
    np.testing.assert_allclose(slopes(lambda a: point(a).value, A), gradient, atol=1e-5)
    np.testing.assert_allclose(slopes(lambda a: point(a).gradient, A), hessian, atol=1e-4)
    np.testing.assert_allclose(slopes(lambda a: point(a).rule.b, A), center, atol=1e-6)


def test_an_ascent_that_leaves_the_boundarys_rows_takes_more():
    data = logit_frame(25_000)
    problem = Problem.whitened(Sample.of(data[["x1", "x2", "x3"]].to_numpy(), data.y), 0.2)
    kernel, start = KERNELS["gaussian"], Rule(np.array([0.6, 0.0, 0.8]), -1.0)
    near, converged = ascend_near(problem, kernel, 0.15, start, 1e-6, kernel.reach * 0.15)
    whole = ascend(problem.all_rows, kernel, 0.15, start)[0]
    assert converged and len(near.rows.w) < 25_000
    np.testing.assert_allclose(near.direction, whole.direction, atol=1e-3)
