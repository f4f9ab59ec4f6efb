import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdisc
from tdisc.tables.lines import Line, Style, shortened

NAMES = [f"x{j}" for j in range(12)]
LABELS = {name: f"Years of schooling, {name}" for name in NAMES}


def specifications(units=1.0, outcome="binary"):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(800, 12))
    index = x @ np.linspace(-1, 1, 12) + rng.logistic(size=800)
    df = pd.DataFrame(x * units, columns=NAMES)
    df["y"] = index > 1 if outcome == "binary" else 300 * index
    formula, options = "y ~ " + " + ".join(NAMES), {"tau": 0.3, "outcome": outcome}
    return [tdisc.fit(formula, df[50 * k :], **options) for k in range(4)]


@pytest.fixture(scope="module")
def tables():
    plain, options = specifications(), {"cv": 2, "caption": "Four specifications"}
    return [
        tdisc.table(plain, **options),
        tdisc.table(plain, stars=True, **options),
        tdisc.table(plain, stars=True, labels=LABELS, **options),
        tdisc.table(specifications(units=1e6), stars=True, **options),
        tdisc.table(specifications(outcome="amount"), stars=True, **options),
    ]


def compiled(folder, fragments, points):
    body = "\\clearpage\n".join(fragments)
    preamble = rf"\documentclass[{points}pt]{{article}}\usepackage{{booktabs}}"
    (folder / "paper.tex").write_text(
        rf"{preamble}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert not re.search("Overfull|too large", run.stdout), run.stdout
    return int(re.search(r"\((\d+) pages?", run.stdout)[1])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("points", [10, 11, 12])
def test_four_specifications_and_their_baselines_fit_one_page(tables, tmp_path, points):
    fragments = [table.as_latex() for table in tables]
    assert not re.search("scriptsize|tiny|resizebox|continued|fontsize.8", "".join(fragments))
    assert compiled(tmp_path, fragments, points) == len(tables)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_larger_table_continues_inside_the_margins_and_loses_nothing(tmp_path):
    rng = np.random.default_rng(0)
    df = pd.DataFrame({"x": rng.normal(size=3000), "g": rng.integers(45, size=3000)})
    df["y"] = df.x + rng.logistic(size=3000) > 0
    fits = [tdisc.fit("y ~ x + C(g)", df[20 * k :], method="logit") for k in range(10)]
    latex = tdisc.table(fits, cv=None, stars=True, caption="Long").as_latex()
    assert all(f"({error:.3f})" in latex for fit in fits for error in fit.bse)
    assert compiled(tmp_path, [latex, fits[0].summary(cv=None).as_latex()], 10) > 3


@pytest.mark.skipif(
    not shutil.which("pdflatex") or not shutil.which("pdftotext"), reason="needs both"
)
def test_a_name_that_runs_on_stays_clear_of_its_figures(tables, tmp_path):
    compiled(tmp_path, [table.as_latex() for table in tables], 11)
    command = ["pdftotext", "-bbox", "paper.pdf", "-"]
    words = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.decode()
    for page in words.split("<page")[1:]:
        boxes = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)".*>(.*)</word', page)
        _, top, right, _ = next(box for box in boxes if box[3] == "sample")
        figures = [b for b in boxes if b[3][0].isdigit() and abs(float(b[1]) - float(top)) < 12]
        assert min(float(box[0]) for box in figures) > float(right) + 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_formula_without_spaces_stays_inside_the_margins(tmp_path):
    df = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 12))).add_prefix("income")
    fit = tdisc.fit("y~" + "+".join(df), df.assign(y=df.index % 2), method="logit")
    assert compiled(tmp_path, [fit.summary(cv=None).as_latex()], 10) == 1


def test_both_panels_hold_every_estimate(tables):
    for table in tables[:3]:
        figures = table.frame.query("statistic in ['coef', 'std err']").abs().to_numpy().ravel()
        assert len(figures) == 12 * 2 * 8
        for page in (table.as_latex(), table.as_text()):
            assert all(f"{figure:.3f}" in page for figure in figures)
    assert "Panel B: the logit" in tables[0].as_latex()


@settings(derandomize=True, deadline=None)
@given(st.floats(-12, 12), st.floats(-3, 1))
def test_a_shortened_line_keeps_its_values(power, relative):
    coef, error = -(10**power), 10 ** (power + relative)
    line = Line("x", ["?"], {"coef": [coef], "std err": [error], "p": [0.5]}, ["?"])
    short = shortened(line, Style(3, (), {}, False, False))
    raised = short.name.partition("×10")[2][:-1].translate(str.maketrans("⁻⁰¹²³⁶⁹", "-012369"))
    unit, size = 10.0 ** int(raised or 0), max(-coef, error)
    assert float(short.cells[0]) * unit == pytest.approx(coef, abs=0.051 * size)
    assert 0 < float(short.beneath[0].strip("()")) * unit == pytest.approx(error, abs=0.051 * size)
    assert len(short.cells[0]) <= len("-100.00")  # 99.999 gains a digit as it is rounded


@pytest.mark.parametrize("count", [24, 45])
def test_every_page_of_a_long_table_says_which_panel_it_shows(count):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, count))).add_prefix("a_rather_long_name_")
    frame["y"] = frame.iloc[:, 0] + rng.logistic(size=1500) > 1
    fits = [tdisc.fit("y ~ .", frame, tau=tau, method="lda") for tau in (0.1, 0.2, 0.3, 0.4)]
    pages = tdisc.table(fits, cv=None, stars=True).as_latex().split(r"\toprule")[1:]
    shown = [page.partition("rather")[0] for page in pages if "rather" in page]
    assert len(shown) > 1
    assert all("Panel" in top for top in shown)
    assert "Panel A" in shown[0] and "Panel B" in shown[-1]
