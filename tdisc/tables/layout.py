"""Several fits side by side, for a paper."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdisc.comparison import Comparison
from tdisc.errors import TdiscError, check_count
from tdisc.report import Report, numbers
from tdisc.report.blocks import Numeric, Row, Table
from tdisc.results import wording
from tdisc.results.results import Results
from tdisc.results.views import estimates
from tdisc.tables import terms

_CELL = 16  # letters in a line of a footer's cell
_ENDS = ("", "_lower", "_upper")


@dataclass(frozen=True, eq=False)
class _Column:
    """`source` is the fit whose held-out comparison also covers this one."""

    title: str
    fit: Results
    source: Results


def table(
    results: Results | Sequence[Results] | Mapping[str, Results],
    *,
    logit: bool = True,
    cv: Any = "auto",
    test: Any = None,
    stars: bool = False,
    standardize: bool = False,
    digits: int = 3,
    labels: Mapping[str, str] | None = None,
    keep: terms.Names = None,
    drop: terms.Names = None,
    order: terms.Names = None,
    facts: Sequence[str] = ("Bandwidth", "U"),
    caption: str = "",
    label: str = "",
    notes: str | Sequence[str] = (),
) -> Report:
    """Models side by side with the logit, with standard errors in parentheses.

    Args:
        results: One fit, a list, or a dict whose keys are the columns' titles.
        logit: Add the logit of each specification, unless it is among `results`.
        cv: The folds for the held-out precision, as in `summary`. None leaves it out.
        test: A frame on which to measure the held-out precision instead.
        stars: Mark p-values below 0.1, 0.05 and 0.01.
        standardize: Show each coefficient per standard deviation of its column.
        digits: Decimals. A coefficient too small for them gets more, or a power of ten.
        labels: Names to print for variables, single columns and the outcome.
        keep: The coefficients to show, in this order. Each entry is a column, a term of the
            formula such as `"C(region)"`, or else a regular expression.
        drop: Coefficients to leave out, named in the same way.
        order: Coefficients to put first.
        facts: Which of the fits' `facts` get a row.
        caption: The title.
        label: The key for LaTeX's `\\ref`, and the HTML id.
        notes: Sentences to add below the table.

    Returns:
        A report with `as_text`, `as_latex`, `as_html` and `as_markdown`.

    Examples:
        >>> import tdisc
        >>> fit = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
        >>> latex = tdisc.table([fit], labels={"x1": "R&D"}, stars=True).as_latex()
        >>> r"R\\&D" in latex
        True
    """
    check_count("digits", digits, least=0)
    if not isinstance(labels, Mapping | None):
        raise TdiscError("labels must be a dict, such as {'inc': 'Income'}.")
    columns = _columns(results, logit)
    fits = [column.fit for column in columns]
    names = terms.arrange(fits, keep, drop, order)
    cells = [_cells(fit, standardize, digits, stars) for fit in fits]
    body: list[Row] = [
        [title, *(own.get(name, ("", ""))[line] for own in cells)]
        for name in names
        for line, title in enumerate((terms.label(name, labels), ""))
    ]
    held = {
        source: source.cross_validate(cv) if test is None else source.evaluate(test)
        for source in dict.fromkeys(column.source for column in columns)
        if cv is not None or test is not None
    }
    footer = [*_settings(fits, [facts] if isinstance(facts, str) else facts, labels)]
    scores = [*_precision(columns, held, digits, stars)]
    header = [
        ["", *(f"({position})" for position in range(1, len(columns) + 1))],
        ["", *(column.title for column in columns)],
    ]
    said = [*_notes(fits, held, labels, standardize, stars)]
    said += [notes] if isinstance(notes, str) else map(str, notes or ())
    grid = Table(header, [rows for rows in (body, footer, scores) if rows], centered=True)
    return Report(caption or "", [grid], list(dict.fromkeys(said)), True, label or "")


def _columns(results: Any, logit: bool) -> list[_Column]:
    named = isinstance(results, Mapping)
    listed = results if isinstance(results, list | tuple) else [results]
    fits: list[Any] = list(results.values() if named else listed)
    if not fits or not all(isinstance(fit, Results) for fit in fits):
        raise TdiscError("table takes results of tdisc.fit: one, a list or a dict of them.")
    titles = results if named else [fit.method.name for fit in fits]
    columns = [_Column(str(title), fit, fit) for title, fit in zip(titles, fits, strict=True)]
    for position, fit in enumerate(fits if logit else (), 1):
        if not any(c.fit.logit is c.fit and _same_logit(c.fit, fit.logit) for c in columns):
            columns.append(_Column(f"logit for ({position})", fit.logit, fit))
    if sum(column.fit.logit is column.fit for column in columns) == 1 and len(columns) > len(fits):
        columns[-1] = replace(columns[-1], title="logit")
    return columns


def _same_logit(one: Results, other: Results) -> bool:
    """Whether two logits would fill a column alike. Equal scores imply equal data and scale."""
    return (
        (one.tau, one.design.schema.columns) == (other.tau, other.design.schema.columns)
        and wording.clusters(one) == wording.clusters(other)
        and np.array_equal(one._scores, other._scores)
    )


def _cells(fit: Results, standardize: bool, digits: int, stars: bool) -> dict[str, tuple[str, str]]:
    """The two lines of each coefficient."""
    if not fit.cov_type or (fit.logit is fit and not fit.converged):
        return {}
    cells = {}
    for name, row in estimates(fit, standardize).to_dict("index").items():
        coef, error = numbers.alike([row["coef"], row["error"]], digits, min(digits - 1, 2))
        below = "(fixed)" if row["fixed"] else Numeric(error and f"({error})")
        cells[str(name)] = Numeric(coef + numbers.stars(row["p"]) * stars), below
    return dict(cells)


def _settings(
    fits: Sequence[Results], facts: Sequence[str], labels: Mapping[str, str] | None
) -> Iterator[Row]:
    yield ["N", *(numbers.count(fit.nobs) for fit in fits)]
    yield ["Share selected (tau)", *(Numeric(f"{fit.tau:g}") for fit in fits)]
    rows = {name: [fit.facts.get(name, "") for fit in fits] for name in facts}
    rows["Standard errors"] = [fit.cov_type or "" for fit in fits]
    rows["Clusters"] = [wording.clusters(fit) for fit in fits]
    rows["Weights"] = [fit.design.schema.weights or "" for fit in fits]
    for name, values in {
        "Outcome": [_outcome(fit, labels) for fit in fits],
        "Normalisation": [fit.normalize for fit in fits],
    }.items():
        if len(set(values)) > 1:  # otherwise the notes say it
            rows[name] = values
    for name, values in rows.items():
        wrapped = [textwrap.wrap(value, _CELL, break_long_words=False) for value in values]
        for line in range(max(map(len, wrapped))):
            yield ["" if line else name, *("".join(cell[line : line + 1]) for cell in wrapped)]


def _precision(
    columns: Sequence[_Column], held: Mapping[Results, Comparison], digits: int, stars: bool
) -> Iterator[Row]:
    digits = max(digits, 2)
    yield ["Precision, in sample", *(numbers.fixed(c.fit.precision, digits) for c in columns)]
    if not held:
        return
    figures = [held[c.source].frame.iloc[0 if c.fit is c.source else -1] for c in columns]
    yield ["Precision, held out", *(numbers.fixed(row["precision"], digits) for row in figures)]
    gaps = []
    for row in figures:
        gap, *limits = (numbers.fixed(row[f"difference{end}"], digits) for end in _ENDS)
        gaps.append(
            [Numeric(gap + numbers.stars(row["pvalue"]) * stars), *limits]
            if limits[0]
            else [""] * 3
        )
    if any(map(any, gaps)):
        yield from zip(
            ("Gain over the logit", "95% interval, from", "95% interval, to"), *gaps, strict=True
        )


def _outcome(fit: Results, labels: Mapping[str, str] | None) -> str:
    return (labels or {}).get(fit.design.schema.outcome) or wording.outcome(fit)


def _notes(
    fits: Sequence[Results],
    held: Mapping[Results, Comparison],
    labels: Mapping[str, str] | None,
    standardize: bool,
    stars: bool,
) -> Iterator[str]:
    if len(outcomes := {_outcome(fit, labels) for fit in fits}) == 1:
        yield f"Outcome: {outcomes.pop()}."
    yield "Standard errors in parentheses."
    if len(scales := {wording.scale(fit) for fit in fits}) == 1:
        yield f"In each column {scales.pop()}."
    if standardize:
        yield "Each coefficient is then multiplied by its variable's standard deviation."
    for comparison in held.values():
        yield f"Held-out precision is from {comparison.source}."
        if len(comparison.frame) > 1:
            yield "The gain is over a logit on the same variables and rows."
        yield from comparison.notes
    for position, fit in enumerate(fits, 1):
        if not fit.cov_type:
            yield f"({position}) has no coefficients."
        if reason := wording.withheld(fit):
            yield f"({position}): {reason}"
        elif not fit.converged:
            yield f"({position}) did not converge."
    if stars:
        levels = enumerate(numbers.STAR_LEVELS, 1)
        yield ", ".join(f"{'*' * rank} p < {level:g}" for rank, level in levels) + "."
