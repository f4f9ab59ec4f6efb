import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tdisc
from tdisc.methods import REGISTRY
from tdisc.report.numbers import percent
from tests.kinds import KINDS, fit_of, outcomes, prose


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
        printed = figures(text, name)
        assert printed[:3] + printed[-5:] == pytest.approx(expected, abs=6e-4)
    assert figures(text, "Intercept")[0] == pytest.approx(res.intercept, abs=6e-5)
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
    assert "P>|" not in text
    assert "*" not in str(tdisc.table(res, stars=True, cv=None)).split("Coefficients")[0]


@pytest.mark.parametrize(("formula", "normalize"), [("y ~ x1", "sd"), ("y ~ x1 + x2", "x1")])
def test_a_coefficient_set_by_the_normalisation_is_shown_as_fixed(frame, formula, normalize):
    text = str(tdisc.fit(formula, frame, normalize=normalize).summary(cv=None))
    assert re.search(r"^x1 +[\d.]+ +fixed +[\d.]+ +fixed$", text, re.MULTILINE)


def test_separation(frame):
    res = tdisc.fit("y ~ x1 + x2", frame.assign(y=frame.x1 > 1), method="lda")
    text = prose(res.summary())
    assert "The logit has no finite estimate (separation)" in text
    assert "logit coef" not in text
    assert "no finite log odds" in prose(tdisc.table(res))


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
    assert len(figures(text, "x1")) == len(figures(text, "x1:x2")) + 2


def test_long_names_and_extreme_units_stay_readable(frame):
    long = "household_income_before_taxes_and_transfers_in_the_previous_year"
    df = frame.assign(**{long: frame.x1 * 1e9, "tiny": frame.x2 * 1e-8})
    res = tdisc.fit(f"y ~ tiny + {long} + x3 + {long}:x3", df, method="lda")
    text = str(res.summary(cv=None))
    assert max(map(len, text.splitlines())) <= 100
    assert figures(text, "tiny")[:2] == pytest.approx([res.params.tiny, res.bse.tiny], rel=0.01)
    below = text.split(f"\n{long}\n")[1].split()
    assert float(below[0]) == pytest.approx(res.params[long], rel=0.01, abs=0)


@pytest.mark.parametrize(
    ("kind", "phrases"),
    [
        ("binary", ["log odds of y = 1, near the boundary", "precision, the share of the top 20%"]),
        ("probit", ["Those of the probit are changes in the probit index", "probit coef"]),
        ("amount", ["changes in loss, near", "Mean amount in top 20%", "OLS coef"]),
        ("poisson", ["log of expected loss (log points)", "the Poisson regression"]),
        ("cost", ["y = 1 per unit of hours", "Cost: hours"]),
        ("experiment", ["the effect of d on spend", "0.5 (known)", "selecting at random"]),
        ("observational", ["effect of d on the probability of visit = 1", "unconfoundedness"]),
    ],
)
def test_the_words_suit_the_outcome(kind, phrases):
    text = prose(fit_of(kind).summary(cv=2))
    assert [phrase for phrase in [*phrases, "HC3 sandwich"] if phrase not in text] == []
    assert ("precision" in text.lower()) == (kind in ("binary", "probit"))
    assert ("logit" in text) == (kind == "binary")
    assert ("unconfoundedness" in text) == (kind == "observational")


@pytest.mark.parametrize("kind", KINDS)
def test_no_kind_prints_a_missing_number(kind):
    for cv in (2, None):
        for report in (fit_of(kind).summary(cv), tdisc.table(fit_of(kind), cv=cv, stars=True)):
            pages = report.as_text() + report.as_latex() + report.as_html() + report.as_markdown()
            assert not re.search(r"\b(nan|None|inf)\b", pages)


def test_a_treatments_effects_are_the_held_out_ones():
    res = fit_of("experiment")
    text, held = prose(res.summary(cv=2)), res.cross_validate(2)
    stated = re.findall(r"is (\S+) \(95% interval (\S+) to (\S+)\)", text)
    expected = [
        [held.overall, held.overall_lower, held.overall_upper],
        [held.value, held.lower, held.upper],
    ]
    np.testing.assert_allclose(np.array(stated, float), expected, atol=6e-4)
    assert "does better than selecting at random" in text


