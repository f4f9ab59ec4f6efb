"""What the figures share: a look that survives greyscale, and the fits and rows to draw."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tdisc.core.sample import Sample
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array
from tdisc.results.results import Results

INK, ACCENT, PALE = "#12355b", "#c8553d", "#b8b8b8"
RULE: dict[str, Any] = {"color": INK, "linewidth": 2.4, "linestyle": "-"}
LOGIT: dict[str, Any] = {"color": ACCENT, "linewidth": 1.4, "linestyle": "--"}
GUIDE: dict[str, Any] = {"color": "0.4", "linewidth": 0.9, "linestyle": ":"}
BAND: dict[str, Any] = {"color": INK, "alpha": 0.15, "linewidth": 0}


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """The user's Axes, or those of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend_below(ax: Axes, columns: int) -> None:
    """For figures with no empty corner. It leaves the top free for a title."""
    ax.legend(
        frameon=False, ncols=columns, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.8
    )


def span(values: Array) -> tuple[float, float]:
    """The range of the values, less any so far out that they would flatten the picture."""
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    reach = (high - low) or np.inf
    return max(values.min(), low - reach), min(values.max(), high + reach)


def literal(text: str) -> str:
    """The text with its dollar signs kept from starting mathematics."""
    return text.replace("$", r"\$")


def check_fit(results: Results) -> None:
    if not isinstance(results, Results):
        raise TdiscError(f"A plot takes one result of tdisc.fit, not a {type(results).__name__}.")


def with_logit(results: Results) -> Iterator[tuple[Results, dict[str, Any]]]:
    """The fit and then its logit, each with the keywords of its line."""
    yield results, {**RULE, "label": results.method.name}
    if results.logit is not results:
        yield results.logit, {**LOGIT, "label": "logit"}


def rows_of(results: Results, newdata: Any) -> tuple[Sample, str]:
    """The rows to draw, and what to call them."""
    check_fit(results)
    if newdata is None:
        return results.design.sample, "in sample"
    return results.design.schema.design(newdata).sample, "held out"


def scores_of(results: Results, sample: Sample) -> Array:
    return results.estimate.scorer(sample.x) * results._scale
