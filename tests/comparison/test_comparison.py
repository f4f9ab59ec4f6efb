"""Held-out comparisons, and the test against chance."""

import numpy as np
import pandas as pd
import pytest
from frames import BETA, FORMULA, logit_frame
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

import tdisc
from tdisc.comparison.figures import Judge, excess, lift_limits, standings
from tdisc.comparison.holdout import ranked
from tdisc.comparison.splits import Folds
from tdisc.core.sample import Sample
from tdisc.datasets import example1

DATA = logit_frame(1200)
LDA = tdisc.fit(FORMULA, DATA, method="lda")


def test_evaluate_equals_the_metrics_on_the_predictions():
    test = logit_frame(900, seed=1)
    test.loc[3, "x1"] = np.nan
    res = tdisc.fit(FORMULA, DATA, weights="w")
    found, test = res.evaluate(test), test.dropna()
    assert found.precision == pytest.approx(
        tdisc.precision_at(test.y, res.predict(test), 0.1, test.w)
    )
    assert found.auc == pytest.approx(
        roc_auc_score(test.y, res.predict(test), sample_weight=test.w)
    )
    assert found.lift == pytest.approx(found.precision / np.average(test.y, weights=test.w))
    assert found.lower < found.precision < found.upper
    assert found.notes == ("1 test rows dropped: missing values.",)


@pytest.mark.parametrize("digits", [0, 8])
def test_errors_of_held_out_figures_match_their_spread_with_and_without_ties(digits):
    values, errors = [], []
    for seed in range(400):
        frame = logit_frame(1000, seed)
        sample = Sample.of(frame[["x1", "x2", "x3"]].to_numpy(), frame.y, frame.w.to_numpy())
        judge = Judge.of(sample)
        scores = {k: (sample.x @ b).round(digits) for k, b in enumerate((BETA, [1, -0.3, 0]))}
        found = standings(judge, ranked(scores, judge), 1, 0.15)[0]
        value, figures = found["value"], [*found.values(), excess(found, judge)]
        lift, _, upper = lift_limits(found, (value.value, value.value + value.error))
        values.append([lift, *(figure.value for figure in figures)])
        errors.append([upper - lift, *(figure.error for figure in figures)])
    np.testing.assert_allclose(np.mean(errors, axis=0), np.std(values, axis=0), rtol=0.12)


def test_compare_equals_refitting_by_hand_and_cutting_the_ranks_once():
    labels, ranks = np.arange(len(DATA)) % 3, pd.Series(0.0, DATA.index)
    for k in range(3):
        scores = tdisc.fit(FORMULA, DATA[labels != k]).predict(DATA)
        ranks[labels == k] = scores.rank()[labels == k]
    found = tdisc.compare([tdisc.fit(FORMULA, DATA)], cv=labels)
    assert found.precision == pytest.approx(tdisc.precision_at(DATA.y, ranks, 0.1))
    assert found.auc == pytest.approx(roc_auc_score(DATA.y, ranks), abs=2e-3)


def test_a_split_by_time():
    earlier, later = np.arange(800), np.arange(800, 1200)
    direct = tdisc.fit(FORMULA, DATA[:800], method="lda").evaluate(DATA[800:])
    found = tdisc.compare(LDA, cv=[(earlier, later)]).frame
    pd.testing.assert_frame_equal(found, direct.frame[found.columns])
    assert tdisc.compare(LDA, cv=TimeSeriesSplit(3)).nobs == 900


def test_folds_are_stratified_keep_clusters_whole_and_ignore_row_order():
    positives = [DATA.y[test].sum() for _, test in Folds(LDA.design.sample, 5).draw(0)]
    assert np.ptp(positives) <= 1
    clustered = tdisc.fit(FORMULA, DATA, method="lda", groups="g").design.sample
    for train, test in Folds(clustered, 5).draw(0):
        assert not set(DATA.g[train]) & set(DATA.g[test])
    backwards = tdisc.fit(FORMULA, DATA[::-1], method="lda")
    pd.testing.assert_frame_equal(backwards.cross_validate().frame, LDA.cross_validate().frame)


def test_models_are_compared_on_their_common_rows():
    holes = DATA.assign(x3=DATA.x3.mask(DATA.index < 200))
    short, long = (tdisc.fit(f, holes, method="lda") for f in ("y ~ x1", FORMULA))
    found = tdisc.compare({"short": short, "long": long})
    assert list(found.frame.index) == ["short", "long", "logit"]
    assert "1,000 common rows" in found.notes[0]
    assert (
        found.precision == tdisc.compare(tdisc.fit("y ~ x1", holes[200:], method="lda")).precision
    )


