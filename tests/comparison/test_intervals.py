"""Intervals against textbook formulas, and where they must be withheld."""

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from frames import FORMULA, logit_frame
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn.model_selection import KFold, LeaveOneOut, PredefinedSplit

import tdisc
from tdisc import metrics
from tdisc.comparison.figures import Judge, excess, standings
from tdisc.comparison.holdout import ranked
from tdisc.comparison.intervals import Clusters
from tdisc.comparison.ranks import HeldOut, Ranks

quick = settings(derandomize=True, deadline=None, max_examples=40)


def judge_of(gain, *groups, binary=False):
    return Judge(gain, np.full(len(gain), 1 / len(gain)), Clusters(groups), binary)


@quick
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 4)), min_size=2), st.floats(0.02, 0.98))
def test_ranks_select_as_the_metric_does(rows, tau):
    score, w = np.array(rows, dtype=float).T
    expected = metrics.selection(score, tau, w)
    np.testing.assert_allclose(Ranks.of(score, w).selection(tau), expected, atol=1e-9)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(2, 400), st.integers(0, 3), st.floats(0.001, 0.999))
def test_the_cut_is_the_least_rank_at_which_the_held_out_rows_hold_tau(seed, n, digits, tau):
    rng = np.random.default_rng(seed)
    w, first = rng.dirichlet(np.ones(n)), rng.random(n) < 0.5
    a, b = (Ranks.of((rng.normal(size=n) + k * first).round(digits), w) for k in (seed % 4, 0))
    ranks = Ranks(np.where(first, a.above, b.above), np.where(first, a.tied, b.tied))
    cut = HeldOut(ranks, [a, b]).cut(tau, w)
    assert w @ ranks.selection(cut) == pytest.approx(tau, abs=1e-10)
    assert w @ ranks.selection(cut - 1e-7) < tau - 1e-13


@pytest.mark.parametrize("hits", [0, 1, 4, 5])
def test_a_handful_of_rows_gets_about_the_exact_binomial_interval(hits):
    found = judge_of(1.0 * (np.arange(5) < hits), binary=True).overall.interval(0.05)
    exact = stats.binomtest(hits, 5).proportion_ci()
    assert found[0] <= exact.low + 1e-9 and found[1] >= exact.high - 1e-9
    np.testing.assert_allclose(found, exact, atol=0.08)


def test_the_error_is_the_delete_one_cluster_jackknife():
    rng = np.random.default_rng(0)
    gain, groups = rng.normal(size=200), rng.integers(7, size=200)
    left_out = np.array([gain[groups != g].mean() for g in range(7)])
    figure = judge_of(gain, groups).overall
    expected = (1 - 1 / figure.units) * np.sum((left_out - gain.mean()) ** 2)
    assert figure.error**2 == pytest.approx(expected)
    assert figure.units == pytest.approx(200**2 / np.sum(np.bincount(groups) ** 2))


def test_two_way_errors_match_statsmodels_on_a_balanced_panel():
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(3000), 50)
    gain = rng.normal(size=60)[firm] + rng.normal(size=50)[year] + rng.normal(size=3000)
    ols = sm.OLS(gain, np.ones(3000)).fit(
        cov_type="cluster", cov_kwds={"groups": np.c_[firm, year]}
    )
    assert judge_of(gain, year, firm).overall.error == pytest.approx(ols.bse[0], rel=1e-3)


@quick
@given(st.integers(0, 10_000), st.sampled_from([0.01, 0.05, 0.3]))
def test_a_pvalue_is_small_exactly_when_its_interval_leaves_out_zero(seed, alpha):
    rng = np.random.default_rng(seed)
    scores = {"a": rng.normal(size=200), "b": rng.normal(size=200)}
    judge = judge_of(rng.lognormal(rng.normal() * scores["a"] / 2))
    found = standings(judge, ranked(scores, judge), "b", 0.2)["a"]
    for figure in (found["difference"], excess(found, judge)):
        assert (figure.pvalue() < alpha) == (np.prod(figure.interval(alpha)) > 0)


