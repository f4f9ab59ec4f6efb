"""The tree's operations against pandas and formulaic, in the fit and after saving."""

import pickle

import formulaic
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from design.term_cases import CONTEXT, TERMS, TRANSFORMS, make_frame, reloaded
from numpy.testing import assert_allclose, assert_array_equal

from tdisc import TdiscError, TdiscWarning
from tdisc.design import prepare

FRAME, NEW = make_frame(), make_frame(seed=1)
ARROW = pa.table(FRAME)


def matrix(terms, frame=FRAME, **context):
    return prepare(f"y ~ {terms}", frame, context=CONTEXT | context).sample.x


@pytest.mark.parametrize("term", TERMS)
def test_terms_equal_pandas(term):
    with np.errstate(all="ignore"):
        expected = pd.Series(eval(term, {**CONTEXT, **FRAME, "I": lambda x: x}))
    if not pd.api.types.is_numeric_dtype(expected):
        expected = pd.get_dummies(expected, drop_first=True)
    design = prepare(f"y ~ {term}", FRAME, context=CONTEXT)
    assert_allclose(design.sample.x, expected.to_numpy(float).reshape(len(FRAME), -1), atol=1e-12)
    loaded = reloaded(design.schema)
    assert loaded.columns == design.schema.columns
    assert_array_equal(loaded.matrix(ARROW)[0], design.sample.x)
    assert_array_equal(loaded.matrix(FRAME[7:8])[0], design.sample.x[7:8])


@pytest.mark.parametrize("terms", TRANSFORMS)
def test_transforms_equal_formulaics(terms):
    new = NEW.assign(x=NEW.x * 2) if "bs(x, df=6" not in terms and "=0" not in terms else FRAME
    new = new.assign(z=FRAME.z).astype({"day": "category"})
    reference = formulaic.model_matrix(terms, FRAME.astype({"day": "category"}))
    expected = reference.model_spec.get_model_matrix(new).drop(columns="Intercept")
    design = prepare(f"y ~ {terms}", FRAME)
    for schema in (design.schema, reloaded(design.schema)):
        assert schema.columns == tuple(expected.columns)
        assert_allclose(schema.matrix(new)[0], expected.to_numpy(float), atol=1e-10)
        assert_array_equal(schema.matrix(FRAME)[0], design.sample.x)


def test_exp10_is_ten_to_the_power():
    assert_allclose(matrix("exp10(x) + f(exp10(k))", f=lambda v: v).T, 10.0 ** FRAME[["x", "k"]].T)


def test_chained_calls_are_single_factors():
    schema = prepare("y ~ (log(z).clip(0,1) + g.str[:1].isin(['n'])):(x/z).abs()", FRAME).schema
    assert schema.columns == (
        "log(z).clip(0, 1):(x / z).abs()",
        "g.str[:1].isin(['n']):(x / z).abs()",
    )


def test_pythons_own_logic_works_row_by_row():
    x = matrix("I(0 < x < 1) + I(flag and not u or k == 3) + I(z if x > 0 else r)")
    assert_array_equal(x, matrix("x.between(0, 1) + I(flag & ~u | (k == 3)) + z.where(x > 0, r)"))


def test_conditions_add_as_numbers():
    assert_array_equal(matrix("I((x > 0) + (z > 2))")[:, 0], 1 * (FRAME.x > 0) + (FRAME.z > 2))


def test_centring_does_not_turn_rounding_noise_into_a_regressor():
    with pytest.warns(TdiscWarning, match="constant"):
        assert matrix("x + center(np.tanh(z + 16))").shape[1] == 1


def test_knots_may_come_in_any_order():
    assert_array_equal(matrix("bs(x, knots=[1, 0])"), matrix("bs(x, knots=[0, 1])"))


@pytest.mark.parametrize("term", ["cm.fillna('none')", "f(cm.fillna('none'))"])
def test_a_category_takes_a_new_level(term):
    design = prepare(f"y ~ {term}", FRAME, context={"f": lambda labels: labels})
    assert_array_equal(design.sample.x[:, -1], FRAME.cm.isna())
    assert design.schema.columns[-1] == f"{term}[T.none]"
    assert_array_equal(design.schema.matrix({"cm": None})[0], [[0, 0, 1]])


def test_a_category_of_numbers_takes_a_word_and_keeps_its_order():
    frame = FRAME.assign(kc=FRAME.kc.cat.reorder_categories([3, 1, 2]).mask(FRAME.index < 5))
    columns = prepare("y ~ kc.fillna('none')", frame).schema.columns
    assert [name.partition("T.")[2] for name in columns] == ["1]", "2]", "none]"]


