import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.test_exact_oracle import best_score, small_problems
from scipy.optimize import minimize
from scipy.special import expit, ndtri

import tdisc
from tdisc.core.sample import Sample
from tdisc.methods.maxscore import MaxScore
from tdisc.methods.smoothed_maxscore import SmoothedMaxScore
from tdisc.methods.smoothed_maxscore.expansion import WIDER
from tdisc.numerics.kernels import KERNELS

METHODS = ["maxscore", "smoothed_maxscore"]
FORMULA = "y ~ x1 + x2"


def draw(n, seed=0, spread=0.5, intercept=0.0):
    """The median of the latent outcome is 2 x1 - x2 + intercept; its spread grows with x2."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 2))
    y = x @ [2, -1] + intercept + np.exp(spread * x[:, 1]) * rng.logistic(size=n) > 0
    return pd.DataFrame({"x1": x[:, 0], "x2": x[:, 1], "y": y})


def as_sample(frame):
    return Sample.of(frame[["x1", "x2"]].to_numpy(), frame["y"].to_numpy())


@settings(derandomize=True, deadline=None, max_examples=20)
@given(small_problems, st.sampled_from([0.3, 0.5, 0.8]))
def test_manski_equals_enumeration(problem, alpha):
    x, y, w, sample = problem
    estimate = MaxScore(alpha).fit(sample, 0.1, 0)
    selected = estimate.scorer(sample.x) >= estimate.own_threshold
    reached = np.average((2 * y - 1 - (1 - 2 * alpha)) * selected, weights=w)
    assert reached == pytest.approx(best_score(x, y, w, alpha), abs=1e-9)
    assert estimate.certified
    assert estimate.own_share == pytest.approx(np.average(selected, weights=w))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("alpha", [0.5, 0.8])
def test_the_boundary_lies_where_the_response_rate_is_one_minus_alpha(method, alpha):
    options = {"method": method, "alpha": alpha, "normalize": "x1"}
    fits = [tdisc.fit(FORMULA, draw(10_000, seed, spread=0), **options) for seed in range(10)]
    assert np.mean([res.params["x2"] for res in fits]) == pytest.approx(-0.5, abs=0.07)
    boundary = np.log((1 - alpha) / alpha) / 2
    assert np.mean([res.own_threshold for res in fits]) == pytest.approx(boundary, abs=0.07)
    res = fits[0]
    assert res.own_share == pytest.approx((res.predict() >= res.own_threshold).mean())
    assert res.facts["Own threshold"] == f"{res.own_threshold:.4g}"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("common", [False, True])
def test_a_rare_outcome_gets_a_remedy_and_no_table(method, common):
    frame = tdisc.datasets.example1()
    frame["y"] = 1 - frame["y"] if common else frame["y"]
    remedy = 0.05 if common else 0.95
    with pytest.warns(tdisc.TdiscWarning, match=f"not identified. Use alpha={remedy},"):
        res = tdisc.fit(FORMULA, frame, method=method, alpha=0.5)
    assert res.bse.isna().all()
    assert "not identified" in " ".join(res.summary(cv=None).as_text().split())
    assert res.refit(alpha=remedy).estimate.doubt is None


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("intercept", "tau"), [(-4.5, 0.05), (-2, 0.2), (2, 0.8)])
def test_the_default_alpha_selects_about_tau(method, intercept, tau):
    frame = draw(6000, spread=0, intercept=intercept)
    res = tdisc.fit(FORMULA, frame, method=method, tau=tau)
    assert abs(res.own_share - tau) < 0.3 * min(tau, 1 - tau)
    alpha = float(res.facts["Alpha"])
    assert 1 - alpha == pytest.approx(expit(intercept - np.sqrt(5) * ndtri(tau)), abs=0.1)
    assert res.refit(alpha=alpha).params.to_numpy() == pytest.approx(res.params.to_numpy())


@pytest.mark.parametrize("method", [MaxScore(), SmoothedMaxScore()])
def test_a_resample_keeps_the_alpha_of_the_fit(method):
    sample = as_sample(draw(1000, intercept=-2))
    start = method.fit(sample, 0.1, 0)
    assert method.refit(sample.take(np.arange(400)), 0.1, 0, start).alpha == start.alpha


@pytest.mark.parametrize("method", METHODS)
def test_the_default_alpha_finds_no_direction_in_noise(method):
    frame = draw(1000).assign(y=np.random.default_rng(1).random(1000) < 0.2)
    with pytest.warns(tdisc.TdiscWarning, match="say too little"):
        assert tdisc.fit(FORMULA, frame, method=method).bse.isna().all()


@pytest.mark.parametrize("method", [MaxScore(), SmoothedMaxScore()])
def test_units_row_order_and_redundant_columns_change_nothing(method):
    sample = as_sample(draw(800))
    x = np.column_stack([(sample.x + 2000) * [1e9, 1e-6], np.ones(800), sample.x @ [1, 1]])
    moved = Sample.of(x[::-1], sample.y[::-1])
    first, second = method.fit(sample, 0.1, 0), method.fit(moved, 0.1, 0)
    margins = second.scorer(x) - second.own_threshold
    assert first.scorer(sample.x) - first.own_threshold == pytest.approx(margins, abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_one_regressor(method):
    res = tdisc.fit(
        "y ~ x2",
        draw(2000, spread=0),
        method=method,
        normalize="unit",
        replicates=20,
        cov_type="subsample",
    )
    assert res.params["x2"] == pytest.approx(-1)
    assert np.isfinite(res.threshold_conf_int()).all()


def smoothed_score(sample, kernel, h):
    """Horowitz's criterion in the angle of the whitened direction and the threshold."""
    z, cdf = sample.moments.whiten(sample.x), KERNELS[kernel].cdf
    return lambda q: (2 * sample.y - 1) @ cdf((z @ [np.cos(q[0]), np.sin(q[0])] - q[1]) / h)


