"""Markdown with pipe tables."""

import re

from tdisc.report.blocks import Document, Facts, Table, one_line

# Only what could be read as markup is escaped, so that the source stays legible.
_MARKUP = re.compile(
    r"""[\\`*|$]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore inside a word is plain
    | (?<!\ )~ | ~(?!\ )
    | \](?=[(\[:]) | \[(?=[\^@])
    | ^[\#>] | ^[-+](?!\d)  # a heading, a quotation or a list
    """,
    re.VERBOSE,
)


def escape(text: str) -> str:
    text = re.sub(r"&(?=#?\w+;)", "&amp;", one_line(text))
    text = re.sub(r"<(?! )", "&lt;", _MARKUP.sub(r"\\\g<0>", text))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)  # a numbered list


def render(document: Document) -> str:
    parts = [f"**{escape(document.title.strip())}**"] if document.title else []
    for block in document.blocks:
        if isinstance(block, Facts):
            parts.append("\n".join(f"- {escape(f'{k}: {v}')}" for k, v in block.values.items()))
        else:
            parts.append(_table(block) if isinstance(block, Table) else escape(block))
    notes = [escape(note) for note in document.notes]
    if document.exhibit:
        parts.append(" ".join(notes))
    else:
        parts.append("\n".join(f"{position}. {note}" for position, note in enumerate(notes, 1)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(table: Table) -> str:
    titles = [" ".join(filter(None, column)) for column in zip(*table.header, strict=True)]
    table = Table([titles], table.sections, table.centered).map(escape)
    first, *others = ("-" * max(width - 2, 1) for width in table.widths)
    rule = [f":-{first}", *(f"{':' if table.centered else '-'}{dashes}:" for dashes in others)]
    groups = Table([*table.header, rule], table.sections).lines("| ", " | ", " |")
    return "\n".join(line for lines in groups for line in lines)
