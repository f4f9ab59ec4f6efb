"""Doubly robust scores, and the held-out effect of a rule."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import tdisc

FORMULA = "y ~ x1 + x2 + x3"


def trial(n=1000, seed=0, confounder=lambda d: 0 * d.x1, effect=lambda d: 1.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x1", "x2", "x3"])
    frame["d"] = rng.random(n) < expit(confounder(frame))
    noise = rng.normal(size=n)
    return frame.assign(y=frame.x3 + confounder(frame) + frame.d * effect(frame) + noise)


def fit(frame, formula=FORMULA, **options):
    return tdisc.fit(formula, frame, method="ols", outcome="amount", treatment="d", **options)


@pytest.mark.parametrize(
    "confounder",
    [
        lambda d: d.x1,
        lambda d: 1.5 * d.x1.abs() - 1.2,
        lambda d: 1.5 * np.tanh(d.x1 * d.x2),
        lambda d: 2.0 * ((d.x1 > 0) & (d.x2 > 0)) - 1,
    ],
)
def test_the_average_effect_survives_confounding(confounder):
    frame = trial(5000, confounder=confounder)
    gain = fit(frame).design.sample.gain
    assert frame.y[frame.d].mean() - frame.y[~frame.d].mean() > 1.5
    assert abs(gain.mean() - 1) < 3 * gain.std() / np.sqrt(5000) < 0.15


@pytest.mark.parametrize("options", [{}, {"groups": "g"}, {"controls": "x3"}, {"cost": "c"}])
def test_row_order_changes_nothing(options):
    frame = trial(600).round({"x1": 0, "x2": 0, "x3": 0}).assign(g=np.arange(600) // 10)
    frame = frame.assign(y=1.0 * (frame.y > 1), c=np.random.default_rng(0).uniform(1, 2, 600))
    forward, backward = (fit(d, "y ~ x1 + x2", **options) for d in (frame, frame[::-1]))
    np.testing.assert_allclose(*(np.sort(r.design.sample.gain) for r in (forward, backward)))
    pd.testing.assert_frame_equal(forward.cross_validate(2).frame, backward.cross_validate(2).frame)


def test_no_score_uses_a_model_that_saw_its_cluster():
    # Each cluster repeats one row, which the nearest neighbour would then predict exactly.
    frame = trial(100).assign(g=np.arange(100)).loc[np.arange(300) % 100]
    options = {"propensity": 0.5, "learner": KNeighborsRegressor(1)}
    leaky, honest = (fit(frame, **options, groups=g).design.sample.gain for g in (None, "g"))
    assert honest.std() > 1.3 * leaky.std()


def test_a_fold_is_judged_as_a_fresh_fit_on_a_test_set_would_be():
    frame, (train, test) = trial(900, effect=lambda d: d.x1), np.split(np.arange(900), [600])
    found = fit(frame, propensity=0.5).cross_validate([(train, test)]).frame
    direct = fit(frame[:600], propensity=0.5).evaluate(frame[600:]).frame
    pd.testing.assert_frame_equal(found, direct[found.columns])


def test_targeting_beats_random_when_the_effect_varies():
    found = fit(trial(2000, effect=lambda d: d.x1), propensity=0.5).cross_validate()
    assert found.lower < 1.755 < found.upper  # the mean of a normal's top tenth
    assert found.excess_pvalue < 1e-4 and found.overall_lower < 0 < found.overall_upper
    assert "better than selecting at random" in found.as_text()


@pytest.mark.parametrize("learner", [None, LinearRegression()])
def test_poor_overlap_is_refused(learner):
    with pytest.raises(tdisc.TdiscError, match="Poor overlap"):
        fit(trial(confounder=lambda d: 6 * d.x1), learner=learner)


def test_a_small_arm_is_not_poor_overlap():
    assert np.isfinite(fit(trial(4000, confounder=lambda d: 0 * d.x1 - 4.3)).value)


def test_a_propensity_that_the_data_contradict_gets_a_warning():
    with pytest.warns(tdisc.TdiscWarning, match="averages 0.2"):
        fit(trial(), propensity=0.2)


def test_a_failing_learner_is_named():
    with pytest.raises(tdisc.TdiscError, match="KNeighborsRegressor failed"):
        fit(trial(40), learner=KNeighborsRegressor(30))


def test_effect_at_equals_the_formula_and_its_error_the_spread():
    frame = trial(effect=lambda d: d.x1)
    found, share = tdisc.effect_at(frame.y, frame.d, frame.x1, 0.2), frame.d.mean()
    means = frame.groupby("d").y.transform("mean")
    average = frame.y[frame.d].mean() - frame.y[~frame.d].mean()
    surprise = (frame.y - means) / np.where(frame.d, share, share - 1)
    assert found.excess == pytest.approx(surprise[frame.x1.nlargest(200).index].mean())
    assert found.value == pytest.approx(average + found.excess)
    others = [trial(seed=seed, effect=lambda d: d.x1) for seed in range(200)]
    effects = [tdisc.effect_at(d.y, d.d, d.x1, 0.2, 0.5) for d in others]
    errors = np.mean([e.excess_se for e in effects])
    assert errors == pytest.approx(np.std([e.excess for e in effects]), rel=0.15)


@pytest.mark.parametrize(
    ("treated", "propensity", "cause"),
    [([1, 1], None, "both arms"), ([0, 2], None, "only 0 and 1"), ([0, 1], 1, "between 0 and 1")],
)
def test_effect_at_refuses_bad_input(treated, propensity, cause):
    with pytest.raises(tdisc.TdiscError, match=cause):
        tdisc.effect_at([1, 2], treated, [1, 2], 0.5, propensity)


def test_a_bent_confounder_is_found_among_many_controls():
    frame = trial(5000, confounder=lambda d: 1.5 * d.x1.abs() - 1.2)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(5000, 20))).add_prefix("z")
    gain = fit(noise.join(frame), controls=" + ".join([*noise, "x1 + x2 + x3"])).design.sample.gain
    assert abs(gain.mean() - 1) < 3 * gain.std() / np.sqrt(5000) < 0.15


def test_without_controls_the_average_effect_is_the_difference_in_means():
    frame = trial()
    difference = frame.y[frame.d].mean() - frame.y[~frame.d].mean()
    gain = fit(frame, controls="1").design.sample.gain
    assert gain.mean() == pytest.approx(difference, abs=0.01)


def test_an_arm_of_one_cluster_is_refused():
    frame = trial(200).assign(g=np.arange(200) // 10, d=np.arange(200) < 10)
    with pytest.raises(tdisc.TdiscError, match="treated arm has a single cluster"):
        fit(frame, groups="g")


def test_a_learner_that_predicts_nothing_is_named():
    class Silent(LinearRegression):
        def predict(self, x):
            return np.full(len(x), np.nan)

    with pytest.raises(tdisc.TdiscError, match="Silent predicts missing"):
        fit(trial(100), learner=Silent())
