"""Frames as Stata, SPSS, Excel and Arrow deliver them."""

import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from tdisc import TdiscError, TdiscWarning
from tdisc.design import prepare

N = 400
RNG = np.random.default_rng(0)
DF = pd.DataFrame(
    {
        "y": RNG.integers(0, 2, N),
        "x": RNG.normal(size=N),
        "k": RNG.integers(0, 5, N),
        "age": RNG.integers(18, 90, N),
        "g": RNG.choice(["North", "South", "Évora"], N),
        "s": RNG.choice(["yes", "no"], N),
    }
)
FEW = DF.index < 12


@pytest.fixture(params=["pandas", "category", "polars", "arrow", "dta", "sav", "xlsx", "parquet"])
def stored(request, tmp_path):
    """Passes a frame through a library or a file."""
    path = tmp_path / f"data.{request.param}"

    def convert(frame):
        match request.param:
            case "category":
                return frame.apply(lambda x: x if x.dtype.kind in "if" else x.astype("category"))
            case "polars":
                return pl.from_pandas(frame)
            case "arrow":
                return pa.table(frame)
            case "dta":
                frame.to_stata(path, write_index=False, version=118)
                return pd.read_stata(path)
            case "sav":
                pyreadstat.write_sav(frame, path)
                return pyreadstat.read_sav(path)[0]
            case "xlsx":
                frame.to_excel(path, index=False)
                return pd.read_excel(path)
            case "parquet":
                frame.to_parquet(path)
                return pd.read_parquet(path, dtype_backend="pyarrow")
        return frame

    return convert


def test_blank_and_padded_text_gives_the_clean_sample(stored):
    messy = DF.assign(
        g=DF.g.mask(DF.index % 3 == 0, DF.g + " ").mask(DF.index % 3 == 1, "\xa0" + DF.g),
        s=DF.s.mask(DF.index % 2 == 0, DF.s + " ").mask(DF.index == 1, " "),
        arm=np.where(DF.index == 2, "", np.where(DF.y, "mail ", "none")),
    )
    messy.loc[::5, "g"] = [unicodedata.normalize("NFD", label) for label in messy.g[::5]]
    messy.loc[0, "g"] = ""
    options = {"groups": "g", "treatment": "arm", "treated": "mail"}
    design = prepare("I(s == 'yes') ~ x + g", stored(messy), **options)
    assert design.schema.columns == ("x", "g[T.South]", "g[T.Évora]")
    assert design.dropped == {"missing values": 3}
    for sample in (design.sample, design.schema.design(stored(messy)).sample):
        assert_array_equal(sample.y, DF.s[3:] == "yes")
        assert_array_equal(sample.x[:, 2], DF.g[3:] == "Évora")
        assert_array_equal(sample.groups, np.unique(DF.g[3:], return_inverse=True)[1])
        assert_array_equal(sample.assignment.treated, DF.y[3:])


def test_the_users_own_labels_are_tidied_too():
    decomposed = unicodedata.normalize("NFD", "Évora ")
    frame = DF.assign(g=DF.g.replace("Évora", decomposed), s=DF.s.map({"yes": "bad ", "no": "ok"}))
    design = prepare(
        f"s ~ x:I(g == {decomposed!r}) + C(g, Treatment({decomposed!r}))", frame, positive="bad "
    )
    assert_array_equal(
        design.sample.x.T, [DF.g == "North", DF.g == "South", DF.x * (DF.g == "Évora")]
    )
    assert_array_equal(design.sample.y, DF.s == "yes")


def test_blank_cells_among_numbers_are_missing():
    design = prepare("y ~ x", DF.assign(x=DF.x.astype(object).mask(FEW, " ")))
    assert_array_equal(design.sample.x[:, 0], DF.x[~FEW])
    assert design.schema.matrix({"x": ["", "1.5"]})[1].tolist() == [1]


@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ g", {}), ("y ~ x:g", {}), ("I(g == 'North') ~ x", {}), ("y ~ x", {"groups": "g"})],
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_labels_that_differ_in_case_are_refused(formula, options, dtype):
    with pytest.raises(TdiscError, match=r"'g' has labels.*'North', 'north'"):
        prepare(formula, DF.assign(g=DF.g.mask(FEW, "north").astype(dtype)), **options)


def test_the_remedies_for_letter_case_work():
    frame = DF.assign(g=DF.g.mask(FEW, "north"))
    widths = {"C(g)": 3, "g.str.lower()": 2, "g.isin(['North', 'north'])": 1, "I(g == 'South')": 1}
    assert {term: prepare(f"y ~ {term}", frame).sample.p for term in widths} == widths


@pytest.mark.parametrize(
    "levels",
    ["a A b B c", "AA Aa aa AAA Aaa", "aB Ab AB ab x", "a1 A1 b1 B1 c2", "0 1 2 3 4+", "1 2 3 4 K"],
)
def test_true_codes_are_levels(levels):
    assert prepare("y ~ c", DF.assign(c=np.array(levels.split())[DF.k])).sample.p == 4


