"""The lines of a table, each with a cell for every column and the numbers behind them."""

import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from tdisc.comparison import Comparison, words
from tdisc.errors import TdiscError
from tdisc.report.blocks import Numeric, Row
from tdisc.report.numbers import alike, count, fixed, stars
from tdisc.results import interpretation, terms
from tdisc.results.estimates import estimates, has_estimates
from tdisc.results.results import Results
from tdisc.tables.columns import Columns

NOT_ESTIMABLE = "n.e."
SCORE_SD = " (score sd)"

_SMALL, _LARGE = 0.01, 1e4  # beyond these, a figure takes more room than the usual one
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LAST = {"95% interval, from": 2, "95% interval, to": 3, "Gain over random": 4}


@dataclass(frozen=True)
class Line:
    """`beneath` holds the standard errors, if any, and `figures` the numbers by statistic."""

    name: str
    cells: Sequence[str]
    figures: Mapping[str, Sequence[float]] = field(default_factory=dict)
    beneath: Sequence[str] = ()

    def rows(self, positions: Sequence[int | None]) -> Iterator[Row]:
        """As printed, with these columns."""
        for name, cells in ((self.name or " ", self.cells), ("", self.beneath)):
            if cells:
                yield [name, *("" if i is None else cells[i] for i in positions)]


@dataclass(frozen=True)
class Style:
    """The arguments of `table` that decide how a figure is shown. `levels` are the stars'."""

    digits: int
    levels: Sequence[float]
    labels: Mapping[str, str]
    standardize: bool
    margeff: bool


def coefficients(
    fits: Sequence[Results], known: terms.Terms, keys: Sequence[str], style: Style
) -> Iterator[Line]:
    own = [_estimates(fit, style, keys) for fit in fits]
    for key in keys:
        found = [rows.get(key) for rows in own]
        cells, beneath = zip(*(_cells(row, style) for row in found), strict=True)
        figures = {
            name: [getattr(row, source, math.nan) for row in found]
            for name, source in {"coef": "coef", "std err": "error", "p": "p"}.items()
        }
        yield Line(terms.label(known.names[key], style.labels), cells, figures, beneath)


def _estimates(fit: Results, style: Style, shown: Sequence[str]) -> dict[str, Any]:
    if not fit.cov_type:
        return {}
    keys, usable = terms.keys(fit), has_estimates(fit)
    frame = estimates(
        fit, standardize=style.standardize, margeff=style.margeff and usable, shown=shown
    )
    if not usable:
        frame["coef"] = math.nan
    first = int(fit.normalize != "link" or style.margeff)  # then there is no intercept
    return dict(list(zip(keys, frame.itertuples(), strict=True))[first:])


def _cells(row: Any, style: Style) -> tuple[str, str]:
    if row is None or math.isnan(row.coef):
        return ("" if row is None else NOT_ESTIMABLE), ""
    coef, error = alike([row.coef, row.error], style.digits, min(style.digits - 1, 2))
    beneath = Numeric(f"({error})") if error else f"({NOT_ESTIMABLE})"
    return Numeric(coef + stars(row.p, style.levels)), "(fixed)" if row.fixed else beneath


def shortened(line: Line, style: Style) -> Line:
    """A coefficient's line for a crowded page: with `digits` + 1 digits in each figure, and any
    power of ten beside the name."""
    coefs, errors, pvalues = (line.figures[name] for name in ("coef", "std err", "p"))
    sizes = np.fmax(np.abs(coefs), errors)
    known = sizes[sizes > 0]
    if not len(known):
        return line
    power = 3 * math.floor(math.log10(known.max()) / 3)
    awkward = known.min() < _SMALL or known.max() >= _LARGE
    power *= bool(awkward and known.min() >= _SMALL * 10.0**power)
    cells, beneath = list(line.cells), list(line.beneath)
    for i in np.flatnonzero(sizes >= _SMALL * 10.0**power).tolist():
        decimals = max(style.digits - max(math.floor(math.log10(sizes[i])) - power, 0), 0)
        coef, error = (fixed(value / 10.0**power, decimals) for value in (coefs[i], errors[i]))
        if error and not float(error):  # rounding must not make an estimate look exact
            error = alike([errors[i] / 10.0**power], 0, 1)[0]
        cells[i] = Numeric(coef + stars(pvalues[i], style.levels)) if coef else cells[i]
        beneath[i] = Numeric(f"({error})") if error else beneath[i]
    unit = f" (×10{str(power).translate(_RAISED)})" * bool(power)
    return replace(line, name=line.name + unit, cells=tuple(cells), beneath=tuple(beneath))


