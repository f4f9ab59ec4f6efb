"""Run the python blocks of the README and the manual, a page at a time.

A block that cannot run here, such as one that needs a cluster, is fenced as `py`.
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda path: path.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    try:
        for block in BLOCK.finditer(text):
            padding = "\n" * text.count("\n", 0, block.start(1))  # so tracebacks give the line
            exec(compile(padding + block[1], str(page), "exec"), namespace)
    finally:
        plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_within_the_repository_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
