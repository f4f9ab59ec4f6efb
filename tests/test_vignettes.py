import re
import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "vignettes"
TOOL = runpy.run_path(str(FOLDER / "render.py"))
EACH = pytest.mark.parametrize("script", TOOL["scripts"](), ids=lambda path: path.stem)

# What the output must say for the prose around it to be true.
FINDINGS = {
    "direct_mail": ["the rule shows no clear difference", "narrow shows no clear difference"],
    "credit_scoring": ["the rule shows no clear difference", r"\n4 +297 +0\.[12]\d+ +0\.1[2-9]"],
    "choosing_a_method": ["smoothed does better than the logit", "no better than chance"],
    "money": ["no clear difference from OLS", r"Select the top [34]\d%"],
    "experiment": [r"The average effect is 0\.4[45]", "The rule is no better than chance"],
    "working_paper": [r"Example 1 logit .* no\n +literal .* no\n"],
}


def output_of(page):
    return "\n".join(re.findall(r"^```text\n(.*?)^```", page, re.DOTALL | re.MULTILINE))


@EACH
def test_the_vignette_runs_at_reduced_size(script, tmp_path, monkeypatch):
    monkeypatch.setenv("TDISC_QUICK", "1")
    page = TOOL["render"](script, tmp_path).read_text(encoding="utf-8")
    assert output_of(page)
    assert list(tmp_path.glob("figures/*.png"))
    for finding in FINDINGS.get(script.stem, []):
        assert re.search(finding, output_of(page))


@EACH
def test_the_stored_page_is_that_of_the_script(script):
    page = script.with_suffix(".md").read_text(encoding="utf-8")
    for cell in TOOL["jupytext"].read(script, fmt="py:percent").cells:
        assert cell.source in page, f"Run: python vignettes/render.py {script.stem}"
    for figure in re.findall(r"^!\[.*\]\((.*)\)$", page, re.MULTILINE):
        assert (FOLDER / figure).exists()
    for finding in FINDINGS.get(script.stem, []):
        assert re.search(finding, output_of(page))
