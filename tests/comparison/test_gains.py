import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdisc import TdiscError
from tdisc.comparison.gains import gains_table as table_of
from tdisc.core.sample import Sample
from tdisc.metrics import precision_at, threshold, value_at


def gains_table(y, score, w, bins=10, **kind):
    return table_of(Sample.of(score[:, None], y, w, **kind), score, bins)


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


def test_bins_of_equal_cost_agree_with_the_metric():
    rng = np.random.default_rng(0)
    y, score, cost = rng.lognormal(size=(3, 300))
    table = gains_table(y, score, np.ones(300), 4, amount=True, cost=cost)
    expected = [value_at(y, score, share, cost=cost) for share in (0.25, 0.5, 0.75)]
    np.testing.assert_allclose(table.cumulative_value, [*expected, y.sum() / cost.sum()])
    np.testing.assert_allclose(table[["rows", "cost", "total"]].sum(), [300, cost.sum(), y.sum()])
