import numpy as np
import pandas as pd
import pytest
from frames import logit_frame
from scipy import stats

import tdisc

RES = tdisc.fit("y ~ x1 + x2 + I(x3 * 2) + C(w)", logit_frame(3000), method="lda", cov_type="HC0")


def statistic(matrix, values=0):
    matrix = np.atleast_2d(matrix)
    gap = matrix @ RES.params - values
    return gap @ np.linalg.solve(matrix @ RES.cov_params().to_numpy() @ matrix.T, gap)


@pytest.mark.parametrize(
    ("hypothesis", "matrix", "values"),
    [
        ("x1 = -2 * x2", [1, 2, 0, 0, 0], 0),
        ("x1 = x2 = 0", np.eye(5)[:2], 0),
        ("x1 == x2 == I(x3 * 2) == 0.5", np.eye(5)[:3], 0.5),
        ("`I(x3 * 2)` = 1e-3", np.eye(5)[2], 1e-3),
        ("(x1 + x2) / 2 = 1, x2 = -.5", [[0.5, 0.5, 0, 0, 0], [0, 1, 0, 0, 0]], [1, -0.5]),
        (["C(w)[T.2] = 0", "C(w)[T.3] = 0"], np.eye(5)[3:], 0),
        ("C(w)", np.eye(5)[3:], 0),
        ("w = 0, x1", np.eye(5)[[0, 3, 4]], 0),
        (np.eye(5)[:2], np.eye(5)[:2], 0),
        (np.eye(6)[1:3], np.eye(5)[:2], 0),
        ((np.eye(5)[:2], [1, -1]), np.eye(5)[:2], [1, -1]),
        (pd.DataFrame({"x2": [1], "x1": [3]}), [3, 1, 0, 0, 0], 0),
        (list(RES.params.index), np.eye(5), 0),
    ],
)
def test_each_spelling_tests_what_it_says(hypothesis, matrix, values):
    test, df = RES.wald_test(hypothesis), len(np.atleast_2d(matrix))
    assert (test.statistic, test.df) == (pytest.approx(statistic(matrix, values)), df)
    assert test.pvalue == pytest.approx(stats.chi2.sf(test.statistic, df))


def test_every_term_is_tested():
    table = RES.wald_test_terms()
    assert table.df.to_dict() == {"x1": 1, "x2": 1, "I(x3 * 2)": 1, "C(w)": 2}
    np.testing.assert_allclose(table.pvalue[:3], RES.pvalues[:3])


def test_a_joint_test_on_equal_clusters_is_hotellings():
    """Six equal clusters with the same columns: the sandwich is Wishart on 5 degrees of freedom."""
    data = pd.DataFrame({"a": [0, 1, 0, 1] * 6, "b": [0, 0, 1, 1] * 6, "g": np.arange(24) // 4})
    data["y"] = data.a + np.sign(np.sin(np.arange(24.0) ** 2))
    res = tdisc.fit("y ~ a + b", data, outcome="amount", method="ols", groups="g")
    test = res.wald_test("a = b = 0")
    assert test.df_denom == pytest.approx(4)
    assert test.pvalue == pytest.approx(stats.f.sf(test.statistic * 4 / (2 * 5), 2, 4))


def test_a_direction_cannot_be_zero_so_the_test_against_chance_answers():
    res = tdisc.fit("y ~ x1 + x2", logit_frame(200), method="lda", normalize="sd")
    assert res.wald_test("x1 = x2 = 0").pvalue == res.chance_pvalue


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("x9 = 0", "Cannot read"),
        ("x1 * x2", "Cannot read"),
        ("x1 > 0", "Cannot read"),
        ("", "Cannot read"),
        ("x1, 2 * x1", "repeats"),
        (np.eye(3), "each of the 5"),
        (None, "each of the 5"),
    ],
)
def test_a_bad_hypothesis_is_refused(bad, cause):
    with pytest.raises(tdisc.TdiscError, match=cause):
        RES.wald_test(bad)
