"""What the data cannot estimate gets no star, and costs the other coefficients nothing."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from frames import FORMULA, logit_frame
from scipy import stats
from scipy.special import expit

import tdisc

DATA = logit_frame(1440).assign(g=lambda d: d.index // 60)
METHODS = ["smoothed", "gauc", "lda", "logit"]
separation_is_expected = pytest.mark.filterwarnings("ignore:There is no finite estimate")


@pytest.mark.parametrize("method", METHODS)
def test_a_dummy_for_one_cluster_has_no_standard_error(method):
    options = {"method": method, "groups": "g"} | ({"bandwidth": 1} if method == "smoothed" else {})
    res, plain = (tdisc.fit(FORMULA + dummy, DATA, **options) for dummy in (" + I(g == 3)", ""))
    assert list(res.pvalues.isna()) == [False, False, False, True]
    assert "rests on a single cluster: I(g == 3)" in " ".join(res.notes)
    np.testing.assert_allclose(res.bse[:3], plain.bse, rtol=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_effects_of_the_clusters_themselves_leave_the_slopes_their_errors(method):
    res = tdisc.fit(FORMULA + " + C(g)", DATA, method=method, groups="g")
    assert res.bse[3:].isna().all()
    np.testing.assert_allclose(res.bse[:3], tdisc.fit(FORMULA, DATA, method=method).bse, rtol=0.5)


@separation_is_expected
@pytest.mark.parametrize("method", METHODS)
def test_a_separated_level_loses_only_its_own_coefficient(method):
    level = np.where((DATA.y == 0) & (DATA.index < 30), "c", np.where(DATA.w == 1, "a", "b"))
    res = tdisc.fit(FORMULA + " + level", DATA.assign(level=level), method=method)
    assert list(res.bse.index[res.bse.isna()]) == ["level[T.c]"]
    assert "separation): level[T.c]" in " ".join(res.notes)
    assert res.wald_test("level").df == 1
    assert np.isfinite(res.threshold_conf_int()).all()


def test_beside_a_separated_level_the_logit_is_that_of_the_other_rows():
    data = DATA.assign(d=(DATA.y == 0) & (DATA.index < 30))
    with pytest.warns(tdisc.TdiscWarning, match="no finite estimate of d"):
        res = tdisc.fit(FORMULA + " + d", data, method="logit", cov_type="HC0")
    peer = smf.logit(FORMULA, data[~data.d]).fit(disp=False, cov_type="HC0")
    np.testing.assert_allclose(res.params[:3], peer.params[1:])
    np.testing.assert_allclose(res.bse[:3], peer.bse[1:])


@pytest.mark.parametrize("method", ["smoothed", "logit"])
def test_a_dummy_for_three_clusters_and_a_skewed_column_earn_few_stars(method):
    stars = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        chance = expit(DATA.x1 - 2.5 + 0.7 * rng.normal(size=24)[DATA.g])
        data = DATA.assign(y=rng.random(1440) < chance, z=rng.lognormal(0, 2, 1440))
        res = tdisc.fit("y ~ x1 + I(g < 3) + z", data, method=method, groups="g")
        stars.append(res.pvalues[1:] < 0.05)
    assert np.mean(stars, axis=0).max() <= 0.075


@pytest.mark.parametrize("method", METHODS)
def test_a_p_value_follows_from_its_own_statistic(method):
    res = tdisc.fit(FORMULA, logit_frame(150, strength=0.8), method=method)
    np.testing.assert_allclose(res.pvalues, 2 * stats.t.sf(res.tvalues.abs(), res.dof))
    np.testing.assert_allclose(
        res.conf_int()[1], res.params + stats.t.ppf(0.975, res.dof) * res.bse
    )


def test_on_noise_a_rule_withholds_its_tests_and_a_logit_keeps_them():
    res = tdisc.fit(FORMULA, logit_frame(600, strength=0))
    assert res.pvalues.isna().all()
    assert np.isinf(res.conf_int()).all(axis=None)
    assert res.logit.pvalues.notna().all()


def test_two_clusters_are_too_few_to_test_against_chance():
    res = tdisc.fit(FORMULA, DATA.assign(g=DATA.index % 2), groups="g")
    text = " ".join(str(res.summary(cv=None)).split())
    assert np.isnan(res.chance_pvalue)
    assert "too few clusters" in text
    assert "no better than chance" not in text


def test_qda_gives_no_errors_where_a_few_rows_carry_a_tail():
    res = tdisc.fit(FORMULA, DATA.assign(x3=np.exp(1.5 * DATA.x3)), method="qda")
    assert res.bse.isna().all()
    assert "tails of x3" in " ".join(res.notes)
    assert tdisc.fit(FORMULA, logit_frame(3000), method="qda").bse.notna().all()
