import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import tdisc
from tdisc.results.terms import label
from tests.kinds import fit_of, prose

FORMULA = "y ~ x1 + x10 + C(g)"


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(1)
    df = pd.DataFrame({"x1": rng.normal(size=1500), "x10": 1e5 * rng.normal(size=1500)})
    df["y"] = df.x1 + df.x10 / 1e5 + rng.logistic(size=1500) > 2
    return df.assign(g=rng.choice(list("abc"), 1500))


@pytest.fixture(scope="module")
def fits(frame):
    return [tdisc.fit(FORMULA, frame, method=method) for method in ("smoothed", "lda")]


def cells(report):
    """Each named row's cells; the row under a name is stored as (name, "below")."""
    rows, name = {}, "title"
    for line in report.as_markdown().splitlines():
        if line.startswith("|") and ":-" not in line:
            first, *rest = (cell.strip().replace("\\", "") for cell in line.split("|")[1:-1])
            rows[first or (name, "below")] = rest
            name = first or name
    return rows


def numbers(row):
    return [float(cell.strip("()*")) for cell in row]


def coefficients(report):
    return [key[0] for key in cells(report) if isinstance(key, tuple)][1:]


def test_the_cells_are_the_fits_figures(fits):
    rows, every = cells(tdisc.table(fits, digits=4)), [*fits, fits[0].logit]
    assert rows["title", "below"] == ["(1) smoothed", "(2) lda", "(3) logit"]
    for name in ("x1", "x10"):
        assert numbers(rows[name]) == pytest.approx([f.params[name] for f in every], rel=0.01)
        assert numbers(rows[name, "below"]) == pytest.approx([f.bse[name] for f in every], rel=0.01)
    held = tdisc.compare(fits).frame
    assert numbers(rows["Precision, held out"]) == pytest.approx(list(held.precision), abs=6e-5)
    assert numbers(rows["Gain over the logit"][:2]) == pytest.approx(
        list(held.difference[:2]), abs=6e-5
    )
    assert rows["N"] == ["1,500"] * 3
    assert float(rows["Bandwidth"][0].split()[0]) == pytest.approx(fits[0].bandwidth, rel=0.01)


def test_stars_are_optional_and_follow_the_p_values(fits):
    assert "*" not in str(tdisc.table(fits, cv=None))
    rows = cells(tdisc.table(fits, cv=None, stars=True))
    for name, p in fits[1].pvalues.items():
        assert rows[name][1].count("*") == sum(p < level for level in (0.1, 0.05, 0.01))


def test_standardised_effects_equal_a_fit_on_standardised_columns(frame, fits):
    scaled = tdisc.fit(FORMULA, frame.assign(x10=frame.x10 / frame.x10.std(ddof=0)), method="lda")
    rows = cells(tdisc.table(fits[1], standardize=True, logit=False, cv=None, digits=5))
    shown = numbers(rows["x10"] + rows["x10", "below"])
    assert shown == pytest.approx([scaled.params.x10, scaled.bse.x10], abs=1e-5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"keep": "x1"}, ["x1"]),
        ({"keep": ["C(g)", "x1"]}, ["C(g)[T.b]", "C(g)[T.c]", "x1"]),
        ({"drop": "^x", "order": ["C(g)[T.c]"]}, ["C(g)[T.c]", "C(g)[T.b]"]),
        ({"order": "x10", "drop": ["C(g)"]}, ["x10", "x1"]),
    ],
)
def test_keep_drop_and_order(fits, options, expected):
    assert coefficients(tdisc.table(fits[1], cv=None, **options)) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("C(g, Treatment('a'))[T.b]", "Group: b"),
        ("g[T.a:b]", "Group: a:b"),
        ("x:g[T.b]", "Income × Group: b"),
        ("x^2", "Income²"),
        ("u:v", "u:v"),
    ],
)
def test_labels_reach_dummies_and_products(name, expected):
    assert label(name, {"g": "Group", "x": "Income"}) == expected


