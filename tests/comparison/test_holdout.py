"""Fitted rules on a test set: the threshold, groups, and several models."""

import numpy as np
import pytest
from frames import FORMULA, logit_frame

import tdisc
from tdisc.comparison.path import curve

DATA, TEST = logit_frame(1500), logit_frame(1200, seed=1)
LDA = tdisc.fit(FORMULA, DATA, method="lda")


def test_the_fitted_threshold_is_reported_and_its_drift_is_named():
    moved = TEST.assign(x1=TEST.x1 + 1)
    found, chosen = LDA.evaluate(moved), LDA.select(moved)
    assert found.share_selected == pytest.approx(chosen.mean())
    assert found.precision_selected == found.value_selected == pytest.approx(moved.y[chosen].mean())
    assert f"selects {chosen.mean():.1%} of the rows" in found.as_text()
    assert "threshold selects" not in LDA.evaluate(DATA).as_text()


def test_rows_tied_at_the_threshold_count_by_the_tie_share():
    coarse = DATA.assign(x1=DATA.x1 > -1)
    found = tdisc.fit("y ~ x1", coarse, method="lda").evaluate(coarse)
    assert found.share_selected == pytest.approx(0.1)
    assert found.precision_selected == pytest.approx(coarse.y[coarse.x1].mean())


def test_each_group_is_judged_as_if_it_came_alone():
    test = TEST.assign(month=np.resize(["b", "a", None], len(TEST)))
    found = LDA.rule.evaluate(test, by="month")
    assert found.frame.index[:2].tolist() == ["a", "b"] and found.frame.nobs.tolist() == [400] * 3
    alone = LDA.evaluate(test[test.month == "a"]).frame.iloc[0]
    np.testing.assert_allclose(found.frame.loc["a", alone.index], alone)
    assert found.precision == LDA.evaluate(test).precision
    assert "(missing)" in found.as_text()


def test_small_empty_and_one_class_groups_get_blanks():
    test = TEST.assign(part=np.minimum(TEST.index, 3) + 10 * TEST.y * (TEST.index > 3))
    test.loc[0, "x1"] = np.nan
    frame = LDA.evaluate(test, by=["part"]).frame
    assert frame.nobs[:3].tolist() == [0, 1, 1] and frame.precision[:3].isna().all()
    assert frame.precision[13] == 1 and frame.lower[13] < 1 and np.isnan(frame.auc[13])


def test_a_group_that_is_one_cluster_still_gets_intervals():
    res = tdisc.fit(FORMULA, DATA, method="lda", groups="g")
    frame = res.evaluate(TEST.assign(g=TEST.index % 4), by="g").frame
    assert (frame.lower < frame.precision).all()


def test_models_share_one_test_set_and_one_baseline():
    short = tdisc.fit("y ~ x1", DATA, method="qda")
    holes = TEST.assign(x3=TEST.x3.mask(TEST.index < 100))
    found = tdisc.compare({"all": LDA, "short": short.rule}, test=holes)
    assert list(found.frame.index) == ["all", "short", "logit"] and found.nobs == 1100
    assert found.frame.precision["short"] == short.evaluate(holes[100:]).precision
    with pytest.raises(tdisc.TdiscError, match="test="):
        tdisc.compare(short.rule)


def test_the_curve_cuts_one_ranking_at_each_share():
    found = curve(LDA.rule, TEST, [0.05, 0.5])
    expected = [tdisc.precision_at(TEST.y, LDA.predict(TEST), tau) for tau in (0.05, 0.5)]
    np.testing.assert_allclose(found.value, expected)
    np.testing.assert_allclose(found.qini, found.index * (found.value - TEST.y.mean()))
    assert curve(LDA).value[0.1] == pytest.approx(LDA.cross_validate().value, abs=0.01)


def test_amounts_with_costs_are_judged_and_named_as_such():
    data, test = (d.assign(y=np.exp(d.x1) * d.y, c=np.exp(d.x2 / 2)) for d in (DATA, TEST))
    res = tdisc.fit(FORMULA, data, outcome="amount", cost="c")
    found = res.evaluate(test)
    assert found.value == pytest.approx(tdisc.value_at(test.y, res.predict(test), 0.1, cost=test.c))
    assert found.excess == pytest.approx(found.value - test.y.sum() / test.c.sum())
    assert found.share_selected == pytest.approx(test.c[res.select(test)].sum() / test.c.sum())
    assert "from OLS" in found.as_text() or "than OLS" in found.as_text()
    assert "precision" not in found.as_text().lower() and not hasattr(found, "precision")
    assert res.path([0.1]).value[0.1] == res.cross_validate().value
    assert res.importance().index[0] == "x1"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tdisc.compare(LDA, cv=3, test=TEST), "not both"),
        (lambda: LDA.evaluate(TEST.groupby("y").head(3)), "less than one row"),
        (lambda: LDA.evaluate(TEST, by=TEST.g), "pass its name"),
        (lambda: LDA.path([]), "at least one share"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(tdisc.TdiscError, match=cause):
        call()
