"""The generalized AUC as a user meets it."""

import math
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import tdisc
from tdisc import TdiscError, TdiscWarning
from tdisc.core.sample import Sample
from tdisc.datasets import poster_beta, poster_mixture, poster_semiparametric
from tdisc.methods.gauc import Gauc
from tdisc.metrics import auc

NAMES = ["auc", "linear", "approx", "upper", "optimal"]


def fit(data, **options):
    return tdisc.fit("y ~ .", data, method="gauc", **options)


def frame(x, y):
    return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(x.shape[1])]).assign(y=y)


def logit_data(n=1500, seed=0, skewed=False):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3))
    x[:, 2] = np.exp(x[:, 2]) if skewed else x[:, 2]
    return frame(x, rng.logistic(size=n) < x @ [1, -0.5, 0.2] - 1)


def within_and_gap(data):
    zero, one = (data[data.y == y].drop(columns="y") for y in (0, 1))
    return (zero.cov(ddof=0) + one.cov(ddof=0)).to_numpy(), (one.mean() - zero.mean()).to_numpy()


def test_linear_u_is_fishers_rule_with_its_known_c_u():
    data = poster_semiparametric(700, 200, p=4)
    within, gap = within_and_gap(data)
    rho = np.sqrt(gap @ np.linalg.solve(within, gap))
    for u in ("linear", lambda w: 3 * w + 1):
        res = fit(data, u=u, normalize="pooled")
        np.testing.assert_allclose(res.params, np.linalg.solve(within, gap) / rho, atol=1e-7)
        assert res.c_u == pytest.approx(1 + 2 / rho**2, rel=1e-6)
        assert res.facts["Efficiency vs Fisher"] == "1.00"


@pytest.mark.parametrize("u", NAMES)
def test_cu_is_the_posters_covariance_for_equal_classes(u):
    rng = np.random.default_rng(1)
    half = rng.normal(size=(800, 3)) + np.outer(rng.random(800) < 0.3, [2, 0, 0]) + [0.1, 0, 0]
    data = frame(np.vstack([-half, half]), np.repeat([0, 1], 800))  # so that G_0 = G_1 exactly
    res = fit(data, u=u, cov_type="cu", normalize="pooled")
    within, beta = within_and_gap(data)[0], res.params.to_numpy()
    across = np.eye(3) - np.outer(beta, beta @ within)
    expected = res.c_u * (np.linalg.inv(within) - np.outer(beta, beta)) / 1600
    np.testing.assert_allclose(across @ res.cov_params().to_numpy() @ across.T, expected, atol=1e-9)


@pytest.mark.parametrize("u", ["auc", "linear", "approx"])
def test_the_kinds_of_standard_error_agree_under_a_and_b(u):
    data = poster_semiparametric(4000, 800, p=3)
    robust = fit(data, u=u).bse
    np.testing.assert_allclose(fit(data, u=u, cov_type="cu").bse, robust, rtol=0.15)
    resampled = fit(data, u=u, cov_type="bootstrap", replicates=60).bse
    np.testing.assert_allclose(resampled, robust, rtol=0.3)


def test_clusters_of_copies_count_once():
    data = logit_data(800)
    copies = pd.concat([data.assign(g=range(800))] * 4)
    clustered = fit(copies, sigma=0.3, groups="g")
    np.testing.assert_allclose(clustered.bse, fit(data, sigma=0.3).bse, rtol=0.05)


@pytest.mark.parametrize("u", NAMES)
def test_units_and_row_order_change_nothing(u):
    data = poster_semiparametric(500, 300, p=3)
    moved = data.assign(x1=data.x1 * 1e9, x2=data.x2 * 1e-6, x3=data.x3 + 2000).iloc[::-1]
    first, second = fit(data, u=u), fit(moved, u=u)
    np.testing.assert_allclose(second.params * [1e9, 1e-6, 1], first.params, atol=1e-7)
    np.testing.assert_allclose(second.tvalues, first.tvalues, rtol=1e-4)


@pytest.mark.parametrize("options", [{"u": "linear"}, {"sigma": 0.3}, {"u": np.tanh}])
def test_weights_equal_repeated_rows(options):
    data = logit_data(600).assign(w=np.resize([1, 2, 4], 600))
    weighted = fit(data, weights="w", **options)
    repeated = fit(data.loc[data.index.repeat(data.w)].drop(columns="w"), **options)
    np.testing.assert_allclose(weighted.params, repeated.params, atol=1e-5)
    assert weighted.c_u == pytest.approx(repeated.c_u, rel=1e-4)


