"""Frames and formulas as users bring them, through `tdisc.fit`, in each frame library."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tdisc
from tdisc import TdiscError, TdiscWarning

N = 300


@pytest.fixture
def df():
    rng = np.random.default_rng(0)
    x, z, k = rng.normal(size=N), rng.uniform(1, 3, N), rng.integers(0, 4, N)
    y = (x + z + k / 2 + rng.logistic(size=N) > 4).astype(int)
    return pd.DataFrame({"y": y, "x": x, "z": z, "k": k, "g": rng.choice(["a", "b", "c"], N)})


@pytest.fixture(params=["pandas", "polars", "pyarrow"])
def table(request):
    """Converts a pandas frame to each library's table."""
    return {"pandas": lambda df: df, "polars": pl.from_pandas, "pyarrow": pa.table}[request.param]


def lda(formula, data, **options):
    return tdisc.fit(formula, data, method="lda", **options)


def assert_same_fit(one, other):
    assert one.nobs == other.nobs
    np.testing.assert_allclose(one.params, other.params, rtol=1e-7)
    np.testing.assert_allclose(one.bse, other.bse, rtol=1e-7, atol=1e-12)


def without(df, column, rows):
    """The frame with `column` missing at these positions."""
    return df.assign(**{column: df[column].mask(np.isin(np.arange(len(df)), rows))})


class TestOutcome:
    @pytest.mark.parametrize(
        "labels",
        [(False, True), (0.0, 1.0), ("no", "yes"), ("No", "YES"), ("FALSE", "True"), ("0", "1")],
    )
    def test_labels_that_mean_0_and_1(self, df, table, labels):
        relabelled = df.assign(y=np.array(labels)[df.y])
        assert_same_fit(lda("y ~ x + z", table(relabelled)), lda("y ~ x + z", df))

    def test_letter_case_may_vary_and_categories_may_be_reversed(self, df):
        words = np.where(df.x > 0, np.array(["no", "yes"])[df.y], np.array(["NO", "Yes"])[df.y])
        reversed_order = pd.Categorical(df.y, categories=[2, 1, 0])
        for y in (words, reversed_order):
            assert_same_fit(lda("y ~ x + z", df.assign(y=y)), lda("y ~ x + z", df))

    @pytest.mark.parametrize("labels", [(1, 2), (-1, 1), ("good", "bad")])
    def test_other_labels_need_positive(self, df, table, labels):
        data = table(df.assign(y=np.array(labels)[df.y]))
        with pytest.raises(TdiscError, match=r"'y'.*positive="):
            lda("y ~ x + z", data)
        assert_same_fit(lda("y ~ x + z", data, positive=labels[1]), lda("y ~ x + z", df))

    def test_positive_may_be_zero(self, df):
        assert_same_fit(lda("y ~ x + z", df, positive=0), lda("I(1 - y) ~ x + z", df))

    @pytest.mark.parametrize("positive", [2, "bad", [1]])
    def test_positive_must_be_a_value(self, df, positive):
        with pytest.raises(TdiscError, match=r"not a value.*0, 1"):
            lda("y ~ x", df, positive=positive)

    def test_one_class_or_three_values_are_shown(self, df, table):
        with pytest.raises(TdiscError, match=r"'y' has only one value.*: 1\."):
            lda("y ~ x", table(df.assign(y=1)))
        with pytest.raises(TdiscError, match="'a', 'b', 'c'"):
            lda("g ~ x", table(df), positive="a")

    def test_a_condition_does_not_turn_missing_into_0(self, df, table):
        df["s"] = np.array(["no", "yes"])[df.y]
        fitted = lda("I(s == 'yes') ~ x + z", table(without(df, "s", range(40))))
        assert_same_fit(fitted, lda("y ~ x + z", df[40:]))

    def test_held_out_labels_must_be_the_fitted_ones(self, df):
        with pytest.raises(TdiscError, match=r"'y'.*not seen: 2"):
            lda("y ~ x + z", df).evaluate(df.assign(y=df.y + 1))

    def test_an_outcome_relative_to_its_batch_fits_but_cannot_be_held_out(self, df):
        fitted = lda("I(x > x.median()) ~ z + y", df)
        assert fitted.design.sample.y.sum() == N / 2
        with pytest.raises(TdiscError, match="other rows"):
            fitted.evaluate(df)


