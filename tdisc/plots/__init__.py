"""Figures for a fitted rule. Each takes `ax=` and returns the matplotlib Axes.

The rule is always a thick solid line or a filled mark, and the logit a thin dashed line or a
hollow one, so that every figure reads in greyscale.
"""

from tdisc.core.extras import needs

with needs("matplotlib", "plot"):
    import matplotlib  # noqa: F401

from tdisc.plots.estimates import bandwidth, coefficients, u_function
from tdisc.plots.geometry import boundary, criterion
from tdisc.plots.ranking import gains, lift, precision, roc, scores

__all__ = [
    "bandwidth",
    "boundary",
    "coefficients",
    "criterion",
    "gains",
    "lift",
    "precision",
    "roc",
    "scores",
    "u_function",
]
