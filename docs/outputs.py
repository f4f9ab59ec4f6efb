"""Rewrite what the manual's examples print: `python docs/outputs.py [PAGE ...]`.

A page's `python` blocks run in order, in one namespace. A `text` block that directly follows one
holds its output. A block that cannot run here, such as one that needs a cluster, is fenced as `py`.
"""

import io
import re
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)


def rerun(page: Path) -> str:
    """The page's text, with the output that its examples give."""
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}

    def run(example: re.Match[str]) -> str:
        padding = "\n" * text.count("\n", 0, example.start("code"))  # so tracebacks give the line
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(padding + example["code"], str(page), "exec"), namespace)
        if example["output"] is None:
            return example[0]
        lines = [line.rstrip() for line in printed.getvalue().strip("\n").splitlines()]
        return "\n".join([f"```python\n{example['code']}```\n", "```text", *lines, "```\n"])

    plt.switch_backend("agg")
    wide = pd.option_context("display.width", 100, "display.max_columns", None)
    try:
        with TemporaryDirectory() as folder, chdir(folder), wide:
            return EXAMPLE.sub(run, text)
    finally:
        plt.close("all")


if __name__ == "__main__":
    for path in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        path.write_text(rerun(path), encoding="utf-8")