@pytest.mark.parametrize(
    ("options", "letter"),
    [
        ({"cov_type": "HC0"}, "z"),
        ({"groups": "firm", "cov_type": "CR1"}, "z"),
        ({"groups": "firm"}, "t"),
        ({"groups": "region"}, "t"),
        ({}, "t"),  # the rare dummy has few degrees of freedom
    ],
)
def test_each_p_value_follows_from_its_printed_statistic(frame, options, letter):
    df = frame.assign(rare=frame.index % 80 == 0, region=frame.firm % 6)
    res = tdisc.fit("y ~ x1 + x3 + rare + g", df, method="logit", **options)
    text = str(res.summary(cv=None))
    assert f"P>|{letter}|" in text
    for name in ["Intercept", *res.params.index]:
        _, _, statistic, *dof, p, _, _ = figures(text, name)
        reference = stats.t(*dof) if letter == "t" else stats.norm
        assert p == pytest.approx(2 * reference.sf(abs(statistic)), abs=1e-3)


def test_what_cannot_be_estimated_says_so_and_the_rest_stays(frame):
    df = frame.assign(never=(frame.y == "no") & (frame.x3 > 1.5), one=frame.firm == 3)
    with pytest.warns(tdisc.TdiscWarning, match="separation"):
        res = tdisc.fit("y ~ x1 + never + one", df, groups="firm", method="logit")
    text = str(res.summary(cv=None))
    assert re.search(r"^never +not estimable$", text, re.MULTILINE)
    assert re.search(r"^one +-?[\d.]+ +not estimable$", text, re.MULTILINE)
    assert figures(text, "x1")[:2] == pytest.approx([res.params.x1, res.bse.x1], abs=6e-5)
    table = tdisc.table(res, cv=None)
    assert re.search(r"^never +n\.e\.$", str(table), re.MULTILINE)
    assert "n.e.: not estimable" in prose(table)


def test_two_clusters_are_too_few_to_test(frame):
    res = tdisc.fit("y ~ x1 + x2", frame.assign(half=frame.firm % 2), groups="half")
    for text in map(prose, (res.summary(), tdisc.table(res))):
        assert "too few clusters to test" in text
        assert "no better than chance" not in text.lower()


def test_a_logit_of_noise_is_called_chance_and_keeps_its_p_values(frame):
    text = str(tdisc.fit("y ~ x3 + g", frame, method="logit").summary(cv=None))
    assert "no better than chance" in text
    assert "P>|" in text


def test_errors_of_another_kind_are_labelled(frame):
    res = tdisc.fit("y ~ x1 + x2", frame, method="lda", cov_type="bootstrap", replicates=20)
    assert "Standard errors of the logit: HC3" in prose(res.summary(cv=None))
    assert "bootstrap for (1); HC3 sandwich" in prose(tdisc.table(res, cv=None))


def test_two_way_clusters_and_frequency_weights(frame):
    df = frame.assign(year=frame.index % 10, k=1 + frame.index % 2)
    res = tdisc.fit("y ~ x1 + x2", df, method="lda", groups=["year", "firm"], freq_weights="k")
    text = str(res.summary(cv=None))
    assert fact(text, "Clusters") == "year (10) and firm (60)"
    assert (fact(text, "Frequency weights"), fact(text, "Rows used")) == ("k", "1,800")


def test_keep_drop_and_alpha(frame):
    res = tdisc.fit("y ~ x1 + x2 + C(g)", frame, method="lda")
    text = str(res.summary(cv=2, keep=["x2", "x1"], alpha=0.1))
    assert re.findall(r"^(Intercept|x\d|C\(g\))", text, re.MULTILINE) == ["x2", "x1"]
    assert figures(text, "x1")[-4:-2] == pytest.approx([*res.conf_int(0.1).loc["x1"]], abs=6e-5)
    assert figures(text, "lda")[2] == pytest.approx(res.cross_validate(2, 0.1).lower, abs=6e-5)
    assert text.count("[0.05 ") == 2
    assert "[T." not in str(res.summary(cv=None, drop="g"))
    for options in ({"keep": "age"}, {"alpha": 5}):
        with pytest.raises(tdisc.TdiscError):
            res.summary(cv=None, **options)


def test_a_flexible_rule_shows_the_importances_that_are_kept():
    res = tdisc.fit("loss ~ x1 + x2", outcomes()[:300], tau=0.2, outcome="amount", method="neural")
    text = str(res.summary(cv=None, drop="x2"))
    assert re.findall(r"^x\d", text, re.MULTILINE) == ["x1"]
    assert "Importance is the mean amount lost" in text