@pytest.mark.parametrize(
    ("models", "cv", "cause"),
    [
        ([LDA, LDA.refit(tau=0.2)], 5, "tau"),
        ([LDA, tdisc.fit(FORMULA, DATA, method="lda", weights="w")], 5, "weights"),
        ([DATA], 5, "results of tdisc.fit"),
        (LDA, 1, "at least 2"),
        (LDA, 1201, "Lower cv"),
        (LDA, "month", "fold label"),
        (LDA, DATA, "not a frame"),
        (LDA, object(), "cannot be a"),
        (LDA, GroupKFold(3), "groups="),
        (LDA, [(range(600), range(600, 1201))], "positions below 1200"),
        (LDA, [(range(600),)], "must be a pair"),
        (LDA, [(DATA.y == 1, DATA.y == 0)], "only one outcome"),
        (LDA, [(range(600), DATA.y == 2)], "none of the rows"),
        (LDA, [0, 1], "each of the frame's 1200 rows"),
        (LDA, [(range(900), range(800, 1200))], "trains on"),
        (LDA, [(range(600), range(600, 900)), (range(500), range(800, 1200))], "overlap"),
    ],
)
def test_unfair_comparisons_are_refused(models, cv, cause):
    with pytest.raises(tdisc.TdiscError, match=cause):
        tdisc.compare(models, cv=cv)


def test_the_smoothed_rule_wins_example_1():
    wins = [tdisc.fit("y ~ x1 + x2", example1(seed=seed)).cross_validate() for seed in range(3)]
    assert all(c.difference > 0 and c.pvalue < 0.05 for c in wins)


def test_a_rule_that_only_overfits_is_not_crowned():
    noise = np.random.default_rng(0).normal(size=(len(DATA), 15))
    res = tdisc.fit("y ~ .", DATA.join(pd.DataFrame(noise).add_prefix("z")), method="qda")
    assert res.precision > res.logit.precision
    assert res.cross_validate().difference < 0


def test_the_path_refits_at_each_share():
    res = tdisc.fit(FORMULA, DATA)
    path, other = res.path([0.1, 0.3]), tdisc.fit(FORMULA, DATA, tau=0.3)
    assert path.precision[0.1] == res.cross_validate().precision
    assert path.logit_precision[0.3] == other.cross_validate().frame.precision["logit"]
    assert path.coef_x1[0.3] == other.params.x1


@pytest.mark.parametrize("method", ["smoothed", "lda"])
def test_pure_noise_earns_stars_at_no_more_than_the_nominal_rate(method):
    stars = []
    for seed in range(100):
        res = tdisc.fit(FORMULA, logit_frame(400, seed, strength=0), method=method)
        stars.append((res.pvalues < 0.05).any())
        assert stars[-1] or (res.conf_int().prod(axis=1) < 0).all()
    assert sum(stars) <= 9  # a true rate of 5% gives more in 3% of such runs


def test_the_chance_test_sees_a_signal_that_leaves_the_means_equal():
    data = DATA.assign(y=DATA.x1.abs() > 1.5)
    mirrored = pd.concat([data, data.assign(x1=-data.x1, x2=-data.x2, x3=-data.x3)])
    assert tdisc.fit(FORMULA, mirrored).chance_pvalue < 1e-6


def test_clustered_folds_ignore_row_order_when_rows_repeat():
    coarse = DATA.assign(x1=DATA.x1 > 0, x2=DATA.x2 > 0, x3=DATA.x3.round())
    fits = (tdisc.fit(FORMULA, d, method="lda", groups="g") for d in (coarse, coarse[::-1]))
    pd.testing.assert_frame_equal(*(res.cross_validate().frame for res in fits))


@pytest.mark.parametrize("method", ["logit", "qda", "smoothed"])
def test_each_row_of_the_path_is_that_shares_own_cross_validation(method):
    res = tdisc.fit(FORMULA, DATA[:500], method=method)
    for tau, row in res.path([0.3, 0.1], cv=2).iterrows():
        alone = res.refit(tau=tau).cross_validate(2).frame.filter(regex="^(?!auc)").iloc[0]
        np.testing.assert_allclose(row[alone.index], alone)


def test_the_path_has_the_same_folds_at_each_share_however_they_are_supplied():
    res = tdisc.fit(FORMULA, DATA)
    restless = KFold(2, shuffle=True, random_state=np.random.RandomState(0))
    for cv in (restless, KFold(2).split(DATA)):
        path = res.path([0.2, 0.2], cv=cv)
        assert path.iloc[0].equals(path.iloc[1])
    assert "as supplied" in " ".join(tdisc.table([res, LDA], cv=KFold(2).split(DATA)).notes)


def test_an_experiments_average_effect_and_verdict_on_chance_are_printed():
    frame = DATA.assign(t=DATA.index % 2, y=DATA.x2 + DATA.x1 * (DATA.index % 2))
    res = tdisc.fit(FORMULA, frame, method="ols", outcome="amount", treatment="t", propensity=0.5)
    found = res.cross_validate(2)
    assert "lift" not in found.frame and "lift" not in res.path([0.2], cv=2)
    for page in (found.as_text(), found.as_markdown(), found.as_html(), found.as_latex()):
        assert "all rows" in page and "better than selecting at random" in page
