"""How well the scores rank the rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from tdisc.comparison.gains import running_totals
from tdisc.comparison.protocols import FittedRule
from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, check_count
from tdisc.numerics.arrays import Array
from tdisc.plots import style
from tdisc.results import interpretation
from tdisc.results.results import Results
from tdisc.rule import Rule

_CURVE_POINTS = 2000


def gains(results: Results | Rule, newdata: Any = None, *, ax: Axes | None = None) -> Axes:
    """The share of all positives, or of the total amount, against the share selected.

    For a treatment, or a total that is not positive, it shows the sum so far per row instead.

    Args:
        results: A fit, or with `newdata` a `Rule`.
        newdata: A frame with the outcome; by default the fitted rows.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.gains(res)
    """
    rule, (sample, where) = style.rule_for(results, newdata), style.rows_of(results, newdata)
    schema, curves = rule.schema, _totals(rule, sample)
    shares = schema.treatment is None and sample.rate > 0
    unit = sample.n * (sample.rate if shares else 1)
    ax = style.axes(ax)
    for rows, found, line in curves:
        ax.plot(*_thinned(rows / sample.n, found / unit), **line)
    ax.plot([0, 1], [0, sample.n * sample.rate / unit], label="at random", **style.GUIDE)
    if schema.treatment is None:  # nobody's own effect is observed
        _, rows, found = running_totals(sample.gain, sample.gain, sample.w)
        best = _thinned(rows / sample.n, found / unit)
        ax.plot(*best, color=style.PALE, linewidth=0.9, label="perfect")
    ax.axvline(rule.tau, color="0.4", linewidth=0.7, linestyle="-.", label="tau")
    if shares:
        title = f"Share of {'positives' if schema.kind == 'binary' else 'the total'} reached"
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        per = "unit of cost" if schema.cost else "row"
        title = f"Cumulative {'effect' if schema.treatment else 'amount'} per {per}"
    ax.set(xlabel=f"Share of {style.budget(schema)} selected", ylabel=f"{title}, {where}")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="lower right" if sample.rate > 0 else "lower left")
    return ax


def roc(results: Results | Rule, newdata: Any = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve of a plain yes or no, with a mark where the top tau ends.

    Args:
        results: A fit, or with `newdata` a `Rule`.
        newdata: A frame with the outcome; by default the fitted rows.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.roc(res)
    """
    rule, (sample, where) = style.rule_for(results, newdata), style.rows_of(results, newdata)
    if not sample.binary:
        raise TdiscError(
            "An ROC curve needs a plain yes or no, and this rule was fitted to an amount, a cost "
            "or a treatment. Use plots.gains, plots.toc or plots.qini."
        )
    curves = _totals(rule, sample)
    ax = style.axes(ax, (4.8, 4.6))
    for rows, positives, line in curves:
        false, true = (rows - positives) / (rows - positives)[-1], positives / positives[-1]
        name = f"{line.pop('label')} (AUC {np.trapezoid(true, false):.3f})"
        ax.plot(*_thinned(false, true), label=name, **line)
        cut = [np.interp(rule.tau * rows[-1], rows, rate) for rate in (false, true)]
        fill = line["color"] if line["linestyle"] == "-" else "white"
        ax.plot(*cut, "o", color=line["color"], markerfacecolor=fill)
    ax.plot([0, 1], [0, 1], **style.GUIDE)
    ax.set(xlabel="False positive rate", ylabel=f"True positive rate, {where}")
    ax.legend(frameon=False, loc="lower right", title="Marks: the top tau")
    return ax


def scores(
    results: Results | Rule, newdata: Any = None, *, bins: int = 40, ax: Axes | None = None
) -> Axes:
    """The distribution of the score, and the threshold.

    It is drawn for each class; for the largest amounts and the other rows; or for each arm.

    Args:
        results: A fit, or with `newdata` a `Rule`.
        newdata: A frame with the outcome; by default the fitted rows.
        bins: How many. The end bins also hold the few scores far beyond them.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.scores(res)
    """
    rule, (sample, where) = style.rule_for(results, newdata), style.rows_of(results, newdata)
    check_count("bins", bins)
    score = rule._score(sample.x)
    score = np.clip(score, *style.span(score))
    edges = np.histogram_bin_edges(score, bins).tolist()
    marked, names = style.classes(rule.schema, sample, rule.tau)
    ax = style.axes(ax)
    looks: list[dict[str, Any]] = [
        {"fill": True, "color": style.PALE},
        {"hatch": "///", "color": style.INK, "linewidth": 1.5},
    ]
    for members, name, look in zip((~marked, marked), names, looks, strict=True):
        if members.any():
            heights = np.histogram(score[members], edges, weights=sample.w[members], density=True)
            ax.stairs(heights[0], edges, label=name, **look)
    ax.axvline(rule.threshold, color="black", linestyle="-.", linewidth=1.2, label="threshold")
    unit = interpretation.score_unit(results) if isinstance(results, Results) else None
    ax.set_xlabel(f"Score, {where}" + (f": {style.literal(unit)}" if unit else ""))
    ax.set_ylabel("Density within the group")
    ax.legend(frameon=False)
    return ax


def _totals(rule: FittedRule, sample: Sample) -> list[tuple[Any, ...]]:
    """For the rule and its baseline: the weight and the gain so far, and the line's keywords."""
    return [
        (*running_totals(sample.gain, one._score(sample.x), sample.w)[1:], line)
        for one, line in style.lines(rule)
    ]


def _thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """A curve over 0 to 1, without the corners that no eye could see."""
    cells = np.floor(np.array([x, y / (np.ptp(y) or 1)]) * _CURVE_POINTS / 2)
    moves = np.diff(cells).any(axis=0)
    kept = np.r_[True, moves] | np.r_[moves, True]
    return x[kept], y[kept]
