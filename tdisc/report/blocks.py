"""What a report is made of, whatever format it is written in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from tabulate import DataRow, TableFormat, tabulate

Row = Sequence[str]


class Numeric(str):
    """A formatted number, perhaps with brackets or stars. Any other string is literal text."""


class Heading(str):
    """The title of a panel, in the first cell of a row that is otherwise blank."""


@dataclass(frozen=True)
class Facts:
    """Labelled values."""

    values: Mapping[str, str]

    def split(self, letters: int) -> tuple[list[Row], list[Row]]:
        """Rows for the first fact and those of more than `letters`, and rows of two short ones."""
        first, *others = ([one_line(text) for text in pair] for pair in self.values.items())
        short = [pair for pair in others if len("".join(pair)) <= letters]
        middle = (len(short) + 1) // 2
        halves = zip_longest(short[:middle], short[middle:], fillvalue=["", ""])
        return [first, *(p for p in others if p not in short)], [a + b for a, b in halves]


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

    def map_rows(self, convert: Callable[[Row], Row]) -> "Table":
        """The same table with every row converted."""
        header, *sections = ([*map(convert, rows)] for rows in (self.header, *self.sections))
        return Table(header, sections, self.centered)

    def map(self, convert: Callable[[str], str]) -> "Table":
        """The same table with every cell converted."""
        return self.map_rows(lambda row: [*map(convert, row)])

    def pieces(self, room: int, gap: int) -> Iterator["Table"]:
        """The table cut between columns, so that each piece's figures fit in `room` letters."""
        cuts, used = [1], 0
        for column, width in enumerate(self.widths[1:], 1):
            if used and used + gap + width > room:
                cuts, used = [*cuts, column], 0
            used += gap + width
        for start, stop in pairwise([*cuts, len(self.widths)]):
            yield self.columns(start, stop)

    def columns(self, start: int, stop: int) -> "Table":
        """The names, and the cells from position `start` up to `stop`."""
        return self.map_rows(lambda row: [row[0], *row[start:stop]])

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
class Panels:
    """A table for a narrow page: each model above its baseline, not beside it.

    Attributes:
        upper: The models' sections.
        lower: The same rows for their baselines.
        shared: The rows that hold for both.
        baseline: What the lower panel shows, such as "the logit".
        notes: What a reader must be told of this form.
    """

    header: Sequence[Row]
    upper: Sequence[Sequence[Row]]
    lower: Sequence[Sequence[Row]]
    shared: Sequence[Row]
    baseline: str
    notes: Sequence[str] = ()

    def stacked(self) -> Table:
        """One panel after the other, each under a heading."""
        sections: list[Sequence[Row]] = []
        for title, panel in (("A: the rule", self.upper), (f"B: {self.baseline}", self.lower)):
            heading = [Heading(f"Panel {title}"), *[""] * (len(self.header[0]) - 1)]
            first, *others = (filled(rows) for rows in panel)
            sections += [[heading, *first], *filter(None, others)]
        return Table(self.header, [*sections, self.shared], centered=True)


@dataclass(frozen=True)
class Document:
    """Blocks from top to bottom; a string among them is a paragraph.

    Attributes:
        title: A heading, or the caption of an exhibit.
        notes: Small print at the end.
        exhibit: Whether this is one table for a paper, which LaTeX numbers and floats.
        label: The key by which a paper refers to the exhibit.
        panels: The exhibit's table for a page on which it is too wide, the plainest form first.
    """

    title: str
    blocks: Sequence[Facts | Table | str]
    notes: Sequence[str] = ()
    exhibit: bool = False
    label: str = ""
    panels: Sequence[Panels] = ()


def entries(rows: Sequence[Row]) -> list[list[Row]]:
    """Each named row with those that continue it."""
    found: list[list[Row]] = []
    for row in rows:
        if row[0] or not found:
            found.append([])
        found[-1].append(row)
    return found


def filled(rows: Sequence[Row]) -> list[Row]:
    """The rows, without the entries that are blank in every column."""
    return [row for entry in entries(rows) if any(entry[0][1:]) for row in entry]


def one_line(text: str) -> str:
    """The text with line breaks and control characters turned into spaces."""
    if text.isprintable():
        return text
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
