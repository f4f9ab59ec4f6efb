"""Fixed effects right of "|"."""

import pytest
from design.term_cases import make_frame, reloaded
from numpy.testing import assert_array_equal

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