@pytest.mark.parametrize("u", NAMES)
def test_weights_undo_selective_sampling(u):
    data = poster_semiparametric(12_000, 12_000, p=3)
    chance = np.where((data.y == 1) & (data.x2 > 0), 0.25, 1)
    kept = data.assign(w=1 / chance)[np.random.default_rng(0).random(len(data)) < chance]
    res = fit(kept, u=u, weights="w", normalize="pooled")
    assert (abs(res.params - poster_beta("semiparametric", 3)) < 3.5 * res.bse).all()
    assert res.bse.max() < 0.03


@pytest.mark.parametrize("seed", range(12))
def test_the_auc_is_maximised_globally(seed):
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(3, 2)) * [[2], [5], [12]]
    positives = centers[rng.choice(3, 400, p=[0.5, 0.3, 0.2])] + rng.normal(size=(400, 2))
    x, y = np.vstack([rng.normal(size=(600, 2)), positives]), np.repeat([0, 1], [600, 400])
    best = max(auc(y, x @ [np.cos(t), np.sin(t)], np.ones(1000)) for t in np.arange(0, 6.29, 0.05))
    sharp, default = (Gauc(sigma=s).fit(Sample.of(x, y), 0.1, 0).scorer for s in (0.05, None))
    assert auc(y, sharp(x), np.ones(1000)) > best - 0.005
    assert auc(y, default(x), np.ones(1000)) > best - 0.01  # its wider U gives up a little


def test_the_posters_sigma_is_reached_but_lends_no_curvature():
    data = logit_data(500)
    default, sharp = fit(data, sigma=0.16), fit(data, sigma=0.01, normalize="pooled")
    x, y = data.drop(columns="y").to_numpy(), data.y.to_numpy()
    within = within_and_gap(data)[0]

    def criterion(beta):
        score = x @ beta / np.sqrt(beta @ within @ beta)
        return ndtr((score[y, None] - score[~y]) / 0.01).mean()

    beta = sharp.params.to_numpy()
    rivals = [default.params.to_numpy(), *(beta + 2e-3 * np.vstack([np.eye(3), -np.eye(3)]))]
    assert criterion(beta) > max(map(criterion, rivals))
    assert sharp.c_u == pytest.approx(default.c_u, rel=0.1)
    assert any("too rough" in note for note in sharp.notes)


@pytest.mark.parametrize("u", [lambda w: w > 0, lambda w: np.minimum(w, 0.5)])
def test_a_u_with_a_jump_or_a_kink_gets_sound_errors(u):
    data = logit_data()
    default, res = fit(data), fit(data, u=u)
    assert (abs(res.params - default.params) < default.bse).all()
    np.testing.assert_allclose(res.bse, default.bse, rtol=0.25)


def test_a_supplied_u_equals_the_named_one_and_pickles():
    data = logit_data()
    res = pickle.loads(pickle.dumps(fit(data, u=ndtr)))
    named = fit(data, sigma=1)
    np.testing.assert_allclose(res.params, named.params, atol=1e-5)
    np.testing.assert_allclose(res.bse, named.bse, rtol=1e-2)
    assert res.c_u == pytest.approx(named.c_u, rel=1e-4)


def test_density_based_u_beats_fisher_on_the_posters_mixture():
    errors = {"linear": [], "approx": [], "optimal": []}
    for seed in range(9):
        for u, found in errors.items():
            res = fit(poster_mixture(300, 300, seed=seed), u=u, normalize="pooled")
            found.append(((res.params - poster_beta()) ** 2).sum())
    assert np.median(errors["linear"]) > 6 * np.median(errors["approx"])
    assert np.median(errors["linear"]) > 6 * np.median(errors["optimal"])


def test_optimal_u_has_the_least_c_u():
    data = poster_mixture(20_000, 20_000, p=3)
    c_u = {u: fit(data, u=u).c_u for u in ("linear", "upper", "approx", "optimal")}
    assert min(c_u, key=c_u.get) == "optimal"


def test_intervals_cover_on_a_plateau():
    """The AUC of Example 1 changes by under 0.01 across 60 degrees."""
    angle = np.radians(np.arange(-90, 90, 0.01))
    across, along = 5 * (np.cos(angle) + np.sin(angle)), 6 * np.cos(angle)
    sd = np.sqrt(13)
    best = angle[
        np.argmax(110 * ndtr(-across / sd) + 90 * ndtr(across / sd) + 100 * ndtr(along / sd))
    ]
    covered = []
    for seed in range(60):
        res = fit(tdisc.datasets.example1(seed=seed), normalize="unit")
        covered.append(abs(res.params - [np.cos(best), np.sin(best)]) < 1.96 * res.bse)
    assert np.mean(covered, axis=0).min() > 0.85  # the plain sandwich covers about 0.7


