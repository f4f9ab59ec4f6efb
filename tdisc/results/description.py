"""The head of a summary: the data, the problem and the method."""

import math
from collections.abc import Iterator

from tdisc.comparison.words import measure
from tdisc.report.numbers import count, number, p_value, percent
from tdisc.results import interpretation, terms
from tdisc.results.protocol import Fitted

Fact = tuple[str, str]


def describe(fit: Fitted) -> dict[str, str]:
    """Labelled figures, in the order in which they are printed."""
    schema = fit.design.schema
    meaning = interpretation.definition(schema, fit.tau)
    goal = f"precision, {meaning}" if measure(schema) == "precision" else meaning
    head = [("Formula", schema.formula), ("Judged by", goal)]
    return dict([*head, *_outcome(fit), *_treatment(fit), *_rows(fit), *_rule(fit), *_errors(fit)])


def _outcome(fit: Fitted) -> Iterator[Fact]:
    schema, sample = fit.design.schema, fit.design.sample
    plain = schema.treatment is None  # then the gain is the outcome
    mean = sample.rate if plain else sample.w @ sample.y / sample.n
    weighted = " weighted" * bool(schema.weights)
    yield "Outcome", schema.outcome
    if schema.kind == "amount":
        yield "Mean outcome", number(mean) + weighted
    else:
        yield "Positive label", str(schema.positive)
        positives = fit._coefficients.totals.positives
        yield "Positives", f"{count(positives)} ({percent(mean)}{weighted})"
    if schema.cost:
        yield "Cost", schema.cost


def _treatment(fit: Fitted) -> Iterator[Fact]:
    schema, assignment = fit.design.schema, fit.design.sample.assignment
    if assignment is None:
        return
    yield "Treatment", f"{schema.treatment} = {schema.treated}"
    yield "Treated", f"{count(assignment.treated.sum())} ({percent(assignment.treated.mean())})"
    known = f"{schema.propensity:g}" if isinstance(schema.propensity, float) else schema.propensity
    yield "Propensity", "estimated" if known is None else f"{known} (known)"
    controls = schema.controls or "the regressors"
    yield "Controls", "none" if controls == "1" else controls


def _rows(fit: Fitted) -> Iterator[Fact]:
    design, schema = fit.design, fit.design.schema
    yield "Rows used", count(fit.nobs)
    reasons = ", ".join(f"{rows:,} ({why})" for why, rows in design.dropped.items() if rows)
    yield "Rows dropped", reasons or "0"
    if design.dropped_columns:
        listed, more = design.dropped_columns[:10], len(design.dropped_columns) - 10
        names = ", ".join(listed) + f" and {more:,} more" * (more > 0)
        yield "Columns dropped", f"{names} (constant or collinear)"
    optional = {
        "Weights": schema.weights,
        "Frequency weights": schema.freq_weights,
        "Clusters": interpretation.clusters(fit),
        "Fixed effects": ", ".join(map(terms.plain, schema.absorbed)),
    }
    yield from ((label, value) for label, value in optional.items() if value)


def _rule(fit: Fitted) -> Iterator[Fact]:
    share = "Share of cost" if fit.design.schema.cost else "Share to select"
    yield f"{share} (tau)", f"{fit.tau:g}"
    yield "Threshold", number(fit.threshold)
    if fit.tie_share < 1:
        tied = fit._coefficients.totals.tied
        yield "Tied at the threshold", f"{count(tied)} rows, {percent(fit.tie_share)} by lottery"
    yield "Method", fit.method.name
    yield from fit.facts.items()
    yield "Converged", "yes" if fit.converged else "no"
    if fit.normalize != "link":
        yield "Normalisation", fit.normalize


def _errors(fit: Fitted) -> Iterator[Fact]:
    if fit.cov_type:
        yield "Standard errors", interpretation.variance(fit)
    pvalue = fit._coefficients.chance_pvalue
    yield "Test against chance", "too few clusters" if math.isnan(pvalue) else p_value(pvalue)
