"""The font size and the arrangement at which a table fits the page of an article."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tdisc.report.blocks import Document, Heading, Panels, Table, entries
from tdisc.report.latex_grid import Entry, Grid, height
from tdisc.report.latex_text import width, wrapped


@dataclass(frozen=True)
class Size:
    """The ems in a line, the lines under a caption, and the ems between columns.

    The first two are the least that the article class gives at 10, 11 and 12 points.
    """

    command: str
    line: float
    lines: float
    gap: float
    small_print: str = ""


_NORMAL = Size(r"\normalsize", 35, 35, 1.5, r"\footnotesize")
_SMALL = Size(r"\small", 37.5, 38, 1.2, r"\footnotesize")
_FOOTNOTE = Size(r"\footnotesize", 41, 43, 0.9)
# A footnote's type on closer lines. In a 12-point article it gives way to 9 points.
_AT_MOST_9 = r"\ifdim1em>8.9pt\fontsize{9}{10}\selectfont\fi"
_CLOSE = Size(rf"\footnotesize{_AT_MOST_9}", 41.4, 52, 0.5)
_LEAST = Size(r"\fontsize{8}{9}\selectfont", 43, 57, 0.5)  # a 10-point article's footnotes

_ROOMY, _CRAMPED = 12.0, 7.0  # ems for the names, if they need so many
_WIDER = (0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 6, 9, 13, 18)  # what is tried beyond the least, for names
_LONG = 150  # rows, which no arrangement puts on one page
_CAPTION_LINE = 29  # ems, after "Table 1:"

#: Of a table, the line, the names' width and the gap.
Arrangement = Callable[[Table, float, float, float], Grid]
_PLAIN, _INLINE = Grid.of, partial(Grid.of, inline=True)


@dataclass(frozen=True)
class Page:
    size: Size
    grid: Grid
    notes: Sequence[str] = ()


def of_summary(table: Table) -> list[Page]:
    for size, least in ((_SMALL, _ROOMY), (_FOOTNOTE, _ROOMY), (_CLOSE, _CRAMPED)):
        if grid := _fitted(table, size, least):
            return _paged(size, grid, size.lines)
    return [page for grid in _pieces(table) for page in _paged(_LEAST, grid, _LEAST.lines)]


def of_exhibit(document: Document) -> list[Page]:
    """The plainest arrangement that fits one page, or else as many pages as it takes."""
    (wide,) = document.blocks
    assert isinstance(wide, Table)
    caption = 1.5 * (len(wrapped(document.title, _CAPTION_LINE)) - 1)

    def room(size: Size, notes: Sequence[str]) -> float:
        return size.lines - caption - len(wrapped(" ".join(["Notes:", *notes]), size.line))

    for sizes in ((_NORMAL, _SMALL, _FOOTNOTE, _CLOSE), (_LEAST,)):
        for table, arrangement, least, said in _arrangements(wide, document.panels):
            notes = [*said, *document.notes]
            fewest = len(table.rows if arrangement is _PLAIN else entries(table.rows))
            for size in sizes:
                lines = room(size, notes)
                grid = _fitted(table, size, least, arrangement) if fewest < lines else None
                if grid and grid.lines <= lines:
                    return [Page(size, grid, notes)]
    grids = list(_pieces(wide))
    if len(grids) > 1 and document.panels:
        grids = list(_pieces(document.panels[0].stacked()))
    lines = room(_LEAST, document.notes)
    *pages, last = (page for grid in grids for page in _paged(_LEAST, grid, lines))
    return [*pages, replace(last, notes=document.notes)]


def _arrangements(
    wide: Table, forms: Sequence[Panels]
) -> Iterator[tuple[Table, Arrangement, float, Sequence[str]]]:
    """Each with the least width of the names, and the notes that it needs."""
    yield wide, _PLAIN, _ROOMY, []
    for panels in forms:
        tall = panels.stacked()
        yield tall, _PLAIN, _ROOMY, panels.notes
        yield tall, _INLINE, _CRAMPED, panels.notes
        note = f"Under each rule's figures are those of {panels.baseline}, in italics."
        yield tall, partial(_interleaved, panels), _CRAMPED, [note, *panels.notes]
    yield wide, _PLAIN, _CRAMPED, []
    yield wide, _INLINE, _CRAMPED, []


def _interleaved(panels: Panels, _: Table, line: float, names: float, gap: float) -> Grid:
    """Each baseline directly under its rule, so that a long name is printed only once."""
    upper, lower = (
        Grid.of(Table(panels.header, rows, True), line, names, gap, inline=True)
        for rows in ([*panels.upper, panels.shared], panels.lower)
    )

    def paired(own: Entry, other: Entry) -> Entry:
        blank = replace(own[0][0], source="", lines=1)
        rows = (row[1:] for row in other if any(cell.source for cell in row[1:]))
        return [*own, *([blank, *(cell.slanted() for cell in row)] for row in rows)]

    header, *sections, shared = upper.sections
    pairs = zip(sections, lower.sections[1:], strict=True)
    sections = [header, *([*map(paired, *pair)] for pair in pairs), shared]
    return replace(upper, sections=sections, spaced=True)


def _fitted(
    table: Table, size: Size, least: float, arrangement: Arrangement = _PLAIN
) -> Grid | None:
    """The shortest grid that fits a line with at least `least` ems for the names, if one does."""
    names = (row[0] for row in (*table.header, *table.rows) if not isinstance(row[0], Heading))
    widest = max(map(width, names), default=0.0)
    if (whole := arrangement(table, math.inf, widest, size.gap)).width <= size.line:
        return whole
    extras = _WIDER if len(table.rows) < _LONG else _WIDER[:1]
    tried = dict.fromkeys(min(widest, least + extra) for extra in reversed(extras))
    grids = (arrangement(table, size.line, room, size.gap) for room in tried)
    fitting = (grid for grid in grids if grid.width <= size.line)
    return min(fitting, key=lambda grid: grid.lines, default=None)


def _pieces(table: Table) -> Iterator[Grid]:
    """The table cut between columns, into the fewest pieces that fit a line."""
    count = len(table.header[0]) - 1
    for pieces in range(1, count + 1):
        each = math.ceil(count / pieces)
        parts = [table.columns(start, start + each) for start in range(1, count + 1, each)]
        grids = [_fitted(part, _LEAST, _CRAMPED) for part in parts]
        if all(grids):
            break
    for part, grid in zip(parts, grids, strict=True):
        yield grid or Grid.of(part, _LEAST.line, _CRAMPED, _LEAST.gap)


def _paged(size: Size, grid: Grid, lines: float) -> list[Page]:
    """The grid cut between entries, since a tabular cannot break across pages.

    A panel that is cut repeats its heading, or a baseline's figures would pass for the rule's.
    """
    header, *sections = grid.sections
    pages: list[list[list[Entry]]] = []
    used, heading = math.inf, list[Entry]()
    for section in sections:
        tall = sum(map(height, section)) + 1
        for position, entry in enumerate(section):
            opens = entry[0][0].heading
            heading = [entry] if opens else heading
            # A panel that fits a page is not cut, and nor is a section that fits half of one.
            needed = tall if not position and tall < lines / (1 if opens else 2) else height(entry)
            if used + needed > max(lines, size.lines / 2):
                pages.append([[] if opens or section is sections[-1] else [*heading]])
                used = sum(map(height, [*header, *pages[-1][0]])) + 2
            elif not position:
                pages[-1].append([])
                used += 1
            pages[-1][-1].append(entry)
            used += height(entry)
    return [Page(size, replace(grid, sections=[header, *page])) for page in pages or [[]]]
