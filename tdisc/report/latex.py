"""LaTeX with booktabs rules, inside the margins and on as few pages as will do."""

import re
from collections.abc import Iterator

from tdisc.report import latex_pages
from tdisc.report.blocks import Document, Facts, Table
from tdisc.report.latex_text import FALLBACK, escape


def render(document: Document) -> str:
    body = "\n".join(_exhibit(document) if document.exhibit else _summary(document)) + "\n"
    return f"{FALLBACK}\n{body}" if r"\tdiscchar" in body else body


def _summary(document: Document) -> Iterator[str]:
    yield r"\begin{flushleft}\small\setlength{\tabcolsep}{0pt}"
    yield rf"\textbf{{{escape(document.title)}}}\par\nopagebreak\medskip"
    for block in document.blocks:
        if isinstance(block, Facts):
            yield from _facts(block)
        elif isinstance(block, Table):
            for page in latex_pages.of_summary(block):
                yield f"{{{page.size.command}"
                yield from page.grid.tabular()
                yield r"\par}\medskip"
        else:
            yield _breakable(block) + r"\par\medskip"
    yield r"\footnotesize"
    for position, note in enumerate(document.notes, 1):
        yield rf"[{position}] {_breakable(note)}\par"
    yield r"\end{flushleft}"


def _exhibit(document: Document) -> Iterator[str]:
    pages = latex_pages.of_exhibit(document)
    for position, page in enumerate(pages):
        yield r"\begin{table}[htbp]"
        if position:
            yield r"\centerline{(continued)}\smallskip"
        elif document.title or document.label:
            key = re.sub(r"[^\w:.+/ -]", "-", document.label)
            yield rf"\caption{{{escape(document.title)}}}" + (rf"\label{{{key}}}" if key else "")
            yield r"\smallskip"
        yield page.size.command + r"\setlength{\tabcolsep}{0pt}"
        yield from page.grid.tabular()
        if page.notes:
            yield rf"\par\smallskip{page.size.small_print}\raggedright"
            yield r"\textit{Notes:} " + " ".join(map(_breakable, page.notes)) + r"\par"
        yield r"\end{table}"


def _facts(facts: Facts) -> Iterator[str]:
    long, paired = facts.split(28)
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
    """Escaped text in which a long name or formula may break, and "p < 0.05" may not."""
    pieces = re.split(r"(\S{25,})", escape(text))
    pieces[1::2] = (
        re.sub(r"\\_|[:+]|(?<!{)\*", r"\g<0>\\allowbreak{}", word) for word in pieces[1::2]
    )
    return re.sub(r"(\*+ )?\bp (=|\\textless{}) [\d.]*\d", r"\\mbox{\g<0>}", "".join(pieces))
