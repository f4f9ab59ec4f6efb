"""How well the scores rank the rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from tdisc.comparison.gains import running_totals
from tdisc.comparison.path import DEFAULT_SHARES, curve
from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, check_count, check_share
from tdisc.numerics.arrays import Array
from tdisc.plots import style
from tdisc.results.results import Results

_CURVE_POINTS = 2000


def precision(
    results: Results,
    newdata: Any = None,
    *,
    taus: Iterable[float] | None = None,
    cv: Any = "auto",
    ax: Axes | None = None,
) -> Axes:
    """Held-out precision against the share selected, with a pointwise 95% band.

    Without `newdata`, the rule is refitted and cross-validated at each share, as in
    `Results.path`. With it, the fitted rule is cut at each share of those rows.
    """
    return _against_tau("precision", results, newdata, taus, cv, ax)


def lift(
    results: Results,
    newdata: Any = None,
    *,
    taus: Iterable[float] | None = None,
    cv: Any = "auto",
    ax: Axes | None = None,
) -> Axes:
    """As `precision`, over the share of positives among all rows."""
    return _against_tau("lift", results, newdata, taus, cv, ax)


def _against_tau(
    measure: str,
    results: Results,
    newdata: Any,
    taus: Iterable[float] | None,
    cv: Any,
    ax: Axes | None,
) -> Axes:
    sample, _ = style.rows_of(results, newdata)
    if taus is None:
        taus = {results.tau, *(tau for tau in DEFAULT_SHARES if tau * sample.n >= 5)}
    shares = list(taus)
    for tau in shares:
        check_share("tau", tau)
    if not shares:
        raise TdiscError("taus is empty. Pass some shares, such as [0.1, 0.2].")
    shares = sorted(set(shares))
    path = results.path(shares, cv) if newdata is None else curve(results, newdata, shares)
    ax = style.axes(ax)
    for (_, line), prefix in zip(style.with_logit(results), ("", "logit_"), strict=False):
        ax.plot(shares, path[prefix + measure], marker="" if prefix else "o", markersize=4, **line)
    limits = ["lower", "upper"] if measure == "precision" else ["lift_lower", "lift_upper"]
    ax.fill_between(shares, path[limits[0]], path[limits[1]], label="95% band", **style.BAND)
    ax.axhline(sample.rate if measure == "precision" else 1, label="at random", **style.GUIDE)
    where = "cross-validated" if newdata is None else "held out"
    ax.set(xlabel="Share selected (tau)", ylabel=f"{measure.capitalize()}, {where}")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False)
    return ax


def _totals(results: Results, sample: Sample) -> tuple[Array, Array]:
    return running_totals(sample.y, style.scores_of(results, sample), sample.w)[1:]


def _thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """A rising curve from (0, 0) to (1, 1), without the corners that no eye could see."""
    cell = np.floor((x + y) * _CURVE_POINTS / 2)
    moves = np.diff(cell) > 0
    kept = np.r_[True, moves] | np.r_[moves, True]
    return x[kept], y[kept]


def gains(results: Results, newdata: Any = None, *, ax: Axes | None = None) -> Axes:
    """The share of all positives reached against the share of rows selected."""
    sample, where = style.rows_of(results, newdata)
    curves = [(_totals(fit, sample), line) for fit, line in style.with_logit(results)]
    ax = style.axes(ax)
    for (rows, positives), line in curves:
        ax.plot(*_thinned(rows / rows[-1], positives / positives[-1]), **line)
    ax.plot([0, 1], [0, 1], label="at random", **style.GUIDE)
    ax.plot([0, sample.rate, 1], [0, 1, 1], color=style.PALE, linewidth=0.9, label="perfect")
    ax.axvline(results.tau, color="0.4", linewidth=0.7, linestyle="-.", label="tau")
    ax.set(xlabel="Share of rows selected", ylabel=f"Share of positives reached, {where}")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="lower right")
    return ax


def roc(results: Results, newdata: Any = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve, with a mark where the top tau ends."""
    sample, where = style.rows_of(results, newdata)
    curves = [(_totals(fit, sample), line) for fit, line in style.with_logit(results)]
    ax = style.axes(ax, (4.8, 4.6))
    for (rows, positives), line in curves:
        false, true = (rows - positives) / (rows - positives)[-1], positives / positives[-1]
        name = f"{line.pop('label')} (AUC {np.trapezoid(true, false):.3f})"
        ax.plot(*_thinned(false, true), label=name, **line)
        cut = [np.interp(results.tau * rows[-1], rows, rate) for rate in (false, true)]
        fill = line["color"] if line["linestyle"] == "-" else "white"
        ax.plot(*cut, "o", color=line["color"], markerfacecolor=fill)
    ax.plot([0, 1], [0, 1], **style.GUIDE)
    ax.set(xlabel="False positive rate", ylabel=f"True positive rate, {where}")
    ax.legend(frameon=False, loc="lower right", title="Marks: the top tau")
    return ax


def scores(
    results: Results, newdata: Any = None, *, bins: int = 40, ax: Axes | None = None
) -> Axes:
    """Each class's distribution of the score, and the threshold.

    The end bins also hold the few scores beyond them, so a wild row cannot flatten the picture.
    """
    sample, where = style.rows_of(results, newdata)
    check_count("bins", bins)
    score = style.scores_of(results, sample)
    score = np.clip(score, *style.span(score))
    edges = np.histogram_bin_edges(score, bins).tolist()
    ax = style.axes(ax)
    looks: list[tuple[int, dict[str, Any]]] = [
        (0, {"label": "negatives", "fill": True, "color": style.PALE}),
        (1, {"label": "positives", "hatch": "///", "color": style.INK, "linewidth": 1.5}),
    ]
    for outcome, look in looks:
        if (members := sample.y == outcome).any():
            heights = np.histogram(score[members], edges, weights=sample.w[members], density=True)
            ax.stairs(heights[0], edges, **look)
    ax.axvline(results.threshold, color="black", linestyle="-.", linewidth=1.2, label="threshold")
    ax.set(xlabel=f"Score, {where}", ylabel="Density within the class")
    ax.legend(frameon=False)
    return ax
