"""Uncommon types of column and of data, in the fit and in new rows."""

from enum import Enum
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from design.term_cases import make_frame
from numpy.testing import assert_array_equal

from tdisc import TdiscError, TdiscWarning
from tdisc.design import prepare

FRAME = make_frame()
Grade = Enum("Grade", "A B C D")


def matrix(terms, frame=FRAME):
    return prepare(f"y ~ {terms}", frame).sample.x


@pytest.mark.parametrize(
    ("terms", "stored"),
    [
        ("r + I(r > 0.2)", {"r": FRAME.r.astype("float16")}),
        ("r", {"r": [Fraction(round(10 * r), 10) for r in FRAME.r]}),
        ("g", {"g": FRAME.g.map(str.encode)}),
        ("C(k)", {"k": [Grade(k + 1) for k in FRAME.k]}),
    ],
)
def test_another_type_gives_the_same_columns(terms, stored):
    assert_array_equal(matrix(terms, FRAME.assign(**stored)), matrix(terms))


def test_an_amount_may_be_a_category_of_numbers():
    assert_array_equal(prepare("kc ~ x", FRAME, outcome="amount").sample.y, FRAME.kc)


def test_polars_dates_keep_their_time_zone():
    frame = FRAME[["y"]].assign(d=FRAME.d.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    assert_array_equal(matrix("d.dt.hour", pl.from_pandas(frame))[:, 0], frame.d.dt.hour)


def test_a_dummy_that_is_always_one_has_one_level():
    with pytest.raises(TdiscError, match="only one value in the rows used: 1"):
        prepare("y ~ x", FRAME.assign(y=1))


def test_new_rows_may_lack_every_date_or_hold_a_boolean_as_numbers_with_gaps():
    schema = prepare("y ~ dm.isna() + d.dt.year + flag", FRAME).schema
    x, rows, _ = schema.matrix({"dm": [None] * 2, "d": ["2001-01-01"] * 2, "flag": [1, None]})
    assert (x.tolist(), rows.tolist()) == ([[1, 2001, 1]], [0])


def test_an_unused_category_is_not_ambiguous():
    frame = FRAME.assign(c=np.array(["1", "01", "2", "2"])[FRAME.k])
    schema = prepare("y ~ C(c)", frame).schema
    assert schema.matrix({"c": pd.Categorical([2], [1, 2])})[0].tolist() == [[0, 1]]
    with pytest.raises(TdiscError, match="could be any of"):
        schema.matrix({"c": pd.Categorical([1], [1, 2])})


def test_held_out_rows_get_the_fits_checks():
    schema = prepare("y ~ x", FRAME, treatment="u").schema
    with pytest.warns(TdiscWarning, match="'x' is missing in 300"):
        schema.design(FRAME.assign(x=FRAME.x[:100]))
    with pytest.raises(TdiscError, match="both arms"):
        schema.design(FRAME.assign(u=1))


def test_a_function_that_changes_its_type_is_refused():
    context = {"f": lambda x: x if x.max() < 50 else x.astype(str)}
    with pytest.raises(TdiscError, match="does not give the numeric columns"):
        prepare("y ~ f(x)", FRAME, context=context).schema.matrix({"x": 99})


@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        (FRAME, "y ~ x", "formula must be text"),
        ("y ~ x", {"y": [0, 1], "x": [1, 2, 3]}, "not a table"),
        ("y ~ x", FRAME.assign(x=FRAME.x.astype(complex)), "neither numbers nor labels"),
        ("poly(x, 2) ~ z", FRAME, "must be one column"),
        ("y ~ code + `code[T.02]`", FRAME.assign(**{"code[T.02]": FRAME.x}), "Two design columns"),
    ],
)
def test_refusals(formula, data, message):
    with pytest.raises(TdiscError, match=message):
        prepare(formula, data)
