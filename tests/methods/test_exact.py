import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.test_exact_oracle import best_precision, small_problems
from scipy.optimize import differential_evolution

import tdisc
from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.methods.exact import Exact
from tdisc.methods.halfspace.local_search import improve
from tdisc.methods.halfspace.problem import Solution
from tdisc.methods.smoothed import Smoothed
from tdisc.numerics.sphere import unit


def logit_sample(n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return Sample.of(x, x.sum(axis=1) / np.sqrt(p) + rng.logistic(size=n) > 1.5)


def precision(sample, coef, tau=0.1):
    return metrics.precision(sample.y, sample.x @ coef, tau, sample.w)


def standardized(estimate, sample):
    coef = estimate.scorer.coef * sample.moments.sd
    return coef / np.linalg.norm(coef)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(small_problems, st.sampled_from([0.15, 0.25, 0.5, 0.8]))
def test_equals_enumeration(problem, tau):
    x, y, w, sample = problem
    estimate = Exact().fit(sample, tau, 0)
    reached = metrics.precision(y, estimate.scorer(sample.x), tau, w)
    assert reached == pytest.approx(best_precision(x, y, w, tau), abs=1e-9)
    assert estimate.certified
    assert estimate.bound == pytest.approx(reached)


def test_two_columns_equal_a_full_sweep_and_land_mid_arc():
    sample = logit_sample(80, 2)
    z = sample.tame_moments.whiten(sample.x)
    i, j = np.nonzero(~np.eye(len(z), dtype=bool))
    edges = np.sort(np.arctan2(*(z[i] - z[j]).T[::-1]) + np.pi / 2)
    middles = (edges + np.append(edges[1:], edges[0] + 2 * np.pi)) / 2
    scores = np.column_stack([np.cos(middles), np.sin(middles)]) @ z.T
    selected = scores >= np.sort(scores, axis=1)[:, [-20]]

    estimate = Exact().fit(sample, 0.25, 0)
    assert estimate.criterion == pytest.approx((selected @ sample.y).max() / 20)
    own = metrics.selection(estimate.scorer(sample.x), 0.25, sample.w) == 1
    cell = np.flatnonzero((selected == own).all(axis=1))
    a, middle = (
        sample.moments.direction(estimate.scorer.coef),
        edges[[cell[0], cell[-1] + 1]].mean(),
    )
    assert a == pytest.approx([np.cos(middle), np.sin(middle)], abs=1e-4)


def test_certifies_example_1():
    res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example1(), method="exact")
    assert res.certified
    assert res.bound == pytest.approx(res.precision)
    assert res.facts["Optimum"] == "certified"
    assert pickle.loads(pickle.dumps(res)).certified


@pytest.mark.parametrize(("n", "p"), [(1500, 3), (600, 10), (8000, 5)])
def test_never_below_the_smoothed_rule_or_differential_evolution(n, p):
    sample = logit_sample(n, p)
    estimate = Exact(time_limit=0).fit(sample, 0.1, 0)
    peer = differential_evolution(
        lambda a: -precision(sample, a), [(-1, 1)] * p, polish=False, seed=0
    )
    smoothed = precision(sample, Smoothed().fit(sample, 0.1, 0).scorer.coef)
    assert estimate.bound > estimate.criterion >= max(-peer.fun, smoothed)
    assert not estimate.certified
    nudged = estimate.scorer.coef + 1e-7 * np.random.default_rng(0).normal(size=p)
    assert precision(sample, nudged) == estimate.criterion


@pytest.mark.parametrize("p", [2, 5])
def test_units_and_row_order_change_nothing(p):
    sample = logit_sample(500, p)
    order, units = np.random.default_rng(1).permutation(500), np.geomspace(1e-6, 1e9, p)
    moved = Sample.of((sample.x[order] + 2000) * units, sample.y[order])
    first, second = (standardized(Exact(time_limit=0).fit(s, 0.1, 0), s) for s in (sample, moved))
    assert first == pytest.approx(second, abs=1e-7)


