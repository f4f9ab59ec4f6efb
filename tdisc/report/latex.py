"""LaTeX with booktabs rules, sized to fit the page."""

import re
from collections.abc import Iterator

from tdisc.report.blocks import Document, Facts, Row, Table
from tdisc.report.latex_text import FALLBACK, escape

_PAGE_ROWS = 42  # a tabular cannot break across pages
_LINE = 345  # points in a line of the article class, the narrowest in common use
_SIZES = {"": 4.8, r"\small": 4.45, r"\footnotesize": 4.1, r"\scriptsize": 3.8}  # points a letter
_NAME_LETTERS = 24  # names are not wrapped more tightly than this
_RAGGED = r"\raggedright "


def render(document: Document) -> str:
    body = "\n".join(_exhibit(document) if document.exhibit else _summary(document)) + "\n"
    return f"{FALLBACK}\n{body}" if r"\tdiscchar" in body else body


def _summary(document: Document) -> Iterator[str]:
    yield r"\begin{flushleft}\small"
    yield rf"\textbf{{{escape(document.title)}}}\par\nopagebreak\medskip"
    for block in document.blocks:
        if isinstance(block, Facts):
            yield _facts(block) + r"\par\medskip"
        elif isinstance(block, Table):
            for page in _pages(block):
                yield f"{{{_tabular(page, _fit(block, True))}}}" + r"\par\medskip"
        else:
            yield escape(block) + r"\par\medskip"
    yield r"\footnotesize"
    for position, note in enumerate(document.notes, 1):
        yield rf"[{position}] {escape(note)}\par"
    yield r"\end{flushleft}"


def _exhibit(document: Document) -> Iterator[str]:
    (table,) = document.blocks
    assert isinstance(table, Table)
    pages = list(_pages(table))
    for position, page in enumerate(pages):
        yield r"\begin{table}[htbp]"
        yield r"\centering"
        if position:
            yield r"(continued)\par\smallskip"
        elif document.title or document.label:
            key = re.sub(r"[^\w:.+/ -]", "-", document.label)
            yield rf"\caption{{{escape(document.title)}}}" + (rf"\label{{{key}}}" if key else "")
            yield r"\smallskip"
        # The box centres a table that is wider than the text, and gives the notes its width.
        yield rf"\sbox0{{{_tabular(page, _fit(table, False))}}}"
        yield r"\makebox[\linewidth]{\usebox0}"
        if document.notes and page is pages[-1]:
            notes = " ".join(map(escape, document.notes))
            yield r"\par\smallskip"
            yield rf"\makebox[\linewidth]{{\parbox{{\wd0}}{{\footnotesize{_RAGGED}{notes}}}}}"
        yield r"\end{table}"


def _facts(facts: Facts) -> str:
    rows = [[escape(label), _RAGGED + _breakable(value)] for label, value in facts.values.items()]
    return "\n".join(
        [
            r"\begin{tabular}{@{}lp{0.62\linewidth}@{}}",
            r"\toprule",
            *(rf"{label} & {value} \tabularnewline" for label, value in rows),
            r"\end{tabular}",
        ]
    )


def _breakable(text: str) -> str:
    """Escaped text in which a long name may break after an underscore or a colon."""
    return re.sub(
        r"\S{25,}", lambda word: re.sub("(\\\\_|:)", r"\1\\allowbreak{}", word[0]), escape(text)
    )


def _fit(table: Table, small: bool) -> tuple[str, str]:
    """The largest font at which the table fits a line, and the layout of its columns."""
    names, *widths = table.widths
    padding = 6 if table.centered else 3
    for size, letter in list(_SIZES.items())[small:]:  # noqa: B007
        room = int((_LINE - 2 * padding * len(widths)) / letter) - sum(widths)
        if names <= room:
            break
    room = max(room, _NAME_LETTERS)
    first = "l" if names <= room else f"p{{{room * letter:.0f}pt}}"
    if table.centered:
        return size, first + "c" * len(widths)
    return (
        rf"{size}\setlength{{\tabcolsep}}{{{padding}pt}}",
        f"@{{}}{first}{'r' * len(widths)}@{{}}",
    )


def _tabular(table: Table, fit: tuple[str, str]) -> str:
    setup, columns = fit
    cells = table.map(escape)
    if "p{" in columns:
        sections = [
            [[_wrapped(row[0]), *map(escape, row[1:])] for row in rows] for rows in table.sections
        ]
        cells = Table(cells.header, sections)
    groups = ["\n".join(lines) for lines in cells.lines("", " & ", r" \\")]
    return "\n".join(
        [
            rf"{setup}\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            "\n\\midrule\n".join(groups),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def _wrapped(name: str) -> str:
    return _RAGGED + _breakable(name) if name else ""


def _pages(table: Table) -> Iterator[Table]:
    """The table in pieces that fit a page, never cut above a row that continues another."""
    sections: list[list[Row]] = []
    used = 0
    for section in table.sections:
        sections.append([])
        for row in section:
            if used >= _PAGE_ROWS and row[0]:
                yield Table(table.header, list(filter(None, sections)), table.centered)
                sections, used = [[]], 0
            sections[-1].append(row)
            used += 1
    yield Table(table.header, list(filter(None, sections)), table.centered)
