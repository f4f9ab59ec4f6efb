"""The summary of one fit."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from tdisc.comparison import Comparison, words
from tdisc.comparison.figures import Judge
from tdisc.comparison.printing import formatter
from tdisc.errors import TdiscError, check_share
from tdisc.methods.effects import ASSUMPTION
from tdisc.report import Report
from tdisc.report.blocks import Facts, Table
from tdisc.report.coefficients import coefficient_table, estimate_cells, limit_titles
from tdisc.report.numbers import fixed, percent
from tdisc.results import interpretation, terms
from tdisc.results.description import describe
from tdisc.results.estimates import estimates, has_estimates
from tdisc.results.protocol import Fitted


def summarize(fit: Fitted, cv: Any, keep: terms.Names, drop: terms.Names, alpha: float) -> Report:
    """The fit beside its baseline: coefficients, then the value in sample and held out."""
    check_share("alpha", alpha)
    intercept = fit.normalize == "link" and not fit.design.schema.absorbed
    known = terms.Terms.of([fit], intercept)
    if fit.cov_type:
        body = _coefficients(fit, known.arrange(keep, drop), alpha)
    else:
        body = _importance(fit, known, keep, drop)
    comparison, missing = _held_out(fit, cv, alpha)
    cautions = interpretation.cautions(fit)
    if fit.cov_type and interpretation.withheld(fit):
        cautions.append("Tests and intervals for the coefficients are left out.")
    blocks: list[Facts | Table | str] = [
        Facts(describe(fit)),
        body,
        _reading(fit),
        " ".join(cautions),
        _values(fit, comparison, alpha),
        *_effects(fit, comparison, alpha),
        missing if comparison is None else _verdict(fit, comparison),
    ]
    notes = list(dict.fromkeys(_notes(fit, comparison)))
    return Report(fit.method.title, [block for block in blocks if block], notes)


def _with_baseline(fit: Fitted) -> list[Fitted]:
    """The fit, and its baseline unless it is its own."""
    return [fit] if fit.baseline_rule is fit else [fit, fit.baseline_rule]


def _short_name(fit: Fitted) -> str:
    return {"ols": "OLS", "poisson": "Poisson"}.get(fit.method.name, fit.method.name)


def _formatter(fit: Fitted) -> Callable[[float], str]:
    """With the decimals that suit the size of the rule's value."""
    return formatter(pd.DataFrame({"value": [fit.value]}))


def _held_out(fit: Fitted, cv: Any, alpha: float) -> tuple[Comparison | None, str]:
    """The cross-validation, or why there is none."""
    if cv is None:
        return None, "Figures in sample flatter a rule. summary() tests it on unseen rows."
    try:
        return fit.cross_validate(cv, alpha), ""
    except TdiscError as error:
        # A sample too small for the default folds still deserves its summary.
        if not (isinstance(cv, int | str) and cv in ("auto", 5)):
            raise
        return None, f"Cross-validation is left out. {error}"


def _coefficients(fit: Fitted, keys: list[str], alpha: float) -> Table:
    places = pd.Index(terms.keys(fit)).get_indexer(pd.Index(keys))
    own = estimates(fit, alpha, shown=keys).iloc[places]
    table = coefficient_table(own, alpha, fit.design.sample.groups is not None)
    other = fit.baseline_rule
    if other is fit or not has_estimates(other):
        return table
    beside = dict(zip(terms.keys(other), estimates(other, shown=()).itertuples(), strict=True))
    rows = [
        [*row, *(estimate_cells(beside[key], "n.e.") if key in beside else ["", ""])]
        for key, row in zip(keys, table.rows, strict=True)
    ]
    name = _short_name(other)
    return Table([[*table.header[0], f"{name} coef", f"{name} s.e."]], [rows])


def _importance(fit: Fitted, known: terms.Terms, keep: terms.Names, drop: terms.Names) -> Table:
    own, other = fit.importance(), fit.baseline_rule.importance()["importance"]
    show = _formatter(fit)
    shown = set(known.arrange(keep or list(fit.design.schema.terms), drop))
    rows = [
        [term, show(lost), fixed(share, 3), show(other[term])]
        for term, lost, share in own[["importance", "share"]].itertuples()
        if shown.intersection(known.pick("keep", term))
    ]
    header = ["", "importance", "share", f"{_short_name(fit.baseline_rule)} importance"]
    return Table([header], [rows])


def _reading(fit: Fitted) -> str:
    """How to read the table above."""
    if not fit.cov_type:
        name, unit = words.measure(fit.design.schema), interpretation.score_unit(fit)
        score = f" The score estimates {unit}." if unit else ""
        return f"Importance is the {name} lost, in sample, when the term is shuffled.{score}"
    scale, near = interpretation.scale(fit), interpretation.at_boundary(fit)
    text = f"Coefficients are {scale}" + ", near the boundary of the selected group" * near + "."
    other = fit.baseline_rule
    if other is fit or not has_estimates(other):
        return text
    name, theirs = words.baseline(other.method.name), interpretation.scale(other)
    if theirs != scale:
        return f"{text} Those of {name} are {theirs}."
    return text + f" Those of {name} hold for all rows." * near