@pytest.mark.parametrize("u", NAMES)
def test_u_curve_is_the_posters_u(u):
    res = fit(poster_mixture(3000, 3000, p=2), u=u, sigma=0.1)
    w, values, density = res.estimate.u_curve(res.design.sample)
    rho, bulk = res.estimate.rho, density > 0.05
    assert np.trapezoid(density, w) == pytest.approx(1, abs=0.01)
    assert np.trapezoid(w * density, w) == pytest.approx(rho, abs=0.02)
    expected = {
        "linear": w,
        "auc": ndtr(w / (res.estimate.sigma or 1)),
        "approx": np.log(density) + rho / (2 + rho**2) * w,
        "upper": np.log(density) + w**2 / 2 - rho**3 / (2 + rho**2) * w,
    }
    if u in expected:
        np.testing.assert_allclose(values[bulk], expected[u][bulk], atol=0.04)


def test_a_drifting_u_never_prints_errors():
    drifted = 0
    for seed in range(8):
        data = logit_data(3000, seed, skewed=True)
        with warnings.catch_warnings(record=True, action="always") as caught:
            rules = fit(data, u="linear"), fit(data, u="approx")
        fisher, own = (
            auc(data.y.to_numpy(float), res.predict().to_numpy(), np.ones(3000)) for res in rules
        )
        if own < fisher - 0.01:
            drifted += 1
            assert "worse than Fisher's" in str(caught[0].message)
            assert rules[1].bse.isna().all()
    assert drifted


def test_a_score_that_collapses_on_a_dummy_prints_no_errors():
    rng = np.random.default_rng(0)
    x = np.c_[rng.random(3000) < 0.4, rng.normal(size=3000)]
    with pytest.warns(TdiscWarning, match="drifted"):
        res = fit(frame(x, rng.logistic(size=3000) < x @ [1.5, 0.1] - 1), u="approx")
    assert res.bse.isna().all()


def test_a_criterion_without_curvature_prints_no_errors():
    with pytest.warns(TdiscWarning, match="no curvature"):
        assert fit(logit_data(), u=np.ones_like).bse.isna().all()


@pytest.mark.parametrize("u", NAMES)
def test_a_column_that_equals_the_outcome_is_used(u):
    data = logit_data(300)
    with pytest.warns(TdiscWarning, match="separates the classes perfectly"):
        res = fit(data.assign(x3=data.y * 1.0), u=u)
    assert res.precision == pytest.approx(1)


def test_separation_by_a_line():
    data = logit_data(300)
    with pytest.warns(TdiscWarning, match="separates the classes perfectly"):
        res = fit(data.assign(y=data.x1 + data.x2 > 0.5)[abs(data.x1 + data.x2 - 0.5) > 0.1])
    assert res.precision == pytest.approx(1)


@pytest.mark.parametrize("u", NAMES)
def test_one_regressor_takes_the_sign_that_separates(u):
    res = tdisc.fit("y ~ x2", logit_data(), method="gauc", u=u, normalize="unit")
    assert res.params.item() == -1
    with pytest.raises(TdiscError, match="one column"):
        res.diagnostics()


def test_one_wild_row_barely_moves_the_default():
    data = logit_data()
    wild = data.assign(x1=np.r_[1e6, data.x1[1:]])
    clean, res = fit(data, normalize="x2"), fit(wild, normalize="x2")
    np.testing.assert_allclose(res.params, clean.params, atol=0.02)
    np.testing.assert_allclose(res.bse, clean.bse, rtol=0.05)
    assert any("count for less: 1." in note for note in res.notes)


AWKWARD = {
    "redundant columns": lambda x, y: (np.c_[x, x[:, 0] - x[:, 1], np.full(len(x), 0.1)], y),
    "pure noise": lambda x, y: (x, y[::-1]),
    "dummies only": lambda x, y: (x > 0, y),
    "constants only": lambda x, y: (0 * x + 3, y),
    "equal means": lambda x, y: (np.vstack([x, x]), np.repeat([0, 1], len(x))),
    "one positive": lambda x, y: (x, np.arange(len(x)) == 0),
    "more columns than rows": lambda x, y: (x[:3], np.array([0, 1, 0])),
    "cauchy tails": lambda x, y: (x / x[::-1] ** 3, y),
}


@pytest.mark.parametrize("u", [*NAMES, np.tanh])
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_samples_fit_without_a_warning(kind, u):
    data = logit_data(200)
    sample = Sample.of(*AWKWARD[kind](data.drop(columns="y").to_numpy(), data.y.to_numpy()))
    method = Gauc(u)
    estimate = method.fit(sample, 0.1, 0)
    for rule in (estimate, method.refit(sample, 0.1, 0, estimate)):
        assert np.isfinite(rule.scorer.coef).all()
    assert "c_U" in estimate.facts(sample, 1.0)
    if not estimate.doubt:
        (equations,), (formula,) = (estimate.equations(sample, k) for k in ("robust", "cu"))
        assert np.isfinite(equations.rows(slice(None)) @ equations.bread.T).all()
        assert np.isfinite(formula.known).all()


