import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

import tdisc
from tdisc import plots
from tests.kinds import KINDS, fit_of, outcomes

TRAIN, TEST = (tdisc.datasets.example1(2000, seed=seed) for seed in (0, 1))
OPTIONS = {
    **{name: {"taus": [0.1, 0.2], "cv": 2} for name in ("precision", "lift", "toc", "qini")},
    "best_tau": {"benefit": 3, "unit_cost": 1, "cv": 2},
    "bandwidth": {"bandwidths": [1.0]},
}


@pytest.fixture(scope="module")
def res():
    return tdisc.fit("y ~ x1 + x2", TRAIN)


@pytest.fixture
def ax():
    return Figure().subplots()


def curve(ax, name):
    return next(line for line in ax.lines if line.get_label().startswith(name)).get_data()


@pytest.mark.parametrize("name", plots.__all__)
def test_each_plot_draws_awkward_names_on_the_given_axes(name, ax):
    frame = tdisc.datasets.example2(800).rename(columns={"x1": "_a$_$", "x2": "R&D"})
    method = "gauc" if name == "u_function" else "smoothed"
    options = OPTIONS.get(name, {}) | ({"newdata": frame, "by": "y"} if name == "monitor" else {})
    fit = tdisc.fit("y ~ `_a$_$` + `R&D`", frame, method=method)
    assert getattr(plots, name)(fit, ax=ax, **options) is ax
    assert ax.figure.axes[-1].get_xlabel()
    assert len(ax.get_legend().get_texts()) >= 2
    ax.figure.draw_without_rendering()


def test_the_boundary_lies_where_the_score_meets_the_threshold(res, ax):
    plots.boundary(res, ax=ax)
    for fit, contour in zip((res, res.logit), ax.collections[-2:], strict=True):
        points = contour.get_paths()[0].vertices
        scores = points @ fit.params.to_numpy() + fit.intercept
        np.testing.assert_allclose(scores, fit.threshold, atol=1e-6)


def test_a_wider_model_is_drawn_score_against_score(ax):
    fit = tdisc.fit("y ~ x1 + x2 + x1:x2", TRAIN, method="lda")
    plots.boundary(fit, ax=ax)
    assert curve(ax, "lda")[1][0] == fit.threshold
    assert curve(ax, "logit")[0][0] == fit.logit.threshold


def test_precision_and_lift_on_test_rows(res, ax):
    expected = [tdisc.precision_at(TEST.y, res.predict(TEST), tau) for tau in (0.05, 0.3)]
    plots.precision(res, TEST, taus=[0.3, 0.05], ax=ax)
    np.testing.assert_allclose(curve(ax, "smoothed")[1], expected)
    ax.clear()
    plots.lift(res, TEST, taus=[0.3, 0.05], ax=ax)
    np.testing.assert_allclose(curve(ax, "smoothed")[1], expected / TEST.y.mean())


def test_roc_and_gains(res, ax):
    false, true = curve(plots.roc(res, TEST, ax=ax), "smoothed")
    expected = roc_auc_score(TEST.y, res.predict(TEST))
    assert np.trapezoid(true, false) == pytest.approx(expected, abs=1e-4)
    ax.clear()
    share, reached = curve(plots.gains(res, ax=ax), "smoothed")
    assert np.interp(0.1, share, reached) == pytest.approx(0.1 * res.lift, abs=1e-3)


def test_the_criterion_passes_through_both_fits(res, ax):
    angles, values = curve(plots.criterion(res, ax=ax), "as counted")
    for fit in (res, res.logit):
        angle = curve(ax, f"{fit.method.name} fit")[0][0]
        assert np.interp(angle, angles, values) == pytest.approx(fit.precision)


def test_the_literal_fit_is_the_peak_of_its_criterion(ax):
    fit = tdisc.fit("y ~ x1 + x2", TRAIN, bandwidth=1, standardize=False)
    angles, values = curve(plots.criterion(fit, ax=ax), "smoothed, h = 1")
    angle = np.degrees(np.arctan2(fit.params.x2, fit.params.x1))
    assert angles[np.argmax(values)] == pytest.approx(angle, abs=0.1)


def test_coefficients_and_their_intervals(res, ax):
    plots.coefficients(res, standardize=False, ax=ax)
    np.testing.assert_allclose(curve(ax, "smoothed")[0], res.params)
    limits = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(limits, res.conf_int())


def test_bandwidth_refits(res, ax):
    plots.bandwidth(res, [2.5], keep="x2", standardize=False, ax=ax)
    expected = [res.params.x2, res.refit(bandwidth=2.5).params.x2]
    np.testing.assert_allclose(ax.lines[0].get_ydata(), expected)


def test_a_far_row_does_not_flatten_the_picture(res, ax):
    far = TEST.copy()
    far.loc[0, "x1"] = 1e6
    assert plots.scores(res, far, ax=ax).get_xlim()[1] < 20


