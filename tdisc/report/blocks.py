"""What a report is made of, whatever format it is written in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tabulate import DataRow, TableFormat, tabulate

Row = Sequence[str]


class Numeric(str):
    """A formatted number, perhaps with brackets or stars. Any other string is literal text."""


@dataclass(frozen=True)
class Facts:
    """Labelled values."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class Table:
    """Rows that start with a name. A row with an empty name continues the one above it.

    Attributes:
        header: One or more rows of column titles.
        sections: Groups of rows, with a rule between them.
        centered: Centre the columns, as journals do, instead of aligning them right.
    """

    header: Sequence[Row]
    sections: Sequence[Sequence[Row]]
    centered: bool = False

    @property
    def rows(self) -> list[Row]:
        return [row for section in self.sections for row in section]

    @property
    def widths(self) -> list[int]:
        """The most characters in each column."""
        return [max(map(len, column)) for column in zip(*self.header, *self.rows, strict=True)]

    def map(self, convert: Callable[[str], str]) -> "Table":
        """The same table with every cell converted."""
        header, *sections = (
            [[convert(cell) for cell in row] for row in rows]
            for rows in (self.header, *self.sections)
            if rows
        )
        return Table(header, sections, self.centered)

    def lines(self, begin: str, between: str, end: str, align: str = "right") -> list[list[str]]:
        """A padded line for each row, grouped as the header and then each section."""
        layout = DataRow(begin, between, end)
        laid_out = tabulate(
            [*self.header, *self.rows],
            tablefmt=TableFormat(None, None, None, None, layout, layout, 0, None),
            colalign=["left"] + [align] * (len(self.header[0]) - 1),
            disable_numparse=True,
            preserve_whitespace=True,
        )
        lines = iter(laid_out.split("\n"))
        return [[next(lines) for _ in rows] for rows in (self.header, *self.sections)]


@dataclass(frozen=True)
class Document:
    """Blocks from top to bottom; a string among them is a paragraph.

    Attributes:
        title: A heading, or the caption of an exhibit.
        notes: Small print at the end.
        exhibit: Whether this is one table for a paper, which LaTeX numbers and floats.
        label: The key by which a paper refers to the exhibit.
    """

    title: str
    blocks: Sequence[Facts | Table | str]
    notes: Sequence[str] = ()
    exhibit: bool = False
    label: str = ""


def one_line(text: str) -> str:
    """The text with line breaks and control characters turned into spaces."""
    if text.isprintable():
        return text
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
