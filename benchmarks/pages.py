"""Puts a measured table into its place in the manual."""

import re
from pathlib import Path

from tabulate import tabulate

DOCS = Path(__file__).parent.parent / "docs"


def write_table(page, name, rows):
    """Replace what stands between `<!-- name -->` and `<!-- end -->` with these dicts."""
    table = tabulate(rows, "keys", "github", disable_numparse=True)
    path = DOCS / page
    pattern = re.compile(rf"(<!-- {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    text, found = pattern.subn(lambda match: f"{match[1]}\n{table}\n\n{match[2]}", path.read_text())
    if not found:
        raise SystemExit(f"{path} has no place marked <!-- {name} -->.")
    path.write_text(text)
