"""Figures for a fitted rule. Each takes `ax=` and returns the matplotlib Axes.

The rule is always a thick solid line or a filled mark, and its baseline a thin dashed line or a
hollow one, so that every figure reads in greyscale.
"""

from tdisc.core.extras import needs

with needs("matplotlib", "plot"):
    import matplotlib  # noqa: F401

from tdisc.plots.estimates import bandwidth, coefficients, u_function
from tdisc.plots.geometry import boundary, criterion
from tdisc.plots.monitoring import monitor
from tdisc.plots.ranking import gains, roc, scores
from tdisc.plots.shares import best_tau, lift, precision, qini, toc

__all__ = [
    "bandwidth",
    "best_tau",
    "boundary",
    "coefficients",
    "criterion",
    "gains",
    "lift",
    "monitor",
    "precision",
    "qini",
    "roc",
    "scores",
    "toc",
    "u_function",
]
