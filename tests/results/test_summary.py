import re

import numpy as np
import pandas as pd
import pytest

import tdisc
from tdisc.methods import REGISTRY
from tdisc.report.numbers import percent


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    df = pd.DataFrame(rng.normal(size=(1200, 3)), columns=["x1", "x2", "x3"])
    df["y"] = np.where(df.x1 - df.x2 + rng.logistic(size=1200) > 1.5, "yes", "no")
    return df.assign(g=rng.choice(list("abc"), 1200), firm=rng.integers(60, size=1200))


def figures(text, name):
    """The numbers in the row that starts with `name`."""
    line = next(line for line in text.splitlines() if line.startswith(name + " "))
    return [float(cell) for cell in line[len(name) :].split()]


def fact(text, label):
    return re.search(rf"{re.escape(label)}: +(\S+( \S+)*)", text)[1]


def test_the_printed_figures_are_the_fits(frame):
    res = tdisc.fit("y ~ x1 + x2 + g", frame)
    text, held = str(res.summary()), res.cross_validate()
    for name, row in res.tidy().iterrows():
        expected = [*row, res.logit.params[name], res.logit.bse[name]]
        assert figures(text, name) == pytest.approx(expected, abs=6e-4)
    expected = [res.precision, held.precision, held.lower, held.upper]
    assert figures(text, "smoothed")[:4] == pytest.approx(expected, abs=6e-5)
    expected = [res.logit.precision, held.frame.precision["logit"]]
    assert figures(text, "logit")[:2] == pytest.approx(expected, abs=6e-5)
    expected = [held.difference, held.difference_lower, held.difference_upper]
    assert figures(text, "difference")[1:4] == pytest.approx(expected, abs=6e-5)
    assert (fact(text, "Positive label"), fact(text, "Rows used")) == ("yes", "1,200")
    assert float(fact(text, "Threshold")) == pytest.approx(res.threshold, abs=6e-5)


@pytest.mark.parametrize("method", REGISTRY)
def test_every_method_is_reported_in_every_format(frame, method):
    res = tdisc.fit("y ~ x1 + x2", frame[:500], tau=0.2, method=method)
    for report in (res.summary(cv=2), tdisc.table(res, cv=2)):
        assert max(map(len, str(report).splitlines())) <= 100
        for page in (repr(report), report.as_latex(), report._repr_html_(), report.as_markdown()):
            assert "logit" in page
            assert not re.search(r"\b(nan|None|inf)\b", page)
    assert ("importance" in str(res.summary(cv=None))) == (res.cov_type is None)


def test_the_verdict_follows_the_held_out_difference(frame):
    clusters = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example1())
    assert "does better than the logit" in str(clusters.summary())
    assert "no clear difference" in str(tdisc.fit("y ~ x1 + x2", frame, method="lda").summary())
    weak = tdisc.fit("y ~ x3", frame, method="lda")
    logit = tdisc.fit("y ~ x1 + x2", frame, method="logit")
    assert "lda does worse than the logit" in repr(tdisc.compare([weak, logit]))


def test_without_folds_nothing_is_called_cross_validated(frame):
    res = tdisc.fit("y ~ x1 + x2", frame, method="lda")
    assert not re.search("cross-valid|Verdict", str(res.summary(cv=None)))
    with pytest.raises(tdisc.TdiscError):
        res.summary(cv=1)


def test_one_positive_cannot_be_cross_validated(frame):
    few = frame[:100].assign(y=lambda d: d.x1.rank() == 97)
    res = tdisc.fit("y ~ x1 + x2", few, method="lda")
    assert "Cross-validation is left out" in str(res.summary())


def test_what_was_dropped_is_named(frame):
    df = frame.assign(twice=2 * frame.x1, w=1.0)
    df.loc[:6, "x2"], df.loc[10:12, "w"] = np.nan, 0
    with pytest.warns(tdisc.TdiscWarning):
        res = tdisc.fit("y ~ x1 + x2 + twice", df, weights="w", groups="firm", method="lda")
    text = str(res.summary(cv=None))
    assert fact(text, "Rows dropped") == "7 (missing values), 3 (zero weight)"
    assert fact(text, "Columns dropped").startswith("twice")
    assert (fact(text, "Clusters"), fact(text, "Weights")) == ("firm (60)", "w")
    assert "P>|t|" in text


def test_noise_gets_no_tests(frame):
    res = tdisc.fit("y ~ x3 + g", frame)
    text = str(res.summary())
    assert "no better than chance" in text
    assert "P>|z|" not in text
    assert "*" not in str(tdisc.table(res, stars=True, cv=None)).split("Outcome")[0]


@pytest.mark.parametrize(("formula", "normalize"), [("y ~ x1", "sd"), ("y ~ x1 + x2", "x1")])
def test_a_coefficient_set_by_the_normalisation_is_shown_as_fixed(frame, formula, normalize):
    text = str(tdisc.fit(formula, frame, normalize=normalize).summary(cv=None))
    assert re.search(r"^x1 +[\d.]+ +fixed +[\d.]+ +fixed$", text, re.MULTILINE)


def test_separation(frame):
    res = tdisc.fit("y ~ x1 + x2", frame.assign(y=frame.x1 > 1), method="lda")
    text = str(res.summary())
    assert "no finite estimate" in text
    assert "logit coef" not in text
    assert "no finite estimate" in " ".join(str(tdisc.table(res)).split())


def test_ties_and_their_lottery_are_shown(frame):
    df = frame.assign(a=frame.x1 > 0, b=frame.x2 > 0)
    res = tdisc.fit("y ~ a + b", df, method="lda")
    text = str(res.summary(cv=None))
    tied = df.a & ~df.b
    expected = f"{tied.sum():,} rows, {percent(0.1 / tied.mean())} by lottery"
    assert fact(text, "Tied at the threshold") == expected
    assert "point-identified" in text


def test_the_logit_is_not_set_beside_itself_and_qda_has_more_terms(frame):
    text = str(tdisc.fit("y ~ x1 + x2", frame, method="logit").summary())
    assert not re.search("logit coef|difference", text)
    text = str(tdisc.fit("y ~ x1 + x2", frame, method="qda").summary(cv=None))
    assert (len(figures(text, "x1")), len(figures(text, "x1:x2"))) == (8, 6)


def test_long_names_and_extreme_units_stay_readable(frame):
    long = "household_income_before_taxes_and_transfers_in_the_previous_year"
    df = frame.assign(**{long: frame.x1 * 1e9, "tiny": frame.x2 * 1e-8})
    res = tdisc.fit(f"y ~ tiny + {long} + x3 + {long}:x3", df, method="lda")
    text = str(res.summary(cv=None))
    assert max(map(len, text.splitlines())) <= 100
    assert figures(text, "tiny")[:2] == pytest.approx([res.params.tiny, res.bse.tiny], rel=0.01)
    below = text.split(f"\n{long}\n")[1].split()
    assert float(below[0]) == pytest.approx(res.params[long], rel=0.01, abs=0)
