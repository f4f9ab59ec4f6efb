"""What the figures share: a look that survives greyscale, and the fits and rows to draw."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tdisc import metrics
from tdisc.comparison import words
from tdisc.comparison.holdout import judged_sample
from tdisc.comparison.protocols import FittedRule, rule_of
from tdisc.core.sample import Sample
from tdisc.design import Schema
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array
from tdisc.results.results import Results
from tdisc.rule import Rule

INK, ACCENT, PALE = "#12355b", "#c8553d", "#b8b8b8"
RULE: dict[str, Any] = {"color": INK, "linewidth": 2.4, "linestyle": "-"}
BASELINE: dict[str, Any] = {"color": ACCENT, "linewidth": 1.4, "linestyle": "--"}
GUIDE: dict[str, Any] = {"color": "0.4", "linewidth": 0.9, "linestyle": ":"}
BAND: dict[str, Any] = {"color": INK, "alpha": 0.15, "linewidth": 0}


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """The user's Axes, or those of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend_below(ax: Axes, columns: int, title: str | None = None) -> None:
    """For figures with no empty corner. It leaves the top free for a title."""
    ax.legend(
        title=title,
        frameon=False,
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=3.8,
    )


def span(values: Array) -> tuple[float, float]:
    """The range of the values, less any so far out that they would flatten the picture."""
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    reach = (high - low) or np.inf
    return max(values.min(), low - reach), min(values.max(), high + reach)


def literal(text: str) -> str:
    """The text with its dollar signs kept from starting mathematics."""
    return text.replace("$", r"\$")


def measure(schema: Schema) -> str:
    """What the value is called, at the start of an axis's label."""
    return words.opening(words.measure(schema))


def budget(schema: Schema) -> str:
    """What tau is a share of."""
    return "rows" if schema.cost is None else "cost"


def check_fit(results: Results) -> None:
    if not isinstance(results, Results):
        raise TdiscError(f"A plot takes one result of tdisc.fit, not a {type(results).__name__}.")


def rule_for(model: Results | Rule, newdata: Any) -> FittedRule:
    """The model's rule. A rule alone has no rows, so it needs new ones."""
    if not isinstance(model, Rule):
        check_fit(model)
    elif newdata is None:
        raise TdiscError("A Rule holds no rows to draw. Pass newdata, a frame with the outcome.")
    return rule_of(model)


def lines(rule: FittedRule) -> list[tuple[FittedRule, dict[str, Any]]]:
    """The rule and then its baseline, each with the keywords of its line."""
    pairs = ((rule, RULE), (rule.baseline, BASELINE))
    return [(one, look | {"label": one.method}) for one, look in pairs if one is not None]


def with_baseline(results: Results) -> list[tuple[Results, dict[str, Any]]]:
    """As `lines`, for the fits themselves."""
    fits, looks = (results, results.baseline_rule), lines(results._judged_rule)
    return [(fit, line) for fit, (_, line) in zip(fits, looks, strict=False)]


def rows_of(model: Results | Rule, newdata: Any) -> tuple[Sample, str]:
    """The rows to draw, per unit of cost, and what to call them."""
    rule = rule_for(model, newdata)
    if isinstance(model, Results) and newdata is None:
        return model._sample, "in sample"
    return judged_sample(rule.schema, newdata, rule.seed).per_unit_cost(), "held out"


def classes(schema: Schema, sample: Sample, tau: float) -> tuple[Array, tuple[str, str]]:
    """The rows to mark, and the names of the others and of them."""
    if sample.assignment is not None:
        return sample.assignment.treated == 1, ("untreated", "treated")
    if schema.kind == "binary":
        return sample.y == 1, ("negatives", "positives")
    cut = metrics.threshold(sample.gain, tau, sample.w)
    largest = sample.gain >= cut if cut > sample.gain.min() else sample.gain > cut
    return largest, ("other rows", "largest amounts" + " per cost" * bool(schema.cost))
