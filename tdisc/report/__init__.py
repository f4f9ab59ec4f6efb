"""Plain numbers and strings in; text, LaTeX, HTML and Markdown out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from tdisc.report import html, latex, markdown, text
from tdisc.report.blocks import Document


class Printable(ABC):
    """A summary, table or comparison. It prints as text and shows as HTML in a notebook."""

    @abstractmethod
    def _document(self) -> Document: ...

    def as_text(self) -> str:
        """For a terminal or a log.

        Returns:
            Plain text, at most 100 columns wide.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
            >>> page = res.summary(cv=None).as_text()
        """
        return text.render(self._document())

    def as_latex(self) -> str:
        """For a paper.

        Returns:
            A fragment to input. It needs the booktabs package and no other.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
            >>> fragment = res.summary(cv=None).as_latex()
        """
        return latex.render(self._document())

    def as_html(self) -> str:
        """For a web page.

        Returns:
            A fragment that carries its own style.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
            >>> fragment = res.summary(cv=None).as_html()
        """
        return html.render(self._document())

    def as_markdown(self) -> str:
        """For a README or a Quarto document.

        Returns:
            Markdown with pipe tables.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
            >>> page = res.summary(cv=None).as_markdown()
        """
        return markdown.render(self._document())

    def __repr__(self) -> str:
        return self.as_text()

    _repr_html_ = as_html


@dataclass(frozen=True, repr=False)
class Report(Printable, Document):
    """A summary or a table, with the `as_*` methods of `Printable`."""

    def _document(self) -> Document:
        return self
