import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdisc.numerics.arrays import bordered_gram
from tdisc.numerics.bands import Band, Banded
from tdisc.numerics.cholesky import independent_factor, invert_upper, jittered_inverse
from tdisc.numerics.moments import Moments
from tdisc.numerics.sparse import matrix_of, moments_of

quick = settings(max_examples=25, deadline=None, derandomize=True)


@quick
@given(st.integers(1, 200), st.integers(0, 99))
def test_inverses_by_halves_equal_numpys(size, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(3 * size, size))
    gram, units = x.T @ x, 10.0 ** rng.integers(-6, 7, size)
    upper = np.linalg.cholesky(gram).T
    inverse = invert_upper(upper.copy())
    np.testing.assert_allclose(inverse @ upper, np.eye(size), atol=1e-10)
    assert not np.tril(inverse, -1).any()
    scaled = gram * np.outer(units, units)
    found = jittered_inverse(scaled, scaled.diagonal()) * np.outer(units, units)
    np.testing.assert_allclose(found, np.linalg.inv(gram), rtol=1e-8, atol=1e-11)


def test_the_factor_skips_columns_that_earlier_ones_explain():
    x = np.random.default_rng(0).normal(size=(400, 150))
    x[:, 70] = x[:, 3] - x[:, 69]
    x[:, 149] = x[:, 70] + x[:, 100]
    correlation = np.corrcoef(x.T)
    kept, factor = independent_factor(correlation, 1e-11)
    assert list(np.setdiff1d(range(150), kept)) == [70, 149]
    np.testing.assert_allclose(factor @ factor.T, correlation[np.ix_(kept, kept)], atol=1e-10)


@quick
@given(st.integers(3, 40), st.integers(0, 99))
def test_a_year_and_its_square_leave_room_for_two_dummies_fewer(span, seed):
    year = np.random.default_rng(seed).integers(span, size=3000) + 2000.0
    x = np.column_stack([year, year**2, (year - 2000) ** 2, year[:, None] == np.unique(year)[1:]])
    assert list(Moments.of(x, np.ones(3000)).independent) == [0, 1, *range(3, span)]


def test_a_gram_matrix_takes_weights_of_either_sign():
    rng = np.random.default_rng(0)
    x, w, center = rng.normal(size=(9000, 90)), rng.normal(size=9000), rng.normal(size=90)
    full = np.column_stack([np.ones(9000), x - center])
    np.testing.assert_allclose(bordered_gram(x, w, center), full.T * w @ full, atol=1e-9)


@quick
@given(st.floats(1e-100, 1e100), st.integers(0, 99))
def test_moments_keep_a_constant_exact_and_a_years_digits(constant, seed):
    rng = np.random.default_rng(seed)
    noise, w = rng.normal(size=500), rng.random(500)
    moments = Moments.of(np.column_stack([np.full(500, constant), 1e7 + noise]), w)
    assert (moments.mean[0], moments.sd[0]) == (constant, 0)
    assert moments.cov[1, 1] == pytest.approx(np.cov(noise, aweights=w, ddof=0), rel=1e-8)


@pytest.mark.parametrize("lowered", [0, 1.5])
@pytest.mark.parametrize("size", [30, -0.1, -30])
def test_a_sparse_sum_is_inverted_only_if_it_is_positive_definite(size, lowered):
    rng = np.random.default_rng(0)
    band = Band(np.arange(2, 41), rng.integers(40, size=2000), None, 2)
    x = Banded(np.asfortranarray(rng.normal(size=(2000, 2))), np.arange(2), (band,))
    matrix = matrix_of(x, moments_of(x, np.ones(2000)))
    gram, left = matrix.gram(np.ones(2000)), np.column_stack([rng.normal(size=42), np.eye(42)[1]])
    # With `lowered`, the sum may be definite though the Gram matrix is not.
    right = left * [size / 10, lowered * gram[1, 1]]
    gram[1, 1] *= 1 - lowered
    total = gram + left @ right.T
    if np.linalg.eigvalsh(total).min() > 0:
        found = matrix.invert_sum(gram, left, right)
        np.testing.assert_allclose(found, np.linalg.inv(total), atol=1e-9)
    else:
        assert size == -30
        with pytest.raises(np.linalg.LinAlgError):
            matrix.invert_sum(gram, left, right)
