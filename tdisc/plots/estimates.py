"""The coefficients, and the choices that they depend on."""

from collections.abc import Iterable, Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from tdisc.errors import TdiscError, check_positive
from tdisc.plots import style
from tdisc.report.numbers import percent
from tdisc.results import interpretation, terms
from tdisc.results.estimates import estimates, has_estimates
from tdisc.results.results import Results

_MOST_LINES = 4


def _units(standardize: bool) -> str:
    return "Coefficient per standard deviation" if standardize else "Coefficient"


def coefficients(
    results: Results,
    *,
    standardize: bool = True,
    alpha: float = 0.05,
    labels: Mapping[str, str] | None = None,
    keep: terms.Names = None,
    drop: terms.Names = None,
    ax: Axes | None = None,
) -> Axes:
    """The coefficients and their intervals, beside the baseline's.

    A rule without coefficients shows its importances. A Poisson baseline's log points cannot
    share an axis with an amount's units, so it is left out.

    Args:
        results: A fit.
        standardize: Per standard deviation of each column, so that one axis suits them all.
        alpha: One minus the intervals' level.
        labels: Names to print, as in `tdisc.table`.
        keep: The coefficients to draw, as in `tdisc.table`.
        drop: Those to leave out.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.coefficients(res)
    """
    style.check_fit(results)
    if not results.cov_type:
        lost = results.importance()["importance"]
        ax = _named_rows(ax, list(lost.index), labels)
        ax.barh(range(len(lost)), lost, height=0.6, color=style.INK)
        measure = style.measure(results.design.schema)
        ax.set_xlabel(f"{measure} lost when the term is shuffled, in sample")
        return ax
    known, unit = terms.Terms.of([results]), interpretation.score_unit(results)
    keys = known.arrange(keep, drop)
    fits = style.with_baseline(results)
    other = results.baseline_rule
    same = interpretation.score_unit(other) == unit
    if not (has_estimates(other) and (same or other.method.name == "probit")):
        del fits[1:]
    frames = [_by_key(fit, standardize, alpha).reindex(keys) for fit, _ in fits]
    ax = _named_rows(ax, [known.names[key] for key in keys], labels)
    for position, ((fit, line), frame) in enumerate(zip(fits, frames, strict=True)):
        y = np.arange(len(keys)) + 0.3 * (position - (len(fits) - 1) / 2)
        color = line["color"]
        ax.hlines(y, frame["lower"], frame["upper"], color=color, linewidth=0.8 * line["linewidth"])
        name = line["label"] + " (intervals withheld)" * bool(interpretation.withheld(fit))
        name += " (on its own scale)" * (position and not same)
        fill = "white" if position else color
        ax.plot(frame["coef"], y, "os"[position], color=color, markerfacecolor=fill, label=name)
    ax.set_xlabel(f"{_units(standardize)}, with {percent(1 - alpha)} interval")
    style.legend_below(ax, 2, f"Changes in {style.literal(unit)}" if unit else None)
    return ax


def _by_key(fit: Results, standardize: bool, alpha: float = 0.05) -> pd.DataFrame:
    return estimates(fit, alpha, standardize=standardize).set_axis(terms.keys(fit))


def _named_rows(ax: Axes | None, names: list[str], labels: Mapping[str, str] | None) -> Axes:
    ax = style.axes(ax, (6.4, 1.4 + 0.33 * len(names)))
    ax.set_yticks(range(len(names)), [style.literal(terms.label(name, labels)) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.axvline(0, **style.GUIDE)
    return ax


def bandwidth(
    results: Results,
    bandwidths: Iterable[float] | None = None,
    *,
    standardize: bool = True,
    labels: Mapping[str, str] | None = None,
    keep: terms.Names = None,
    ax: Axes | None = None,
) -> Axes:
    """The coefficients refitted at each bandwidth, with 95% intervals.

    Args:
        results: A fit.
        bandwidths: By default, from a third of the fit's own to three times it.
        standardize: Show each per standard deviation of its column.
        labels: Names to print, as in `tdisc.table`.
        keep: The coefficients to draw, as in `tdisc.table`; by default the four largest.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600))
        >>> ax = tdisc.plots.bandwidth(res, [0.5, 1])
    """
    style.check_fit(results)
    if not (results.cov_type and hasattr(results.method, "bandwidth")):
        raise TdiscError(
            f"A fit by method {results.method.name!r} has no coefficients that depend on a "
            "bandwidth. Use method='smoothed' or 'smoothed_maxscore'."
        )
    own = results.bandwidth
    grid = list(own * 3 ** np.linspace(-1, 1, 7) if bandwidths is None else bandwidths)
    for h in grid:
        check_positive("bandwidth", h)
    grid = sorted({*grid, own})
    known = terms.Terms.of([results])
    names = known.arrange(keep)
    if keep is None:
        names = list(_by_key(results, True)["coef"][names].abs().nlargest(_MOST_LINES).index)
    fits = [results if h == own else results.refit(bandwidth=h) for h in grid]
    frames = [_by_key(fit, standardize) for fit in fits]
    ax = style.axes(ax)
    lines = []
    looks = zip(names, cycle("os^Dv<P"), cycle(["-", "--", "-."]))
    for position, (name, marker, dashes) in enumerate(looks):
        rows = np.array([frame.loc[name, ["coef", "lower", "upper"]] for frame in frames], float)
        dodged = np.multiply(grid, 1.03 ** (position - (len(names) - 1) / 2))
        lines += ax.plot(dodged, rows[:, 0], marker=marker, markersize=5, linestyle=dashes)
        ax.vlines(dodged, rows[:, 1], rows[:, 2], color=lines[-1].get_color(), linewidth=0.8)
    lines.append(ax.axvline(own, **style.GUIDE))
    ax.set(xscale="log", xlabel="Bandwidth", ylabel=_units(standardize))
    ax.set_xticks(grid, [f"{h:.2g}" for h in grid])
    ax.xaxis.set_minor_locator(NullLocator())
    titles = [style.literal(terms.label(known.names[key], labels)) for key in names]
    ax.legend(lines, [*titles, "this fit"], frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def u_function(results: Results, *, ax: Axes | None = None) -> Axes:
    """The generalized AUC's U, over the density of the pairs' score differences.

    Args:
        results: A fit by `method="gauc"`.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="gauc")
        >>> ax = tdisc.plots.u_function(res)
    """
    style.check_fit(results)
    if not hasattr(results.estimate, "u_curve"):
        raise TdiscError("Only a fit by method='gauc' has a function U.")
    w, u, density = results.estimate.u_curve(results.design.sample)
    ax = style.axes(ax)
    ax.plot(w, u, label="U(w)", **style.RULE)
    # The density's height has no meaning beside U's, so it fills the Axes and needs no scale.
    heights, floor = 0.9 * density / density.max(), ax.get_xaxis_transform()
    ax.fill_between(w, heights, transform=floor, label="density of w (scaled)", **style.BAND)
    ax.axvline(0, **style.GUIDE)
    ax.set(xlabel="w: a positive's score less a negative's", ylabel="U(w)")
    style.legend_below(ax, 2)
    return ax