def test_intervals_for_a_heavy_tailed_mean_cover():
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        judge = judge_of(rng.lognormal(0, 1.5, 400))
        found = standings(judge, ranked({"": rng.random(400)}, judge), "", 0.1)[""]
        lower, upper = found["value"].interval(0.05)
        covered.append(lower < np.exp(1.5**2 / 2) < upper)
    assert np.mean(covered) > 0.92


def test_five_clusters_get_wide_intervals_and_two_get_a_reason():
    frame = logit_frame(2000)
    five, two = (
        tdisc.fit(FORMULA, frame.assign(g=frame.index % count), method="lda", groups="g")
        for count in (5, 2)
    )
    assert five.cross_validate().upper - five.cross_validate().lower > 0.1
    assert five.cross_validate().pvalue > 0.05
    found = two.cross_validate()
    assert (
        found.precision > 0.5 and np.isnan([found.lower, found.pvalue, found.excess_pvalue]).all()
    )
    assert "too few clusters" in found.as_text() and "cannot be tested" in found.verdict()


def test_leaving_one_row_out_selects_the_top_of_all_rows():
    res = tdisc.fit(FORMULA, logit_frame(200), method="lda", tau=0.025)
    found = res.cross_validate(LeaveOneOut())
    assert found.precision == pytest.approx(res.precision, abs=0.21)
    assert found.upper - found.lower > 0.4 and found.auc > 0.7


def test_a_regressor_that_varies_only_between_clusters():
    rng, g = np.random.default_rng(0), np.arange(3000) // 100
    x = rng.normal(size=30)[g]
    frame = pd.DataFrame({"x": x, "g": g, "y": rng.random(3000) < expit(1.5 * x - 1.5)})
    res = tdisc.fit("y ~ x", frame, method="lda", groups="g")
    assert res.cross_validate().precision == pytest.approx(res.precision)


def test_a_splitter_made_for_the_whole_frame_survives_dropped_rows():
    frame, labels = logit_frame(600), np.arange(600) % 3
    res = tdisc.fit(FORMULA, frame.assign(x1=frame.x1.mask(frame.index < 7)), method="lda")
    expected = res.cross_validate(labels).frame
    pd.testing.assert_frame_equal(res.cross_validate(PredefinedSplit(labels)).frame, expected)
    pd.testing.assert_frame_equal(res.cross_validate(PredefinedSplit(labels[7:])).frame, expected)


def test_a_splitter_that_parts_clusters_is_refused():
    res = tdisc.fit(FORMULA, logit_frame(600), method="lda", groups="g")
    with pytest.raises(tdisc.TdiscError, match="clusters that it trains on"):
        res.cross_validate(KFold(7))


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_the_backend_changes_no_number(backend):
    res = tdisc.fit(FORMULA, logit_frame(300), method="lda")
    with joblib.parallel_config(backend, n_jobs=2):
        found = tdisc.compare(res)
    pd.testing.assert_frame_equal(found.frame, res.cross_validate().frame)


def test_folds_are_drawn_more_often_when_the_verdict_is_close(monkeypatch):
    res = tdisc.fit(FORMULA, logit_frame(300), method="qda")
    clear = tdisc.compare(res)
    monkeypatch.setattr("tdisc.comparison.crossval.LEVEL", clear.pvalue)
    assert tdisc.compare(res).repeats > clear.repeats > 1


def test_a_very_large_sample_is_tested_whole_with_two_thinned_folds():
    res = tdisc.fit(FORMULA, logit_frame(400_000), method="lda")
    found = res.cross_validate()
    assert (found.folds, found.nobs) == (2, 400_000) and "100,000" in found.procedure
    assert found.precision == pytest.approx(res.precision, abs=0.002)


@quick
@given(st.integers(12, 200), st.floats(0.1, 0.9))
def test_a_rule_that_ties_every_row_is_no_better_than_random(n, tau):
    judge = judge_of(np.random.default_rng(n).lognormal(size=n))
    found = standings(judge, ranked({"": np.zeros(n)}, judge), "", tau)[""]
    assert excess(found, judge).pvalue() > 0.99
