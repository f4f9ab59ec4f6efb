import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdisc import TdiscError
from tdisc.comparison.gains import gains_table
from tdisc.metrics import precision_at, threshold


def test_deciles_equal_a_groupby_when_nothing_is_tied():
    rng = np.random.default_rng(0)
    score = rng.normal(size=1000)
    frame = pd.DataFrame({"score": score, "y": 1.0 * (score + rng.normal(size=1000) > 1)})
    deciles = frame.groupby(10 - pd.qcut(score, 10, labels=False))
    table = gains_table(frame.y.to_numpy(), score, np.ones(1000))
    np.testing.assert_allclose(table.positives, deciles.y.sum(), atol=1e-9)
    np.testing.assert_allclose(table.lift, deciles.y.mean() / frame.y.mean(), atol=1e-9)
    np.testing.assert_array_equal(table.min_score, deciles.score.min())
    np.testing.assert_array_equal(table.max_score, deciles.score.max())
    negatives = (100 - deciles.y.sum()).cumsum() / (1 - frame.y).sum()
    np.testing.assert_allclose(table.ks, table.gain - negatives, atol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10_000), st.integers(1, 12), st.integers(2, 10))
def test_ties_and_weights_agree_with_the_metric_in_any_row_order(seed, levels, bins):
    rng = np.random.default_rng(seed)
    y, score = np.r_[0.0, 1, rng.random(38) < 0.3], 1.0 * rng.integers(levels, size=40)
    w = rng.uniform(0.2, 3, 40)
    table = gains_table(y, score, w, bins)
    for row in table.iloc[:-1].itertuples():
        assert row.cumulative_precision == pytest.approx(precision_at(y, score, row.share, w))
        assert row.min_score == threshold(score, row.share, w)
    order = rng.permutation(40)
    pd.testing.assert_frame_equal(table, gains_table(y[order], score[order], w[order], bins))


@pytest.mark.parametrize(
    ("y", "bins", "message"),
    [([0, 1], 0, "whole number"), ([0, 1], 3, "fewer bins"), ([0, 0], 2, "one outcome")],
)
def test_refusals(y, bins, message):
    with pytest.raises(TdiscError, match=message):
        gains_table(np.array(y), np.arange(2.0), np.ones(2), bins)