def test_each_specification_gets_its_logit_once(frame, fits):
    short = tdisc.fit("y ~ x1 + x10", frame, method="lda")
    titles = cells(tdisc.table({"A": fits[0], "B": fits[1], "C": short}, cv=None))["title", "below"]
    assert titles == ["(1) A", "(2) B", "(3) C", "(4) logit for (1)", "(5) logit for (3)"]
    own = tdisc.fit(FORMULA, frame, method="logit")
    assert len(cells(tdisc.table([fits[1], own], cv=None))["N"]) == 2


def test_a_test_set_replaces_the_folds(frame):
    res = tdisc.fit(FORMULA, frame[:1000], method="lda")
    shown = numbers(cells(tdisc.table(res, test=frame[1000:]))["Precision, held out"])[0]
    expected = tdisc.precision_at(frame.y[1000:], res.predict(frame[1000:]), 0.1)
    assert shown == pytest.approx(expected, abs=6e-4)


def test_caption_label_and_notes(fits):
    report = tdisc.table(fits, cv=None, caption="R&D", label="tab:r_d", notes="Source: 5% sample.")
    assert r"\caption{R\&D}\label{tab:r_d}" in report.as_latex()
    assert r"Source: 5\% sample." in report.as_latex()
    assert re.search("R&amp;D.*Source: 5% sample", report.as_html(), re.DOTALL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "income"}, "matches no coefficient"),
        ({"drop": "C(h"}, "matches no coefficient"),
        ({"digits": -1}, "whole number"),
        ({"labels": ["a"]}, "dict"),
        ({"stars": [5]}, "stars"),
        ({"stars": "yes"}, "stars"),
        ({"indicate": {"FE": "region"}}, "matches no coefficient"),
        ({"indicate": ["g"]}, "dict"),
        ({"add_rows": {"Sample": ["All"]}}, "each of the 2 fits"),
        ({"baseline": "tobit"}, "probit"),
        ({"results": []}, "results of tdisc.fit"),
        ({"results": ["y ~ x"]}, "results of tdisc.fit"),
    ],
)
def test_refusals(fits, options, message):
    with pytest.raises(tdisc.TdiscError, match=message):
        tdisc.table(**{"results": fits, **options})


def test_own_star_levels(fits):
    p = fits[1].pvalues["C(g)[T.b]"]
    table = tdisc.table(fits[1], cv=None, stars=[p / 2, (1 + p) / 2])
    rows = cells(table)
    assert (rows["C(g)[T.b]"][0].count("*"), rows["x1"][0].count("*")) == (1, 2)
    assert f"* p < {(1 + p) / 2:g}, ** p < {p / 2:g}." in prose(table)


def test_indicate_and_add_rows(frame, fits):
    short, plain = (tdisc.fit(f, frame, method="lda") for f in ("y ~ x1", "y ~ x1 + g"))
    own = {"Sample": ["All", "R&D", None], "Year": [2020, 2021, 2022]}
    table = tdisc.table([short, plain, fits[1]], cv=None, indicate={"FE": "C(g)"}, add_rows=own)
    rows = cells(table)
    assert coefficients(table) == ["x1", "x10"]
    assert rows["FE"] == ["No", "Yes", "Yes"] * 2
    assert (rows["Sample"], rows["Year"]) == (["All", "R&D", ""] * 2, ["2020", "2021", "2022"] * 2)
    assert r"R\&D" in table.as_latex()


def test_equal_terms_share_a_row_and_other_reference_levels_do_not(frame):
    def shown(*formulas):
        fits = [tdisc.fit(formula, frame, method="logit") for formula in formulas]
        return coefficients(tdisc.table(fits, cv=None))

    expected = ["x1", "g[T.b]", "g[T.c]", "x1:x10"]
    assert shown("y ~ x1 + g + x1:x10", "y ~ x1 + C(g) + x10:x1") == expected
    rows = (frame, frame[frame.g != "a"])
    table = tdisc.table([tdisc.fit("y ~ x1 + g", df, method="logit") for df in rows], cv=None)
    assert coefficients(table) == ["x1", "g[T.b]", "g[c - a]", "g[c - b]"]


