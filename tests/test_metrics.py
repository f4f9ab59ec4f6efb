from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from tdisc import TdiscError, metrics, precision_at, value_at

quick = settings(derandomize=True, deadline=None, max_examples=80)
row = st.tuples(st.integers(0, 1), st.integers(0, 3), st.integers(1, 4))
shares = st.floats(0.02, 0.98)


@quick
@given(st.lists(row, min_size=2, max_size=6), st.data())
def test_precision_is_the_mean_over_all_ways_to_break_ties(rows, data):
    y, score, _ = np.array(rows).T
    k = data.draw(st.integers(1, len(y) - 1))
    orders = (np.array(order) for order in permutations(range(len(y))))
    every = [y[o][np.argsort(-score[o], kind="stable")[:k]].mean() for o in orders]
    assert precision_at(y, score, k / len(y)) == pytest.approx(np.mean(every))


@quick
@given(st.lists(row, min_size=2, max_size=40), shares)
def test_weights_equal_repeated_rows_at_any_scale(rows, tau):
    y, score, w = np.array(rows).T
    repeated = precision_at(np.repeat(y, w), np.repeat(score, w), tau)
    assert precision_at(y, score, tau, w * 1e-3) == pytest.approx(repeated)


@quick
@given(st.lists(row, min_size=2, max_size=40), shares)
def test_the_selection_holds_exactly_the_share(rows, tau):
    _, score, w = np.array(rows, dtype=float).T
    assert w @ metrics.selection(score, tau, w) == pytest.approx(tau * w.sum())


def test_seven_percent_of_a_hundred_is_seven():
    assert metrics.threshold(np.arange(100.0), 0.07, np.ones(100)) == 93


def test_auc_matches_scikit_learn_with_ties_and_weights():
    rng = np.random.default_rng(0)
    y, score, w = rng.integers(0, 2, 300), rng.integers(0, 9, 300), rng.random(300)
    assert metrics.auc(y, score, w) == pytest.approx(roc_auc_score(y, score, sample_weight=w))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 1], [1, 2], 10), "between 0 and 1"),
        (([0, 2], [1, 2], 0.5), "only 0 and 1"),
        (([0, 1], [1, np.nan], 0.5), "missing"),
        (([0, 1], [1, 2, 3], 0.5), "lengths differ"),
        (([0, 1], [[1, 2], [3, 4]], 0.5), "shape"),
        ((["a", "b"], [1, 2], 0.5), "numbers"),
        (([0, 1], [1, 2], 0.5, [1, -1]), "negative"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(TdiscError, match=cause):
        precision_at(*arguments)


@quick
@given(st.lists(row, min_size=2, max_size=40), shares)
def test_a_cost_splits_a_row_into_that_many_equal_parts(rows, tau):
    y, score, cost = np.array(rows).T
    parts = value_at(np.repeat((7 * y - 2) / cost, cost), np.repeat(score, cost), tau)
    assert value_at(7 * y - 2, score, tau, cost=cost) == pytest.approx(parts, abs=1e-9)


@pytest.mark.parametrize(
    ("y", "cost", "cause"),
    [([1, 2], [1, 0], "cost must be positive"), ([1, np.inf], None, "finite")],
)
def test_bad_amounts_and_costs_are_refused(y, cost, cause):
    with pytest.raises(TdiscError, match=cause):
        value_at(y, [1, 2], 0.5, cost=cost)
