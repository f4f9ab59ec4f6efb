"""Well-formed frames whose numbers are awkward for a fit, and names that are for a table."""

import html
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import tdisc
from tdisc import TdiscError, TdiscWarning

FORMULA = "y ~ x1 + x2 + x3"
LINEAR = ["smoothed", "lda", "logit", "gauc"]


def logistic(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3))
    y = x @ [1.0, -0.7, 0.4] + rng.logistic(size=n) > 1.5
    return pd.DataFrame(x, columns=["x1", "x2", "x3"]).assign(y=y.astype(int))


def prose(report):
    return " ".join(str(report).split())


# A resample with one of the two rows separates, and the logit counts it as failed.
@pytest.mark.filterwarnings(r"ignore:\d+ of 40 replicates failed")
@pytest.mark.parametrize("method", [*LINEAR, "qda"])
def test_resampling_completes_with_a_level_in_few_rows(method):
    df = logistic(500).assign(g="common")
    df.loc[[df.y.idxmax(), df.y.idxmin()], "g"] = "rare"
    fitted = tdisc.fit(f"{FORMULA} + g", df, method=method, cov_type="bootstrap", replicates=40)
    assert np.isfinite(fitted.bse).all()
    assert fitted.cross_validate().precision > df.y.mean()


@pytest.mark.parametrize("method", LINEAR)
def test_units_and_origins_change_no_selection_or_z_value(method):
    df = logistic()
    odd = df.assign(x1=df.x1 * 1e9, x2=df.x2 * 1e-6, x3=2000 + df.x3 * 3)
    plain, fitted = (tdisc.fit(FORMULA, frame, method=method) for frame in (df, odd))
    assert fitted.select().equals(plain.select())
    np.testing.assert_allclose(fitted.tvalues, plain.tvalues, rtol=1e-4)


@pytest.mark.parametrize("method", ["smoothed", "exact"])
@pytest.mark.parametrize("outcome", [0, 1])
def test_one_wild_row_barely_moves_the_rule(method, outcome):
    df = tdisc.datasets.example2(3000)
    wild = pd.concat([df, pd.DataFrame({"y": [outcome], "x1": [1e6], "x2": [0.0]})])
    plain, fitted = (tdisc.fit("y ~ x1 + x2", frame, method=method) for frame in (df, wild))
    assert (fitted.select(df) & plain.select()).sum() >= 0.95 * plain.select().sum()


def test_under_separation_the_rule_fits_and_the_logit_is_flagged():
    df = logistic(600)
    df["y"] = (df.x1 + df.x2 > 1.8).astype(int)
    fitted = tdisc.fit(FORMULA, df, tau=df.y.mean())
    assert fitted.precision > 0.9
    assert "no finite estimate" in prose(fitted.summary())


@pytest.mark.parametrize("method", LINEAR)
def test_ties_at_the_threshold_are_shared_and_reported(method):
    cells = {("a", "u"): (400, 180), ("a", "v"): (200, 40), ("b", "u"): (200, 30)}
    cells["b", "v"] = (200, 6)
    rows = [(g, h, int(i < ones)) for (g, h), (size, ones) in cells.items() for i in range(size)]
    df = pd.DataFrame(rows, columns=["g", "h", "y"])
    for frame in (df, df[::-1]):
        with warnings.catch_warnings(action="ignore", category=TdiscWarning):
            fitted = tdisc.fit("y ~ g + h", frame, method=method)
        assert fitted.precision == pytest.approx(0.45)
    text = prose(fitted.summary(cv=None))
    assert re.search(r"Tied at the threshold: [\d,]+ rows, 25(\.0+)?% by lottery", text)
    assert "not point-identified" in text


@pytest.mark.parametrize("method", [*LINEAR, "exact", "maxscore", "smoothed_maxscore"])
def test_one_regressor_has_a_fixed_coefficient(method):
    df = logistic()
    # x2 alone never lifts the response rate clearly above the default boundary of one half.
    options = {"alpha": 1 - df.y.mean()} if "maxscore" in method else {}
    fitted = tdisc.fit("y ~ x2", df, method=method, normalize="sd", **options)
    assert fitted.select().equals((df.x2 <= df.x2.nsmallest(150).max()).rename("selected"))
    assert "fixed" in prose(fitted.summary(cv=None))


@pytest.mark.parametrize("method", ["smoothed", "lda"])
def test_an_unrelated_outcome_earns_no_stars(method):
    starred, said = 0, 0
    for seed in range(40):
        df = logistic(600, seed)
        df["y"] = np.random.default_rng(1000 + seed).permutation(df.y)
        with warnings.catch_warnings(action="ignore", category=TdiscWarning):
            fitted = tdisc.fit(FORMULA, df, method=method)
        starred += (fitted.pvalues < 0.05).any()
        said += "no better than chance" in prose(fitted.summary(cv=None))
    assert starred <= 6  # more has probability 0.003 at a rate of 5%
    assert said >= 34


def test_tau_is_checked_and_rounds_as_written():
    df = logistic(100)
    for tau in (10, 0, 1, 0.005):
        with pytest.raises(TdiscError, match="tau"):
            tdisc.fit(FORMULA, df, method="lda", tau=tau)
    fitted = tdisc.fit(FORMULA, df, method="lda", tau=0.07)
    assert fitted.select().sum() == fitted.select(df, tau=0.07).sum() == 7


def test_qda_regularises_a_dummy_that_is_constant_in_one_class():
    df = logistic()
    df["flag"] = (df.y == 0) & (df.index % 4 == 0)
    fitted = tdisc.fit(f"{FORMULA} + flag", df, method="qda")
    assert np.isfinite(fitted.predict()).all()
    assert fitted.precision > 2 * df.y.mean()
    assert "regularis" in prose(fitted.summary(cv=None)).lower()


def test_tables_keep_trailing_zeros_and_names_like_numbers():
    df = logistic().rename(columns={"x1": "007", "x2": "0.500", "x3": "1e3"})
    summary = tdisc.fit("y ~ .", df, method="lda", normalize="007").summary(cv=None)
    for text in (summary.as_text(), summary.as_markdown(), summary.as_html(), summary.as_latex()):
        assert all(cell in text for cell in ("007", "0.500", "1e3", "1.000"))


def test_names_stay_text_in_every_format():
    names = ["debt_% & $#", "a|b*c*<i>[d]", "β"]
    df = logistic().rename(columns=dict(zip(["x1", "x2", "x3"], names, strict=True)))
    summary = tdisc.fit("y ~ .", df, method="lda").summary(cv=None)
    assert all(name in summary.as_text() for name in names)
    assert r"debt\_\% \& \$\#" in summary.as_latex()
    assert "β" not in summary.as_latex()
    markdown = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    for page in (summary.as_html(), markdown.render(summary.as_markdown())):
        cells = [html.unescape(cell).strip() for cell in re.findall(r">([^<>]*)</t[dh]>", page)]
        assert {*names, "P>|z|"} <= set(cells)


def test_compare_uses_the_rows_that_all_models_have():
    df = logistic()
    holes = df.assign(x2=df.x2.mask(df.index < 100), x3=df.x3.mask(df.index >= 1300))

    def compare(frame):
        return tdisc.compare(
            [tdisc.fit(f"y ~ x1 + {x}", frame, method="lda") for x in ("x2", "x3")]
        )

    comparison = compare(holes)
    np.testing.assert_allclose(comparison.frame.precision, compare(df[100:1300]).frame.precision)
    assert "1,200" in " ".join(comparison.notes)