@pytest.mark.parametrize("u", NAMES)
def test_folds_get_the_same_rule(u):
    sample = fit(poster_semiparametric(400, 400, p=3)).design.sample
    full, quick = (
        method.fit(sample, 0.1, 0).scorer.coef for method in (Gauc(u), Gauc(u).for_folds())
    )
    np.testing.assert_allclose(quick, full, atol=5e-3)


def test_the_summary_shows_c_u_and_the_efficiency():
    text = fit(poster_mixture(1000, 1000, p=3), u="optimal").summary().as_text()
    assert all(label in text for label in ("c_U", "Efficiency vs Fisher", "Polynomial order"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"u": "best"}, "'optimal'"),
        ({"u": 3}, "Unknown u"),
        ({"sigma": 0}, "positive"),
        ({"sigma": 1e-9}, "limit"),
        ({"u": np.log}, "not finite"),
        ({"u": math.tanh}, "np.vectorize"),
        ({"u": np.sum}, "one number for each"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(TdiscError, match=message):
        fit(logit_data(200), **options)


def test_diagnostics_hold_their_size():
    pvalues = [
        fit(simulate(600, 600, p=3, seed=seed), u="linear").diagnostics().frame["pvalue"]
        for simulate in (poster_mixture, poster_semiparametric)
        for seed in range(40)
    ]
    assert np.mean(np.array(pvalues) < 0.05) < 0.09
    assert 0.4 < np.mean(np.array(pvalues)[:, :2]) < 0.6  # (A)'s are uniform; (B)'s conservative


def test_diagnostics_tell_a_from_b():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 1500)
    score, noise = rng.normal(size=3000) + y, rng.normal(size=(3000, 2))
    fanned = frame(np.c_[score, noise[:, 0], noise[:, 1] * np.where(y, abs(score), 1)], y)
    found = fit(fanned).diagnostics()
    assert found.pvalues["A"] > 0.01
    assert found.frame.loc[("B", "positives"), "pvalue"] < 1e-6
    assert found.frame.loc[("B", "positives"), "column"] == "x3"
    assert found.frame.loc[("B", "negatives"), "pvalue"] > 0.01
    found = fit(tdisc.datasets.example1()).diagnostics()
    assert found.pvalues["A"] < 1e-3
    assert "It is rejected" in str(found)


def test_diagnostics_count_clusters_once():
    data = poster_semiparametric(300, 300, p=3).assign(g=range(600))
    once, copied = (fit(pd.concat([data] * k), groups="g").diagnostics().frame for k in (1, 5))
    np.testing.assert_allclose(copied["statistic"], once["statistic"], rtol=1e-6)


def test_diagnostics_say_when_rows_are_too_few():
    with warnings.catch_warnings(action="ignore", category=TdiscWarning):
        assert "too few rows" in str(fit(poster_mixture(30, 30)).diagnostics())


@pytest.mark.parametrize(
    ("simulate", "model"), [(poster_mixture, "mixture"), (poster_semiparametric, "semiparametric")]
)
def test_the_simulators_have_the_stated_target(simulate, model):
    within, gap = within_and_gap(simulate(100_000, 100_000, p=4))
    beta = np.linalg.solve(within, gap)
    np.testing.assert_allclose(beta / np.sqrt(gap @ beta), poster_beta(model, 4), atol=0.02)
    pd.testing.assert_frame_equal(simulate(seed=3), simulate(seed=3))
    with pytest.raises(TdiscError, match="n1"):
        simulate(10, 0)


def test_equally_good_directions_leave_the_direction_open():
    """Three far clusters of positives: a direction can rank any two above the negatives."""
    rng = np.random.default_rng(0)
    angles = np.resize([0, 2, 4], 600) * np.pi / 3
    positives = 6 * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(size=(600, 2))
    x = np.vstack([rng.normal(size=(600, 2)), positives])
    res = fit(frame(x, np.repeat([0, 1], 600)), normalize="unit")
    assert res.pvalues.isna().all()
    assert np.isinf(res.conf_int()).all(axis=None)


def test_the_flat_auc_of_the_posters_mixture_is_usually_pointed_out():
    def flagged(simulate):
        fits = (fit(simulate(3000, 3000, p=5, seed=seed), sigma=0.07) for seed in range(8))
        return sum(any("almost no curvature" in note for note in res.notes) for res in fits)

    assert flagged(poster_mixture) >= 6
    assert flagged(poster_semiparametric) <= 1