def values(columns: Columns, held: Sequence[Comparison], style: Style) -> list[Line]:
    """Each rule's value, and its gain. `held` has a comparison for each of the user's fits."""
    width = len(columns.fits)
    lines: dict[str, tuple[list[str], list[float], list[float]]] = {}
    for position, fit in enumerate(columns.fits):
        source = columns.sources(position)[0]
        for name, value, p in _figures(fit, held[source] if held else None, source == position):
            cells, figures, pvalues = lines.setdefault(
                name, ([""] * width, [math.nan] * width, [math.nan] * width)
            )
            cells[position] = Numeric(_amount(value, fit, style) + stars(p, style.levels))
            figures[position], pvalues[position] = value, p
    found = [
        Line(name, cells, {"value": figures} | ({} if all(map(math.isnan, p)) else {"p": p}))
        for name, (cells, figures, p) in lines.items()
        if any(cells)
    ]
    # Where the fits differ in kind, the interval must still follow the last of their gains.
    return sorted(found, key=lambda line: _LAST.get(line.name, line.name.startswith("Gain")))


def _figures(
    fit: Results, held: Comparison | None, own: bool
) -> Iterator[tuple[str, float, float]]:
    """A name, a figure and its p-value. `own` is False for a baseline, whose `held` is a rule's."""
    measure = words.opening(words.measure(fit.design.schema))
    yield f"{measure}, in sample", fit.value, math.nan
    if held is None:
        return
    row = held.models.iloc[0 if own else -1]
    yield f"{measure}, held out", row["value"], math.nan
    if own and len(held.models) > 1:
        yield f"Gain over {held.baseline}", row["difference"], row["pvalue"]
        yield "95% interval, from", row["difference_lower"], math.nan
        yield "95% interval, to", row["difference_upper"], math.nan
    if own and fit.design.schema.treatment:
        yield "Average effect", held.overall, math.nan
        yield "Gain over random", row["excess"], row["excess_pvalue"]


def _amount(value: float, fit: Results, style: Style) -> Numeric:
    """With the decimals that suit the size of the fit's own value."""
    digits, size = max(style.digits, 2), abs(fit.value)
    if fit.design.sample.binary or not size:
        return fixed(value, digits)
    power = math.floor(math.log10(size))
    return fixed(value, max(digits - power if power > 0 else max(digits, 1 - power), 0))


def indicators(fits: Sequence[Results], groups: Mapping[str, Sequence[str]]) -> Iterator[Line]:
    """Whether each fit has any of a group's keys."""
    own = [set(terms.keys(fit)) for fit in fits]
    for name, keys in groups.items():
        yield _yes_or_no(str(name), [not found.isdisjoint(keys) for found in own])


def fixed_effects(fits: Sequence[Results], named: Mapping[str, str]) -> Iterator[Line]:
    """Whether each fit has the term, right of the bar or as dummies. A linear trend is neither."""
    own = []
    for schema in (fit.design.schema for fit in fits):
        dummies = [schema.layout.slots[columns[0]].term for columns in schema.layout.categories]
        own.append({*map(terms.plain, [*schema.absorbed, *dummies])})
    for name, term in named.items():
        yield _yes_or_no(name, [term in found for found in own])


def _yes_or_no(name: str, has: list[bool]) -> Line:
    return Line(name, ["Yes" if one else "No" for one in has], {"value": has})


def added(columns: Columns, rows: Mapping[str, Any], digits: int) -> Iterator[Line]:
    """The user's lines. A baseline takes the entry of the fits that it belongs to."""
    own, width = len(columns.own), len(columns.fits)
    for name, entries in rows.items():
        several = isinstance(entries, Iterable) and not isinstance(entries, str)
        entries = list(entries) if several else [entries] * own
        if len(entries) not in (own, width):
            raise TdiscError(
                f"add_rows[{name!r}] has {len(entries)} entries. Give one for each of the {own} "
                "fits" + f", or for each of the {width} columns" * (width > own) + "."
            )
        for position in range(len(entries), width):
            first, *others = (entries[i] for i in columns.sources(position))
            entries.append(first if all(str(one) == str(first) for one in others) else None)
        figures = [float(one) if isinstance(one, numbers.Real) else math.nan for one in entries]
        numeric = {} if all(map(math.isnan, figures)) else {"value": figures}
        yield Line(str(name), [_entry(one, digits) for one in entries], numeric)


def _entry(value: Any, digits: int) -> str:
    if pd.isna(value) is True:
        return ""
    if pd.api.types.is_float(value):
        return alike([value], digits, min(digits - 1, 2))[0]
    return Numeric(value) if pd.api.types.is_integer(value) else str(value)


def settings(fits: Sequence[Results], facts: Sequence[str], style: Style) -> Iterator[Line]:
    outcomes = [interpretation.outcome(fit.design.schema, style.labels) for fit in fits]
    if len(set(outcomes)) > 1:  # otherwise the notes say it
        yield Line("Outcome", outcomes)
    sizes, taus = [fit.nobs for fit in fits], [fit.tau for fit in fits]
    yield Line("N", [*map(count, sizes)], {"value": sizes})
    yield Line("Share selected (tau)", [Numeric(f"{tau:g}") for tau in taus], {"value": taus})
    for name in facts:  # the notes give the usual unit, which would widen every column
        cells = [fit.facts.get(name, "").removesuffix(SCORE_SD) for fit in fits]
        if any(cells):
            yield Line(name, cells)
