"""The fast pair sums against all pairs, and the derivatives against finite differences."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from tdisc.core.sample import Sample
from tdisc.methods.gauc import Gauc
from tdisc.methods.gauc.classes import Classes
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.density import Density, LogDensity
from tdisc.methods.gauc.efficiency import VarianceTerms
from tdisc.methods.gauc.pairs import Pairs
from tdisc.methods.gauc.utilities import Line, SmoothStep, Supplied
from tdisc.numerics.sphere import unit


def normal_cdf(sigma):
    def derivatives(w):
        density = norm.pdf(w / sigma) / sigma
        return norm.cdf(w / sigma), density, -w / sigma**2 * density

    return SmoothStep(sigma), derivatives


def tanh_derivatives(w):
    t = np.tanh(w)
    return t, 1 - t**2, -2 * t * (1 - t**2)


UTILITIES = {
    "wide step": normal_cdf(0.3),
    "narrow step": normal_cdf(0.01),
    "line": (Line(), lambda w: (w, np.ones_like(w), np.zeros_like(w))),
    "tanh": (Supplied(np.tanh), tanh_derivatives),
    "cubic": (Supplied(lambda w: w - w**3), lambda w: (w - w**3, 1 - 3 * w**2, -6 * w)),
}


def draw(seed, ties=False, weights=False, outlier=0.0, n=240):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3))
    x[:, 0] = np.exp(0.4 * x[:, 0])
    y = rng.logistic(size=n) < x @ [2, 1, -0.5] - 3
    w = rng.uniform(0.2, 3, n) if weights else np.ones(n)
    x = np.round(2 * x) if ties else x
    if outlier:
        x[0, 1] = outlier
        w[0] *= 1e-10 if weights else 1  # so light that S does not rein its score in
    return Sample.of(x, y, w)


def all_pairs(classes, direction):
    """Each pair's whitened difference, w and weight; negatives along the second axis."""
    z = classes.moments.whiten(classes.sample.x)
    negatives, positives = classes.members
    d = z[positives, None] - z[negatives]
    return d, d @ direction, np.outer(classes.share[positives], classes.share[negatives])


def assert_close(fast, slow):
    assert np.abs(fast - slow).max() <= 1e-4 * np.abs(slow).max() + 1e-12


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.integers(0, 10**6),
    st.sampled_from(list(UTILITIES)),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0.0, 1e3, -1e6]),
)
def test_value_gradient_and_hessian_equal_all_pairs(seed, name, ties, weights, outlier):
    utility, derivatives = UTILITIES[name]
    classes = Classes.of(draw(seed, ties, weights, outlier))
    direction = unit(np.random.default_rng(seed).normal(size=3))
    fast = Criterion(classes, utility, direction)
    d, w, weight = all_pairs(classes, direction)
    value, slope, bend = derivatives(w)
    assert_close(fast.value, np.sum(weight * value))
    assert_close(fast.gradient, np.einsum("ij,ijk->k", weight * slope, d))
    assert_close(fast.hessian, np.einsum("ij,ijk,ijl->kl", weight * bend, d, d))


def test_a_far_outlier_does_not_lengthen_the_grid():
    rng = np.random.default_rng(0)
    score = np.r_[1e9, rng.normal(size=398), 1e9 + 0.05]  # the two far rows meet each other
    members = np.arange(200), np.arange(200, 400)
    utility, derivatives = normal_cdf(0.1)
    pairs = Pairs(score, members, np.full(400, 1 / 200), utility.step)
    assert len(pairs.nodes) < 2_000
    slope = derivatives(score[200:, None] - score[:200])[1]
    fast = pairs.stencil @ pairs.against(utility.kernels(pairs)[1])
    assert_close(fast, np.r_[slope.mean(axis=0), slope.mean(axis=1)])


def test_whitening_uses_the_sum_of_the_class_covariances():
    sample = draw(1, weights=True)
    expected = sum(
        np.cov(sample.x[rows].T, aweights=sample.w[rows], ddof=0)
        for rows in (sample.y == 0, sample.y == 1)
    )
    np.testing.assert_allclose(Classes.of(sample).moments.cov, expected, atol=1e-8)


def test_the_density_is_the_kernel_estimate_over_all_pairs():
    classes = Classes.of(draw(2, ties=True, weights=True, n=100))
    _, w, weight = all_pairs(classes, classes.fisher)
    density = Density(classes.pairs(classes.fisher, 0.02), 0.2)
    slow = norm.pdf(density.grid[::7, None], w.ravel(), 0.2) @ weight.ravel()
    assert_close(density.f[::7], slow)


@pytest.mark.parametrize("name", ["wide step", "tanh"])
def test_c_u_is_the_posters_formula(name):
    utility, derivatives = UTILITIES[name]
    classes = Classes.of(draw(3, weights=True))
    _, w, weight = all_pairs(classes, classes.fisher)
    _, slope, bend = derivatives(w)
    share1, share0 = weight.sum(axis=1), weight.sum(axis=0)
    rho, m, mean_slope = (np.sum(weight * values) for values in (w, slope * w, slope))
    squares = share1 @ (slope @ share0) ** 2 + share0 @ (share1 @ slope) ** 2
    expected = (squares + 2 * rho * m * mean_slope - m**2) / (np.sum(weight * bend) - m) ** 2
    here = Criterion(classes, utility, classes.fisher)
    assert_close(VarianceTerms.single(here.pairs, here.kernels).c_u(), expected)


@pytest.mark.parametrize("tilt", [1, 2])
def test_derivatives_follow_the_density_as_it_moves(tilt):
    classes, utility = Classes.of(draw(4, weights=True)), LogDensity(0.2, tilt)
    here = Criterion(classes, utility, classes.fisher)
    for k, tangent in enumerate(here.tangents.T):
        up, down = (
            Criterion(classes, utility, unit(here.direction + step * tangent))
            for step in (1e-3, -1e-3)
        )
        assert (up.value - down.value) / 2e-3 == pytest.approx(here.ascent @ tangent, abs=1e-5)
        np.testing.assert_allclose(
            (down.ascent - up.ascent) @ here.tangents / 2e-3,
            (here.tangents.T @ here.curvature @ here.tangents)[k],
            atol=1e-4,
        )


@pytest.mark.parametrize("u", ["linear", "auc", "upper", "approx", np.tanh])
def test_influence_values_are_the_derivatives_in_the_weights(u):
    sample = draw(5, weights=True, n=400)  # skewed, so that (A) fails
    estimate, classes = Gauc(u).fit(sample, 0.1, 0), Classes.of(sample)
    (equations,) = estimate.equations(sample, "HC0")
    change = 1e-4 * np.random.default_rng(0).normal(size=sample.n)
    up, down = (
        estimate.solution.moved_to(Classes.of(Sample.of(sample.x, sample.y, w)), 1e-11).position
        for w in (sample.w * (1 + change), sample.w * (1 - change))
    )
    moved, coef = (up.coef - down.coef) / 2, estimate.scorer.coef
    moved -= coef * (coef @ classes.moments.cov @ moved)
    predicted = equations.bread[1:] @ (change @ equations.rows(slice(None)))
    assert np.abs(predicted - moved).max() < 1e-3 * np.abs(moved).max()
