"""Plain text that fits a terminal."""

import re
import textwrap
from collections.abc import Iterator
from itertools import zip_longest

from tdisc.report.blocks import Document, Facts, Numeric, Row, Table, one_line

_NARROWEST, _WIDEST = 80, 100
_GAP = "  "
_NAME_ROOM = 26  # what a panel of columns leaves for the names, when they need it


def render(document: Document) -> str:
    tables = [block for block in document.blocks if isinstance(block, Table)]
    natural = max(len(line) for table in tables for line in _table(table, 0)) if tables else 0
    width = max(natural, 50 if document.exhibit else _NARROWEST)
    lines = [line.center(width) for line in _wrap(document.title, width)]
    lines.append("=" * width)
    for position, block in enumerate(document.blocks):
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
    pairs = {f"{one_line(label)}: ": one_line(value) for label, value in facts.values.items()}
    long = {label: value for label, value in pairs.items() if len(label + value) > half}
    indent = max(map(len, long), default=0)
    lines = [
        line for label, value in long.items() for line in _wrap(value, width, label.ljust(indent))
    ]
    short = [label + pairs[label].rjust(half - len(label)) for label in pairs if label not in long]
    middle = (len(short) + 1) // 2
    halves = zip_longest(short[:middle], short[middle:], fillvalue="")
    return lines + [left + right.rjust(width - half) for left, right in halves]


def _table(table: Table, width: int) -> list[str]:
    table = table.map(_hang if table.centered else one_line)
    lines: list[str] = []
    for panel in _panels(table):
        lines += ["=" * width] * bool(lines) + _panel(panel, width)
    return lines


def _hang(cell: str) -> str:
    """Keep room at the right for stars and a bracket, so that the digits line up."""
    hanging = len(cell) - len(cell.rstrip("*)]")) if isinstance(cell, Numeric) else 0
    return one_line(cell) + " " * (3 - hanging)


def _panels(table: Table) -> Iterator[Table]:
    """The table, cut between columns if its figures alone are too wide."""
    names, *widths = table.widths
    room = _WIDEST - (min(names, _NAME_ROOM) if table.centered else 0)
    start = used = 0
    for column, width in enumerate(widths):
        if used and used + len(_GAP) + width > room:
            yield _columns(table, start, column)
            start, used = column, 0
        used += len(_GAP) + width
    yield _columns(table, start, len(widths))


def _columns(table: Table, start: int, stop: int) -> Table:
    header, *sections = (
        [[row[0], *row[1 + start : 1 + stop]] for row in rows]
        for rows in (table.header, *table.sections)
    )
    return Table(header, sections)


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

    header, *sections = ([fitted(row) for row in rows] for rows in groups)
    lines: list[str] = []
    for rows, laid_out in zip(groups, Table(header, sections).lines("", gap, ""), strict=True):
        lines += ["-" * width] * bool(lines)
        for row, line in zip(rows, laid_out, strict=True):
            if len(row[0]) > names:
                lines += _wrap(row[0].strip(), _WIDEST)
            lines.append(line)
    return lines