@pytest.mark.parametrize(
    "term",
    ["I(x - big.x.mean())", "f(x - big['x'].mean())", "x.map(lambda v: v - big.x.mean())"],
)
def test_of_the_callers_frame_only_the_number_is_kept(term):
    big = make_frame(5000)
    design = prepare(f"y ~ {term}", FRAME, context={"big": big, "f": lambda v: v})
    assert_allclose(design.sample.x[:, 0], FRAME.x - big.x.mean())
    assert len(pickle.dumps(design.schema)) < 4000


def test_the_callers_series_serves_as_a_table_or_a_list():
    means, seen = FRAME.groupby("g").x.mean(), FRAME.k[FRAME.k > 1]
    design = prepare("y ~ g.map(means) + k.isin(seen)", FRAME, context=locals())
    expected = [FRAME.g.map(means), FRAME.k > 1]
    assert_array_equal(reloaded(design.schema).matrix(FRAME)[0].T, expected)


def test_new_dates_are_read_on_the_fitted_clock():
    frame = FRAME.assign(d=FRAME.d.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"))
    design = prepare("y ~ I(d.dt.hour)", frame)
    assert_array_equal(design.sample.x[:, 0], frame.d.dt.hour)
    for dates in (frame.d.dt.tz_convert("UTC"), frame.d.dt.strftime("%Y-%m-%d %H:%M")):
        x, rows, _ = reloaded(design.schema).matrix(frame.assign(d=dates))
        assert_array_equal(x, design.sample.x[rows])
        assert len(rows) == len(frame)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("bs(x, df=5000)", "at most 200 columns"),
        ("f(bs(x, 5000))", "at most 200 columns"),
        ("cr(x, df=10**6)", "at most 200 columns"),
        ("cc(f(x), df=5000)", "at most 200 columns"),
        ("bs(x, knots=np.linspace(-1, 1, 5000))", "at most 200 columns"),
        ("poly(x, 5000)", "degree 20"),
        ("poly(k, 4)", "distinct values, 4"),
        ("bs(x, df=2)", "at least 3"),
        ("bs(x, knots=[50])", "between its bounds"),
        ("np.maximum(x, z, r)", "takes 2"),
        ("log(z, 10)", r"log\(x\) / log\(base\)"),
    ],
)
def test_impossible_terms_are_refused(term, message):
    with pytest.raises(TdiscError, match=message):
        matrix(term, f=lambda v: v)


def test_rows_that_cannot_be_scored_are_counted_by_cause():
    schema = prepare(
        "y ~ x + log(z) + g + f(k)", FRAME, context={"f": lambda k: np.eye(4)[0][k]}
    ).schema
    new = FRAME.astype({"x": object})
    new.loc[0, "x"], new.loc[1, "x"], new.loc[2, "x"] = "#VALUE!", 1e200, None
    new.loc[[3, 4], "z"], new.loc[[4, 5], "g"], new.loc[6, "k"] = 0, "zebra", 9
    x, rows, _, left_out = schema.scorable(new, errors="nan")
    assert_array_equal(rows, np.arange(7, len(FRAME)))
    assert_array_equal(x, schema.matrix(FRAME)[0][7:])
    assert left_out == {
        "text in 'x', which must hold numbers": 1,
        "missing values": 1,
        "an error in 'f(k)'": 1,
        "a level of 'g' that the fit has not seen": 2,
        "an infinite or undefined 'x'": 1,
        "an infinite or undefined 'log(z)'": 1,
    }
    for row in (0, 1, 3, 5, 6):
        with pytest.raises(TdiscError):
            schema.matrix(new[row : row + 1])
        assert schema.matrix(new[row : row + 1], errors="nan")[0].shape == (0, 6)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("x:z", "z:x", True),
        ("g * x", "x * C(g)", True),
        ("g + flag", 'C(g, Treatment("O\'Hara")) + C(flag)', True),
        ("np.log(z) + I(x)", "log(Q('z')) + x", True),
        ("C(k)", "C(k, Treatment(1))", False),
        ("C(k)", "C(k, Sum)", False),
        ("x", "center(x)", False),
    ],
)
def test_keys_ignore_spelling_but_not_meaning(one, other, same):
    a, b = (set(prepare(f"y ~ {terms}", FRAME).schema.keys) for terms in (one, other))
    assert a == b if same else not a & b
