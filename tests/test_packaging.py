"""The declared dependencies against the imports. `.ci/installs` tries real installations."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import tdisc

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)


def imported(statements):
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_version_is_the_declared_one():
    assert tdisc.__version__ == PROJECT["version"]


def test_core_dependencies_are_declared_and_used():
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in PROJECT["dependencies"]}
    on_import, anywhere = set(), set()
    for path in (ROOT / "tdisc").rglob("*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        anywhere.update(imported(ast.walk(tree)))
        if not {"plots", "sklearn.py", "sql"} & set(path.relative_to(ROOT).parts):
            on_import.update(imported(tree.body))
    assert on_import - sys.stdlib_module_names - {"tdisc"} <= declared <= anywhere


def test_importing_tdisc_loads_no_dependency():
    run = python("import sys, tdisc; print(*{'numpy', 'pandas', 'scipy'} & set(sys.modules))")
    assert (run.returncode, run.stdout.strip()) == (0, "")


@pytest.mark.parametrize(
    ("module", "package", "extra"),
    [("plots", "matplotlib", "plot"), ("sklearn", "sklearn", "sklearn")],
)
def test_a_missing_extra_is_named(module, package, extra):
    run = python(f"import sys, tdisc; sys.modules[{package!r}] = None; tdisc.{module}")
    assert f"tdisc[{extra}]" in run.stderr.splitlines()[-1]
    assert extra in PROJECT["optional-dependencies"]
