"""HTML for a notebook or a page."""

import html

from tdisc.report.blocks import Document, Facts, Numeric, Table, one_line

_STYLE = """<style>
.tdisc { display: table; max-width: 60em; font-variant-numeric: tabular-nums; }
.tdisc table { border-collapse: collapse; table-layout: auto; width: 100%; margin: 0.6em 0; }
.tdisc thead { border-top: 2px solid; border-bottom: 1px solid; }
.tdisc tbody { border-top: 1px solid; }
.tdisc tbody:last-child { border-bottom: 2px solid; }
.tdisc table tr :is(th, td) { padding: 0.15em 0.7em; text-align: right; white-space: nowrap; }
.tdisc table.centered tr :is(th, td) { text-align: center; }
.tdisc table:is(.centered, .right) tr > :first-child, .tdisc table.facts tr td {
  text-align: left; white-space: normal; overflow-wrap: break-word; max-width: 40em; }
.tdisc table.facts tbody { border: none; }
.tdisc table.facts tr td:nth-child(odd) { font-weight: bold; white-space: nowrap; width: 11em; }
.tdisc sup { display: inline-block; width: 0; line-height: 0; }
.tdisc :is(p, ol) { box-sizing: border-box; width: 0; min-width: 100%; margin: 0.6em 0; }
.tdisc .notes { font-size: 0.85em; }
</style>"""


def escape(text: str) -> str:
    if isinstance(text, Numeric) and text.endswith("*"):
        figure = text.rstrip("*")
        return f"{figure}<sup>{text[len(figure) :]}</sup>"
    return html.escape(one_line(text), quote=False)


def render(document: Document) -> str:
    anchor = f' id="{html.escape(document.label)}"' if document.label else ""
    # The two other classes keep a notebook from reading dollar signs as mathematics.
    parts = [f'<div class="tdisc tex2jax_ignore mathjax_ignore"{anchor}>', _STYLE]
    if document.title:
        parts.append(f"<p><strong>{escape(document.title)}</strong></p>")
    for block in document.blocks:
        if isinstance(block, Facts):
            parts += [
                _table(Table([[""] * len(rows[0])], [rows]), "facts")
                for rows in block.split(40)
                if rows
            ]
        elif isinstance(block, Table):
            parts.append(_table(block, "centered" if block.centered else "right"))
        else:
            parts.append(f"<p>{escape(block)}</p>")
    notes = [escape(note) for note in document.notes]
    if notes and document.exhibit:
        parts.append(f'<p class="notes">{" ".join(notes)}</p>')
    elif notes:
        parts += ['<ol class="notes">', *(f"<li>{note}</li>" for note in notes), "</ol>"]
    return "\n".join([*parts, "</div>"]) + "\n"


def _table(table: Table, style: str) -> str:
    cells = table.map(lambda cell: f"<td>{escape(cell)}</td>")
    header = [[f"<th>{escape(title)}</th>" for title in row] for row in table.header]
    head, *sections = Table(header, cells.sections).lines("<tr>", "", "</tr>")
    lines = [f'<table class="{style}">']
    if any(map(any, table.header)):
        lines += ["<thead>", *head, "</thead>"]
    for section in filter(None, sections):
        lines += ["<tbody>", *section, "</tbody>"]
    return "\n".join([*lines, "</table>"])
