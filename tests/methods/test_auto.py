import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit

import tdisc
from tdisc.core.sample import Sample
from tdisc.methods.auto import Auto
from tdisc.methods.flexible import stacking
from tdisc.methods.flexible.splines import fit_splines
from tdisc.methods.flexible.trees import fit_trees
from tdisc.numerics.families import LOGISTIC


def draw(index, n=1000, p=3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return Sample.of(x, rng.random(n) < expit(index(x)))


def as_frame(sample):
    return pd.DataFrame(sample.x).add_prefix("x").assign(y=sample.y)


def linear(x):
    return x[:, 0] - x[:, 1] + 0.5 * x[:, 2] - 1


@pytest.mark.parametrize("index", [linear, lambda x: np.full(len(x), -1.0)])
def test_the_logit_is_usually_kept_where_nothing_beats_it(index):
    kept = [Auto().fit(draw(index, seed=seed), 0.1, 0).shares == {"logit": 1} for seed in range(6)]
    assert sum(kept) >= 4


def test_a_kept_logit_is_the_logit():
    res = tdisc.fit("y ~ .", as_frame(draw(linear, n=30)), method="auto")
    assert res.facts == {"Chosen": "logit"}
    assert "at least 15 rows of each outcome" in res.notes[0]
    pd.testing.assert_series_equal(res.params, res.logit.params)


def test_an_interaction_goes_to_the_rules_that_can_hold_it():
    res = tdisc.fit("y ~ .", as_frame(draw(lambda x: 2 * x[:, 0] * x[:, 1] - 1)), method="auto")
    shares, evidence = res.estimate.shares, res.estimate.evidence
    assert sum(shares.get(name, 0) for name in ("network", "qda", "trees")) > 0.9
    assert list(evidence) == ["logit", "smoothed", "qda", "splines", "trees", "network"]
    assert evidence["qda"].lead > 3
    assert evidence["qda"].precision > evidence["logit"].precision
    text = " ".join(res.summary(cv=None).as_text().split())
    assert "standard errors ahead of the logit" in text and "flatters it" in text


def test_memorising_clusters_earns_nothing():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 12)
    x, y = rng.normal(size=(60, 4))[groups], (np.arange(60) % 3 == 0)[groups]
    leaky = Auto().fit(Sample.of(x, y), 0.1, 0).evidence["network"]
    honest = Auto().fit(Sample.of(x, y, groups=groups), 0.1, 0).evidence["network"]
    assert leaky.lead > 5 and honest.lead < 2


def test_too_few_clusters_keep_the_logit():
    sample = draw(lambda x: x[:, 0] ** 2 - 2)
    estimate = Auto().fit(Sample.of(sample.x, sample.y, groups=np.arange(1000) % 3), 0.1, 0)
    assert "5 clusters" in estimate.notes[0]


def test_a_wide_design_finds_its_one_curve():
    def index(x):
        return 1.5 * x[:, 100] ** 2 - 3

    estimate, fresh = Auto().fit(draw(index, p=110), 0.1, 0), draw(index, 5000, 110, seed=1)
    assert "qda" not in estimate.evidence and "not tried" in estimate.notes[-1]
    assert tdisc.precision_at(fresh.y, estimate.scorer(fresh.x), 0.1) > 0.85


def test_splines_recover_an_additive_truth():
    def index(x):
        return np.sin(1.5 * x[:, 0]) + 0.7 * x[:, 1] - 1

    sample = draw(index, n=20_000)
    assert np.std(fit_splines(sample, LOGISTIC)(sample.x) - index(sample.x)) < 0.1


def test_trees_find_a_corner_that_splines_cannot():
    def index(x):
        return 3.0 * ((x[:, 0] > 0.5) & (x[:, 1] < 0)) - 2

    sample = draw(index, n=8000).thinned(8000)
    splines = fit_splines(sample, LOGISTIC)
    trees = fit_trees(sample, LOGISTIC, splines, 0)
    errors = [np.std(rule(sample.x) - index(sample.x)) for rule in (trees, splines)]
    assert errors[0] < errors[1] / 2
    assert all(trees(sample.x[[i]]) == trees(sample.x[:50])[i] for i in range(10))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 1000), st.floats(0, 10))
def test_the_nonnegative_logit_agrees_with_a_general_optimiser(seed, ridge):
    sample = draw(linear, n=300, seed=seed)
    w = np.random.default_rng(seed).uniform(0.2, 1, 300)

    def loss(theta):
        index = theta[0] + sample.x @ theta[1:]
        return w @ (np.logaddexp(0, index) - sample.y * index) + ridge * theta[1:] @ theta[1:] / 2

    best = minimize(loss, np.zeros(4), bounds=[(None, None)] + [(0, None)] * 3).x
    coef = stacking._nonnegative(sample.x.T, sample.y, w, LOGISTIC, np.full(3, ridge)).theta[1:]
    np.testing.assert_allclose(coef, best[1:], atol=2e-3)


def test_the_stack_finds_the_true_mix_and_drops_noise():
    sample = draw(lambda x: x[:, 0] + 0.5 * x[:, 1] - 1, n=30_000)
    found = stacking.stack(sample.x.T, sample, LOGISTIC, 0.1)
    np.testing.assert_allclose(found.coef, [1, 0.5, 0], atol=0.06)
    assert found.lead > 10 and found.shares.sum() == pytest.approx(1)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(0, 1000), st.sampled_from([0.02, 0.1, 0.5, 0.95]), st.integers(1, 4))
def test_awkward_columns_give_finite_scores(seed, tau, p):
    rng = np.random.default_rng(seed)
    kinds = [rng.random(120) < 0.03, rng.poisson(1, 120), rng.standard_cauchy(120), rng.random(120)]
    x = np.column_stack([kinds[k] for k in rng.permutation(4)[:p]]).astype(float)
    x[0] += 1
    sample = Sample.of(x, rng.random(120) < 0.2 + 0.7 * (x[:, 0] > 0.5), rng.lognormal(size=120))
    estimate = Auto().fit(sample, tau, seed)
    assert np.isfinite(estimate.scorer(np.vstack([x, 1e9 * x]))).all()
    assert sum(estimate.shares.values()) == pytest.approx(1)


def test_no_cut_or_knot_reads_a_values_rounding():
    sample = draw(linear, n=3000)
    noise = 1e-16 * (2 * sample.y - 1)
    x = np.column_stack([sample.x[:, 0], np.where(sample.x[:, 1] > 0.5, sample.x[:, 1], noise)])
    sample = Sample.of(x, sample.y).thinned(3000)
    rule = fit_trees(sample, LOGISTIC, fit_splines(sample, LOGISTIC), 0)
    np.testing.assert_allclose(rule(x), rule(np.where(np.abs(x) < 1e-9, 0, x)), atol=1e-9)


def test_a_column_that_one_row_carries_keeps_the_logit():
    sample = Sample.of(np.arange(100)[:, None] == 0, np.arange(100) % 2)
    assert "every column is constant" in Auto().fit(sample, 0.1, 0).notes[0]
