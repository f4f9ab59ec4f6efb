"""The coefficients, and the choices that they depend on."""

from collections.abc import Iterable, Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from tdisc.errors import TdiscError, check_positive
from tdisc.plots import style
from tdisc.report.numbers import percent
from tdisc.results import wording
from tdisc.results.results import Results
from tdisc.results.views import estimates
from tdisc.tables import terms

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
    """The coefficients and their intervals, beside the logit's.

    They are per standard deviation of each column, so that one axis suits them all. The other
    arguments are those of `tdisc.table`. A rule without coefficients shows its importances.
    """
    style.check_fit(results)
    if not results.cov_type:
        lost = results.importance()["importance"]
        ax = _named_rows(ax, list(lost.index), labels)
        ax.barh(range(len(lost)), lost, height=0.6, color=style.INK)
        ax.set_xlabel("Precision lost when the term is shuffled, in sample")
        return ax
    names = terms.arrange([results], keep, drop, None)
    fits = [pair for pair in style.with_logit(results) if pair[0] is results or pair[0].converged]
    frames = [estimates(fit, standardize, alpha).reindex(names) for fit, _ in fits]
    ax = _named_rows(ax, names, labels)
    for position, ((fit, line), frame) in enumerate(zip(fits, frames, strict=True)):
        y = np.arange(len(names)) + 0.3 * (position - (len(fits) - 1) / 2)
        color = line["color"]
        ax.hlines(y, frame["lower"], frame["upper"], color=color, linewidth=0.8 * line["linewidth"])
        name = line["label"] + " (intervals withheld)" * bool(wording.withheld(fit))
        fill = "white" if position else color
        ax.plot(frame["coef"], y, "os"[position], color=color, markerfacecolor=fill, label=name)
    ax.set_xlabel(f"{_units(standardize)}, with {percent(1 - alpha)} interval")
    style.legend_below(ax, 2)
    return ax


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
        bandwidths: By default, from a third of the fit's own to three times it.
        keep: The coefficients to draw, as in `tdisc.table`; by default the four largest.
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
    sizes = estimates(results, standardize=True)["coef"].abs()
    names = terms.arrange([results], keep, None, None)
    names = names if keep is not None else list(sizes.nlargest(_MOST_LINES).index)
    fits = [results if h == own else results.refit(bandwidth=h) for h in grid]
    frames = [estimates(fit, standardize) for fit in fits]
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
    titles = [style.literal(terms.label(name, labels)) for name in names]
    ax.legend(lines, [*titles, "this fit"], frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def u_function(results: Results, *, ax: Axes | None = None) -> Axes:
    """The generalized AUC's U, over the density of the pairs' score differences."""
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
