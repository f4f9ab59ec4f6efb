"""Run vignettes and write their pages: `python vignettes/render.py [NAME ...]`.

A vignette is a script in jupytext's "percent" format, so it also opens as a notebook. Its page,
NAME.md, holds its prose, its code, what each cell prints and the figures that each cell draws.
As in a notebook, a cell's last expression is shown unless it is None or a figure.

A long vignette reads the environment variable TDISC_QUICK and shrinks its study when it is set.
"""

import argparse
import ast
import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import jupytext
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist
from PIL import Image

HERE = Path(__file__).parent


def scripts() -> list[Path]:
    return sorted(path for path in HERE.glob("*.py") if path.stem != "render")


def run_cell(source: str, namespace: dict[str, Any], filename: str) -> str:
    """Execute one cell and return what a notebook would show as text."""
    statements = ast.parse(source).body
    printed = io.StringIO()
    wide = pd.option_context("display.width", 100, "display.max_columns", None)
    with redirect_stdout(printed), wide:
        last = statements[-1] if statements else None
        body = statements[:-1] if isinstance(last, ast.Expr) else statements
        exec(compile(ast.Module(body, []), filename, "exec"), namespace)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), filename, "eval"), namespace)
            if value is not None and not isinstance(value, Artist):
                print(value)
    return printed.getvalue().strip("\n")


def open_figures() -> Iterator[Image.Image]:
    """Each open figure as a small palette image; the figure is then closed."""
    for number in plt.get_fignums():
        png = io.BytesIO()
        plt.figure(number).savefig(png, format="png", dpi=110, bbox_inches="tight")
        plt.close(number)
        yield Image.open(png).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)


def render(script: Path, folder: Path) -> Path:
    """Run `script`, then write its page and figures under `folder`."""
    plt.switch_backend("agg")
    namespace: dict[str, Any] = {"__name__": "__main__"}
    parts, images = [], {}
    for cell in jupytext.read(script, fmt="py:percent").cells:
        if cell.cell_type == "markdown":
            parts.append(cell.source)
            continue
        parts.append(f"```python\n{cell.source}\n```")
        if printed := run_cell(cell.source, namespace, str(script)):
            parts.append(f"```text\n{printed}\n```")
        for image in open_figures():
            name = f"figures/{script.stem}-{len(images) + 1}.png"
            images[name] = image
            parts.append(f"![Figure {len(images)}]({name})")
    parts.append(
        f"---\n\nThis page is the output of [{script.name}]({script.name}), "
        f"written by `python vignettes/render.py {script.stem}`."
    )
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for stale in folder.glob(f"figures/{script.stem}-*.png"):
        stale.unlink()
    for name, image in images.items():
        image.save(folder / name, optimize=True)
    page = folder / f"{script.stem}.md"
    page.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return page


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Run vignettes and write their pages.")
    parser.add_argument("names", nargs="*", help="the vignettes to run; all by default")
    parser.add_argument("--output", type=Path, default=HERE, help="the folder for the pages")
    arguments = parser.parse_args()
    for path in [HERE / f"{Path(name).stem}.py" for name in arguments.names] or scripts():
        print(render(path, arguments.output))
