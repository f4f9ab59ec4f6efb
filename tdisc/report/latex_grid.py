"""A table's cells fitted to the width of a line. Lengths are in ems."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from tdisc.report.blocks import Heading, Numeric, Row, Table, entries
from tdisc.report.latex_text import escape, hanging, width, words, wrapped

_RULE = 0.6  # the height of a booktabs rule with its spacing, in lines
_SPACE = 0.25  # of a line
_THIN = 0.35  # between an estimate without stars and its error
_CLEAR = 0.15  # between a number's stars and the next column
_LONGEST_WORD = 7.0  # a column widens for a word up to this, and a longer one is cut
_ALIGNMENTS = {"l": r"\raggedright", "c": r"\centering", "r": r"\raggedleft"}
_MINUS = width(Numeric("-"))


@dataclass(frozen=True)
class Cell:
    """LaTeX source, and the room that it takes. `hanging` is the stars' beyond its right edge."""

    source: str
    width: float
    hanging: float = 0.0
    lines: int = 1
    heading: bool = False

    @classmethod
    def of(cls, text: str, room: float, align: str) -> "Cell":
        """Text that is wider than `room` is wrapped. A number never is."""
        if isinstance(text, Heading):
            return cls(rf"\rlap{{\itshape {escape(text)}}}", 0.0, heading=True)
        if isinstance(text, Numeric) or width(text) <= room:
            return cls(escape(text), width(text), hanging(text))
        room = max(room, min(max(width(word.strip()) for word in words(text)), _LONGEST_WORD))
        lines = wrapped(text, room)
        if len(lines) == 1:
            return cls(escape(text), width(text))
        widest = max(width(line.strip()) for line in lines) + _CLEAR
        ends = ("" if line.endswith(" ") else r"\allowbreak{}" for line in lines[:-1])
        body = "".join(escape(line) + end for line, end in zip(lines, [*ends, ""], strict=True))
        source = rf"\parbox[t]{{{widest:.2f}em}}{{{_ALIGNMENTS[align]} {body}\strut}}"
        return cls(source, widest, lines=len(lines))

    def beside(self, error: "Cell", stars: float) -> "Cell":
        """An estimate and then its error, padded so that a column's decimal points line up."""
        if not error.source:
            return self
        pad, gap = not self.source.startswith("$-"), max(self.hanging, _THIN)
        rest = max(stars - gap, 0)
        source = r"\phantom{$-$}" * pad + rf"{self.source}\kern{gap:g}em{error.source}"
        size = _MINUS * pad + self.width + gap + error.width + rest
        return Cell(source + rf"\kern{rest:.2f}em" * bool(rest), size)

    def slanted(self) -> "Cell":
        if not self.source:
            return self
        # Mathematics keeps its digits upright, so they are set as text.
        source = re.sub(r"(?:(?<=\$-)|(?<=\$\()|(?<=\$))[\d.]+", r"\\mbox{\g<0>}", self.source)
        return replace(self, source=rf"{{\slshape {source}}}")


Entry = list[list[Cell]]  # a named row and those that continue it


@dataclass(frozen=True)
class Grid:
    """A table ready to be set. The first section is the header.

    Attributes:
        gap: The least space between columns.
        spaced: Whether the entries of the second section are set a little apart.
    """

    sections: Sequence[Sequence[Entry]]
    align: str
    gap: float
    spaced: bool = False

    @classmethod
    def of(
        cls, table: Table, line: float, names: float, gap: float, inline: bool = False
    ) -> "Grid":
        """With `names` ems for the names. `inline` puts errors beside estimates where they fit."""
        stars = max((hanging(cell) for row in table.rows for cell in row[1:]), default=0.0)
        room = (line - names - stars * (not inline)) / (len(table.header[0]) - 1) - gap
        align = "c" if table.centered else "r"

        def cells(rows: Sequence[Row]) -> Entry:
            entry = [
                [Cell.of(row[0], names, "l"), *(Cell.of(text, room, align) for text in row[1:])]
                for row in rows
            ]
            if inline and len(entry) == 2 and rows[0][0]:
                (name, *estimates), (_, *errors) = entry
                joined = [a.beside(b, stars) for a, b in zip(estimates, errors, strict=True)]
                if max(cell.width for cell in joined) <= room:
                    return [[name, *joined]]
            return entry

        grouped = [entries(part) for part in table.sections if part]
        sections = [[*map(cells, part)] for part in grouped]
        pairs = [*zip(chain(*grouped), chain(*sections), strict=True)] if inline else []
        first = max((row[1].width for _, entry in pairs for row in entry), default=0.0)
        for rows, entry in pairs:  # a name may run on into the margin of a narrow first cell
            spare = (first - max(row[1].width for row in entry)) / 2
            if entry[0][0].lines > 1 and width(rows[0][0]) <= names + spare:
                source = rf"\rlap{{{escape(rows[0][0])}}}\hspace*{{{names:.2f}em}}"
                entry[0][0] = Cell(source, names)
        return cls([[cells([row]) for row in table.header], *sections], align, gap)

    @cached_property
    def _columns(self) -> list[tuple[float, float]]:
        """Each column's width, and how far its stars reach beyond it."""
        rows = (row for section in self.sections for entry in section for row in entry)
        found = []
        for cells in zip(*rows, strict=True):
            widest = max(cell.width for cell in cells)
            found.append((widest, max(c.hanging - (widest - c.width) / 2 for c in cells)))
        return found

    @property
    def width(self) -> float:
        """The least that it needs. The space between columns is the same throughout."""
        widths, beyond = zip(*self._columns, strict=True)
        gap = max(self.gap, max(beyond[:-1]) + _CLEAR)
        return sum(widths) + gap * (len(widths) - 1) + beyond[-1]

    @property
    def lines(self) -> float:
        heights = (height(entry) for section in self.sections for entry in section)
        spaces = _SPACE * len(self.sections[1]) if self.spaced else 0
        return sum(heights) + spaces + _RULE * (len(self.sections) + 1)

    def tabular(self) -> Iterator[str]:
        beyond = self._columns[-1][1]
        end = rf"@{{\hspace{{{beyond:.2f}em}}}}" if beyond > 0 else ""
        columns = r"@{\extracolsep{\fill}}l" + self.align * (len(self._columns) - 1) + end
        yield rf"\noindent\begin{{tabular*}}{{\linewidth}}{{{columns}}}"
        for position, section in enumerate(self.sections):
            yield r"\midrule" if position else r"\toprule"
            for entry in section:
                if self.spaced and position == 1 and entry is not section[0]:
                    yield rf"\addlinespace[{_SPACE}\normalbaselineskip]"
                yield from _source(entry)
        yield r"\bottomrule"
        yield r"\end{tabular*}"


def height(entry: Entry) -> int:
    return max(entry[0][0].lines, sum(max(cell.lines for cell in row[1:]) for row in entry))


def _source(entry: Entry) -> Iterator[str]:
    rows = [[cell.source for cell in row] for row in entry]
    if len(rows) > 1 and entry[0][0].lines > 1:  # the name runs down beside the rows beneath
        rows[0][0] = rf"\smash{{{rows[0][0]}}}"
        rows += [[""]] * (height(entry) - height([[Cell("", 0), *row[1:]] for row in entry]))
    yield from (" & ".join(row) + r" \\" for row in rows)
