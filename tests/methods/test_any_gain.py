"""The exact rule, the network and "auto" on amounts, costs and effects."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.test_exact_oracle import best_precision, small_problems
from methods.test_exact_proofs import prove

import tdisc
from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.methods import make_method
from tdisc.methods.auto import Auto
from tdisc.methods.exact import Exact
from tdisc.methods.halfspace.branch_and_bound import branch_and_bound
from tdisc.methods.halfspace.integer_program import solve_program
from tdisc.methods.halfspace.problem import Problem
from tdisc.methods.smoothing.rows import Problem as SmoothProblem
from tdisc.methods.smoothing.search import search

GAINS = {
    "signed": lambda rng, n: rng.normal(size=n),
    "negative": lambda rng, n: -1e6 - rng.integers(4, size=n),
    "heavy": lambda rng, n: 1e-6 * rng.pareto(0.8, n) * (rng.random(n) < 0.7),
}


def draw(mean, n=3000, seed=0, skewed=True):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 4))
    y = mean(x) * rng.lognormal(-0.5, 1, n) if skewed else mean(x) + rng.normal(size=n)
    return Sample.of(x, y, amount=True)


def share_of_best(scorer, mean):
    x = draw(mean, 20_000, seed=99).x
    found, best = (tdisc.value_at(mean(x), score, 0.1) for score in (scorer(x), mean(x)))
    return found / best


def saddle(x):
    return x[:, 0] * x[:, 1]


def bowl(x):
    return np.exp(0.8 * np.abs(x[:, 0]) + 0.3 * x[:, 1])


@pytest.mark.parametrize("kind", GAINS)
@settings(derandomize=True, deadline=None, max_examples=6)
@given(small_problems, st.sampled_from([0.15, 0.5, 0.8]))
def test_exact_equals_enumeration_with_any_gain_and_cost(kind, problem, tau):
    x, _, w, awkward = problem
    rng = np.random.default_rng(x.sum())
    y, cost = GAINS[kind](rng, len(x)), rng.integers(1, 3, len(x)) if kind == "signed" else None
    sample = Sample.of(awkward.x, y, w, amount=True, cost=cost).per_unit_cost()
    estimate, best = Exact().fit(sample, tau, 0), best_precision(x, sample.gain, sample.w, tau)
    reached = metrics.value(sample.gain, estimate.scorer(sample.x), tau, sample.w)
    assert estimate.certified
    assert [reached, estimate.bound] == pytest.approx([best, best], abs=1e-6 * np.ptp(y))


@pytest.mark.parametrize(("solver", "examples"), [(branch_and_bound, 20), (solve_program, 5)])
def test_each_proof_takes_signed_gains(solver, examples):
    @settings(derandomize=True, deadline=None, max_examples=examples)
    @given(small_problems, st.sampled_from([0.25, 0.7]))
    def check(drawn, tau):
        x, _, w, sample = drawn
        gain = np.random.default_rng(x.sum()).standard_t(2, len(x))
        problem = Problem.of(sample, gain, tau)
        solution = prove(solver, problem)
        assert solution.proven
        assert solution.value / problem.quota == pytest.approx(best_precision(x, gain, w, tau))

    check()


def test_an_unproven_bound_on_an_amount_is_true():
    sample = draw(bowl, n=150)
    sample = Sample.of(sample.x[:, :3], sample.y - 5, amount=True)
    optimum = Exact(time_limit=60).fit(sample, 0.3, 0)
    assert optimum.certified
    for seconds in (0, 0.05):
        found = Exact(time_limit=seconds).fit(sample, 0.3, 0)
        assert found.criterion - 1e-9 <= optimum.criterion <= found.bound + 1e-9


def test_the_search_ignores_the_gains_units():
    sample = draw(bowl, n=12_000)
    moved = Sample.of(sample.x, 1e-12 * sample.y - 1e-9, amount=True)
    first, second = (search(SmoothProblem.whitened(s, 0.1), 0)[0] for s in (sample, moved))
    assert first.a == pytest.approx(second.a, abs=1e-3)
    assert first.a[0] ** 2 > 0.7


@pytest.mark.parametrize("method", ["neural", "auto"])
@pytest.mark.parametrize(("mean", "skewed"), [(saddle, False), (bowl, True)])
def test_a_bent_mean_is_found_in_any_units(method, mean, skewed):
    sample, estimator = draw(mean, skewed=skewed), make_method(method)
    scorer = estimator.fit(sample, 0.1, 0).scorer
    assert share_of_best(scorer, mean) > 0.93
    scaled = estimator.fit(Sample.of(sample.x, sample.y * 1e-9, amount=True), 0.1, 0).scorer
    assert np.corrcoef(scaled(sample.x), scorer(sample.x))[0, 1] > 0.9999


@pytest.mark.parametrize("method", ["neural", "auto"])
def test_one_extreme_amount_wrecks_nothing(method):
    sample = draw(bowl)
    y = np.where(np.arange(sample.n) == sample.x[:, 3].argmax(), 1e12, sample.y)
    estimate = make_method(method).fit(Sample.of(sample.x, y, amount=True), 0.1, 0)
    assert share_of_best(estimate.scorer, bowl) > 0.93


def test_a_rare_tail_that_holds_the_money_is_not_capped_away():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 2))
    y = np.exp(x[:, 0]) + 2000 * ((x[:, 1] > 1.3) & (rng.random(5000) < 0.08))
    score = Auto().fit(Sample.of(x, y, amount=True), 0.1, 0).scorer(x)
    assert tdisc.precision_at(x[:, 1] > 1.3, score, 0.1) > 0.8


@pytest.mark.parametrize("floor", [-np.inf, 0])
def test_ols_is_usually_kept_where_its_ranking_is_right(floor):
    samples = [draw(lambda x: x[:, 0] - x[:, 1], 1000, seed, skewed=False) for seed in range(4)]
    fits = [Auto().fit(Sample.of(s.x, s.y.clip(floor), amount=True), 0.1, 0) for s in samples]
    assert sum(fit.shares == {"ols": 1} for fit in fits) >= 3


def test_a_kept_baseline_is_ols_in_the_outcomes_units():
    sample = draw(bowl, n=25)
    frame = pd.DataFrame(sample.x).add_prefix("x").assign(y=sample.y)
    res = tdisc.fit("y ~ .", frame, outcome="amount", method="auto")
    assert res.facts == {"Chosen": "ols"} and "OLS is kept untested" in res.notes[0]
    pd.testing.assert_series_equal(res.params, res.baseline_rule.params)


@pytest.mark.parametrize("method", ["exact", "neural", "auto"])
def test_the_rule_follows_the_effect_and_the_cost_not_the_outcome(method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"])
    frame["t"], frame["c"] = rng.random(2000) < 0.5, np.exp(frame.a - frame.b)
    frame["y"] = 3 * frame.a + frame.t * frame.b + rng.normal(size=2000)
    frame["paid"] = np.exp(frame.a) * rng.gamma(4, size=2000)
    for formula, role in (("y ~ a + b", {"treatment": "t"}), ("paid ~ a + b", {"cost": "c"})):
        res = tdisc.fit(formula, frame, tau=0.2, outcome="amount", method=method, **role)
        assert frame.b[res.select()].mean() > 0.8 * frame.b.nlargest(res.select().sum()).mean()


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0.02, 0.5, 0.95]), st.sampled_from(range(5)))
def test_awkward_amounts_give_finite_scores(seed, tau, kind):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.random(150) < 0.05, rng.standard_cauchy(150), rng.random(150)])
    gains = [*(gain(rng, 150) for gain in GAINS.values()), 3 * x[:, 2], x[:, 0] * x[:, 2]]
    sample = Sample.of(x, gains[kind], rng.lognormal(size=150), amount=True)
    for method in ("auto", "neural"):
        scorer = make_method(method).fit(sample, tau, seed).scorer
        assert np.isfinite(scorer(np.vstack([x, 1e9 * x]))).all()


@pytest.mark.parametrize("method", ["exact", "maxscore", "smoothed_maxscore", "qda"])
def test_a_width_that_cannot_finish_is_refused_before_the_matrix_is_filled(method, monkeypatch):
    monkeypatch.delattr(import_module("tdisc.design.layout"), "fill")
    frame = pd.DataFrame({"g": np.arange(5000) % 900, "y": np.arange(5000) % 7 == 0})
    with pytest.raises(tdisc.TdiscError, match=r"at most .* these 899. Use method='smoothed'"):
        tdisc.fit("y ~ C(g)", frame, method=method)
