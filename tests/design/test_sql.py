"""The design columns in real databases, against `Schema.matrix`."""

import sqlite3
import warnings

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from design.term_cases import CONTEXT, TERMS, TRANSFORMS, awkward, make_frame
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tdisc import TdiscError, TdiscWarning
from tdisc.design import prepare
from tdisc.design.sql import column_expressions

FRAME = make_frame(200)
DUCKDB = duckdb.connect(config={"threads": 1})
DIALECTS = ["duckdb", "sqlite"]
NEW = awkward()


def query(dialect, frame, expressions):
    sql = f"SELECT {', '.join(x.sql(dialect) for x in expressions)} FROM t"
    if dialect == "duckdb":  # NaN stays NaN, as it may in a table
        floats = {x: pa.array(frame[x].to_numpy()) for x in frame.select_dtypes("floating")}
        DUCKDB.register("t", pa.table({x: floats.get(x, pa.array(frame[x])) for x in frame}))
        return DUCKDB.execute(sql).fetchall()
    connection = sqlite3.connect(":memory:")
    try:
        frame.to_sql("t", connection, index=False)
        return connection.execute(sql).fetchall()
    finally:
        connection.close()


def assert_same(schema, dialect, frame):
    columns, scorable = column_expressions(schema, dialect)
    found = np.array(query(dialect, frame, [scorable, *columns]), dtype=float)
    x, rows, _ = schema.matrix(frame, errors="nan")
    assert_array_equal(found[:, 0], np.isin(np.arange(len(frame)), rows))
    assert_allclose(found[rows, 1:], x, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("terms", TERMS + TRANSFORMS + ["x + k + flag + g + size + kc + code"])
def test_every_known_term(dialect, terms):
    assert_same(prepare(f"y ~ {terms}", FRAME, context=CONTEXT).schema, dialect, NEW)


def _numbers(inner):
    unary = "np.log np.sqrt np.exp np.log1p np.arctan np.tanh np.abs np.sign - np.square"
    return st.one_of(
        st.builds("{}({})".format, st.sampled_from(unary.split()), inner),
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds("({})**{}".format, inner, st.sampled_from([2, 3, -1, 1.5])),
        st.builds("np.{}({}, {})".format, st.sampled_from(["minimum", "fmax"]), inner, inner),
        st.builds("np.where(({} > 0.3) | flag, {}, {})".format, inner, inner, inner),
        st.builds("({}).clip(-2, 2).fillna(0.5)".format, inner),
    )


LEAVES = ["x", "z", "k", "u", "(r // 0.3)", "xm.fillna(0)", "(g == 'Évora')", "d.dt.month"]
NUMBERS = st.recursive(st.sampled_from(LEAVES), _numbers, max_leaves=4)
FACTORS = st.one_of(
    NUMBERS.map("I({})".format),
    NUMBERS.map("scale({})".format),
    st.sampled_from(["g", "C(k, Sum)", "gm.fillna('none')", "bs(z, df=4)", "flag"]),
)


@pytest.mark.parametrize("dialect", DIALECTS)
@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    st.lists(st.lists(FACTORS, min_size=1, max_size=2), min_size=1, max_size=2), st.integers(0, 99)
)
def test_generated_formulas_and_frames(dialect, terms, seed):
    try:
        with warnings.catch_warnings(action="ignore", category=TdiscWarning):
            schema = prepare("y ~ " + " + ".join(map(":".join, terms)), FRAME).schema
    except TdiscError:
        assume(False)
    frame = awkward(seed, 60)
    tame = ~frame[["x", "z", "xm"]].abs().isin([1e200, 1e-200, 800, 1000]).any(axis=1)
    assert_same(schema, dialect, frame[tame])


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "terms", ["I(r > 0.2)", "C(r)", "np.floor(r * 10)", "r.isin([0.1, 0.7])", "r + np.exp(r)"]
)
def test_float32_compares_as_in_the_fit(dialect, terms):
    single = FRAME.astype({"r": "float32"})
    for frame in (single, FRAME):
        assert_same(prepare(f"y ~ {terms}", single).schema, dialect, frame)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("terms", ["code", "code.str[:1]", "kc + C(k)", "x + xm.fillna(0) + flag"])
def test_a_table_may_store_a_column_as_another_type(dialect, terms):
    schema = prepare(f"y ~ {terms}", FRAME).schema
    words = FRAME.astype(dict.fromkeys(["x", "k", "kc", "flag"], str)).assign(
        xm=FRAME.x.astype(str)
    )
    words.loc[:2, ["x", "k"]], words.loc[3:6, "xm"] = "#VALUE!", ["abc", "", " ", None]
    for frame in (FRAME.astype({"code": int}), FRAME.astype({"code": float, "kc": float}), words):
        assert_same(schema, dialect, frame)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_integers_neither_overflow_nor_divide_as_integers(dialect):
    frame = FRAME.assign(a=(2**30 + FRAME.k).astype("int32"), id=2**60 + FRAME.u)
    assert_same(prepare("y ~ I(a * a * k) + I(k / (u + 2)) + C(id)", frame).schema, dialect, frame)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_names_and_levels_stay_text(dialect):
    name, levels = "a\"b'; --[c] ?", ["x'); DROP TABLE t; --", "back\\slash", ":a %s ?", "NULL"]
    frame = FRAME.assign(**{name: FRAME.x, "se`lect": np.array(levels)[FRAME.k]})
    frame = frame[["y", name, "se`lect"]]
    assert_same(prepare("y ~ .", frame).schema, dialect, frame)


def test_an_absent_column_is_an_error_in_sqlite():
    columns, _ = column_expressions(prepare("y ~ x", FRAME).schema, "sqlite")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        query("sqlite", FRAME[["z"]], columns)


def test_time_zones_and_durations():
    frame = FRAME.assign(
        d=FRAME.d.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), age=FRAME.day - FRAME.d
    )
    schema = prepare("y ~ I(d.dt.hour) + I(age.dt.days)", frame).schema
    assert_same(schema, "duckdb", frame)
    with pytest.raises(TdiscError, match=r"cannot be written in SQL.*'age'"):
        column_expressions(schema, "sqlite")


@pytest.mark.parametrize("dialect", ["postgres", "mysql", "snowflake", "bigquery", "spark", "tsql"])
def test_other_dialects_parse(dialect):
    formula = "y ~ log(z) * g + bs(x, df=4) + I(d.dt.month) + g.str.contains('or'):I(k // 2)"
    with warnings.catch_warnings(action="ignore", category=TdiscWarning):
        schema = prepare(formula, FRAME).schema
    columns, scorable = column_expressions(schema, dialect)
    for expression in (*columns, scorable):
        assert sqlglot.parse_one(expression.sql(dialect), dialect).find(sqlglot.exp.Column)


def test_refusals():
    schema = prepare("y ~ f(x)", FRAME, context={"f": lambda x: x}).schema
    with pytest.raises(TdiscError, match=r"f\(x\) cannot be written in SQL"):
        column_expressions(schema, "duckdb")
    with pytest.raises(TdiscError, match="Unknown SQL dialect 'excel'"):
        column_expressions(schema, "excel")