@pytest.mark.parametrize("word", ["#VALUE!", "#DIV/0!", ".a", "a", "refused", "-"])
@pytest.mark.parametrize("dtype", [object, str, "category"])
def test_words_among_counts_are_refused(word, dtype):
    frame = DF.assign(k=DF.k.astype(object).mask(FEW, word).astype(dtype))
    for term in ("k", "log(k + 1)"):
        with pytest.raises(TdiscError) as error:
            prepare(f"y ~ {term}", frame)
        assert all(part in str(error.value) for part in ("'k'", repr(word), "to_numeric"))
    assert prepare("y ~ C(k)", frame).sample.p == 5


def test_beside_an_open_level_a_word_is_a_level_but_a_missing_code_is_not():
    counts = np.array(["none", "1", "2", "3", "4+"])[DF.k]
    assert prepare("y ~ k", DF.assign(k=counts)).sample.p == 4
    with pytest.raises(TdiscError, match=r"'k'.*'\.a'"):
        prepare("y ~ k", DF.assign(k=np.where(FEW, ".a", counts)))


@pytest.mark.parametrize("term", ["g", "I(k == 2)"])
def test_error_cells_are_not_levels_or_zeros(term):
    frame = DF.assign(g=DF.g.mask(FEW, "#REF!"), k=DF.k.astype(str).mask(FEW, "#REF!"))
    with pytest.raises(TdiscError, match="#REF!"):
        prepare(f"y ~ {term}", frame)


def test_statas_extended_missing_values_are_refused(tmp_path):
    path = tmp_path / "data.dta"
    frame = DF[["y"]].assign(k=DF.k.astype(object).mask(FEW, "a"))
    pyreadstat.write_dta(frame, path, missing_user_values={"k": ["a"]})
    with pytest.raises(TdiscError, match=r"'k'.*'\.a'"):
        prepare("y ~ k", pd.read_stata(path, convert_missing=True))
    with pytest.raises(TdiscError, match=r"'k'.*'a'"):
        prepare("y ~ k", pyreadstat.read_dta(path, user_missing=True)[0])
    assert prepare("y ~ k", pd.read_stata(path)).dropped == {"missing values": FEW.sum()}


def test_a_measurement_with_one_value_label_is_refused(tmp_path):
    path = tmp_path / "data.dta"
    labels = {"age": {89: "89 or older"}, "k": {0: "never", 4: "always"}}
    DF.to_stata(path, value_labels=labels, version=118)
    for term in ("age", "I(age**2)"):
        with pytest.raises(TdiscError, match=r"'age'.*'89 or older'.*convert_categoricals=False"):
            prepare(f"y ~ {term}", pd.read_stata(path))
    assert prepare("y ~ k", pd.read_stata(path)).sample.p == 4
    assert prepare("y ~ age", pd.read_stata(path, convert_categoricals=False)).sample.p == 1
    assert prepare("y ~ age", DF.astype({"age": "category"})).sample.p == DF.age.nunique() - 1


@pytest.mark.parametrize(
    "term",
    [
        "I(rate > 0.2)",
        "I(rate == 0.7)",
        "rate.isin([0.1, 0.3])",
        "np.floor(rate * 10)",
        "I(rate * 100 > 30)",
        "pd.cut(rate, [0, 0.2, 1])",
        "C(rate)",
        "above(rate)",
    ],
)
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_float32_is_read_as_it_prints(term, convert):
    double = DF.assign(rate=np.array([0.1, 0.2, 0.3, 0.7, 0.9])[DF.k])
    single = convert(double.astype({"rate": "float32"}))
    context = {"above": lambda rate: rate > 0.2}
    clean, design = (prepare(f"y ~ {term}", frame, context=context) for frame in (double, single))
    assert design.schema.columns == clean.schema.columns
    for x in (design.sample.x, design.schema.matrix(double)[0], clean.schema.matrix(single)[0]):
        assert_array_equal(x, clean.sample.x)
    row = double.astype({"rate": "float32"}).iloc[3]
    assert_array_equal(clean.schema.matrix(row)[0], clean.sample.x[3:4])


def test_float32_compares_with_long_constants_as_in_pandas():
    frame = DF.assign(rate=(DF.k / 3).astype("float32"))
    design = prepare("y ~ I(rate > 1 / 3) + I(rate == 2 / 3)", frame)
    assert_array_equal(design.sample.x.T, [frame.rate > 1 / 3, frame.rate == 2 / 3])
    assert prepare("y ~ C(rate)", frame).schema.columns[0] == "C(rate)[T.0.33333334]"


def test_a_stored_pandas_index_is_the_index(tmp_path):
    frame = DF.loc[DF.k > 0, ["y", "x"]]
    frame.to_parquet(path := tmp_path / "data.parquet")
    named = frame.rename_axis("id")
    for data in (pa.table(frame), pq.read_table(path), pl.read_parquet(path), pa.table(named)):
        design = prepare("y ~ .", data)
        assert design.schema.columns == ("x",)
        assert_array_equal(design.index, frame.index)
    assert_array_equal(prepare("y ~ x", pa.table(DF[10:])).index, DF.index[10:])
    assert len(prepare("y ~ x", pa.table(DF).slice(5)).index) == N - 5


