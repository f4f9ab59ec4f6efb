"""Fixed effects right of "|"."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from design.term_cases import make_frame, reloaded
from numpy.testing import assert_allclose, assert_array_equal

import tdisc
from tdisc import TdiscError, TdiscWarning
from tdisc.design import prepare

FRAME = make_frame()[["y", "x", "z", "k", "u", "g", "d"]].rename(columns={"u": "the u"})


@pytest.mark.parametrize(
    ("terms", "dummies", "absorbed"),
    [
        ("x * z | k", "x * z + C(k)", ["C(k)"]),
        ("x | k + `the u`", "x + C(k) + C(`the u`)", ["C(k)", "C(`the u`)"]),
        ("x | g^k", "x + C(g):C(k)", ["C(g):C(k)"]),
        ("x + C(k) | C(k)", "x + C(k)", ["C(k)"]),
        (
            "I((x > 0) | (z > 2)) | d.dt.month",
            "I((x > 0) | (z > 2)) + C(d.dt.month)",
            ["C(d.dt.month)"],
        ),
        (". - d - g | k", "x + z + `the u` + C(k)", ["C(k)"]),
        ("x | C(k) + k", "x + C(k)", ["C(k)"]),
        ("x | 0", "x", []),
    ],
)
def test_they_are_the_same_columns_as_dummies(terms, dummies, absorbed):
    design, expected = prepare(f"y ~ {terms}", FRAME), prepare(f"y ~ {dummies}", FRAME)
    assert design.schema.columns == expected.schema.columns
    assert_array_equal(design.sample.x, expected.sample.x)
    assert list(reloaded(design.schema).absorbed) == absorbed
    assert set(absorbed) <= design.schema.terms.keys()


def test_a_regressor_that_they_explain_is_dropped_in_their_stead():
    frame = FRAME.assign(size=FRAME.k**2, region=FRAME.k // 2)
    with pytest.warns(TdiscWarning, match=r": 'size' \(collinear with the fixed effects"):
        design = prepare("y ~ size + x | region + k", frame)
    assert design.dropped_columns == ("size",)
    assert design.schema.columns[0] == "x"
    assert design.sample.p == 4
    assert_array_equal(design.schema.matrix(frame)[0], design.sample.x)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("1 | k", "no regressors"),
        ("I(k * 2) | k", "constant within the fixed effects"),
        ("x | k[z]", r"C\(firm\):x"),
        ("x | kk", "no column 'kk'"),
        ("x | y", "both sides"),
        ("x | .", "Cannot read|no column"),
    ],
)
def test_refusals(terms, message):
    with pytest.raises(TdiscError, match=message):
        prepare(f"y ~ {terms}", FRAME)


@pytest.mark.parametrize("missing", [("a", 0), ("b", 0), ("c", 2)])
def test_a_combination_that_the_fit_has_not_seen_gets_no_score(missing, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": rng.choice(list("abc"), 600), "k": rng.integers(3, size=600)})
    frame = frame.assign(x=rng.normal(size=600), y=rng.integers(2, size=600))
    unseen = (frame.g == missing[0]) & (frame.k == missing[1])
    res = tdisc.fit("y ~ x | g^k", frame[~unseen], method="logit")
    res.save(tmp_path / "rule.json")
    for rule in (res, tdisc.load(tmp_path / "rule.json")):
        with pytest.raises(TdiscError, match=f"not seen, such as .'{missing[0]}', {missing[1]}"):
            rule.predict(frame)
        with pytest.warns(TdiscWarning, match="a combination of"):
            scores = rule.predict(frame, errors="nan")
        assert_array_equal(scores.isna(), unseen)
        query = f"SELECT {rule.to_sql('duckdb')} AS score FROM frame"
        assert_allclose(duckdb.sql(query).df().score, scores)