def polar(estimate, sample):
    a = sample.moments.direction(estimate.scorer.coef)
    b = estimate.own_threshold - sample.moments.mean @ estimate.scorer.coef
    return np.array([np.arctan2(a[1], a[0]), b])


@pytest.mark.parametrize("kernel", KERNELS)
def test_horowitz_maximises_his_criterion_and_corrects_by_his_formula(kernel):
    sample, h = as_sample(draw(3000, intercept=-1)), 0.4
    own, wide = (smoothed_score(sample, kernel, width) for width in (h, WIDER * h))
    peak = minimize(lambda q: -own(q), [-0.5, 0.5], method="Nelder-Mead", tol=1e-8).x
    plain = SmoothedMaxScore(0.5, bandwidth=h, kernel=kernel, correct_bias=False).fit(
        sample, 0.1, 0
    )
    assert polar(plain, sample) == pytest.approx(peak, abs=1e-4)

    def gradient(f, q):
        return np.array([f(q + step) - f(q - step) for step in 1e-4 * np.eye(2)]) / 2e-4

    hessian = gradient(lambda q: gradient(own, q), peak)
    step = np.linalg.solve(hessian, gradient(wide, peak)) / (WIDER ** KERNELS[kernel].order - 1)
    corrected = SmoothedMaxScore(0.5, bandwidth=h, kernel=kernel).fit(sample, 0.1, 0)
    assert polar(corrected, sample) - peak == pytest.approx(step, rel=0.02, abs=1e-4)


def test_horowitz_intervals_cover_where_the_logit_is_wrong():
    covered, misled = [], []
    for seed in range(100):
        res = tdisc.fit(
            FORMULA,
            draw(2000, seed, 0.8, -1),
            method="smoothed_maxscore",
            alpha=0.5,
            normalize="x1",
        )
        covered.append(abs(res.params["x2"] + 0.5) < 1.96 * res.bse["x2"])
        misled.append(abs(res.logit.params["x2"] + 0.5) > 1.96 * res.logit.bse["x2"])
    assert np.mean(covered) >= 0.9
    assert np.mean(misled) > 0.5


def test_horowitz_sandwich_agrees_with_the_bootstrap():
    frame = draw(4000).assign(w=np.random.default_rng(1).uniform(0.5, 2, 4000))
    options = {"method": "smoothed_maxscore", "alpha": 0.5, "weights": "w"}
    bootstrap = tdisc.fit(FORMULA, frame, cov_type="bootstrap", replicates=200, **options)
    ratio = tdisc.fit(FORMULA, frame, **options).bse / bootstrap.bse
    assert ratio.between(0.8, 1.4).all()


def test_horowitz_ignores_a_wild_row():
    frame = draw(2000)
    wild = pd.concat([frame, pd.DataFrame({"x1": [1e6], "x2": [0.0], "y": [False]})])
    clean, moved = (
        tdisc.fit(FORMULA, data, method="smoothed_maxscore", alpha=0.5, normalize="x1")
        for data in (frame, wild)
    )
    assert moved.params["x2"] == pytest.approx(clean.params["x2"], abs=0.01)
    assert moved.bse["x2"] == pytest.approx(clean.bse["x2"], rel=0.1)


@pytest.mark.parametrize(
    "options", [{"alpha": 1}, {"bandwidth": 0}, {"kernel": "box"}, {"correct_bias": "no"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(tdisc.TdiscError, match=next(iter(options))):
        SmoothedMaxScore(**options)


def test_horowitz_on_a_pilot_and_a_band_is_still_the_maximum():
    sample, h = as_sample(draw(60_000, intercept=-1)), 0.1
    estimate = SmoothedMaxScore(0.5, bandwidth=h, correct_bias=False).fit(sample, 0.1, 0)
    criterion = smoothed_score(sample, "gaussian", h)
    peak = minimize(lambda q: -criterion(q), [-0.5, 0.5], method="Nelder-Mead", tol=1e-6).x
    assert polar(estimate, sample) == pytest.approx(peak, abs=1e-4)


def test_horowitz_counts_clusters_when_it_looks_for_a_second_maximum():
    rng = np.random.default_rng(0)
    centers = np.repeat([[0, 0], [6, 0], [-6, 0]], [200, 50, 45], axis=0)
    x, y = centers + rng.normal(size=centers.shape), centers[:, 0] != 0
    copies = np.arange(20 * len(y)) % len(y)
    as_rows, as_clusters = (
        SmoothedMaxScore(0.5).fit(Sample.of(x[copies], y[copies], groups=groups), 0.1, 0)
        for groups in (None, copies)
    )
    assert as_clusters.rivalled and not as_rows.rivalled


def test_horowitz_selects_nobody_where_no_column_varies():
    sample = Sample.of(np.ones((100, 2)), np.arange(100) < 20)
    estimate = SmoothedMaxScore(0.5).fit(sample, 0.1, 0)
    assert estimate.own_share == 0 and "not identified" in estimate.doubt
    assert SmoothedMaxScore(0.5).refit(sample, 0.1, 0, estimate).own_share == 0
