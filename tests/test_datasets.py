import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import randhie

from tdisc import TdiscError, datasets
from tdisc.population import EXAMPLE1


def test_stored_examples_are_the_seeded_draws():
    pd.testing.assert_frame_equal(datasets.load_example1(), datasets.example1(), atol=1e-6)
    pd.testing.assert_frame_equal(datasets.load_example2(), datasets.example2(), atol=1e-6)


def test_randhie_is_statsmodels_copy_with_an_outcome():
    frame = datasets.load_randhie()
    pd.testing.assert_frame_equal(frame.drop(columns="frequent"), randhie.load_pandas().data)
    assert frame.frequent.equals((frame.mdvis >= 10).astype(int))


@pytest.mark.parametrize("n", [20, 1000, 6000, 12_340])
@pytest.mark.parametrize("simulate", [datasets.example1, datasets.example2])
def test_one_row_in_twenty_is_positive(simulate, n):
    frame = simulate(n, seed=n)
    assert (len(frame), frame.y.sum()) == (n, n // 20)


def test_draws_have_the_papers_moments():
    centers, sizes = np.array([[-1, -1], [9, 9], [10, 4]]), [110, 90, 100]
    between = np.cov(centers.T, fweights=sizes, ddof=0)
    one, two = datasets.example1(400_000), datasets.example2(400_000)
    for frame, y, mean, cov in [
        (one, 1, np.average(centers, axis=0, weights=sizes), between + 3 * np.eye(2)),
        (one, 0, [4, 4], 10 * np.eye(2)),
        (two, 1, [1, 7], 3 * np.eye(2)),
        (two, 0, [4, 2], 10 * np.eye(2)),
    ]:
        x = frame.loc[frame.y == y, ["x1", "x2"]]
        np.testing.assert_allclose(x.mean(), mean, atol=0.05)
        np.testing.assert_allclose(x.cov(), cov, atol=0.1, rtol=0.02)


def test_a_seed_fixes_the_draw_and_rows_are_shuffled():
    assert datasets.example1(seed=3).equals(datasets.example1(seed=3))
    assert not datasets.example1(seed=3).equals(datasets.example1(seed=4))
    assert 100 < datasets.example1().y[:3000].sum() < 200


def test_every_seed_draws_from_the_same_rotated_population():
    best = EXAMPLE1.with_noise(3, rotate=True).best_half_space()
    assert np.abs(best.direction[2:]).max() > 0.1
    for seed in (1, 2):
        frame = datasets.example1(200_000, seed, noise_columns=3, rotate=True)
        assert frame.y[best.contains(frame)].mean() == pytest.approx(0.255, abs=0.008)


@pytest.mark.parametrize("options", [{"n": 0}, {"n": 1.5}, {"seed": -1}, {"noise_columns": -1}])
def test_bad_arguments_are_refused(options):
    with pytest.raises(TdiscError, match="whole number"):
        datasets.example1(**options)
