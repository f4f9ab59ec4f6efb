from dataclasses import replace

import hidden_clusters
import numpy as np
import pandas as pd
import pytest
from frames import BETA, FORMULA, angle, logit_frame
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, ndtr

import tdisc
from tdisc.datasets import example1, example2
from tdisc.population import EXAMPLE1, EXAMPLE2


@pytest.mark.parametrize(
    ("draw", "mixture", "least"), [(example1, EXAMPLE1, 0.252), (example2, EXAMPLE2, 0.365)]
)
def test_the_default_nears_the_optimum_in_the_papers_examples(draw, mixture, least):
    fits = [tdisc.fit("y ~ x1 + x2", draw(seed=seed)) for seed in range(20)]
    assert np.mean([mixture.precision(res.params, 0.1) for res in fits]) >= least


@pytest.mark.parametrize(("kernel", "cdf"), [("gaussian", ndtr), ("logistic", expit)])
def test_the_literal_problem_equals_brute_force(kernel, cdf):
    data = example1(2000).assign(x2=lambda d: 2 * d.x2)

    def loss(turn):
        score = data.x1.to_numpy() * np.cos(turn) + data.x2.to_numpy() * np.sin(turn)
        b = brentq(lambda b: cdf(score - b).mean() - 0.1, -99, 99)
        return -data.y.to_numpy() @ cdf(score - b)

    start = min(np.linspace(-np.pi, np.pi, 120), key=loss)
    best = minimize_scalar(loss, bounds=(start - 0.06, start + 0.06), options={"xatol": 1e-8}).x
    options = {"bandwidth": 1, "standardize": False, "normalize": "unit", "kernel": kernel}
    res = tdisc.fit("y ~ x1 + x2", data, **options)
    np.testing.assert_allclose(res.params, [np.cos(best), np.sin(best)], atol=1e-5)
    assert res.bandwidth == 1


def test_the_search_finds_a_basin_that_the_logit_does_not_point_to():
    found = []
    for seed in range(40):
        frame, mixture, mixing = hidden_clusters.draw(seed)
        res = tdisc.fit(hidden_clusters.FORMULA, frame)
        best, logit = np.eye(10)[0], mixing @ res.logit.params.to_numpy()
        if min(angle(logit, best), angle(-logit, best)) > 55:
            found.append(mixture.precision(mixing @ res.params.to_numpy(), 0.1))
            found[-1] /= mixture.precision(best, 0.1)
    assert len(found) >= 20
    assert np.mean(np.array(found) > 0.95) >= 0.95


@pytest.mark.parametrize("column", ["x1", "x3"])
@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("method", ["smoothed", "gauc"])
def test_one_absurd_row_barely_moves_the_rule(column, label, method):
    data = logit_frame(2000).astype({"y": int})
    wild = data.copy()
    wild.loc[0, [column, "y"]] = 1e6, label
    clean, moved = (tdisc.fit(FORMULA, d, method=method) for d in (data, wild))
    assert angle(clean.params, moved.params) < 1
    np.testing.assert_allclose(moved.tvalues, clean.tvalues, rtol=0.2)


def test_the_correction_removes_the_bias_that_skewed_columns_cause():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.lognormal(0, 0.8, 100_000), rng.normal(size=(100_000, 2))])
    data = pd.DataFrame(x, columns=["x1", "x2", "x3"])
    data["y"] = rng.random(len(x)) < expit(x @ BETA - 3)
    plain, corrected = (
        tdisc.fit(FORMULA, data, bandwidth=0.6, correct_bias=c) for c in (False, True)
    )
    assert angle(corrected.params, BETA) < 1.5 < 4 < angle(plain.params, BETA)


@pytest.mark.parametrize("options", [{}, {"correct_bias": False}, {"kernel": "gaussian4"}])
def test_working_on_the_boundarys_rows_changes_nothing(options, monkeypatch):
    data = logit_frame(45_000)
    near = tdisc.fit(FORMULA, data, weights="w", bandwidth=0.15, **options)
    errors = near.bse
    monkeypatch.setattr("tdisc.methods.smoothing.rows._ALL_ROWS", 10**9)
    whole = tdisc.fit(FORMULA, data, weights="w", bandwidth=0.15, **options)
    np.testing.assert_allclose(near.params, whole.params, atol=1e-4)
    np.testing.assert_allclose(errors, whole.bse, rtol=5e-3)


def test_the_bandwidth_shrinks_with_the_data_and_reproduces_the_fit():
    small, large = (tdisc.fit(FORMULA, logit_frame(n)) for n in (1000, 30_000))
    assert large.bandwidth < 0.6 * small.bandwidth
    np.testing.assert_allclose(
        small.refit(bandwidth=small.bandwidth).params, small.params, atol=1e-5
    )