class TestMissingValues:
    def test_rows_are_dropped_before_a_transform(self, df, table):
        formula = "y ~ scale(x) + z"
        assert_same_fit(lda(formula, table(without(df, "x", [0]))), lda(formula, df[1:]))

    def test_a_repeated_index_loses_no_row(self, df):
        repeated = without(df, "x", [0]).set_axis(np.arange(N) % 2)
        fitted = lda("y ~ x + g", repeated)
        assert_same_fit(fitted, lda("y ~ x + g", df[1:]))
        for score in (fitted.predict(), fitted.predict(repeated)):
            assert score.index.equals(repeated.index)
            assert np.flatnonzero(score.isna()).tolist() == [0]

    def test_weights_and_groups_lose_the_same_rows(self, df, table):
        df = df.assign(w=df.z**2, firm=np.arange(N) // 5)
        holes = without(without(without(df, "x", [0, 1]), "w", [1, 2]), "firm", [3])
        holes.loc[4, "w"] = 0
        options = {"weights": "w", "groups": "firm", "cov_type": "cluster"}
        fitted = lda("y ~ x + z", table(holes), **options)
        assert_same_fit(fitted, lda("y ~ x + z", df[5:], **options))
        assert fitted.design.dropped == {"missing values": 4, "zero weight": 1}
        assert "missing values" in fitted.summary(cv=None).as_text()

    def test_predict_keeps_incomplete_rows_as_nan(self, df, table):
        fitted = lda("y ~ x + g", df)
        new = table(pd.DataFrame({"x": [1, np.nan, 3, 3], "g": ["a", "a", "a", None]}))
        np.testing.assert_allclose(
            (fitted.predict(new) - fitted.intercept) / fitted.params.x, [1, np.nan, 3, np.nan]
        )
        assert fitted.select(new).tolist() == [False, False, True, False]

    def test_predict_on_no_complete_row(self, df, table):
        fitted = lda("y ~ bs(x) + g", df)
        assert fitted.predict(table(pd.DataFrame({"x": [None], "g": [None]}))).isna().all()
        assert fitted.predict(table(df[:0])).empty

    def test_columns_outside_the_formula_cost_no_row(self, df, table):
        assert lda("y ~ x", table(without(df, "z", range(100)))).nobs == N

    def test_a_term_may_handle_missing_values_itself(self, df, table):
        holes = without(without(df, "x", range(30)), "g", range(20, 60))
        by_hand = holes.assign(x=holes.x.fillna(0), gap=holes.x.isna(), g=holes.g.fillna("none"))
        fitted = lda("y ~ x.fillna(0) + np.isnan(x) + g.fillna('none')", table(holes))
        assert_same_fit(fitted, lda("y ~ x + gap + g", by_hand))
        np.testing.assert_array_equal(fitted.predict(table(holes[25:26])), fitted.predict()[25:26])

    def test_no_complete_row_names_the_column(self, df, table):
        with pytest.raises(TdiscError, match="'z' is missing in 300"):
            lda("y ~ x + z", table(df.assign(z=None)))
        with pytest.raises(TdiscError, match="no rows"):
            lda("y ~ x + z", table(df[:0]))

    @pytest.mark.parametrize("term", ["wild", "scale(wild)", "log(k)", "np.sqrt(x)", "I(1 / k)"])
    def test_infinite_and_undefined_values_are_refused(self, df, table, term):
        df["wild"] = df.x.where(df.index != 7, np.inf)
        with pytest.raises(TdiscError, match="infinite") as error:
            lda(f"y ~ z + {term}", table(df))
        assert term in str(error.value)

    def test_infinite_new_data_is_refused(self, df):
        with pytest.raises(TdiscError, match="'x' is infinite"):
            lda("y ~ x", df).predict(df.assign(x=-np.inf))


class TestCategories:
    @pytest.mark.parametrize("levels", [["0", "1", "2", "3+"], ["00", "01", "02", "20"]])
    @pytest.mark.parametrize("term", ["c", "C(c)", "I(c.isin(['1', '01']))"])
    @pytest.mark.parametrize("dtype", [int, float])
    def test_text_levels_read_as_numbers_in_new_data(self, df, table, levels, term, dtype):
        df["c"] = np.array(levels)[df.k]
        fitted = lda(f"y ~ x + {term}", df)
        new = df[df.k < 3]
        scores = fitted.predict(table(new.assign(c=new.k.astype(dtype))))
        np.testing.assert_array_equal(scores, fitted.predict(new))

    def test_number_levels_read_as_text_in_new_data(self, df, table):
        fitted = lda("y ~ x + C(k)", df)
        scores = fitted.predict(table(df.assign(k=df.k.astype(str))))
        np.testing.assert_array_equal(scores, fitted.predict())

    def test_intervals_read_back_as_text(self, df, table):
        df["band"] = pd.cut(df.z, [0, 2, 2.5, 4])
        fitted = lda("y ~ x + band", df)
        scores = fitted.predict(table(df.assign(band=df.band.astype(str))))
        np.testing.assert_array_equal(scores, fitted.predict())

    def test_a_number_that_two_levels_spell_is_refused(self, df):
        fitted = lda("y ~ x + c", df.assign(c=np.array(["1", "01", "2", "3"])[df.k]))
        with pytest.raises(TdiscError, match="could be any"):
            fitted.predict(df.assign(c=1))

    def test_unseen_level_is_named(self, df, table):
        fitted = lda("y ~ x + g + C(k)", df)
        with pytest.raises(TdiscError, match=r"'g'.*'zebra'"):
            fitted.predict(table(df.assign(g="zebra")))
        with pytest.raises(TdiscError, match=r"C\(k\).*77"):
            fitted.predict(table(df.assign(k=77)))

    def test_unused_levels_are_ignored(self, df, table):
        levels = pd.Categorical(df.g.mask(df.index == 0, "lost"), ["_", "lost", "a", "b", "c"])
        fitted = lda("y ~ x + g", table(without(df.assign(g=levels), "x", [0])))
        assert_same_fit(fitted, lda("y ~ x + g", df[1:]))

    def test_the_order_of_categories_sets_the_reference(self, df, table):
        ordered = df.assign(g=pd.Categorical(df.g, ["c", "b", "a"], ordered=True))
        data = table(ordered)
        if isinstance(data, pl.DataFrame):
            data = data.with_columns(pl.col("g").cast(pl.String).cast(pl.Enum(["c", "b", "a"])))
        fitted = lda("y ~ x + g + z:I(g > 'c')", data)
        assert list(fitted.params.index[:3]) == ["x", "g[T.b]", "g[T.a]"]
        np.testing.assert_array_equal(fitted.predict(df), fitted.predict())

    @pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
    def test_codes_held_as_strings_stay_categories(self, df, table, dtype):
        codes = pd.Series(np.array(["01", "02", "10", "20"])[df.k]).astype(dtype)
        fitted = lda("y ~ x + c", table(df.assign(c=codes)))
        assert list(fitted.params.index) == ["x", "c[T.02]", "c[T.10]", "c[T.20]"]

    def test_a_column_of_numbers_and_words_is_categories(self, df):
        mixed = np.array([0, 1.0, "2", "3+"], dtype=object)[df.k]
        assert_same_fit(lda("y ~ x + c", df.assign(c=mixed)), lda("y ~ x + C(k)", df))

    @pytest.mark.parametrize("formula", ["y ~ 0 + C(g) + x", "y ~ C(g) + x - 1"])
    def test_removing_the_intercept_changes_nothing(self, df, formula):
        assert_same_fit(lda(formula, df), lda("y ~ C(g) + x", df))


class TestTypes:
    @pytest.mark.parametrize(
        "values",
        [
            ["1,5", "2,25", "3,0", "4,75"],
            ["12%", "15%", "7%", "20%"],
            ["$1,200", "$15", "$700", "$20"],
            ["1", "2", "3", "n/a"],
            ["1.5", "2.5", "3.5", "refused"],
        ],
    )
    def test_measurements_as_text_are_refused_unless_marked(self, df, table, values):
        data = table(df.assign(m=np.array(values)[df.k]))
        with pytest.raises(TdiscError, match=r"'m' holds numbers as text.*C\(m\)"):
            lda("y ~ x + m", data)
        assert len(lda("y ~ x + C(m)", data).params) == 4

    def test_many_whole_numbers_or_one_word_among_numbers_are_refused(self, df):
        ages = pd.Series(np.arange(N) % 50 + 18)
        one_word = df.z.astype(object).mask(df.index == 3, "n/a")
        for values in (ages.astype(str), ages.astype(str) + " kg", one_word):
            with pytest.raises(TdiscError, match="numbers as text"):
                lda("y ~ x + m", df.assign(m=values))

    def test_text_in_a_numeric_column_of_new_data_is_refused(self, df):
        with pytest.raises(TdiscError, match=r"'x' held numbers.*'1,5'"):
            lda("y ~ x", df).predict(pd.DataFrame({"x": ["1,5"]}))

    def test_decimals_are_numbers(self, df, table):
        df = df.round(3)
        decimals = df.assign(z=[None, *(Decimal(f"{z:.3f}") for z in df.z[1:])])
        assert_same_fit(lda("y ~ x + z", table(decimals)), lda("y ~ x + z", df[1:]))

    @pytest.mark.parametrize(
        "convert",
        [
            lambda df: df.astype(object),
            lambda df: df.convert_dtypes(),
            lambda df: df.convert_dtypes(dtype_backend="pyarrow"),
            lambda df: pl.from_pandas(df.convert_dtypes()),
            lambda df: pa.table(df.convert_dtypes()),
        ],
    )
    def test_object_and_nullable_dtypes(self, df, convert):
        df["flag"] = df.z > 2
        holes = df
        for row, name in enumerate(["y", "x", "k", "g", "flag"]):
            holes = without(holes, name, [row])
        formula = "y ~ x + np.sqrt(k) + g + flag"
        assert_same_fit(lda(formula, convert(holes)), lda(formula, df[5:]))

    @pytest.mark.parametrize(
        "convert",
        [lambda d: d, lambda d: d.dt.date, lambda d: d - d[0], lambda d: d.dt.strftime("%d/%m/%Y")],
    )
    def test_dates_are_refused_with_a_recipe(self, df, table, convert):
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(df.k * 400, "D")
        with pytest.raises(TdiscError, match=r"'d' holds dates.*\.dt\.days"):
            lda("y ~ x + d", table(df.assign(d=convert(days))))

    def test_dates_work_inside_a_term(self, df, table):
        df["d"] = [datetime.date(2020 + k, 5, 1) for k in df.k]
        assert_same_fit(lda("y ~ x + I(d.dt.year)", table(df)), lda("y ~ x + k", df))
        assert_same_fit(lda("y ~ x + C(d)", table(df)), lda("y ~ x + C(k)", df))

    def test_lists_are_refused(self, df, table):
        with pytest.raises(TdiscError, match="'m' holds values that are neither"):
            lda("y ~ x + m", table(df.assign(m=[[1, 2]] * N)))

    @pytest.mark.parametrize("term", ["u:v", "I(u * v)", "I(u**20 * v / u**19)"])
    def test_small_integers_do_not_overflow(self, df, table, term):
        df = df.assign(u=(20 + df.k).astype("int8"), v=np.int8(10))
        fitted = lda(f"y ~ x + {term}", table(df))
        np.testing.assert_allclose(fitted.design.sample.x[:, 1], 200 + 10 * df.k)

    def test_booleans_add_as_numbers_and_combine_as_logic(self, df, table):
        a, b = df.x > 0, df.z > 2
        fitted = lda("y ~ I(a + b) + I(a & ~b)", table(df.assign(a=a, b=b)))
        np.testing.assert_array_equal(fitted.design.sample.x.T, [1 * a + 1 * b, a & ~b])

    def test_any_library_predicts_for_any_other(self, df, table):
        formula = "y ~ scale(x) + g * z + C(k)"
        expected = lda(formula, df).predict()
        np.testing.assert_array_equal(lda(formula, df).predict(table(df)), expected)
        np.testing.assert_array_equal(lda(formula, table(df)).predict(df), expected)

    def test_long_polars_text_is_read_like_short(self, df):
        fitted = lda("y ~ x + g", df)
        long = pd.concat([without(df, "g", [0])] * 10)
        for dtype in (pl.String, pl.Categorical):
            scores = fitted.predict(pl.from_pandas(long).cast({"g": dtype}))
            np.testing.assert_array_equal(scores, fitted.predict(long))

    def test_one_row_as_a_dict_or_a_series(self, df):
        fitted = lda("y ~ x + g", df)
        for row in (df.iloc[5], df.iloc[5].to_dict()):
            assert fitted.predict(row).tolist() == [fitted.predict()[5]]

    def test_other_containers_are_refused(self, df):
        for data in (df.to_numpy(), pl.from_pandas(df).lazy(), None):
            with pytest.raises(TdiscError, match="DataFrame"):
                lda("y ~ x", data)


class TestFormulas:
    @pytest.mark.parametrize(
        ("formula", "message"),
        [
            ("y ~ y + x", "both sides"),
            ("I(z > 2) ~ x + log(z)", "'z' is on both sides"),
            ("y ~ x**2", r"I\(x\*\*2\)"),
            ("y ~ z + x^2", r"I\(x\*\*2\)"),
            ("y ~ x + x*x", r"I\(x\*\*2\)"),
            ("y ~ I(k^2)", r"I\(x\*\*2\)"),
            ("y ~ 2:x", r"I\(2 \* x\)"),
            ("y ~ 1", "no regressors"),
            ("y ~ x - x", "no regressors"),
            ("x + z", "no outcome"),
            ("", "no outcome|Cannot read"),
            ("y + k ~ x", "one outcome"),
            ("y ~ x | g | z ~ k", "only fixed effects"),
            ("y ~ x +", "Cannot read"),
            ("y ~ log(x", "Cannot read"),
            ("y ~ x z", "Cannot read"),
            ("y ~ X + z", "no column 'X'. Did you mean 'x'"),
            ("y ~ log(zz)", "no column 'zz'. Did you mean 'z'"),
            ("y ~ . - gg", "no column 'gg'"),
            ("y ~ sqrt(z)", "np.sqrt"),
            ("y ~ log(g)", r"Cannot compute log\(g\)"),
            ("y ~ x + I(x.sum())", "one value for each row"),
            ("y ~ C(g, Treatment('q'))", "contrasts"),
            ("y ~ C(g, levels=['a', 'b'])", "does not list 'c'"),
        ],
    )
    def test_mistakes_are_explained(self, df, formula, message):
        with pytest.raises(TdiscError, match=message):
            lda(formula, df)

    def test_dot_leaves_out_the_outcome_weights_and_groups(self, df, table):
        df = df.assign(w=df.z**2, firm=np.arange(N) // 5)
        fitted = lda("I(y > 0) ~ . - k", table(df), weights="w", groups="firm")
        assert list(fitted.params.index) == ["x", "z", "g[T.b]", "g[T.c]"]

    def test_identifiers_and_too_many_columns_are_refused(self, df, table):
        with pytest.raises(TdiscError, match=r"'id' has 300 distinct values"):
            lda("y ~ .", table(df.assign(id=[f"c{i}" for i in range(N)])))
        long = pd.concat([df] * 40, ignore_index=True).assign(shop=lambda d: d.index % 8000)
        with pytest.raises(TdiscError, match=r"8,000 levels.*5,000 columns"):
            lda("y ~ x + C(shop)", table(long))
        with pytest.raises(TdiscError, match=r"too many columns: 5,999.*limit is 5,000"):
            lda("y ~ C(shop // 4) * g", table(long))
        with pytest.raises(TdiscError, match="only 5 usable rows"):
            lda("y ~ x * z * k", table(df.sort_values("y").iloc[[0, 1, 2, -2, -1]]))

    def test_a_vast_interaction_is_refused_before_it_is_expanded(self, df):
        wide = pd.concat([df.y, pd.DataFrame(np.ones((N, 900)))], axis=1)
        with pytest.raises(TdiscError, match="over 5,000 terms"):
            lda("y ~ .**3", wide)

    def test_dot_covers_columns_with_no_name_or_a_number(self, df):
        fitted = lda("y ~ . - g", df.rename(columns={"x": "", "z": 0}))
        assert list(fitted.params.index) == ["", "0", "k"]

    def test_whole_numbers_turn_into_text_as_written(self, df):
        assert_same_fit(lda("y ~ x + I(k.astype(str) == '1')", df), lda("y ~ x + I(k == 1)", df))

    def test_columns_named_like_transforms(self, df, table):
        formula = "y ~ C(g) + I(x**2) + log(z) + scale(x) + np.exp(k)"
        crowded = df.assign(C=1, I=2, log=3, scale=df.z, np=5)
        assert_same_fit(lda(formula, table(crowded)), lda(formula, df))
        assert_same_fit(lda("y ~ x + scale(scale)", crowded), lda("y ~ x + scale(z)", df))

    def test_unusual_names(self, df, table):
        odd = table(df.rename(columns={"y": "the y", "x": "a b", "z": "a.b", "k": "âge µ"}))
        state = np.random.get_state()[1:3]  # noqa: NPY002
        fitted = lda("`the y` ~ center(`a b`) + center(`a.b`) + `âge µ` + I(`a b` * `a.b`)", odd)
        np.testing.assert_equal(np.random.get_state()[1:3], state)  # noqa: NPY002
        plain = lda("y ~ center(x) + center(z) + k + I(x * z)", df)
        assert list(fitted.params.index[:3]) == ["center(`a b`)", "center(`a.b`)", "âge µ"]
        np.testing.assert_array_equal(fitted.predict(odd), plain.predict())
        assert list(lda("`the y` ~ . - a.b - g", odd).params.index) == ["a b", "âge µ"]
        assert_same_fit(lda("`the y` ~ a.b + log(a.b)", odd), lda("y ~ z + log(z)", df))

    def test_a_duplicated_name_matters_only_if_used(self, df):
        doubled = pd.concat([df, df.z], axis=1)
        assert lda("y ~ x", doubled).nobs == N
        with pytest.raises(TdiscError, match="2 columns named 'z'"):
            lda("y ~ x + z", doubled)

    def test_the_callers_names_are_used_and_kept(self, df):
        tau, cuts = 3.0, [1.5]

        def above(values):
            return values > cuts[0]

        fitted = tdisc.fit("y ~ I(x * tau) + above(z)", df, tau=0.2, method="lda")
        np.testing.assert_array_equal(fitted.design.sample.x.T, [df.x * tau, above(df.z)])
        tau, cuts[0] = 0.0, 9.0
        for copy in (fitted, pickle.loads(pickle.dumps(fitted))):
            np.testing.assert_array_equal(copy.predict(df.assign(tau=5)), fitted.predict())

    def test_a_variable_in_scope_never_stands_in_for_a_column(self, df):
        z = df.z.to_numpy()  # noqa: F841
        for formula in ("y ~ x + z", "y ~ x + log(z)"):
            fitted = tdisc.fit(formula, df, method="lda")
            with pytest.raises(TdiscError, match="no column 'z'"):
                fitted.predict(df[["x"]])
        for formula in ("y ~ x + z", "y ~ x + log(z)", "y ~ I(x * z)"):
            with pytest.raises(TdiscError, match="column"):
                tdisc.fit(formula, df[["y", "x"]], method="lda")

    @pytest.mark.parametrize(
        "term",
        [
            "I(x - x.mean())",
            "I(x / np.std(x))",
            "I(x / max(x))",
            "x.rank()",
            "I(x > x.median())",
            "x.clip(upper=x.quantile(0.99))",
            "x.cumsum()",
            "lag(x)",
            "I(x.groupby(g).transform('mean'))",
            "pd.qcut(x, 4)",
            "pd.cut(x, 3, labels=False)",
            "g.map(g.value_counts())",
            "I(g.astype('category').cat.codes)",
            "holes.fillna(holes.mean())",
            "x.fillna(x.median())",
            "x.clip(upper=100 * np.nanstd(x))",
            "I(x * 2 / (x * 2).max())",
            "center(x.rank())",
        ],
    )
    def test_terms_that_depend_on_the_batch_are_refused(self, df, term):
        df["holes"] = df.x.mask(df.index == 17)
        with pytest.raises(TdiscError, match=r"center\(x\)"):
            lda(f"y ~ z + {term}", df)

    @pytest.mark.parametrize(
        "term",
        [
            "x.clip(-1, 1)",
            "np.where(x > 0, 'up', 'down')",
            "pd.cut(x, [-9, 0, 1, 9])",
            "g.map({'a': 1, 'b': 5, 'c': 2})",
            "g.str.upper()",
            "x.map(lambda z: z**3)",
            "center(x.abs())",
            "I(np.array([3, 1, 4, 1])[k])",
        ],
    )
    def test_other_code_scores_a_row_alone_as_in_the_fit(self, df, term):
        fitted = lda(f"y ~ z + {term}", df)
        assert fitted.predict(df[11:12]).item() == fitted.predict()[11]

    def test_a_spline_is_flat_outside_the_fitted_range(self, df):
        fitted = lda("y ~ bs(x, df=4)", df)
        outside = fitted.predict(pd.DataFrame({"x": [-99, 99]}))
        np.testing.assert_allclose(outside, fitted.predict()[[df.x.idxmin(), df.x.idxmax()]])
        assert 0 < fitted.cross_validate().precision <= 1

    def test_redundant_columns_are_dropped_by_name(self, df, table):
        df = df.assign(total=df.x + 2 * df.z, tenth=0.1, only="a")
        with pytest.warns(TdiscWarning, match=r"'only', 'tenth' \(constant\); 'total' \(collinear"):
            fitted = lda("y ~ tenth + x + only + z + total + k", table(df))
        assert_same_fit(fitted, lda("y ~ x + z + k", df))
        assert "total" in fitted.summary(cv=None).as_text().split("z + total")[-1]
        with pytest.raises(TdiscError, match="Every regressor is constant"):
            lda("y ~ tenth + only", table(df))

    def test_the_callers_frame_is_unchanged(self, df):
        def spoil(values):
            values += 1
            return values

        before = df.copy()
        tdisc.fit("y ~ spoil(x) + g", df, method="lda", weights="z").predict(df)
        pd.testing.assert_frame_equal(df, before)


class TestWeightsAndGroups:
    @pytest.mark.parametrize(
        ("w", "message"), [(-1.0, "negative"), (np.inf, "infinite"), (0, "zero"), ("a", "numbers")]
    )
    def test_bad_weights(self, df, table, w, message):
        with pytest.raises(TdiscError, match=f"'w'.*{message}"):
            lda("y ~ x", table(df.assign(w=w)), weights="w")

    @pytest.mark.parametrize("argument", ["weights", "groups"])
    def test_they_are_column_names(self, df, argument):
        with pytest.raises(TdiscError, match="name of one column"):
            lda("y ~ x", df, **{argument: df.z})
        with pytest.raises(TdiscError, match="no column 'firm'"):
            lda("y ~ x", df, **{argument: "firm"})

    def test_a_single_cluster_is_refused(self, df, table):
        with pytest.raises(TdiscError, match="single cluster"):
            lda("y ~ x", table(df.assign(firm="acme")), groups="firm")

    def test_long_identifiers_stay_distinct_beside_a_missing_one(self, df, table):
        firm = pd.array([None, *(2**60 + np.arange(1, N) // 5)], dtype="Int64")
        fitted = lda("y ~ x + z", table(df.assign(firm=firm)), groups="firm")
        np.testing.assert_array_equal(fitted.design.sample.groups, np.arange(1, N) // 5)
