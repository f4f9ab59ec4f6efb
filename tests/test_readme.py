"""The README and the manual: their examples run, print what is shown, and leave no name out."""

import re
import runpy
from pathlib import Path

import pytest

import tdisc
from tdisc.methods import REGISTRY

ROOT = Path(__file__).parents[1]
TOOL = runpy.run_path(str(ROOT / "docs" / "outputs.py"))
PAGES, EXAMPLE = TOOL["PAGES"], TOOL["EXAMPLE"]
NUMBER = re.compile(r"-?\d+\.(\d+)")


def read(page):
    return (ROOT / "docs" / page).read_text("utf-8")


def outputs(text):
    return "\n".join(example["output"] or "" for example in EXAMPLE.finditer(text))


def words(output):
    return re.sub(r"[-=]{3,}", "", NUMBER.sub("#", output)).split()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(read(page))], ids=lambda path: path.name
)
def test_the_examples_print_what_is_shown(page):
    shown, printed = outputs(read(page)), outputs(TOOL["rerun"](page))
    remedy = "Run `python docs/outputs.py`, and read the prose around what changes."
    assert words(printed) == words(shown), remedy
    for new, old in zip(NUMBER.finditer(printed), NUMBER.finditer(shown), strict=True):
        last_digit = 1.5 * 10.0 ** -len(old[1])  # which another machine may round the other way
        assert float(new[0]) == pytest.approx(float(old[0]), rel=1e-3, abs=last_digit), remedy


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("vignettes/*.md")], ids=lambda p: p.name
)
def test_links_within_the_repository_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", EXAMPLE.sub("", read(page)))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_lists_every_member_of_a_fit_and_a_rule():
    res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(500), method="logit")
    members = {name for name in [*dir(res), *dir(res.rule)] if not name.startswith("_")}
    assert members <= set(re.findall(r"`(\w+)", read("members.md")))


def test_the_reference_lists_every_public_name():
    listed = {path.rpartition(".")[2] for path in re.findall(r"::: (\S+)", read("api.md"))}
    methods = {path.rpartition(".")[2] for path in REGISTRY.values()}
    assert {*dir(tdisc), *methods} - listed == {"__version__"}
