"""Plain numbers and strings in; text, LaTeX, HTML and Markdown out."""

from dataclasses import dataclass

from tdisc.report import html, latex, markdown, text
from tdisc.report.blocks import Document


@dataclass(frozen=True, repr=False)
class Report(Document):
    """A summary or a table. It prints as text and shows as HTML in a notebook."""

    def as_text(self) -> str:
        """Plain text, at most 100 columns wide."""
        return text.render(self)

    def as_latex(self) -> str:
        """A fragment for `\\input`. It needs the booktabs package and no other."""
        return latex.render(self)

    def as_html(self) -> str:
        """A fragment that carries its own style."""
        return html.render(self)

    def as_markdown(self) -> str:
        """Markdown with pipe tables."""
        return markdown.render(self)

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return self.as_html()
