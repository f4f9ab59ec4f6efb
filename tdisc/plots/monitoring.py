"""What the fitted threshold does in each month, or other group, of new rows."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from tdisc.comparison import Comparison, words
from tdisc.comparison.printing import group_label
from tdisc.errors import TdiscError
from tdisc.plots import style
from tdisc.report.numbers import percent
from tdisc.results.results import Results
from tdisc.rule import Rule

_MOST_TICKS = 24
_LEVEL_LETTERS = 60  # labels that take more in all are slanted


def monitor(
    results: Comparison | Results | Rule,
    newdata: Any = None,
    by: Any = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """By group, the selected rows' precision or other value, and under it the share selected.

    The Axes that is returned holds the upper panel.

    Args:
        results: What `evaluate(new, by=...)` returned; or a fit, or a `Rule` from `tdisc.load`.
        newdata: For a fit or a rule, a frame with the outcome.
        by: For a fit or a rule, the column or columns that hold the groups.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> new = tdisc.datasets.example2(seed=1).assign(quarter=[1, 2, 3, 4] * 1500)
        >>> ax = tdisc.plots.monitor(res.rule, new, by="quarter")
    """
    if isinstance(results, Results | Rule) and newdata is not None:
        results = results.evaluate(newdata, by=by)
    if not isinstance(results, Comparison) or results.groups is None:
        raise TdiscError(
            "monitor needs new rows in groups: monitor(res, new, by='month'), or the result of "
            "res.evaluate(new, by='month')."
        )
    frame, level = results.groups, percent(1 - results.alpha)
    upper = style.axes(ax, (6.4, 5.2))
    lower = _split(upper)
    _points(upper, frame, "value_selected", f"with {level} interval")
    upper.axhline(results.value_selected, label="all groups", **style.BASELINE)
    upper.set_ylabel(f"{words.opening(results.measure)}\nof the selected rows")
    _points(lower, frame, "share_selected", f"with {level} interval")
    lower.axhline(results.tau, label=f"tau, {percent(results.tau)}", **style.BASELINE)
    lower.yaxis.set_major_formatter(PercentFormatter(1))
    ticks = range(0, len(frame), -(-len(frame) // _MOST_TICKS))
    names = [style.literal(group_label(frame.index[i])) for i in ticks]
    slanted = sum(map(len, names)) > _LEVEL_LETTERS
    lower.set_xticks(ticks, names, rotation=45 * slanted, ha="right" if slanted else "center")
    lower.set_xlabel(style.literal(", ".join(map(str, frame.index.names))))
    lower.set(ylabel="Share selected", xlim=(-0.5, len(frame) - 0.5))
    for panel in (upper, lower):
        panel.legend(frameon=False, ncols=2, loc="upper right", borderaxespad=0)
    return upper


def _split(upper: Axes) -> Axes:
    """Give the lower half of an Axes' place to a new one."""
    figure, place = upper.figure, upper.get_subplotspec()
    if place is None:
        left, bottom, right, top = upper.get_position().extents
        place = figure.add_gridspec(left=left, bottom=bottom, right=right, top=top)[0]
    halves = place.subgridspec(2, 1)
    upper.set_subplotspec(halves[0])
    upper.tick_params(labelbottom=False)
    lower = figure.add_subplot(halves[1], sharex=upper)
    for side, spine in upper.spines.items():
        lower.spines[side].set_visible(spine.get_visible())
    return lower


def _points(ax: Axes, frame: pd.DataFrame, column: str, label: str) -> None:
    at = np.arange(len(frame))
    ax.vlines(at, frame[f"{column}_lower"], frame[f"{column}_upper"], color=style.INK, linewidth=1)
    ax.plot(at, frame[column].to_numpy(), "o", color=style.INK, markersize=5, label=label)
    ax.margins(y=0.2)  # room for the legend