def _values(fit: Fitted, comparison: Comparison | None, alpha: float) -> Table:
    """A row for each rule, their difference, and for an amount or an effect all the rows' mean."""
    fits, sample, schema = _with_baseline(fit), fit.design.sample, fit.design.schema
    if comparison is None:
        lifts = {} if schema.treatment else {"lift": [one.lift for one in fits]}
        held = pd.DataFrame(lifts, range(len(fits)))
    else:
        held = comparison.models
    rows = [
        (one.method.name, figures | {"in sample": one.value})
        for one, figures in zip(fits, held.to_dict("index").values(), strict=True)
    ]
    if len(fits) > 1:
        gaps = {"value": "difference", "lower": "difference_lower", "upper": "difference_upper"}
        gap = {k: rows[0][1].get(v) for k, v in (gaps | {"auc": "auc_difference"}).items()}
        rows.append(("difference", gap | {"in sample": fit.value - fits[1].value}))
    if not sample.binary:
        overall = {"in sample": fit._coefficients.candidate.sample.rate}
        if comparison is not None:
            limits = _overall(fit, comparison, alpha)
            overall |= zip(("value", "lower", "upper"), limits, strict=True)
        rows.append(("all rows", overall))
    show = fixed if sample.binary else _formatter(fit)
    lower, upper = limit_titles(alpha)
    titles = {"value": "cross-validated", "lower": lower, "upper": upper, "auc": "AUC"}
    columns = [name for name in ("value", "lower", "upper", "lift", "auc") if name in held]

    def cell(figures: dict[Any, Any], name: str) -> str:
        if figures.get(name) is None:
            return ""
        return fixed(figures[name], 2) if name == "lift" else show(figures[name])

    columns.insert(0, "in sample")
    title = f"{words.opening(words.measure(schema))} in top {percent(fit.tau)}"
    header = [title, *(titles.get(name, name) for name in columns)]
    return Table([header], [[[k, *(cell(row, name) for name in columns)] for k, row in rows]])


def _overall(fit: Fitted, comparison: Comparison | None, alpha: float) -> tuple[float, ...]:
    """The mean gain of all rows, and its limits."""
    if comparison is not None:
        return comparison.overall, comparison.overall_lower, comparison.overall_upper
    mean = Judge.of(fit.design.sample).overall
    return mean.value, *mean.interval(alpha)


def _effects(fit: Fitted, comparison: Comparison | None, alpha: float) -> Iterator[str]:
    """What a treatment does, on average and in the selected group."""
    schema = fit.design.schema
    if schema.treatment is None:
        return
    show = _formatter(fit)

    def stated(value: float, lower: float, upper: float) -> str:
        limits = f" ({percent(1 - alpha)} interval {show(lower)} to {show(upper)})"
        return show(value) + limits * bool(show(lower))

    effect = "effect" + " per unit of cost" * bool(schema.cost)
    text = f"The average {effect} is {stated(*_overall(fit, comparison, alpha))}."
    if comparison is not None:
        own = stated(comparison.value, comparison.lower, comparison.upper)
        text += f" In the selected group, on held-out rows, it is {own}."
    yield text
    if schema.propensity is None:
        yield ASSUMPTION


def _verdict(fit: Fitted, comparison: Comparison) -> str:
    subject, said = "Verdict: on held-out rows, the rule", []
    if not fit.design.sample.binary:
        said, subject = [comparison.verdict_on_chance(subject=subject)], "It"
    if fit.baseline_rule is not fit:
        said.append(comparison.verdict(subject=subject))
    beats_random = comparison.excess > 0 and comparison.excess_pvalue < comparison.alpha
    if not fit.design.sample.binary and beats_random and fit._coefficients.no_better_than_chance:
        said.append(
            "The test against chance is a separate test, and does not confirm the gain over "
            "selecting at random, so take the evidence as weak."
        )
    return " ".join(said)


def _notes(fit: Fitted, comparison: Comparison | None) -> Iterator[str]:
    other = fit.baseline_rule
    if comparison is not None:
        paired = " The interval for the difference is paired." * (other is not fit)
        yield comparison.procedure + paired
        yield from comparison.notes
    if fit.design.schema.treatment:
        yield "Effects are means of cross-fitted doubly robust (AIPW) scores."
    yield from fit.notes
    if other is fit:
        return
    name = words.baseline(other.method.name)
    if not has_estimates(other):
        reason = "separation" if other.estimate.doubt else "it did not converge"
        yield f"{words.opening(name)} has no finite estimate ({reason}), but still ranks the rows."
    elif fit.cov_type:
        if other.cov_type != fit.cov_type:
            yield f"Standard errors of {name}: {interpretation.variance(other)}."
        theirs = (note for note in other._coefficients.notes() if note not in fit.notes)
        yield from (f"For {name}: {note}" for note in theirs)
