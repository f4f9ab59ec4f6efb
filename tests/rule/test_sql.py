from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlglot
from applicants import applicants, spoiled
from hypothesis import given, settings
from hypothesis import strategies as st

import tdisc
from tdisc.core.scorers import Linear
from tdisc.design import prepare
from tdisc.rule.score import Score
from tdisc.rule.sql import score_sql

pytestmark = pytest.mark.filterwarnings("ignore::tdisc.TdiscWarning")

FRAME = applicants()
NEW = pd.concat([spoiled(applicants(60, seed=1)), FRAME.head(100)], ignore_index=True)
FORMULA = "y ~ x + z + log(income) + age + g + owner"


@cache
def fitted(method, formula=FORMULA, rows=600, **options):
    return tdisc.fit(formula, applicants(rows), method=method, **options)


def assert_agrees(rule, database, frame=NEW):
    found = database(rule.to_sql(database.dialect), frame)
    np.testing.assert_allclose(found, rule.predict(frame, errors="nan"), rtol=0, atol=1e-8)


@pytest.mark.parametrize("method", ["smoothed", "qda", "neural"])
def test_each_kind_of_rule(method, database):
    assert_agrees(fitted(method), database)


def test_the_deepest_network(database):
    assert_agrees(fitted("neural", "y ~ x + bs(z, df=4)", hidden=(4, 3, 3, 2)), database)


def test_a_blend_of_every_kind_of_score(database):
    assert_agrees(tdisc.load(Path(__file__).parent / "format1" / "blend.json"), database)


def test_trees_on_a_spline_do_not_hang_on_its_last_digits(database):
    res = fitted("auto", "y ~ x + z + log(income) + bs(age, df=5)", rows=3000)
    assert "trees" in res.estimate.shares
    assert_agrees(res, database, applicants(3000).head(600))


def test_a_sum_of_nearly_a_thousand_columns(database):
    frame = pd.DataFrame({"zip": np.arange(1998) % 999, "y": np.arange(1998) % 7 < 3})
    schema, coef = prepare("y ~ C(zip)", frame).schema, np.random.default_rng(0).normal(size=998)
    found = database(
        score_sql(Score(schema, Linear(coef), 1.0, 0.0), database.dialect), frame[:999:37]
    )
    np.testing.assert_allclose(found, np.r_[0, coef][::37], rtol=0, atol=1e-8)


@pytest.mark.parametrize("method", ["logit", "qda"])
def test_tied_rows_equal_the_threshold(method, database):
    res = fitted(method, "y ~ g + owner")
    found = database(res.to_sql(database.dialect), FRAME)
    np.testing.assert_array_equal(
        abs(found - res.threshold) < 1e-12, res.predict() == res.threshold
    )


@pytest.mark.parametrize("dialect", ["mysql", "snowflake", "bigquery", "spark", "tsql"])
def test_other_dialects_parse(dialect):
    tree = sqlglot.parse_one(f"SELECT {fitted('qda', 'y ~ x + g').to_sql(dialect)} FROM t", dialect)
    assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == {"x", "g"}


def test_an_unknown_dialect_is_refused():
    with pytest.raises(tdisc.TdiscError, match="postgres"):
        fitted("lda").to_sql("postgress")


NUMBERS = st.recursive(
    st.sampled_from(
        ["x", "z", "age", "log(income)", "cents / 1e9", "debt.fillna(0)", "since.dt.month"]
    ),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from("+-*"), inner).map(lambda p: "({} {} {})".format(*p)),
        st.tuples(
            st.sampled_from(
                [
                    "np.abs({})",
                    "np.sqrt(np.abs({}))",
                    "np.log1p(({}) ** 2)",
                    "np.arctan({})",
                    "({}) / 7",
                    "np.maximum({}, 0.5)",
                    "np.clip({}, -1, 30)",
                    "np.where(owner, {}, 2)",
                    "np.floor({})",
                ]
            ),
            inner,
        ).map(lambda p: p[0].format(p[1])),
    ),
    max_leaves=3,
)
WRAPPERS = ["I({})", "center({})", "scale({})", "poly({}, 2)", "I({} > 0.7):x", "I({}):g"]
TERMS = st.one_of(
    st.tuples(st.sampled_from(WRAPPERS), NUMBERS).map(lambda p: p[0].format(p[1])),
    st.sampled_from(
        [
            "g",
            "C(g, Sum)",
            "owner",
            '`it\'s "odd"`',
            "bs(z, df=5)",
            "cr(x, df=3)",
            "debt",
            "debt.isna()",
            "I(age // 10)",
            "I(age % 7)",
            "I(cents * cents / 1e18)",
            "C(since.dt.year)",
            'I(g == "O\'Neil")',
            "g:owner",
        ]
    ),
)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    terms=st.lists(TERMS, min_size=1, max_size=3),
    seed=st.integers(0, 99),
    method=st.sampled_from(["lda", "logit", "qda"]),
)
def test_the_fit_the_file_and_the_database_agree(database, tmp_path_factory, terms, seed, method):
    frame, path = applicants(400, seed), tmp_path_factory.getbasetemp() / "generated.json"
    res = tdisc.fit("y ~ hours + " + " + ".join(terms), frame, method=method, normalize="sd")
    res.save(path)
    rule, new = tdisc.load(path), spoiled(applicants(40, seed + 1))
    expected = res.predict(new, errors="nan")
    assert rule.predict(frame).equals(res.predict())
    assert rule.predict(new, errors="nan").equals(expected)
    found = database(rule.to_sql(database.dialect), new)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-8)
