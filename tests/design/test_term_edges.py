"""Terms at the edge of the known operations: they become trees, or Python runs them as written."""

import numpy as np
import pandas as pd
import pytest
from design.term_cases import CONTEXT, make_frame, reloaded
from numpy.testing import assert_allclose, assert_array_equal

from tdisc import TdiscError, TdiscWarning
from tdisc.design import prepare
from tdisc.design.storage import schema_to_json

FRAME = make_frame().assign(
    us=lambda f: f.d.dt.strftime("%m/%d/%Y"),
    zoned=lambda f: f.d.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    other=lambda f: pd.Categorical(f["size"].to_numpy()[::-1], list("SML"), ordered=True),
)
NAMES = CONTEXT | {"f": lambda values: values}


def design_of(terms, frame=FRAME):
    return prepare(f"y ~ {terms}", frame, context=NAMES)


PYTHON = """
I(size > other)
I(k & 1)
g.str.replace('[no]', '', regex=True).str.len()
I((g + ' ').str.strip().str.len())
I(pd.to_datetime(us).dt.month)
I((zoned + pd.Timedelta('9h')).dt.day)
x.astype(complex).abs()
I(np.max([x, z], axis=-2))
""".strip().splitlines()


@pytest.mark.parametrize("term", PYTHON)
def test_python_runs_what_no_operation_matches(term):
    design = design_of(term)
    expected = eval(term, {**NAMES, **FRAME, "I": lambda x: x})
    assert_allclose(design.sample.x[:, 0], np.asarray(expected, dtype=float))
    with pytest.raises(TdiscError, match="is not made of operations"):
        schema_to_json(design.schema)


@pytest.mark.parametrize(
    ("term", "same"),
    [
        ("flag.astype(str)", "flag"),
        ("k.map(str).str[-1]", "k.astype(str)"),
        ("gm.fillna('x').isin([]) | flag", "flag"),
        ("xm.map({None: 5}).fillna(0)", "xm.isna() * 5"),
        ("size.map({'S': 'z', 'M': 'a', 'L': 'a'})", "size != 'S'"),
        ("size.replace({'S': 'z', 'L': 'M'})", "size != 'S'"),
        ("code.replace({'01': 7})", "np.where(code == '01', 7, code.astype(int))"),
        ("gm.str.contains('or').fillna(True)", "gm.str.contains('or', na=True)"),
        ("((day - d) * 2 / 4).dt.total_seconds()", "(day - d).dt.total_seconds() / 2"),
        ("(pd.Timedelta('40D') + pd.to_datetime(d)).dt.day", "(d + pd.Timedelta('40D')).dt.day"),
    ],
)
def test_two_spellings_give_one_saved_column(term, same):
    loaded = reloaded(design_of(f"I({term})").schema)
    assert_allclose(loaded.matrix(FRAME)[0], design_of(f"I({same})").sample.x)


@pytest.mark.parametrize(
    "term",
    [
        "bs({}, knots=[1, 0])",
        "cr({}, df=4, constraints='center')",
        "cc({}, df=4, constraints='center')",
        "poly({}, 3)",
        "scale({})",
        "C({} > 0, Sum)",
        "C(np.sign({}).astype('category'))",
    ],
)
def test_a_transform_of_the_callers_function_is_the_same_transform(term):
    new = FRAME.assign(x=FRAME.x * 2)
    tree, code = (design_of(term.format(x)).schema.matrix(new)[0] for x in ("x", "f(x)"))
    assert_allclose(code, tree, atol=1e-10)


def test_a_name_in_backticks_takes_an_attribute():
    frame = FRAME.rename(columns={"d": "start date"})
    assert_array_equal(design_of("`start date`.dt.year", frame).sample.x[:, 0], FRAME.d.dt.year)
    with pytest.raises(TdiscError, match=r"no column 'start day'.*backticks: `start date`"):
        design_of("`start day`.dt.year", frame)


@pytest.mark.parametrize("test", ["gm == None", "gm != np.nan"])
def test_no_label_equals_a_missing_value(test):
    with pytest.warns(TdiscWarning, match="constant"):
        assert design_of(f"x + I({test})").schema.columns == ("x",)


def test_python_sees_whole_floats_that_no_integer_holds():
    design = design_of("f(k.astype(float))", FRAME.assign(k=FRAME.k * 1e19))
    assert_array_equal(design.sample.x[:, 0], FRAME.k * 1e19)
    with pytest.raises(TdiscError, match="infinite"):
        design.schema.matrix({"k": np.inf})


def test_a_spline_may_leave_rows_outside_its_bounds_unscored():
    schema = design_of("bs(x, df=4, extrapolation='na')").schema
    assert schema.matrix({"x": [0, 50]}, errors="nan")[1].tolist() == [0]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("cr(x)", "give df= or knots="),
        ("cr(x, df=1)", "df must be at least 2"),
        ("bs(x, df=4, knots=[0])", "not both"),
        ("bs(x * 0, df=4)", "values that vary"),
        ("bs(x, df=4, extrapolation='flat')", "extrapolation must be"),
        ("bs(f(x), df=5000)", "at most 200 columns"),
        ("center(log(-z))", "undefined"),
        ("I(x + cuts[7])", "Cannot compute.*IndexError"),
        ("I(size > 'XL')", "Cannot compute"),
        ("I(d + day)", "Cannot compute"),
        ("I(d > zoned)", "Cannot compute"),
        ("d.dt.days", "Cannot compute"),
        ("C(poly(x, 2))", "several columns of labels"),
        ("x + (z | g)", "Cannot read the formula"),
        (":".join(f"C(x > {k / 10})" for k in range(11)), "at most 10 categorical"),
    ],
)
def test_refusals(terms, message):
    with pytest.raises(TdiscError, match=message):
        design_of(terms)