@pytest.mark.parametrize("name", ["logit", "probit"])
def test_marginal_effects_of_the_baseline_are_statsmodels(frame, name):
    res = tdisc.fit("y ~ x1 + g", frame, cov_type="HC0")
    table = tdisc.table(res, margeff=True, baseline=name, cv=None)
    model = getattr(smf, name)("y ~ x1 + g", frame.astype({"y": int}))
    theirs = model.fit(disp=False, cov_type="HC0").get_margeff().summary_frame()
    found = table.frame[name].unstack().loc[theirs.index, ["coef", "std err"]]
    np.testing.assert_allclose(found, theirs.iloc[:, :2], rtol=1e-4)
    assert table.frame["smoothed"]["x1", "coef"] == res.get_margeff().margeff["x1"]
    assert "marginal effects on the probability of y = True" in prose(table)


def test_the_frame_holds_the_unrounded_numbers(fits):
    frame = tdisc.table({"A": fits[0], "B": fits[1]}, cv=2, intercept=True).frame
    assert list(frame) == ["A", "B", "logit"]
    res = fits[1]
    assert list(frame["B"]["x10"]) == [res.params.x10, res.bse.x10, res.pvalues.x10]
    assert frame["B"]["Intercept", "coef"] == res.intercept
    assert frame["B"]["Precision, held out", "value"] == res.cross_validate(2).value


def test_the_note_states_the_scale_the_variance_and_the_folds(frame):
    res = tdisc.fit("y ~ x1 + g", frame.assign(firm=frame.index // 30), groups="firm")
    text = prose(tdisc.table(res, cv=2))
    for phrase in ("log odds", "(CR3), Satterthwaite df, clustered by firm (50)", "2-fold"):
        assert phrase in text
    assert "Precision is the share of the selected rows with y = True" in text


def test_fits_of_different_kinds_each_get_their_own_words():
    fits = [fit_of("poisson"), fit_of("experiment")]
    table = tdisc.table(fits, cv=2)
    rows, held = cells(table), fits[1].cross_validate(2)
    assert rows["Outcome"] == ["loss", "spend"] * 2
    assert [bool(cell) for cell in rows["Mean amount, held out"]] == [True, False] * 2
    assert float(rows["Average effect"][1]) == pytest.approx(held.overall, abs=6e-4)
    assert float(rows["Gain over OLS"][1]) == pytest.approx(held.difference, abs=6e-4)
    assert "(log points) for the Poisson regression of (1)" in prose(table)


def test_each_fixed_effect_is_marked_only_where_it_is(frame):
    frame = frame.assign(year=np.arange(len(frame)) % 4, half=lambda rows: rows.year // 2)
    sides = ("+ year", "+ C(year)", "| half + year", "| g^year")
    fits = [tdisc.fit(f"y ~ x1 {side}", frame, method="lda") for side in sides]
    rows = cells(tdisc.table(fits, cv=None, baseline=False))
    assert rows["year fixed effects"] == ["No", "Yes", "Yes", "No"]
    assert rows["half fixed effects"] == ["No", "No", "Yes", "No"]
    assert rows["g:year fixed effects"] == ["No", "No", "No", "Yes"]


def test_fixed_effects_get_one_row_and_no_coefficients(frame):
    fits = [tdisc.fit(formula, frame, method="lda") for formula in ("y ~ x1", "y ~ x1 | g")]
    table = tdisc.table(fits, cv=None, labels={"g": "Region"})
    assert coefficients(table) == ["x1"]
    assert cells(table)["Region fixed effects"] == ["No", "Yes"] * 2
    assert "fixed effects" not in str(tdisc.table(fits, cv=None, indicate={"FE": "g"}))
    summary = str(fits[1].summary(cv=None))
    assert "Fixed effects:" in summary
    assert not re.search(r"\[T\.|Intercept", summary)
    assert "[T." not in str(fits[1].get_margeff()) + tdisc.ecosystem.stargazer(fits).render_html()


def test_a_table_without_coefficients_and_with_a_row_of_decimals(fits):
    table = tdisc.table(fits, cv=None, drop=".", add_rows={"Mean": [0.12345, 1.5]})
    assert not coefficients(table) and "Coefficients are" not in prose(table)
    assert cells(table)["Mean"][:2] == ["0.123", "1.500"]
