"""The named formulas: against statsmodels, against refits, and in small cases worked by hand."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from frames import FORMULA, logit_frame
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tdisc
from tdisc.core.sample import Sample
from tdisc.inference.scales import Scale
from tdisc.methods import make_method

DATA = logit_frame(1200).assign(x3=lambda d: np.exp(d.x3), year=lambda d: d.index % 7)
LONG = FORMULA + " + C(w)"
PEERS = {"logit": smf.logit, "probit": smf.probit, "poisson": smf.poisson, "ols": smf.ols}


def amount(formula, data, **options):
    return tdisc.fit(formula, data, outcome="amount", method="ols", tau=0.25, **options)


@pytest.mark.parametrize("method", PEERS)
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"cov_type": "nonrobust"}, {}),
        ({"cov_type": "HC0"}, {"cov_type": "HC0"}),
        ({"cov_type": "CR1", "groups": "g"}, {"cov_type": "cluster", "groups": DATA.g}),
        (
            {"cov_type": "CR1", "groups": ["g", "year"]},
            {"cov_type": "cluster", "groups": DATA[["g", "year"]].to_numpy()},
        ),
    ],
    ids=["nonrobust", "HC0", "CR1", "two-way CR1"],
)
def test_a_regression_repeats_statsmodels(method, ours, theirs):
    kind = {"cov_type": theirs.get("cov_type", "nonrobust"), "use_t": False}
    kind |= {"cov_kwds": {"groups": theirs["groups"]}} if "groups" in theirs else {}
    peer = PEERS[method](LONG, DATA).fit(disp=False, **kind)
    res = tdisc.fit(LONG, DATA, method=method, **ours)
    names = res.params.index
    np.testing.assert_allclose([res.intercept, *res.params], peer.params[["Intercept", *names]])
    np.testing.assert_allclose(res.cov_params(), peer.cov_params().loc[names, names], atol=1e-9)
    np.testing.assert_allclose(res.pvalues, peer.pvalues[names], rtol=1e-5)
    joint = peer.wald_test("C(w)[T.2] = 0, C(w)[T.3] = 0", scalar=True)
    assert res.wald_test("w").statistic == pytest.approx(joint.statistic)
    assert res.wald_test("C(w)").pvalue == pytest.approx(joint.pvalue)


@pytest.mark.parametrize("kind", ["HC1", "HC3"])
def test_least_squares_repeats_statsmodels_small_sample_formulas(kind):
    res = amount("x1 ~ x2 + x3", DATA[:60], cov_type=kind)
    np.testing.assert_allclose(
        res.bse, smf.ols("x1 ~ x2 + x3", DATA[:60]).fit(cov_type=kind).bse[1:]
    )


def test_hc3_by_hand():
    """Two groups' means. A row's leverage is 1 / m, so each group adds sum e^2 / (m - 1)^2."""
    frame = pd.DataFrame({"y": [1, 3, 2, 4, 9], "d": [0, 0, 1, 1, 1]})
    res = amount("y ~ d", frame)
    assert res.params.d == pytest.approx(3)
    assert res.bse.d**2 == pytest.approx((1 + 1) / 1**2 + (9 + 1 + 16) / 2**2)


def test_the_logits_hc3_by_hand():
    """A group with k positives in m rows adds m^2 / (m - 1)^2 times 1 / k + 1 / (m - k)."""
    frame = pd.DataFrame({"y": [1, 0, 0, 0, 1, 1, 1, 0, 0], "d": [0] * 4 + [1] * 5})
    res = tdisc.fit("y ~ d", frame, method="logit", tau=0.5)
    assert res.params.d == pytest.approx(np.log(3 / 2) - np.log(1 / 3))
    assert res.bse.d**2 == pytest.approx(16 / 9 * (1 + 1 / 3) + 25 / 16 * (1 / 3 + 1 / 2))


def test_the_cluster_jackknife_by_hand():
    """Cluster means 1, 3 against 2, 4, 9. Without each, the gap moves by -1, 1; 1.5, 0.5, -2."""
    means, g = np.array([1, 3, 2, 4, 9]), np.repeat(np.arange(5), 2)
    frame = pd.DataFrame({"y": means[g] + np.tile([-1, 1], 5), "d": g > 1, "g": g})
    assert amount("y ~ d", frame, groups="g").bse.d ** 2 == pytest.approx(4 / 5 * (2 + 6.5))


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.sampled_from([6, 30, 150]), st.integers(0, 99))
def test_the_cluster_jackknife_equals_refitting_least_squares(clusters, seed):
    rng = np.random.default_rng(seed)
    frame = DATA[:450].assign(g=pd.factorize(rng.integers(clusters, size=450))[0])
    x, w = sm.add_constant(frame[["x2", "x3"]]).to_numpy(), np.sqrt(frame.w.to_numpy())

    def slopes(rows):
        return np.linalg.lstsq((x * w[:, None])[rows], (frame.x1 * w)[rows])[0][1:]

    moves = np.array([slopes(frame.g != g) - slopes(frame.g >= 0) for g in frame.g.unique()])
    res = amount("x1 ~ x2 + x3", frame, groups="g", weights="w")
    expected = moves.T @ moves * (len(moves) - 1) / len(moves)
    np.testing.assert_allclose(res.bse, np.sqrt(np.diag(expected)), rtol=1e-4)


def test_satterthwaites_degrees_of_freedom_by_hand():
    """3 of 24 equal clusters are marked: (1/3 + 1/21)^2 / (3 / 3^4 + 21 / 21^4), less one."""
    g = np.repeat(np.arange(24), 4)
    frame = pd.DataFrame({"y": np.tile([-1, 1], 48) + np.sin(g) / 9, "d": g < 3, "g": g})
    res = amount("y ~ d", frame, groups="g")
    dof = (1 / 3 + 1 / 21) ** 2 / (3 / 3**4 + 21 / 21**4) - 1
    assert res.dof.d == pytest.approx(dof)
    assert res.pvalues.d == pytest.approx(2 * stats.t.sf(abs(res.tvalues.d), dof))
    assert res.wald_test("d").pvalue == pytest.approx(res.pvalues.d)
    assert amount("y ~ d", frame.assign(d=g < 12), groups="g").dof.d == pytest.approx(23)


def test_few_events_give_few_degrees_of_freedom():
    """With 2 positives in 100 rows, v = 0.0196 and e^2 has variance v (1 - 4 v): about 2 each."""
    y = np.r_[np.arange(100) < 2, np.arange(100_000) % 2]
    res = tdisc.fit("y ~ d", pd.DataFrame({"y": y, "d": np.arange(len(y)) < 100}), method="logit")
    v = 0.02 * 0.98
    assert res.dof.d == pytest.approx(2 * 99 * v / (1 - 4 * v), rel=1e-3)


def test_two_way_errors_are_at_least_each_one_way_error():
    both = tdisc.fit(FORMULA, DATA, groups=["g", "year"])
    each = [tdisc.fit(FORMULA, DATA, groups=name).bse for name in ("g", "year")]
    assert (both.bse >= np.maximum(*each) * (1 - 1e-9)).all()
    assert both.dof.max() <= 6
    assert np.linalg.eigvalsh(both.cov_params()).min() > 0


@pytest.mark.parametrize("method", ["smoothed", "gauc", "lda", "logit"])
def test_frequency_weights_equal_repeated_rows(method):
    counted = tdisc.fit(FORMULA, DATA[:400], method=method, freq_weights="w")
    repeated = tdisc.fit(FORMULA, DATA.loc[DATA.index[:400].repeat(DATA.w[:400])], method=method)
    pd.testing.assert_frame_equal(counted.tidy(), repeated.tidy())


@pytest.mark.parametrize("normalize", ["link", "sd", "pooled", "unit"])
@pytest.mark.parametrize(
    "options",
    [{"name": "lda"}, {"name": "qda"}, {"name": "logit"}, {"name": "gauc", "u": np.tanh}],
    ids=lambda options: options["name"],
)
def test_the_equations_give_the_derivative_in_the_weights_on_every_scale(options, normalize):
    method, x = make_method(**options), DATA[["x1", "x2", "x3"]].to_numpy()

    def fitted(w):
        sample = Sample.of(x, DATA.y, w)
        estimate = method.fit(sample, 0.1, 0)
        scale = Scale.of(normalize, None, estimate, sample, 0.1, estimate.scorer(x))
        parts = scale.carry(estimate.equations(sample, "HC0"), estimate.scorer, sample)
        return np.append(scale.intercept, estimate.scorer.coef * scale.factor), parts

    w, change = DATA.w.to_numpy(), 0.02 * np.random.default_rng(0).normal(size=len(x))
    moved = (fitted(w * (1 + change))[0] - fitted(w * (1 - change))[0]) / 2
    predicted = sum(part.bread @ (change @ part.rows(slice(None))) for part in fitted(w)[1])
    np.testing.assert_allclose(predicted, moved, atol=0.01 * np.abs(moved).max())


def test_degrees_of_freedom_are_the_same_when_taken_a_few_at_a_time(monkeypatch):
    whole = tdisc.fit(LONG, DATA, groups="g").dof
    monkeypatch.setattr("tdisc.inference.satterthwaite._CELLS", 100)
    np.testing.assert_allclose(tdisc.fit(LONG, DATA, groups="g").dof, whole, rtol=1e-10)


def test_a_negative_two_way_variance_gives_no_standard_error():
    negatives = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        frame = logit_frame(600, seed).assign(a=rng.permutation(600) % 5, b=np.arange(600) % 5)
        clusters = {"groups": frame[["a", "b"]].to_numpy()}
        peer = smf.logit(FORMULA, frame).fit(disp=False, cov_type="cluster", cov_kwds=clusters)
        variances = peer.cov_params().to_numpy().diagonal()
        res = tdisc.fit(FORMULA, frame, method="logit", groups=["a", "b"], cov_type="CR1")
        np.testing.assert_allclose(res.bse**2, np.where(variances < 0, np.nan, variances)[1:], 1e-5)
        assert (res.pvalues.isna() == res.bse.isna()).all()
        assert np.isnan(res.get_margeff().margeff_se)[variances[1:] < 0].all()
        assert ("negative variance" in " ".join(res.notes)) == (variances < 0).any()
        res.summary(cv=None)
        res.threshold_conf_int()
        negatives += (variances[1:] < 0).sum()
    assert negatives