def test_refusals(res, ax):
    qda = tdisc.fit("y ~ x1 + x2", TRAIN, method="qda")
    for draw, message in [
        (lambda: plots.criterion(qda, ax=ax), "linear rule"),
        (lambda: plots.bandwidth(qda, ax=ax), "bandwidth"),
        (lambda: plots.u_function(res, ax=ax), "gauc"),
        (lambda: plots.boundary(res, ["x1", "age"], ax=ax), "Unknown column"),
        (lambda: plots.roc([res], ax=ax), "one result"),
        (lambda: plots.lift(res, taus=[10], ax=ax), "share"),
        (lambda: plots.roc(fit_of("amount"), ax=ax), "plain yes or no"),
        (lambda: plots.gains(res.rule, ax=ax), "newdata"),
        (lambda: plots.best_tau(res, ax=ax), "benefit="),
        (lambda: plots.monitor(res.evaluate(TEST), ax=ax), "by="),
    ]:
        with pytest.raises(tdisc.TdiscError, match=message):
            draw()


@pytest.mark.parametrize(
    ("absent", "module", "extra"),
    [("matplotlib", "plots", "tdisc[plot]"), ("sklearn", "sklearn", "tdisc[sklearn]")],
)
def test_a_missing_extra_is_named(absent, module, extra):
    code = f"import sys, tdisc; sys.modules[{absent!r}] = None; tdisc.{module}"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert extra in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("binary", "amount")])
def test_every_kind_is_drawn_in_its_own_words(kind):
    for name in sorted({*plots.__all__} - {"roc", "u_function", "monitor", "best_tau"}):
        options = OPTIONS.get(name, {})
        options = options | ({"newdata": outcomes(1)} if "taus" in options else {})
        ax = getattr(plots, name)(fit_of(kind), ax=Figure().subplots(), **options)
        texts = [ax.get_xlabel(), ax.get_ylabel(), *ax.get_legend_handles_labels()[1]]
        assert "logit" not in " ".join(texts)
        assert kind == "probit" or "precision" not in " ".join(texts).lower()


def test_scores_are_on_the_thresholds_scale(res, ax):
    plots.scores(res, TEST, ax=ax)
    edges, scores = ax.patches[0].get_data().edges, res.predict(TEST)
    assert (edges[0], edges[-1]) == pytest.approx((scores.min(), scores.max()))


def test_toc_and_qini_are_the_excess_and_its_total(ax):
    res, new = fit_of("experiment"), outcomes(1)
    excess = res.evaluate(new).excess
    for draw, expected in ((plots.toc, excess), (plots.qini, 0.2 * excess)):
        shares, heights = curve(draw(res.rule, new, ax=ax), "smoothed")
        assert np.interp(0.2, shares, heights) == pytest.approx(expected)
        assert (shares[-1], heights[-1]) == (1, 0)
        ax.clear()


@pytest.mark.parametrize("kind", ["amount", "cost"])
def test_gains_of_an_amount_or_a_cost(kind, ax):
    res = fit_of(kind)
    share, reached = curve(plots.gains(res, ax=ax), "smoothed")
    assert np.interp(0.2, share, reached) == pytest.approx(0.2 * res.lift, abs=2e-3)


def test_the_best_share_is_marked_at_the_curves_peak(ax):
    best = fit_of("binary").best_tau(3, 1, cv=2)
    shares, gains = curve(plots.best_tau(best, ax=ax), "net gain")
    assert np.ravel(curve(ax, "best share")).tolist() == [shares[np.argmax(gains)], best.gain]


def test_a_loaded_rule_is_monitored(tmp_path):
    res, new = fit_of("amount"), outcomes(1)
    res.save(tmp_path / "rule.json")
    rule, ax = tdisc.load(tmp_path / "rule.json"), Figure().add_axes((0.1, 0.1, 0.8, 0.8))
    upper, lower = plots.monitor(rule, new, by="month", ax=ax).figure.axes
    chosen = res.select(new)
    np.testing.assert_allclose(curve(lower, "with")[1], chosen.groupby(new.month).mean())
    np.testing.assert_allclose(curve(upper, "with")[1], new[chosen].groupby("month").loss.mean())
    assert [label.get_text() for label in lower.get_xticklabels()] == list("0123")


def test_a_rule_without_coefficients_shows_its_importances(ax):
    fit = tdisc.fit("y ~ x1 + x2", TRAIN[:600], method="neural")
    plots.coefficients(fit, ax=ax)
    assert [bar.get_width() for bar in ax.patches] == list(fit.importance()["importance"])


def test_the_auc_around_the_circle_passes_through_the_fits_own(ax):
    fit = tdisc.fit("y ~ x1 + x2", TRAIN, method="logit")
    angles, areas = curve(plots.criterion(fit, measure="auc", ax=ax), "as counted")
    assert np.interp(0, angles, areas) == pytest.approx(roc_auc_score(TRAIN.y, fit.predict(TRAIN)))
    with pytest.raises(tdisc.TdiscError, match="two different columns"):
        plots.boundary(fit, ["x1", "x1"], ax=ax)
