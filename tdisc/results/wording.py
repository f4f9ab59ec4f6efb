"""What summaries, tables and figures say about a fit, and when they withhold its tests."""

from tdisc.comparison.contest import Comparison
from tdisc.report.numbers import fixed, p_value
from tdisc.results.protocol import Fitted

LEVEL = 0.05

_SCALES = {
    "sd": "the score has standard deviation 1",
    "unit": "the coefficients have length 1",
    "pooled": "the score's two class variances sum to 1",
}


def scale(results: Fitted) -> str:
    """The normalisation, as a clause."""
    if results._coefficients.normalization.position is None:
        return _SCALES[results.normalize]
    return f"the coefficient of {results.normalize} is +1 or -1"


def outcome(results: Fitted) -> str:
    """The event that the rule looks for."""
    return f"{results.design.schema.outcome} = {results.design.schema.positive}"


def clusters(results: Fitted) -> str:
    """The clusters' column and number; empty if there are none."""
    groups = results.design.sample.groups
    return "" if groups is None else f"{results.design.schema.groups[0]} ({groups.max() + 1:,})"


def withheld(results: Fitted) -> str | None:
    """Why no test or interval may be printed for the coefficients, if so."""
    if results.estimate.doubt:
        return results.estimate.doubt
    if (chance := results._coefficients.chance_pvalue) > LEVEL:
        return (
            f"The rule is no better than chance ({p_value(chance)}), so the data "
            "do not identify its direction and standard errors mean little."
        )
    return None


def source(comparison: Comparison) -> str:
    """Where the held-out figures come from."""
    if comparison.folds is None:
        return "a test set"
    return (
        "one held-out split"
        if comparison.folds == 1
        else f"{comparison.folds}-fold cross-validation"
    )


def verdict(comparison: Comparison, name: str, subject: str) -> str:
    """One sentence on whether the model in row `name` beats the logit."""
    row = comparison.frame.loc[name].to_dict()
    evidence = f"({fixed(row['difference'], sign='+')} in precision, {p_value(row['pvalue'])})"
    if row["pvalue"] < comparison.alpha:
        side = "better" if row["difference"] > 0 else "worse"
        return f"{subject} does {side} than the logit {evidence}."
    return f"{subject} shows no clear difference from the logit {evidence}."
