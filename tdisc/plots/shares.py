"""Held-out figures against the share selected, with pointwise bands."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from tdisc.comparison import BestTau, words
from tdisc.comparison.path import DEFAULT_SHARES, curve, usable
from tdisc.comparison.protocols import FittedRule
from tdisc.errors import TdiscError
from tdisc.plots import style
from tdisc.report.numbers import percent
from tdisc.results.results import Results
from tdisc.rule import Rule


def precision(
    results: Results | Rule,
    newdata: Any = None,
    *,
    taus: Iterable[float] | None = None,
    cv: Any = "auto",
    ax: Axes | None = None,
) -> Axes:
    """The held-out precision, mean amount or mean effect, with a 95% band.

    Without `newdata`, the rule is refitted and cross-validated at each share, as in `path`.

    Args:
        results: A fit, or with `newdata` a `Rule`.
        newdata: A frame with the outcome, on which the fitted rule is cut at each share.
        taus: The shares.
        cv: The folds that stand in for `newdata`, as in `tdisc.compare`.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.precision(res, taus=[0.1, 0.3], cv=2)
    """
    rule, frame = style.rule_for(results, newdata), _path(results, newdata, taus, cv)
    overall = (frame["value"] - frame["excess"]).iloc[0]
    return _draw(rule, frame, "value", overall, style.measure(rule.schema), newdata, ax)


def lift(
    results: Results | Rule,
    newdata: Any = None,
    *,
    taus: Iterable[float] | None = None,
    cv: Any = "auto",
    ax: Axes | None = None,
) -> Axes:
    """As `precision`, over the mean of all rows.

    For a treatment, or a mean that is not positive, that ratio is meaningless: the mean is
    subtracted instead.

    Args:
        results: A fit, or with `newdata` a `Rule`.
        newdata: A frame with the outcome, on which the fitted rule is cut at each share.
        taus: The shares.
        cv: The folds that stand in for `newdata`, as in `tdisc.compare`.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.lift(res, taus=[0.1, 0.3], cv=2)
    """
    rule, frame = style.rule_for(results, newdata), _path(results, newdata, taus, cv)
    if "lift" in frame and frame["lift"].notna().all():
        return _draw(rule, frame, "lift", 1, "Lift", newdata, ax)
    return _draw(rule, frame, "excess", 0, _excess(rule), newdata, ax)


def toc(
    results: Results | Rule,
    newdata: Any = None,
    *,
    taus: Iterable[float] | None = None,
    cv: Any = "auto",
    ax: Axes | None = None,
) -> Axes:
    """The targeting operator characteristic: the top share's mean effect, less the average effect.

    One ranking is cut at each share. Above zero, targeting beats selecting at random. For a fit
    without a treatment, it shows the outcome in the same way.

    Args:
        results: A fit, or with `newdata` a `Rule`.
        newdata: A frame with the outcome, on which the fitted rule is cut at each share.
        taus: The shares.
        cv: The folds that stand in for `newdata`, as in `tdisc.compare`.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.toc(res, taus=[0.1, 0.3], cv=2)
    """
    rule, frame = style.rule_for(results, newdata), curve(results, newdata, taus, cv)
    frame = _closed(frame, [1.0] * (taus is None))
    return _draw(rule, frame, "excess", 0, _excess(rule), newdata, ax)


def qini(
    results: Results | Rule,
    newdata: Any = None,
    *,
    taus: Iterable[float] | None = None,
    cv: Any = "auto",
    ax: Axes | None = None,
) -> Axes:
    """The Qini curve: what selecting the top share gains over selecting as many at random.

    It is the curve of `toc` times the share, and so per row of the whole population.

    Args:
        results: A fit, or with `newdata` a `Rule`.
        newdata: A frame with the outcome, on which the fitted rule is cut at each share.
        taus: The shares.
        cv: The folds that stand in for `newdata`, as in `tdisc.compare`.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.qini(res, taus=[0.1, 0.3], cv=2)
    """
    rule, frame = style.rule_for(results, newdata), curve(results, newdata, taus, cv)
    unit = "row" if rule.schema.cost is None else "unit of cost"
    frame = _closed(frame, [0.0, 1.0] * (taus is None))
    return _draw(rule, frame, "qini", 0, f"Gain over random, per {unit}", newdata, ax)


def best_tau(
    results: BestTau | Results,
    benefit: float | None = None,
    unit_cost: float | None = None,
    *,
    cv: Any = "auto",
    ax: Axes | None = None,
) -> Axes:
    """The held-out net gain at each share, and the share that pays best.

    The mark is what that choice earns on new rows, which is mostly a little under the peak.

    Args:
        results: What `Results.best_tau` returned, or a fit.
        benefit: For a fit, what a unit of the outcome is worth.
        unit_cost: For a fit, the price of selecting a row.
        cv: For a fit, the folds.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.best_tau(res.best_tau(benefit=50, unit_cost=10, cv=2))
    """
    if not isinstance(results, BestTau):
        style.check_fit(results)
        if benefit is None or unit_cost is None:
            raise TdiscError("The best share needs prices. Pass benefit= and unit_cost=.")
        results = results.best_tau(benefit, unit_cost, cv=cv)
    frame, level = results.curve, percent(1 - results.alpha)
    ax = style.axes(ax)
    ax.plot(frame.index, frame["gain"], label="net gain", **style.RULE)
    ax.fill_between(
        frame.index, frame["lower"], frame["upper"], label=f"{level} band", **style.BAND
    )
    ax.axhline(0, **style.GUIDE)
    ax.vlines(results.tau, results.lower, results.upper, color=style.ACCENT, zorder=3)
    chosen = f"best share, {percent(results.tau)}, on new rows"
    ax.plot(results.tau, results.gain, "D", color=style.ACCENT, label=chosen, zorder=3)
    ax.set(xlabel="Share selected (tau)", ylabel="Net gain per row, cross-validated")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False)
    return ax


def _path(model: Results | Rule, newdata: Any, taus: Any, cv: Any) -> pd.DataFrame:
    if taus is None:
        taus = {model.tau, *usable(DEFAULT_SHARES, style.rows_of(model, newdata)[0].n)}
    if isinstance(model, Results) and newdata is None:
        return model.path(taus, cv)
    return curve(model, newdata, taus)


def _closed(frame: pd.DataFrame, ends: list[float]) -> pd.DataFrame:
    """With the shares at which no ranking can differ from a random one."""
    return frame.reindex([*frame.index, *ends], fill_value=0.0)


def _excess(rule: FittedRule) -> str:
    return f"Excess {words.measure(rule.schema)} over random"


def _draw(
    rule: FittedRule,
    frame: pd.DataFrame,
    column: str,
    at_random: float,
    title: str,
    newdata: Any,
    ax: Axes | None,
) -> Axes:
    frame, ax = frame.sort_index(), style.axes(ax)
    for (_, line), prefix in zip(style.lines(rule), ("", "baseline_"), strict=False):
        ax.plot(frame[prefix + column], marker="" if prefix else "o", markersize=4, **line)
    stem = "" if column == "value" else f"{column}_"
    limits = frame[f"{stem}lower"], frame[f"{stem}upper"]
    ax.fill_between(frame.index, *limits, label="95% band", **style.BAND)
    ax.axhline(at_random, label="at random", **style.GUIDE)
    where = "cross-validated" if newdata is None else "held out"
    ax.set_xlabel(f"Share of {style.budget(rule.schema)} selected (tau)")
    ax.set_ylabel(title + (",\n" if len(title) > 25 else ", ") + where)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False)
    return ax
