import numpy as np
import pytest

from tdisc.core.sample import Sample


def weights(column):
    return Sample.of(column[:, None], np.arange(len(column)) % 2).tame_w


@pytest.mark.parametrize(("n", "codes"), [(30, 1), (3000, 1), (3000, 10), (100_000, 3)])
def test_a_few_absurd_values_lose_their_weight_and_the_others_keep_theirs(n, codes):
    column = np.random.default_rng(0).normal(size=n)
    column[:codes] = 1e6
    assert weights(column)[:codes].max() < 1e-12
    assert weights(column)[codes:].min() == 1


def test_the_largest_hundredth_of_a_column_keeps_its_weight():
    column = np.random.default_rng(0).uniform(1, 2, 3000)
    column[:30] *= 1e4
    assert weights(column).min() == 1


def test_a_rare_dummy_is_not_far():
    assert weights((np.arange(3000) < 2) * 1.0).min() == 1