@pytest.mark.parametrize("ordered", [True, False])
def test_an_arrow_dictionary_of_integers_is_categories(ordered):
    table = pa.table(DF.assign(k=pd.Categorical(DF.k, [4, 2, 0, 1, 3], ordered)))
    order = [2, 0, 1, 3] if ordered else [1, 2, 3, 4]
    for data in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        design = prepare("y ~ k", data)
        assert design.schema.columns == tuple(f"k[T.{level}]" for level in order)
        assert_array_equal(design.schema.matrix(DF)[0], design.sample.x)


@pytest.mark.parametrize(
    ("name", "code"),
    [("x", -999), ("age", 999), ("income", 9999999), ("income", -9), ("k", 99), ("age", 65535)],
)
@pytest.mark.parametrize("formula", ["y ~ center({})", "{} ~ y"])
def test_codes_for_missing_values_are_named(name, code, formula):
    clean = DF.assign(income=np.round(30_000 * np.exp(DF.x)))
    frame = clean.assign(**{name: clean[name].mask(FEW, code)})
    formula, message = formula.format(name), f"'{name}' is {code} in 12 rows"
    with pytest.warns(TdiscWarning, match=message):
        design = prepare(formula, frame, outcome="amount")
    assert design.notes[0].startswith(message)
    design.schema.matrix(frame)  # said once
    if formula.startswith("y"):
        with pytest.warns(TdiscWarning, match=message):
            prepare(formula, clean).schema.matrix(frame)


@pytest.mark.parametrize("terms", ["age", "year", "C(k)", "x + I(x == -999)", "x.replace(-999, 0)"])
def test_ordinary_and_handled_values_pass_quietly(terms):
    frame = DF.assign(age=DF.age.mask(FEW, 99), k=DF.k.mask(FEW, 99), x=DF.x.mask(FEW, -999))
    frame["year"] = np.array([92, 95, 99])[DF.k % 3]
    assert not prepare(f"y ~ {terms}", frame).notes


def test_losing_most_rows_is_a_warning_that_names_the_column():
    with pytest.warns(TdiscWarning, match="Only 20 of the 400 rows.*'age' is missing in 380"):
        design = prepare("y ~ x + age", DF.assign(age=DF.age.where(DF.index < 20)))
    assert "'age'" in design.notes[0]
    assert not prepare("y ~ x + age", DF.assign(age=DF.age.where(DF.index < 300))).notes


@pytest.mark.parametrize(
    ("terms", "spelling"),
    [
        ("factor(g)", "C(g)"),
        ("x + as.factor(k)", "C(k)"),
        ("i.g", "C(g)"),
        ("c.x + g", "Write x."),
        ("x#k", "x:k"),
        ("c.x##i.g", "x * C(g)"),
        ("c.x#c.x", "I(x**2)"),
        ("ib2.k", "C(k, Treatment(2))"),
        ("x + 2.k", "I(k == 2)"),
        ("i(g, x)", "C(g):x"),
        ("L.x", "shift()"),
        ("L2.x", "shift(2)"),
        ("D.x", "diff()"),
        ("I(g %in% c('a', 'b'))", "g.isin(['a', 'b'])"),
        ("x + offset(log(age))", "log(age) as an ordinary term"),
        ("ln(age)", "log(age)"),
        ("ns(x, 3)", "cr(x, df=4"),
        ("ifelse(x > 0, 1, 0)", "np.where(x > 0, a, b)"),
        ("is.na(x)", "x.isna()"),
        ("relevel(g, ref='South')", "C(g, Treatment("),
        ("poly(x, 2, raw=TRUE)", "True"),
        ("I(x > 0 && k > 1)", "I((x > 0) & (z > 0))"),
        ("max(x, 0)", "np.maximum"),
        ("x + (1 | g)", "groups='g'"),
        ("df$x", "Write x."),
        ("x if age > 30", "df[df.year > 2000]"),
        ("x, robust", "cov_type="),
        ("x, vce(cluster g)", "groups="),
    ],
)
def test_stata_and_r_habits_get_the_right_spelling(terms, spelling):
    with pytest.raises(TdiscError) as error:
        prepare(f"y ~ {terms}", DF)
    assert spelling in str(error.value)


def test_a_column_may_look_like_a_habit():
    frame = DF.rename(columns={"x": "i.x"})
    assert prepare("y ~ i.x", frame).schema.columns == ("i.x",)
    for terms in ("i.x", "I(d.dt.year)", "c.abs()", "I(g == 'L.A#b')", "ln(k)", "I(k * 1.e3)"):
        with pytest.raises(TdiscError, match="no column 'agee'"):
            prepare(f"y ~ {terms} + agee", frame.assign(c=1, d=1), context={"ln": np.log})
