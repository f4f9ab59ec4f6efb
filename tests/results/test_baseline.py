"""`res.baseline`, the statsmodels result."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from frames import logit_frame

import tdisc

DATA = logit_frame(1500).assign(kind=lambda d: d.w.map({1: "a", 2: "b", 3: "c"}))
FORMULA = "y ~ x1 + np.exp(x2) + kind"


@pytest.mark.parametrize("name", ["logit", "probit", "ols", "poisson"])
def test_it_predicts_by_name_and_through_the_formula(name):
    baseline = tdisc.fit(FORMULA, DATA, method="lda", baseline=name).baseline
    direct = getattr(smf, name)(FORMULA, DATA).fit(disp=False)
    new = DATA.loc[10:20, ["kind", "x3", "x2", "x1"]]
    new.loc[12, "x1"] = np.nan
    np.testing.assert_allclose(baseline.params[direct.params.index], direct.params)
    pd.testing.assert_series_equal(baseline.predict(new), direct.predict(new))
    pd.testing.assert_series_equal(
        pickle.loads(pickle.dumps(baseline)).predict(new), direct.predict(new)
    )
    predicted = baseline.get_prediction(new.dropna()).summary_frame().iloc[:, 0]
    np.testing.assert_allclose(predicted, direct.predict(new.dropna()))
    assert "Intercept" in str(baseline.summary())


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"baseline": "ols"}], ids=str)
def test_a_columns_units_do_not_stop_it_converging(options):
    plain = tdisc.fit(FORMULA, DATA, **options).baseline
    tiny = tdisc.fit(FORMULA, DATA.assign(x1=DATA.x1 * 1e-9), **options).baseline
    assert tiny.params.x1 == pytest.approx(1e9 * plain.params.x1)
    np.testing.assert_allclose(tiny.tvalues, plain.tvalues, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "label"),
    [({}, "HC3"), ({"groups": "g"}, "CR3"), ({"cov_type": "HC0", "weights": "w"}, "HC0")],
)
def test_its_errors_are_those_of_the_logit_column(options, label):
    res = tdisc.fit(FORMULA, DATA, **options)
    np.testing.assert_allclose(res.baseline.bse[1:], res.logit.bse)
    assert label in str(res.baseline.summary())


def test_a_nonrobust_logit_has_statsmodels_default_errors():
    res = tdisc.fit(FORMULA, DATA, method="logit", cov_type="nonrobust")
    direct = smf.logit(FORMULA, DATA).fit(disp=False)
    np.testing.assert_allclose(res.baseline.bse[direct.bse.index], direct.bse)


def test_the_weighted_baseline_equals_a_direct_fit():
    direct = smf.glm(FORMULA, DATA, family=sm.families.Binomial(), freq_weights=DATA.w).fit()
    baseline = tdisc.fit(FORMULA, DATA, weights="w", method="logit").baseline
    np.testing.assert_allclose(baseline.params[direct.params.index], direct.params, rtol=1e-6)


def test_it_takes_a_design_matrix_as_statsmodels_does():
    baseline = tdisc.fit(FORMULA, DATA, method="lda").baseline
    matrix = baseline.model.data.orig_exog
    for exog in (matrix.iloc[:, ::-1], matrix.to_numpy()):
        np.testing.assert_allclose(baseline.predict(exog), baseline.predict())
