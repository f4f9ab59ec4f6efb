import pickle

import numpy as np
import pytest
import statsmodels.formula.api as smf
from frames import FORMULA, logit_frame

import tdisc
from tdisc.results.estimates import estimates

DATA = logit_frame(600)
SEPARATED = DATA.assign(y=DATA.x1 > 0.5)


def test_a_fit_and_its_rule_pickle():
    df = tdisc.datasets.example2(500)
    res = tdisc.fit("y ~ x1 + x2", df)
    for copy in pickle.loads(pickle.dumps((res.rule, res))):
        assert copy.predict_proba(df).equals(res.predict_proba())


def test_a_fit_and_its_rule_say_what_they_are():
    res = tdisc.fit(FORMULA, DATA, method="lda")
    assert f"lda fit: {FORMULA}, tau=0.1, 600 rows, precision {res.precision:.4f}" in repr(res)
    assert f"lda rule: {FORMULA}, tau=0.1" in repr(res.rule)


@pytest.mark.parametrize("call", ["predict", "select", "predict_proba", "contributions", "reasons"])
def test_a_rule_asks_for_the_rows_that_it_does_not_keep(call):
    with pytest.raises(tdisc.TdiscError, match="keeps no rows"):
        getattr(tdisc.fit(FORMULA, DATA, method="lda").rule, call)()


def test_a_flexible_rule_says_what_it_lacks():
    res = tdisc.fit(FORMULA, DATA, method="neural", hidden=2)
    for call, message in (
        (lambda: res.params, "no coefficients"),
        (lambda: res.bse, "no standard errors"),
        (lambda: res.view().__maketables_coef_table__, "Use tdisc.table"),
        (res.get_margeff, "need a linear rule"),
        (res.diagnostics, "method='gauc'"),
    ):
        with pytest.raises(tdisc.TdiscError, match=message):
            call()
    lower, upper = res.threshold_conf_int()
    assert lower < res.threshold < upper


def test_an_amount_has_a_value_and_no_precision():
    res = tdisc.fit("x1 ~ x2 + x3", DATA, outcome="amount", method="ols")
    with pytest.raises(AttributeError, match="Use `value`"):
        _ = res.precision


def test_separation_leaves_no_marginal_effects_and_no_statsmodels_result():
    with pytest.warns(tdisc.TdiscWarning):
        res = tdisc.fit(FORMULA, SEPARATED, method="logit")
    with pytest.raises(tdisc.TdiscError, match="no marginal effects"):
        res.get_margeff()
    with pytest.raises(tdisc.TdiscError, match="`baseline_rule` still ranks"):
        _ = res.baseline


def test_marginal_effects_have_statsmodels_tests_on_any_scale():
    res = tdisc.fit(FORMULA, DATA, method="logit", cov_type="nonrobust", normalize="x1")
    found, expected = res.get_margeff(), smf.logit(FORMULA, DATA).fit(disp=False).get_margeff()
    np.testing.assert_allclose(found.pvalues, expected.pvalues, rtol=1e-4)
    np.testing.assert_allclose(found.conf_int(0.1), expected.conf_int(0.1), rtol=1e-5)


def test_a_quadratic_rules_term_is_tested_with_its_square_and_products():
    res = tdisc.fit(FORMULA, logit_frame(2000), method="qda")
    by_hand = res.wald_test(np.eye(9)[["x2" in name for name in res.params.index]])
    assert res.wald_test_terms().df["x2"] == by_hand.df == 4
    assert res.wald_test_terms().statistic["x2"] == pytest.approx(by_hand.statistic)


def test_a_term_that_the_scale_fixes_has_no_test():
    tests = tdisc.fit(FORMULA, DATA, method="lda", normalize="x1").wald_test_terms()
    assert tests.pvalue.isna().tolist() == [True, False, False]


def test_a_product_is_standardised_by_its_own_spread():
    res = tdisc.fit(FORMULA, DATA, method="qda")
    found = estimates(res, standardize=True).coef["x1:x2"]
    assert found == pytest.approx(res.params["x1:x2"] * (DATA.x1 * DATA.x2).std(ddof=0))
