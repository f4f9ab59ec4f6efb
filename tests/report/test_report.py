import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tdisc.report import Report
from tdisc.report.blocks import Facts, Numeric, Table
from tdisc.report.numbers import alike, stars

NAMES = [
    *["debt_%", "R&D", "β_Δ", "a|b", "*x*", "_y_", "[0.025", "<b>", "$1$", "#n", "a\\b", "{x}"],
    *["I(x ** 2)", "x^2", "~~a~~", "`q`", "[a](b)", "&amp;", "007", "0.500", "1e3", "nan", "a--b"],
    *[
        'C(g)[T."x"]',
        "wiek_ąęłż",
        "größe",
        "έτος",
        "доход",
        "收入",
        "€ ≥ 5",
        "P>|t|",
        "- a",
        "1. a",
    ],
]


def report_of(names, exhibit=False):
    rows = [[name, Numeric("-1.20e-09**"), Numeric("(0.500)")] for name in names]
    table = Table([["", "P>|z|", names[0]]], [rows], centered=exhibit)
    blocks = (
        [table] if exhibit else [Facts({"Formula": "y ~ " + " + ".join(names)}), table, names[0]]
    )
    return Report(names[0], blocks, names, exhibit, label="tab:a_b" * exhibit)


class Texts(HTMLParser):
    """The text that a browser shows in each cell, list item and paragraph."""

    def __init__(self, page):
        super().__init__()
        self.texts = []
        self.feed(page.rpartition("</style>")[2])
        self.texts = [text.strip() for text in self.texts]

    def handle_starttag(self, tag, attrs):
        if tag in ("td", "th", "li", "p"):
            self.texts.append("")

    def handle_data(self, data):
        if self.texts:
            self.texts[-1] += data


def assert_text_stays_text(name):
    report = report_of([name])
    from_markdown = MarkdownIt().enable(["table", "strikethrough"]).render(report.as_markdown())
    for page in (report.as_html(), from_markdown):
        shown = Texts(page).texts
        assert shown.count(name) == 5  # title, header, row, paragraph and note
        assert {"P>|z|", "-1.20e-09**", "(0.500)"} <= set(shown)
    assert name in report.as_text()


@pytest.mark.parametrize("name", NAMES)
def test_awkward_names_stay_text(name):
    assert_text_stays_text(name)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text("ab1_*`~[]()<>&#|\\$!:;-+.=^", min_size=1, max_size=8))
def test_any_punctuation_stays_text(name):
    assert_text_stays_text(name)


def test_a_line_break_in_a_name_does_not_split_its_row():
    report = report_of(["two\nlines"])
    for page in (report.as_text(), report.as_markdown(), report.as_html(), report.as_latex()):
        assert "two lines" in page
        assert "two\n" not in page


@pytest.mark.parametrize("exhibit", [False, True])
def test_text_fits_100_columns_and_loses_nothing(exhibit):
    names = ["short", "n" * 60, "m" * 130]
    rows = [[name, *(Numeric(f"{i}{j}.12345") for j in range(20))] for i, name in enumerate(names)]
    table = Table([["", *(f"model {j}" for j in range(20))]], [rows], centered=exhibit)
    text = Report("Title " * 30, [table], ["word " * 80], exhibit).as_text()
    assert max(map(len, text.splitlines())) <= 100
    assert all(cell in text for row in rows for cell in row[1:])
    assert "n" * 60 in text
    assert "m" * 130 in text.replace("\n", "")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_booktabs_alone(tmp_path):
    letters = ["".join(map(chr, range(start, start + 16))) for start in range(0x20, 0x180, 16)]
    greek = "".join(map(chr, range(0x386, 0x3CF)))
    names = [*NAMES, *letters, greek[:30], greek[30:], "a_long_name_" * 9]
    body = "".join(report_of(names, exhibit).as_latex() for exhibit in (False, True))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert "Float too large" not in run.stdout
    assert r"\newlabel{tab:a_b}" in (tmp_path / "paper.aux").read_text(errors="replace")


def test_latex_escapes_names_and_typesets_numbers():
    latex = report_of(["debt_%", "R&D", "β", "[x", "007"]).as_latex()
    for piece in (r"debt\_\%", r"R\&D", r"$\beta$", "{[}x", "007", "(0.500)", r"\toprule"):
        assert piece in latex
    assert r"$-1.20{\times}10^{-9}$\rlap{$^{**}$}" in latex


@settings(derandomize=True, deadline=None)
@given(st.floats(-12, 12), st.floats(-5, 0), st.sampled_from([-1, 1]))
def test_estimates_of_any_size_keep_their_digits(power, relative, sign):
    estimate, error = sign * 10**power, 10 ** (power + relative)
    cells = alike([estimate, error])
    assert float(cells[0]) == pytest.approx(estimate, rel=0.0051)
    assert float(cells[1]) == pytest.approx(error, rel=0.5)
    assert max(map(len, cells)) <= 12


def test_zero_missing_and_stars():
    assert alike([-1e-9, 0.1, float("nan")]) == ["0.0000", "0.1000", ""]
    assert [stars(p) for p in (0.5, 0.07, 0.03, 0.001, float("nan"))] == ["", "*", "**", "***", ""]
