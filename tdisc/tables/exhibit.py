"""Several fits side by side, for a paper."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tdisc.comparison import words
from tdisc.errors import TdiscError, check_count, check_share
from tdisc.report import Report
from tdisc.report.blocks import Panels, Row, Table
from tdisc.report.numbers import STAR_LEVELS
from tdisc.results import terms
from tdisc.results.results import Results
from tdisc.tables import lines
from tdisc.tables import notes as footnote
from tdisc.tables.columns import Columns
from tdisc.tables.lines import Line, Style


@dataclass(frozen=True, repr=False, eq=False)
class Exhibit(Report):
    """What `table` returns: a report, and its numbers.

    Attributes:
        frame: The numbers, unrounded, with a column for each fit. The index holds each row's name
            and its statistic: "coef", "std err" and "p" for a coefficient, "value" for the others.
    """

    frame: pd.DataFrame = field(kw_only=True)


def table(
    results: Results | Sequence[Results] | Mapping[str, Results],
    *,
    logit: bool = True,
    baseline: str | bool = True,
    cv: Any = "auto",
    test: Any = None,
    stars: bool | Sequence[float] = False,
    margeff: bool = False,
    standardize: bool = False,
    intercept: bool = False,
    digits: int = 3,
    labels: Mapping[str, str] | None = None,
    keep: terms.Names = None,
    drop: terms.Names = None,
    order: terms.Names = None,
    indicate: Mapping[str, terms.Names] | None = None,
    add_rows: Mapping[str, Any] | None = None,
    facts: Sequence[str] = ("Bandwidth", "U"),
    caption: str = "",
    label: str = "",
    notes: str | Sequence[str] = (),
) -> Exhibit:
    """Models side by side with their baselines, with standard errors in parentheses.

    Where the baselines do not fit beside the models, they go in a second panel.

    Args:
        results: One fit, a list, or a dict whose keys are the columns' titles.
        logit: False leaves the baselines out, as `baseline=False` does.
        baseline: Add each specification's baseline, unless it is among `results`. A name, such as
            "probit", replaces the one that the fits have.
        cv: The folds for the held-out figures, as in `summary`. None leaves them out.
        test: A frame on which to measure the held-out figures instead.
        stars: True marks p-values below 0.1, 0.05 and 0.01. A list gives other levels.
        margeff: Show marginal effects, as `get_margeff` gives them, in place of coefficients.
        standardize: Show each coefficient per standard deviation of its column.
        intercept: Show the intercept too.
        digits: Decimals. A coefficient too small for them gets more, or a power of ten.
        labels: Names to print for variables, single columns and the outcome.
        keep: The coefficients to show, in this order. Each entry is a column, a term of the
            formula such as `"C(region)"`, or else a regular expression.
        drop: Coefficients to leave out, named in the same way.
        order: Coefficients to put first.
        indicate: Rows of Yes and No in place of coefficients, such as `{"Region FE": "region"}`.
            The fixed effects of `y ~ x | firm` get such a row by themselves.
        add_rows: Rows of your own, with an entry for each fit, such as `{"Sample": ["A", "B"]}`.
        facts: Which of the fits' `facts` get a row.
        caption: The title.
        label: The key for LaTeX's `\\ref`, and the HTML id.
        notes: Sentences to add below the table.

    Returns:
        A report with `as_text`, `as_latex`, `as_html` and `as_markdown`, and a `frame`.

    Examples:
        >>> import tdisc
        >>> fit = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
        >>> table = tdisc.table([fit], labels={"x1": "R&D"}, indicate={"Controls": "x2"})
        >>> r"R\\&D" in table.as_latex()
        True
        >>> bool(table.frame.loc[("R&D", "coef"), "lda"] == fit.params["x1"])
        True
    """
    check_count("digits", digits, least=0)
    labels = _mapping("labels", labels, "{'inc': 'Income'}")
    indicate = _mapping("indicate", indicate, "{'Region FE': 'C(region)'}")
    add_rows = _mapping("add_rows", add_rows, "{'Sample': ['All', 'Women']}")
    facts = [facts] if isinstance(facts, str) else list(facts or ())
    style = Style(digits, _levels(stars), labels, standardize, margeff)
    named = baseline if isinstance(baseline, str) else None
    columns = Columns.of(results, bool(logit and baseline), named)

    known = terms.Terms.of(columns.fits, intercept and not margeff)
    groups = {name: known.pick("indicate", wanted) for name, wanted in indicate.items()}
    folded = {key for name in indicate for key in groups[name]}
    keys = [key for key in known.arrange(keep, drop, order) if key not in folded]
    cv = list(cv) if isinstance(cv, Iterator) else cv  # the first fit would spend it
    held = [
        fit.cross_validate(cv) if test is None else fit.evaluate(test)
        for fit in columns.own
        if cv is not None or test is not None
    ]
    body = [*lines.coefficients(columns.fits, known, keys, style)]
    values = lines.values(columns, held, style)
    footer = [
        *lines.indicators(columns.fits, groups),
        *lines.fixed_effects(columns.fits, _fixed_effects(columns.own, known, folded, labels)),
        *lines.added(columns, add_rows, digits),
        *lines.settings(columns.fits, facts, style),
    ]
    sentences = [
        *footnote.on_coefficients(columns, body, style),
        *footnote.on_samples(columns, facts, style),
        *footnote.on_held_out(columns, held, isinstance(cv, int | str)),
        *footnote.on_cautions(columns),
        *footnote.on_stars(style.levels),
        *([notes] if isinstance(notes, str) else map(str, notes or ())),
    ]
    every = range(len(columns.fits))
    sections = [_rows(part, every) for part in (body, values, footer) if part]
    return Exhibit(
        caption or "",
        [Table(_header(columns.titles), sections, centered=True)],
        list(dict.fromkeys(filter(None, sentences))),
        exhibit=True,
        label=label or "",
        panels=[*_panels(columns, body, values, footer, style)],
        frame=_frame(columns.titles, [*body, *values, *footer]),
    )


def _mapping(argument: str, value: Any, example: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping | None):
        raise TdiscError(f"{argument} must be a dict, such as {example}.")
    return value or {}


def _levels(stars: Any) -> list[float]:
    """From the level that earns one star down."""
    if isinstance(stars, bool | int | np.bool_ | None):
        return list(STAR_LEVELS) if stars else []
    levels = list(stars) if isinstance(stars, Iterable) and not isinstance(stars, str) else [stars]
    for level in levels:
        check_share("Each level of stars", level)
    return sorted(set(levels), reverse=True)


def _fixed_effects(
    fits: Sequence[Results], known: terms.Terms, folded: set[str], labels: Mapping[str, str]
) -> dict[str, str]:
    """The label and the term of each row of Yes and No that `indicate` has not made already."""
    absorbed = dict.fromkeys(terms.plain(x) for fit in fits for x in fit.design.schema.absorbed)
    return {
        f"{terms.label(term, labels)} fixed effects": term
        for term in absorbed
        if term not in known.members or not folded.issuperset(known.members[term])
    }


def _header(titles: Sequence[str]) -> list[Row]:
    return [["", *(f"({i})" for i in range(1, len(titles) + 1))], ["", *titles]]


def _rows(part: Sequence[Line], positions: Sequence[int | None]) -> list[Row]:
    return [row for line in part for row in line.rows(positions)]


def _panels(
    columns: Columns, body: list[Line], values: list[Line], footer: list[Line], style: Style
) -> Iterator[Panels]:
    """The table with each baseline under its fit, if that saves more than one column."""
    own = range(len(columns.own))
    if len(columns.fits) < len(own) + 2:
        return
    below = [None if at == i else at for i, at in enumerate(columns.baselines)]
    kinds = ["" if at is None else columns.fits[at].method.name for at in below]
    title = words.baseline(max(kinds))
    if len(set(kinds) - {""}) > 1:
        title, footer = "the baseline", [Line("Baseline", kinds), *footer]
    header, shared = _header(columns.titles[: len(own)]), _rows(footer, own)
    short = [lines.shortened(line, style) for line in body]
    scaled = any(a.name != b.name for a, b in zip(short, body, strict=True))
    note = ["A power of ten beside a name multiplies the figures in its rows."] * scaled
    for form, said in [(body, []), *[(short, note)] * (short != body)]:
        upper, lower = ([_rows(form, at), _rows(values, at)] for at in (own, below))
        yield Panels(header, upper, lower, shared, title, said)


def _frame(titles: Sequence[str], every: Sequence[Line]) -> pd.DataFrame:
    rows = [(line.name, *item) for line in every for item in line.figures.items()]
    index = pd.MultiIndex.from_tuples([row[:2] for row in rows], names=["row", "statistic"])
    if len(set(titles)) < len(titles):
        titles = [f"({i}) {title}" for i, title in enumerate(titles, 1)]
    return pd.DataFrame([row[2] for row in rows], index, pd.Index(titles), dtype=float)
