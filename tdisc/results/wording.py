"""What summaries, tables and figures say about a fit, and when they withhold its tests."""

from tdisc.results.protocol import Fitted

LEVEL = 0.05

_SCALES = {
    "link": "the score is in log odds",
    "sd": "the score has standard deviation 1",
    "unit": "the coefficients have length 1",
    "pooled": "the score's two class variances sum to 1",
}


def scale(results: Fitted) -> str:
    """The normalisation, as a clause."""
    if results._coefficients.scale.position is None:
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
    return results.estimate.doubt or results._coefficients.unidentified
