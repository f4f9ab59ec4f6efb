import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

import tdisc
from tdisc import TdiscError
from tdisc.population import EXAMPLE1, EXAMPLE2, NormalMixture
from tdisc.population.search import Components, profile


def random_mixture(seed, p, components=5):
    rng = np.random.default_rng(seed)
    roots = rng.normal(size=(components, p, p))
    return NormalMixture(
        shares=np.r_[5, 5, rng.uniform(0.2, 1, components - 2)],
        means=rng.normal(size=(components, p)) * 3,
        covs=roots @ roots.transpose(0, 2, 1) + 0.05 * np.eye(p),
        labels=np.arange(components) >= 2,
    )


def parts_of(mixture):
    return Components(mixture.shares, mixture.means, mixture.covs, mixture.labels)


def along(degrees):
    return np.transpose([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


@pytest.mark.parametrize(
    ("mixture", "peaks", "threshold"),
    [(EXAMPLE1, [(19.1, 0.2550), (-135.0, 0.1733)], 9.566), (EXAMPLE2, [(121.0, 0.3671)], 4.402)],
)
def test_local_maxima_of_the_examples(mixture, peaks, threshold):
    found = mixture.local_half_spaces(0.1)
    assert [(round(x.angle, 1), round(x.precision, 4)) for x in found] == peaks
    assert mixture.half_space(along(peaks[0][0])).threshold == pytest.approx(threshold, abs=1e-3)


@pytest.mark.parametrize("mixture", [EXAMPLE1, EXAMPLE2])
def test_best_set_against_a_fine_lattice(mixture):
    axis = np.arange(-14, 22, 0.05)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    densities = [
        share * multivariate_normal(mean, cov).pdf(points)
        for share, mean, cov in zip(mixture.shares, mixture.means, mixture.covs, strict=True)
    ]
    mass, positive = np.sum(densities, axis=0), mixture.labels @ np.array(densities)
    order = np.argsort(-positive / mass)
    top = order[np.cumsum(mass[order]) <= 0.1 * mass.sum()]
    best = mixture.best_set(0.1)
    assert best.precision == pytest.approx(positive[top].sum() / mass[top].sum(), abs=5e-4)
    assert mass[best.contains(points)].sum() / mass.sum() == pytest.approx(0.1, abs=5e-4)
    np.testing.assert_allclose(mixture.probability(points[::997]), (positive / mass)[::997])


def test_half_space_against_simulation():
    mixture = random_mixture(0, 4)
    frame, space = mixture.sample(400_000), mixture.half_space([1, -2, 0, 3], tau=0.2)
    inside = space.contains(frame)
    assert inside.mean() == pytest.approx(0.2, abs=0.003)
    assert frame.y[inside].mean() == pytest.approx(space.precision, abs=0.005)


def test_half_space_with_a_given_threshold():
    space = EXAMPLE2.half_space([0, 2], threshold=14)
    ones, zeros = 0.05 * 0.5, 0.95 * norm.sf(7, 2, np.sqrt(10))
    assert (space.share, space.precision) == pytest.approx((ones + zeros, ones / (ones + zeros)))


def test_gradient_against_finite_differences():
    parts, a = parts_of(random_mixture(1, 4)), np.array([[0.3, -1.0, 0.5, 2.0]])
    up, down = (profile(parts, a + sign * 1e-6 * np.eye(4), 0.1)[1] for sign in (1, -1))
    np.testing.assert_allclose(profile(parts, a, 0.1)[2][0], (up - down) / 2e-6, atol=1e-7)


def test_with_equal_covariances_fishers_rule_is_the_best_set():
    cov = random_mixture(2, 3).covs[0]
    mixture = NormalMixture([0.8, 0.2], [[0, 0, 0], [1, 2, -1]], [cov, cov], [0, 1])
    fisher, best = np.linalg.solve(cov, [1, 2, -1]), mixture.best_half_space(0.25)
    np.testing.assert_allclose(best.direction, fisher / np.linalg.norm(fisher), atol=1e-5)
    assert mixture.best_set(0.25).precision == pytest.approx(best.precision, abs=1e-3)


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.integers(0, 10_000), st.sampled_from([0.02, 0.1, 0.4]))
def test_the_search_finds_a_planar_optimum_hidden_in_ten_columns(seed, tau):
    flat = random_mixture(seed, 2)
    swept = profile(parts_of(flat), along(np.arange(0, 360, 0.1)), tau)[1].max()
    mixing = np.random.default_rng(seed).normal(size=(10, 10)) * np.logspace(-3, 3, 10)
    hidden = flat.with_noise(8).transformed(mixing)
    assert flat.best_half_space(tau).precision == pytest.approx(swept, abs=1e-4)
    assert hidden.best_half_space(tau).precision >= swept - 1e-6


def test_one_column():
    mixture = NormalMixture([9, 1], [0, -2], [1, 1], [0, 1])
    assert mixture.best_half_space().direction.tolist() == [-1]


def test_a_fit_is_scored_by_its_coefficients_or_its_predictions():
    fitted = tdisc.fit("y ~ x2 + x1", tdisc.datasets.example2(), method="lda")
    exact = EXAMPLE2.precision(fitted.params)
    assert exact == EXAMPLE2.precision(fitted.params.to_numpy()[::-1])
    assert EXAMPLE2.precision(fitted.predict) == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shares": [1]}, "each component"),
        ({"means": [[0, 0], [1]]}, "each component"),
        ({"shares": [1, -1]}, "positive"),
        ({"labels": [1, 1]}, "both classes"),
        ({"covs": [1, [[1, 2], [2, 1]]]}, "positive definite"),
    ],
)
def test_bad_mixtures_are_refused(change, message):
    valid = {"shares": [1, 1], "means": [[0, 0], [1, 1]], "covs": [1, 1], "labels": [0, 1]}
    with pytest.raises(TdiscError, match=message):
        NormalMixture(**valid | change)


@pytest.mark.parametrize(
    "rule", [[0, 0], [1, 2, 3], pd.Series({"age": 1.0}), lambda frame: frame.x1[:5]]
)
def test_bad_rules_are_refused(rule):
    with pytest.raises(TdiscError):
        EXAMPLE1.precision(rule)


def test_an_empty_half_space_and_a_misshapen_map_are_refused():
    with pytest.raises(TdiscError, match="Nothing lies beyond"):
        EXAMPLE1.half_space([1, 0], threshold=1e6)
    with pytest.raises(TdiscError, match="must have 2 rows"):
        EXAMPLE1.transformed(np.eye(3))
