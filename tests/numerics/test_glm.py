import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from tdisc.core.sample import Sample
from tdisc.numerics.families import GAUSSIAN, LOGISTIC, POISSON, PROBIT
from tdisc.numerics.glm import Glm

PEERS = {LOGISTIC: sm.Logit, PROBIT: sm.Probit, POISSON: sm.Poisson, GAUSSIAN: sm.OLS}


def draw(n=400, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3)) * [1, 1e4, 1] + [0, 0, 2000]
    return Sample.of(x, rng.random(n) < 1 / (1 + np.exp(-x[:, 0])), rng.uniform(0.5, 2, n))


@pytest.mark.parametrize("family", PEERS, ids=lambda family: type(family).__name__)
def test_the_solution_and_its_information_equal_statsmodels(family):
    sample = draw()
    point, converged = Glm(sample.matrix, sample.y, np.ones(sample.n), family).fit(tolerance=1e-16)
    peer = PEERS[family](sample.y, sm.add_constant(sample.x)).fit(disp=False)
    assert converged
    np.testing.assert_allclose(sample.matrix.uncentered(point.theta), peer.params, rtol=1e-6)
    np.testing.assert_allclose(point.inverse[1:, 1:], peer.normalized_cov_params[1:, 1:], rtol=1e-5)


@pytest.mark.parametrize("family", PEERS, ids=lambda family: type(family).__name__)
def test_the_derivatives_equal_finite_differences(family):
    y, index, step = np.array([0.0, 1, 0, 1]), np.array([-2, -1, 0.5, 3]), 1e-4
    below, at, above = (family.loss(y, index + shift) for shift in (-step, 0, step))
    slope, bend = family.derivatives(y, index)
    np.testing.assert_allclose(slope, (below - above) / (2 * step), rtol=1e-6)
    np.testing.assert_allclose(bend, (below - 2 * at + above) / step**2, rtol=1e-5)
    swing = family.derivatives(np.ones(4), index)[0] - family.derivatives(np.zeros(4), index)[0]
    np.testing.assert_allclose(family.lever(index), swing)


def test_a_ridge_and_an_offset_give_the_closed_form():
    sample, ridge = draw(), np.array([0, 30.0, 5e9, 100])
    x, offset = sample.matrix @ np.eye(4), np.sin(np.arange(sample.n))
    point, _ = Glm(sample.matrix, sample.y, sample.w, GAUSSIAN, offset, ridge).fit()
    weighted = x.T * sample.w
    expected = np.linalg.solve(weighted @ x + np.diag(ridge), weighted @ (sample.y - offset))
    np.testing.assert_allclose(point.theta, expected, rtol=1e-8)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(5, 5000), st.integers(0, 99))
def test_the_matrixs_products_equal_those_of_the_array(n, seed):
    sample, rng = draw(n, seed), np.random.default_rng(seed)
    matrix, w, groups = sample.matrix, rng.normal(size=n), np.arange(n) % 3
    x = np.column_stack([np.ones(n), sample.x - matrix.center])
    form, thetas = rng.normal(size=(4, 4)), rng.normal(size=(3, 4))
    for got, expected in [
        (matrix @ form, x @ form),
        (matrix[np.flatnonzero(groups == 1)] @ form[0], x[groups == 1] @ form[0]),
        (matrix.sums(w), w @ x),
        (matrix.gram(w), (x.T * w) @ x),
        (matrix.quadratic(form), ((x @ form) * x).sum(axis=1)),
        (matrix.group_sums(w, groups), [w[groups == g] @ x[groups == g] for g in range(3)]),
        (matrix.group_products(thetas, groups), (x * thetas[groups]).sum(axis=1)),
    ]:
        np.testing.assert_allclose(got, expected, rtol=1e-8, atol=1e-6)
