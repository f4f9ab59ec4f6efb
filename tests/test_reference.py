"""The public names against the manual, and their docstrings against their signatures."""

import builtins
import doctest
import inspect
import pkgutil
import re
import symtable
from pathlib import Path

import dask.dataframe as dd
import pytest

import tdisc

ROOT = Path(__file__).parents[1]
MEMBERS, API = ((ROOT / "docs" / name).read_text("utf-8") for name in ("members.md", "api.md"))


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def names_in(text):
    return set(re.findall(r"`(\w+)(?:\([^`]*\))?`", text))


def calls_of(thing, with_members):
    """A function, the methods of a class, or those of all that a module offers."""
    if inspect.isfunction(thing):
        yield thing
    elif inspect.ismodule(thing):
        for name in sorted(getattr(thing, "__all__", public(thing))):
            if hasattr(thing, "__all__") or inspect.getmodule(getattr(thing, name)) is thing:
                yield from calls_of(getattr(thing, name), True)
    elif inspect.isclass(thing) and with_members:
        methods = (getattr(thing, name, None) for name in sorted(public(thing)))
        yield from (m for m in methods if callable(m) and inspect.isroutine(m) and is_ours(m))


def is_ours(call):
    return (getattr(call, "__module__", None) or "").startswith("tdisc.")


ENTRIES = {
    pkgutil.resolve_name(path): "members: false" not in options
    for path, options in re.findall(r"^::: (\S+)((?:\n +.*)*)", API, re.MULTILINE)
}
CALLS = {
    f"{call.__module__}.{call.__qualname__}": call
    for entry in ENTRIES.items()
    for call in calls_of(*entry)
}


@pytest.fixture(scope="module")
def res():
    fit = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(500), method="lda")
    _ = fit.summary(), fit.rule  # what is computed on first use must add no name
    return fit


def test_a_fit_has_the_members_in_the_manual_and_no_others(res):
    table = "".join(re.findall(r"^\|.*", MEMBERS, re.MULTILINE))
    listed = names_in(table) - {"dropped"}  # a member of `design`
    assert public(res) == listed - {"passes"}
    frame = dd.from_pandas(tdisc.datasets.example2(500), npartitions=2)
    assert public(tdisc.fit("y ~ x1 + x2", frame, method="lda")) == listed


def test_a_rule_has_the_members_in_the_manual_and_no_others(res):
    use = re.search(r"^\| \[Use\].*", MEMBERS, re.MULTILINE)[0]
    section = MEMBERS.split("## A rule")[1].split("##")[0]
    assert public(res.rule) == names_in(use + section) - {"rule", "Rule"}


def test_no_page_names_a_member_that_a_fit_lacks(res):
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("vignettes/*.md")]
    named = {x for page in pages for x in re.findall(r"\bres\.(\w+)", page.read_text("utf-8"))}
    assert named <= public(res) | {"passes"}


def test_the_reference_has_every_name_of_the_package():
    assert [name for name in public(tdisc) if getattr(tdisc, name) not in ENTRIES] == []


@pytest.mark.parametrize("name", CALLS)
def test_a_public_call_documents_its_arguments_and_result_with_an_example(name):
    """pytest runs the example, but with the module's names at hand, which a reader lacks."""
    signature, text = inspect.signature(CALLS[name]), inspect.getdoc(CALLS[name]) or ""
    arguments = text.partition("Args:")[2].partition(">>>")[0]
    lacking = [x for x in signature.parameters if x != "self" and not is_entry(x, arguments)]
    sections = ["Examples:", ">>>"] + ["Returns:"] * (signature.return_annotation is not None)
    assert lacking + [section for section in sections if section not in text] == []
    code = "".join(example.source for example in doctest.DocTestParser().get_examples(text))
    scope = symtable.symtable(code, name, "exec").get_symbols()
    unbound = {x.get_name() for x in scope if not (x.is_assigned() or x.is_imported())}
    assert unbound <= set(dir(builtins))


def is_entry(argument, text):
    return re.search(rf"^ +\**{argument}:", text, re.MULTILINE)
