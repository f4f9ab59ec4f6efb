"""LaTeX with booktabs rules, sized to fit the page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tdisc.report.blocks import Document, Facts, Row, Table
from tdisc.report.latex_text import FALLBACK, escape

_PAGE_LINES = 42  # a tabular cannot break across pages
_NOTE_LINES = 3
_LINE = 345  # points in a line of the article class, the narrowest in common use
_SIZES = {"": 4.8, r"\small": 4.5, r"\footnotesize": 4.15, r"\scriptsize": 3.9}  # points a letter
_NAME_LETTERS = 26  # a longer name is wrapped before the font is shrunk
_LEAST_NAME_LETTERS = 16
_PANEL = 100  # letters of figures that fit across the paper, margins included
_FILL = r"@{\extracolsep{\fill}}"


def render(document: Document) -> str:
    body = "\n".join(_exhibit(document) if document.exhibit else _summary(document)) + "\n"
    return f"{FALLBACK}\n{body}" if r"\tdiscchar" in body else body


def _summary(document: Document) -> Iterator[str]:
    yield r"\begin{flushleft}\small\setlength{\tabcolsep}{2pt}"
    yield rf"\textbf{{{escape(document.title)}}}\par\nopagebreak\medskip"
    for block in document.blocks:
        if isinstance(block, Facts):
            yield from _facts(block)
        elif isinstance(block, Table):
            fit = _Fit.of(block, padding=2, largest=r"\small")
            for page in fit.pages(block):
                columns = f"{_FILL}l{'r' * (len(block.header[0]) - 1)}@{{}}"
                # A table that is too wide for the text spreads into both margins.
                kind, width = ("tabular", "") if fit.overflows else ("tabular*", r"{\linewidth}")
                yield rf"\makebox[\linewidth]{{{fit.size}\begin{{{kind}}}{width}{{{columns}}}"
                yield fit.rows(page)
                yield rf"\end{{{kind}}}}}\par\medskip"
        else:
            yield _breakable(block) + r"\par\medskip"
    yield r"\footnotesize"
    for position, note in enumerate(document.notes, 1):
        yield rf"[{position}] {_breakable(note)}\par"
    yield r"\end{flushleft}"


def _exhibit(document: Document) -> Iterator[str]:
    (table,) = document.blocks
    assert isinstance(table, Table)
    fits = [(_Fit.of(panel, padding=6, largest=""), panel) for panel in table.panels(_PANEL, 3)]
    pages = [(fit, page) for fit, panel in fits for page in fit.pages(panel)]
    for position, (fit, page) in enumerate(pages):
        yield r"\begin{table}[htbp]"
        yield r"\centering"
        if position:
            yield r"(continued)\par\smallskip"
        elif document.title or document.label:
            key = re.sub(r"[^\w:.+/ -]", "-", document.label)
            yield rf"\caption{{{escape(document.title)}}}" + (rf"\label{{{key}}}" if key else "")
            yield r"\smallskip"
        # The box centres a table that is wider than the text, and gives the notes its width.
        yield rf"\sbox0{{{fit.size}\begin{{tabular}}{{l{'c' * (len(table.header[0]) - 1)}}}"
        yield fit.rows(page)
        yield r"\end{tabular}}"
        yield r"\makebox[\linewidth]{\usebox0}"
        if document.notes and position == len(pages) - 1:
            notes = " ".join(map(_breakable, document.notes))
            yield r"\par\smallskip"
            yield rf"\makebox[\linewidth]{{\parbox{{\wd0}}{{\footnotesize\raggedright {notes}}}}}"
        yield r"\end{table}"


def _facts(facts: Facts) -> Iterator[str]:
    long, paired = facts.split(30)
    yield r"\begin{tabular}{@{}p{0.27\linewidth}@{}p{0.73\linewidth}@{}}"
    yield r"\toprule"
    for label, value in long:
        yield rf"{escape(label)} & \raggedright {_breakable(value)} \tabularnewline"
    yield r"\end{tabular}\par\nopagebreak"
    if paired:
        yield r"\begin{tabular}{@{}p{0.27\linewidth}@{}l@{\quad}l@{\enspace}l@{}}"
        yield from (" & ".join(map(escape, row)) + r" \\" for row in paired)
        yield r"\end{tabular}\par"
    yield r"\medskip"


def _breakable(text: str) -> str:
    """Escaped text in which a long name may break after an underscore or a colon."""
    pieces = re.split(r"(\S{25,})", escape(text))
    pieces[1::2] = (re.sub(r"\\_|:", r"\g<0>\\allowbreak{}", word) for word in pieces[1::2])
    return "".join(pieces)


@dataclass(frozen=True)
class _Fit:
    """A font size, and the letters that it leaves in a line for the names."""

    size: str
    room: int
    overflows: bool

    @classmethod
    def of(cls, table: Table, padding: int, largest: str) -> "_Fit":
        """The largest font at which the table fits a line."""
        names = table.widths[0]
        # A power of ten takes more room typeset than typed.
        widths = table.map(lambda cell: re.sub(r"e[-+]\d", r"\g<0>...", cell)).widths[1:]
        for size in list(_SIZES)[list(_SIZES).index(largest) :]:
            room = int((_LINE - 2 * padding * len(widths)) / _SIZES[size]) - sum(widths)
            if room >= min(names, _NAME_LETTERS):
                break
        least = min(names, _NAME_LETTERS if table.centered else _LEAST_NAME_LETTERS)
        return cls(size, max(room, least, 1), room < least)

    def _name(self, name: str) -> str:
        if len(name) <= self.room and r"\tdiscchar" not in escape(name):
            return escape(name)
        width = self.room * _SIZES[self.size]
        return rf"\parbox[b]{{{width:.0f}pt}}{{\raggedright\strut {_breakable(name)}}}"

    def rows(self, table: Table) -> str:
        header, *sections = (
            [[self._name(row[0]), *map(escape, row[1:])] for row in rows]
            for rows in (table.header, *table.sections)
        )
        groups = map("\n".join, Table(header, sections).lines("", " & ", r" \\"))
        return "\\toprule\n" + "\n\\midrule\n".join(groups) + "\n\\bottomrule"

    def pages(self, table: Table) -> Iterator[Table]:
        """The table in pieces that fit a page. Only the first section is cut, between names."""
        body, *footer = table.sections
        rows: list[Row] = []
        used, ending = 0, sum(map(len, footer)) + _NOTE_LINES
        # A smaller font fits more lines.
        lines = _PAGE_LINES * _SIZES[""] / _SIZES[self.size] - ending
        for row in body:
            if used >= max(lines, 10) and row[0]:
                yield Table(table.header, [rows])
                rows, used = [], 0
            rows.append(row)
            used += 1 + len(row[0]) // self.room
        yield Table(table.header, [rows, *footer])
