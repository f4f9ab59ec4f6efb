import re

import numpy as np
import pandas as pd
import pytest

import tdisc
from tdisc.tables.terms import label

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
        ({"results": []}, "results of tdisc.fit"),
        ({"results": ["y ~ x"]}, "results of tdisc.fit"),
    ],
)
def test_refusals(fits, options, message):
    with pytest.raises(tdisc.TdiscError, match=message):
        tdisc.table(**{"results": fits, **options})