def test_two_equally_good_basins_leave_the_direction_open():
    half = logit_frame(1500, strength=2).assign(y=lambda d: d.y * (d.x1 > 1))
    mirrored = pd.concat([half, half.assign(x1=-half.x1, x2=-half.x2, x3=-half.x3)])
    res = tdisc.fit(FORMULA, mirrored, tau=0.05)
    assert res.pvalues.isna().all()
    assert list(res.conf_int().loc["x1"]) == [-np.inf, np.inf]
    assert "different direction" in " ".join(str(res.summary(cv=None)).split())


def test_a_level_with_no_positives_stays_finite_and_is_never_selected():
    data = logit_frame(20_000).assign(d=lambda f: f.index % 3 == 0)
    res = tdisc.fit(FORMULA + " + d", data.assign(y=data.y * ~data.d))
    assert res.converged
    assert not res.select()[data.d].any()
    assert -15 < res.params.iloc[-1] < -5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bandwidth": 0}, "positive number"),
        ({"kernel": "box"}, "'gaussian', 'logistic'"),
        ({"standardize": "no"}, "True or False"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(tdisc.TdiscError, match=cause):
        tdisc.fit(FORMULA, logit_frame(100), **options)


@pytest.mark.parametrize("outcome", ["binary", "amount"])
def test_the_equations_give_the_derivative_in_the_weights(outcome):
    data = logit_frame(3000).assign(y=lambda d: d.y * (d.x2 < 1) | (d.x3 > 1.5))
    point = tdisc.fit(FORMULA, data, weights="w", outcome=outcome).estimate.point
    change = 0.01 * np.random.default_rng(0).normal(size=3000)

    def solution(factor):
        window = replace(point.window, counted=point.window.counted * factor)
        return window.fit(replace(point.glm, w=point.glm.w * factor), point.theta, 1e-14)[0].theta

    moved = (solution(1 + change) - solution(1 - change)) / 2
    predicted = sum(part.bread @ (change @ part.rows(slice(None))) for part in point.equations())
    np.testing.assert_allclose(predicted, moved, atol=0.01 * np.abs(moved).max())


def test_a_wide_bandwidth_gives_the_logit():
    res = tdisc.fit(FORMULA, logit_frame(20_000).assign(x1=lambda d: d.x1**3), bandwidth=50)
    np.testing.assert_allclose(res.params, res.logit.params, rtol=0.02)


@pytest.mark.parametrize("method", ["smoothed", "gauc"])
@pytest.mark.parametrize("factor", [30, 1e4])
def test_the_largest_hundredth_of_a_column_keeps_its_signal(method, factor):
    def draw(n, seed):
        rng = np.random.default_rng(seed)
        large, x = rng.random(n) < 0.01, rng.normal(size=n)
        amount = rng.lognormal(0, 0.5, n) * np.where(large, factor, 1)
        y = rng.random(n) < expit(0.3 * x - 3 + 4 * large)
        return pd.DataFrame({"y": y, "amount": amount, "x": x})

    fresh = draw(50_000, 99)
    fits = [tdisc.fit("y ~ amount + x", draw(3000, s), tau=0.05, method=method) for s in range(8)]
    own, logit = (
        np.mean([tdisc.precision_at(fresh.y, res.predict(fresh), 0.05) for res in group])
        for group in (fits, [res.logit for res in fits])
    )
    assert all(res.params.amount > 0 for res in fits)
    assert own >= 0.97 * logit


@pytest.mark.parametrize("seed", range(3))
def test_levels_that_the_pilot_barely_sees_leave_the_fit_as_it_is(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    sizes = np.arange(1, 151) ** -1.5
    data = pd.DataFrame(rng.normal(size=(25_000, 3)), columns=["x1", "x2", "x3"])
    data["firm"] = rng.choice(150, len(data), p=sizes / sizes.sum())
    index = data.x1 - data.x2 / 2 + rng.normal(size=150)[data.firm] / 2 - 2.7
    data["y"] = rng.random(len(data)) < expit(index)
    whole = tdisc.fit(FORMULA + " | firm", data)
    monkeypatch.setattr("tdisc.methods.smoothed.method.PILOT_ROWS", 2000)
    piloted = tdisc.fit(FORMULA + " | firm", data)
    assert piloted.converged
    assert (abs(piloted.params - whole.params) < whole.bse)[["x1", "x2", "x3"]].all()
    np.testing.assert_allclose(piloted.bse.iloc[:3], whole.bse.iloc[:3], rtol=0.25)
