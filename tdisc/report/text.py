"""Plain text that fits a terminal."""

import re
import textwrap
from collections.abc import Sequence

from tdisc.report.blocks import Document, Facts, Numeric, Row, Table, one_line

_NARROWEST_EXHIBIT, _NARROWEST, _WIDEST = 60, 80, 100
_GAP = "  "
_NAME_ROOM = 26  # what a panel of columns leaves for the names, when they need it


def render(document: Document) -> str:
    blocks = document.blocks
    if document.panels and _width(blocks) > _WIDEST:
        blocks = [document.panels[0].stacked()]
    least = _NARROWEST_EXHIBIT if document.exhibit else _NARROWEST
    width = min(max(_width(blocks), least), _WIDEST)
    lines = [line.center(width) for line in _wrap(document.title, width)]
    lines.append("=" * width)
    for position, block in enumerate(blocks):
        if isinstance(block, str):
            lines += ["", *_wrap(block, width)] if position else _wrap(block, width)
            continue
        if position:
            lines.append("=" * width)
        lines += _facts(block, width) if isinstance(block, Facts) else _table(block, width)
    lines.append("=" * width)
    if document.exhibit:
        lines += _wrap(" ".join(document.notes), width)
    else:
        for position, note in enumerate(document.notes, 1):
            lines += _wrap(note, width, f"[{position}] ")
    return "\n".join(line.rstrip() for line in lines)


def _width(blocks: Sequence[Facts | Table | str]) -> int:
    """What the widest table would take with nothing wrapped or cut."""
    tables = (_padded(block).widths for block in blocks if isinstance(block, Table))
    return max((sum(widths) + len(_GAP) * (len(widths) - 1) for widths in tables), default=0)


def _padded(table: Table) -> Table:
    cell = _hang if table.centered else one_line
    return table.map_rows(lambda row: [one_line(row[0]), *map(cell, row[1:])])


def _wrap(text: str, width: int, lead: str = "") -> list[str]:
    # The placeholder keeps "p < 0.05" on one line.
    lines = textwrap.wrap(
        re.sub(r"(\*+ )?\bp [<=] ", lambda claim: claim[0].replace(" ", "\0"), one_line(text)),
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]


def _facts(facts: Facts, width: int) -> list[str]:
    """Long facts on lines of their own, then the short ones in two columns."""
    half = (width - 4) // 2
    long, paired = facts.split(half - 2)
    indent = max(len(label) for label, _ in long) + 2
    lines = [line for k, value in long for line in _wrap(value, width, f"{k}:".ljust(indent))]
    for row in paired:
        left, right = (k and f"{k}:{v.rjust(half - len(k) - 1)}" for k, v in (row[:2], row[2:]))
        lines.append(left + right.rjust(width - half))
    return lines


def _table(table: Table, width: int) -> list[str]:
    table = _padded(table)
    lines: list[str] = []
    names = min(table.widths[0], _NAME_ROOM) if table.centered else 0
    for panel in table.pieces(_WIDEST - names, len(_GAP)):
        lines += ["=" * width] * bool(lines) + _panel(panel, width)
    return lines


def _hang(cell: str) -> str:
    """Keep room at the right for stars and a bracket, so that the digits line up."""
    hanging = len(cell) - len(cell.rstrip("*)")) if isinstance(cell, Numeric) else 0
    return one_line(cell) + " " * (3 - hanging)


def _panel(table: Table, width: int) -> list[str]:
    """Fill `width` if the table is narrower. A name with no room gets a line of its own."""
    widths = table.widths[1:]
    figures = sum(widths) + len(_GAP) * len(widths)
    groups = (table.header, *table.sections)
    room = _WIDEST - figures
    names = max((len(r[0]) for rows in groups for r in rows if len(r[0]) <= room), default=0)
    spare = max(width - names - figures, 0)
    gap = _GAP + " " * min(spare // len(widths), 4)
    names = max(names, width - sum(widths) - len(gap) * len(widths))

    def fitted(row: Row) -> Row:
        return [(row[0] if len(row[0]) <= names else "").ljust(names), *row[1:]]

    lines: list[str] = []
    for rows, laid_out in zip(groups, table.map_rows(fitted).lines("", gap, ""), strict=True):
        lines += ["-" * width] * bool(lines and rows)
        for row, line in zip(rows, laid_out, strict=True):
            if len(row[0]) > names:
                lines += _wrap(row[0].strip(), _WIDEST)
            lines.append(line)
    return lines
