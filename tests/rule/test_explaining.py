from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression

import tdisc
from tdisc.rule.calibration import rising_logit


def draw(n, seed=0, noise=0):
    rng = np.random.default_rng(seed)
    df = pd.DataFrame(rng.normal(size=(n, 2 + noise))).add_prefix("x")
    df["g"], df["w"] = rng.choice(list("abc"), n), rng.uniform(0.5, 2, n)
    df["p"] = expit(-1.5 + df.x0 + 0.7 * df.x0 * df.x1 + 0.5 * (df.g == "b"))
    return df.assign(y=(rng.random(n) < df.p) * 1)


FRAME, NEW = draw(1500), draw(30_000, 1)


@pytest.fixture(scope="module", params=["smoothed", "qda", "neural", "auto"])
def res(request):
    return tdisc.fit("y ~ x0 + x1 + g", FRAME, method=request.param, weights="w")


@pytest.mark.parametrize("normalize", ["sd", "x0"])
def test_the_logit_gives_its_own_probabilities(normalize):
    res = tdisc.fit("y ~ x0 + x1 + g", FRAME, method="logit", normalize=normalize)
    expected = smf.logit("y ~ x0 + x1 + g", FRAME).fit(disp=False).predict(NEW)
    np.testing.assert_allclose(res.predict_proba(NEW), expected, rtol=1e-6)


def test_probabilities_rise_and_match_new_rows(res):
    found = res.predict_proba(NEW)
    assert found[res.predict(NEW).sort_values().index].is_monotonic_increasing
    gaps = (found - NEW.p).groupby(pd.qcut(found.rank(method="first"), 5, labels=False)).mean()
    assert gaps.abs().max() < 0.05


def test_an_overfitted_rule_does_not_promise_its_precision_in_sample():
    df, new = draw(400, noise=14), draw(20_000, 1, noise=14)
    res = tdisc.fit("y ~ . - p - w - g", df, method="qda")
    top = res.select(new, tau=0.1)
    assert res.precision > new.p[top].mean() + 0.3
    assert res.predict_proba(new)[top].mean() == pytest.approx(new.p[top].mean(), abs=0.1)


def test_the_spline_follows_a_step_as_isotonic_regression_does():
    rng = np.random.default_rng(0)
    score = rng.normal(size=50_000)
    y = (rng.random(len(score)) < np.where(score > 1, 0.8, 0.15 - 0.02 * score)) * 1.0
    found = rising_logit(score, y, np.ones(len(y)))(score)
    assert np.abs(found - IsotonicRegression().fit_transform(score, y)).mean() < 0.02


@pytest.mark.parametrize("score", [np.zeros(40), np.arange(40.0) // 20, np.arange(40.0)])
def test_separated_and_constant_scores_give_proper_probabilities(score):
    found = rising_logit(score, np.arange(40.0) // 20, np.ones(40))(score)
    assert 0 < found.min() <= 0.5 <= found.max() < 1


@pytest.mark.parametrize("seed", range(4))
def test_a_few_distinct_scores_get_their_own_rates(seed):
    rng = np.random.default_rng(seed)
    level, w = rng.choice(3, 30_000, p=[0.8, 0.1, 0.1]), rng.uniform(0.5, 1.5, 30_000)
    rates, scores = np.array([0.05, 0.5, 0.55]), np.sort(rng.normal(size=3))
    curve = rising_logit(scores[level], (rng.random(len(w)) < rates[level]) * 1.0, w)
    np.testing.assert_allclose(curve(scores), rates, atol=0.03)


def test_contributions_add_up_to_the_score_less_its_mean(res):
    new = NEW.head(200).assign(x1=lambda df: df.x1.where(df.index > 0))
    parts, mean = res.contributions(new), np.average(res.predict(), weights=FRAME.w)
    assert list(parts) == ["x0", "x1", "g"]
    np.testing.assert_allclose(parts.sum(axis=1, skipna=False), res.predict(new) - mean, atol=1e-7)
    np.testing.assert_allclose(FRAME.w @ res.contributions() / len(FRAME), 0, atol=1e-7)


def test_a_quadratic_rules_contributions_are_shapley_values():
    res, row = tdisc.fit("y ~ x0 + x1 + g", FRAME, method="qda"), NEW.iloc[3]
    expected = pd.Series(0.0, ["x0", "x1", "g"])
    for order in permutations(expected.index):
        means = [res.predict(FRAME.assign(**row[list(order[:i])])).mean() for i in range(4)]
        expected[list(order)] += np.diff(means) / 6
    np.testing.assert_allclose(res.contributions(NEW.iloc[[3]]).iloc[0], expected, atol=1e-7)


def test_reasons_name_only_the_terms_that_work_that_way():
    res = tdisc.fit("y ~ x0 + x1 + g", FRAME, method="logit")
    parts = res.contributions()
    np.testing.assert_allclose(parts.x0, res.params.x0 * (FRAME.x0 - FRAME.x0.mean()))
    for sign in (1, -1):
        named = res.reasons(k=2, lowering=sign < 0)
        for i in range(40):
            ranked = (sign * parts.iloc[i]).nlargest(2)
            assert named.iloc[i].dropna().tolist() == list(ranked.index[ranked > 0])
    assert res.reasons({"x0": None, "x1": 1, "g": "a"}).isna().all(axis=None)
