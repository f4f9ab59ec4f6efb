"""How to read a fit: its outcome, its scale, its variance, and what limits its tests."""

import math
from collections.abc import Mapping

from tdisc.comparison.words import measure
from tdisc.design import Schema
from tdisc.report.numbers import percent
from tdisc.results.protocol import Fitted

Labels = Mapping[str, str] | None

_SIZES = {
    "sd": "the score has standard deviation 1",
    "unit": "they have length 1",
    "pooled": "the score's two class variances sum to 1",
}


def outcome(schema: Schema, labels: Labels = None) -> str:
    """The amount, or the event that counts as a positive."""
    event = "" if schema.kind == "amount" else f" = {schema.positive}"
    return str((labels or {}).get(schema.outcome) or schema.outcome + event)


def gain(schema: Schema, labels: Labels = None) -> str:
    """What a regression on this fit's rows predicts, as a noun."""
    names, noun = labels or {}, outcome(schema, labels)
    if schema.kind == "binary":
        noun = f"the probability of {noun}"
    if schema.treatment is not None:
        noun = f"the effect of {names.get(schema.treatment, schema.treatment)} on {noun}"
    if schema.cost is not None:
        noun += f" per unit of {names.get(schema.cost, schema.cost)}"
    return noun


def definition(schema: Schema, tau: float | None = None, labels: Labels = None) -> str:
    """What the rule's value measures, as a noun."""
    top = "the selected rows" if tau is None else f"the top {percent(tau)}"
    if measure(schema) == "precision":
        return f"the share of {top} with {outcome(schema, labels)}"
    if schema.cost is not None and tau is not None:
        top = f"the best rows that take {percent(tau)} of all {schema.cost}"
    averaged = schema.kind == "amount" and schema.treatment is None and schema.cost is None
    return f"{'the mean of ' * averaged}{gain(schema, labels)} in {top}"


def score_unit(fit: Fitted, labels: Labels = None) -> str | None:
    """What the score measures, as a noun; None on a scale that has no unit."""
    if fit.normalize != "link":
        return None
    schema, name = fit.design.schema, fit.method.name
    if name == "probit":
        return f"the probit index of {outcome(schema, labels)}"
    if name == "poisson":
        mean = "expected " * (schema.kind == "amount")
        return f"the log of {mean}{gain(schema, labels)}"
    if fit.design.sample.binary and name != "ols":
        return f"the log odds of {outcome(schema, labels)}"
    return gain(schema, labels)


def at_boundary(fit: Fitted) -> bool:
    """Whether the scale holds near the boundary of the selected group, not over all rows."""
    return fit.normalize == "link" and fit.estimate.boundary_share(fit.tau) is not None


def scale(fit: Fitted, labels: Labels = None) -> str:
    """What the coefficients are, to follow the words "Coefficients are"."""
    if unit := score_unit(fit, labels):
        return f"changes in {unit}" + " (log points)" * (fit.method.name == "poisson")
    named = fit._coefficients.scale.position is not None
    size = f"that of {fit.normalize} is +1 or -1" if named else _SIZES[fit.normalize]
    return f"scaled so that {size}"


def variance(fit: Fitted) -> str:
    """The formula behind the standard errors."""
    return fit._coefficients.formula


def clusters(fit: Fitted) -> str:
    """Each clustering's column and size; empty if there are none."""
    pairs = zip(fit.design.schema.groups, fit._coefficients.totals.clusters, strict=True)
    return " and ".join(f"{name} ({count:,})" for name, count in pairs)


def withheld(fit: Fitted) -> str | None:
    """Why no test or interval may be printed for the coefficients, if so."""
    return fit.estimate.doubt or fit._coefficients.unidentified


def against_chance(fit: Fitted) -> str | None:
    """What to say if the rule has not been shown to beat chance."""
    if math.isnan(fit._coefficients.chance_pvalue):
        return f"There are too few clusters to test against chance: {clusters(fit)}."
    return fit._coefficients.no_better_than_chance


def cautions(fit: Fitted) -> list[str]:
    """The sentences that a reader must not miss."""
    said = [withheld(fit), against_chance(fit)]
    if not (fit.converged or fit.estimate.doubt):
        said.append("The fit did not converge. Treat its results with care.")
    return list(dict.fromkeys(filter(None, said)))
