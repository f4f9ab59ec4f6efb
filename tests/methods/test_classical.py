"""LDA, QDA and the logit against scikit-learn and statsmodels."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from frames import FORMULA, logit_frame
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

import tdisc

DATA = logit_frame(3000).assign(x3=lambda d: np.exp(d.x3 / 2))
X = DATA[["x1", "x2", "x3"]]


def test_lda_ranks_as_scikit_learn_does():
    theirs = LinearDiscriminantAnalysis().fit(X, DATA.y).decision_function(X)
    ours = tdisc.fit(FORMULA, DATA, method="lda").predict()
    assert (np.argsort(theirs) == np.argsort(ours.to_numpy())).all()


def test_qda_ranks_as_scikit_learn_does():
    theirs = QuadraticDiscriminantAnalysis().fit(X, DATA.y).decision_function(X)
    ours = tdisc.fit(FORMULA, DATA, method="qda").predict()
    # Older releases divide the covariances by n - 1, which swaps a few neighbours.
    assert stats.spearmanr(theirs, ours).statistic > 1 - 1e-5


def test_qda_is_the_log_ratio_of_two_normal_densities():
    res = tdisc.fit(FORMULA, DATA, method="qda")
    negative, positive = (
        stats.multivariate_normal(rows.mean(), rows.cov(ddof=0)).logpdf(X)
        for _, rows in X.groupby(DATA.y)
    )
    assert np.ptp(positive - negative - res.predict() / res.rule.scale) < 1e-7


def test_qda_terms_reproduce_its_score():
    res = tdisc.fit("y ~ x1 + x2", DATA, method="qda")
    assert list(res.params.index) == ["x1", "x2", "x1^2", "x1:x2", "x2^2"]
    terms = np.column_stack([X.x1, X.x2, X.x1**2, X.x1 * X.x2, X.x2**2])
    np.testing.assert_allclose(terms @ res.params + res.intercept, res.predict(), atol=1e-7)


@pytest.mark.parametrize("n", [3000, 70_000])
def test_the_logit_equals_statsmodels(n):
    data = logit_frame(n)
    direct, res = smf.logit(FORMULA, data).fit(disp=False), tdisc.fit(FORMULA, data, method="logit")
    np.testing.assert_allclose(res.params, direct.params[1:], rtol=1e-7)


@pytest.mark.parametrize("clustered", [False, True])
def test_the_logits_errors_equal_the_delta_method_on_statsmodels(clustered):
    data = logit_frame(20_000)
    kind = (
        {"cov_type": "cluster", "cov_kwds": {"groups": data.g}}
        if clustered
        else {"cov_type": "HC0"}
    )
    direct = smf.logit(FORMULA, data).fit(disp=False, **kind)
    b, cov = direct.params.to_numpy(), direct.cov_params().to_numpy()
    gradient = np.array([0, -b[2] / b[1] ** 2, 1 / b[1], 0])
    own = {"groups": "g", "cov_type": "CR1"} if clustered else {"cov_type": "HC0"}
    res = tdisc.fit(FORMULA, data, method="logit", normalize="x1", **own)
    assert res.bse["x2"] == pytest.approx(np.sqrt(gradient @ cov @ gradient), rel=1e-6)


def test_a_separated_logit_says_so():
    data = DATA.assign(y=DATA.x1 > 1)
    with pytest.warns(tdisc.TdiscWarning, match="no finite estimate"):
        res = tdisc.fit(FORMULA, data, method="logit")
    assert not res.converged
    assert res.precision == 1
    assert res.bse.isna().all()