@pytest.mark.parametrize("code", [1e6, 9.97e36])
def test_a_wild_row_costs_at_most_itself(code):
    sample = logit_sample(1000, 3)
    x = sample.x.copy()
    x[0, 0] = code
    clean, wild = (Exact().fit(s, 0.1, 0) for s in (sample, Sample.of(x, sample.y)))
    assert wild.certified
    assert precision(sample, wild.scorer.coef) >= clean.criterion - 0.02 - 1e-9


def test_weights_equal_repeated_rows():
    sample, counts = logit_sample(200, 2), np.random.default_rng(2).integers(1, 4, 200)
    rows = np.repeat(np.arange(200), counts)
    weighted = Exact().fit(Sample.of(sample.x, sample.y, counts), 0.2, 0)
    assert weighted.criterion == pytest.approx(Exact().fit(sample.take(rows), 0.2, 0).criterion)


def test_one_regressor_and_redundant_columns():
    sample = logit_sample(300, 2)
    alone = Sample.of(-sample.x[:, :1], sample.y)
    estimate = Exact().fit(alone, 0.1, 0)
    assert estimate.certified
    assert estimate.criterion == max(precision(alone, [1]), precision(alone, [-1]))

    padded = Sample.of(np.column_stack([sample.x, sample.x @ [1, 2], np.ones(300)]), sample.y)
    assert Exact().fit(padded, 0.1, 0).criterion == Exact().fit(sample, 0.1, 0).criterion
    constant = Sample.of(np.ones((300, 2)), sample.y)
    for fitted in (
        Exact().fit(constant, 0.1, 0),
        Exact().refit(constant, 0.1, 0, Exact().fit(sample, 0.1, 0)),
    ):
        assert fitted.criterion == pytest.approx(sample.rate)


def test_a_perfect_rule_gets_no_standard_errors():
    x = np.random.default_rng(0).normal(size=(300, 2))
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x.sum(axis=1) > 0})
    with pytest.warns(tdisc.TdiscWarning, match="not point-identified"):
        res = tdisc.fit("y ~ a + b", frame, method="exact")
    assert res.precision == 1
    assert res.bse.isna().all()


def test_subsampling_errors_match_the_spread_over_samples():
    spread = np.std(
        [
            standardized(Exact().fit(s, 0.1, 0), s)
            for s in (logit_sample(1500, 2, i) for i in range(40))
        ],
        axis=0,
    )
    sample = logit_sample(1500, 2, 40)
    frame = pd.DataFrame({"a": sample.x[:, 0], "b": sample.x[:, 1], "y": sample.y})
    res = tdisc.fit("y ~ a + b", frame, method="exact", replicates=50)
    assert res.cov_type == "subsample"
    assert (np.abs(np.log(res.bse / spread)) < np.log(2)).all()


@pytest.mark.parametrize("method", ["exact", "maxscore"])
@pytest.mark.parametrize("cov_type", ["robust", "bootstrap"])
def test_root_n_inference_is_refused(method, cov_type):
    with pytest.raises(tdisc.TdiscError, match=r"n\^\(1/3\)"):
        tdisc.fit("y ~ x1 + x2", tdisc.datasets.example1(), method=method, cov_type=cov_type)


@pytest.mark.parametrize("limit", [-1, "10", None, float("nan")])
def test_bad_time_limit_is_refused(limit):
    with pytest.raises(tdisc.TdiscError, match="time_limit"):
        Exact(time_limit=limit)


def test_folds_skip_the_proof():
    assert Exact(time_limit=60).for_folds() == Exact(time_limit=0)


@pytest.mark.parametrize("n", [1000, 8000])
def test_the_search_leaves_a_poor_basin(n):
    frame = tdisc.datasets.example1(n, noise_columns=2)
    sample = Sample.of(frame.drop(columns="y").to_numpy(), frame.y)
    problem, start = Exact().problem(sample, 0.1), unit(np.array([-1, -1, 0.1, 0.1]))
    found = improve(problem, Solution(start, problem.value(start), problem.ceiling()), 0)
    assert found.value / problem.quota > Exact(time_limit=0).fit(sample, 0.1, 0).criterion - 0.005
    assert found.direction @ start < 0.5
