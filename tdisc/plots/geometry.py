"""Where the rule's boundary lies, and what other directions would give."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from tdisc import metrics
from tdisc.comparison import words
from tdisc.core.scorers import Linear
from tdisc.errors import TdiscError, check_choice, check_positive
from tdisc.methods.smoothing.criterion import Point
from tdisc.methods.smoothing.rows import Problem, Rule
from tdisc.numerics.arrays import Array
from tdisc.numerics.kernels import KERNELS
from tdisc.numerics.sphere import tangent_basis
from tdisc.plots import style
from tdisc.report.numbers import percent
from tdisc.results.results import Results

_MOST_POINTS = 6000  # of each class
_GRID = 300
_SMOOTHING = 0.2  # standard deviations of the score


def boundary(
    results: Results, columns: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """The rows, with the boundary of the selected group and the baseline's.

    A model of two columns is drawn in their plane, with the selected side shaded. Any other
    is drawn as its score against the baseline's, where the two thresholds are the boundaries.

    Args:
        results: A fit.
        columns: Two design columns to draw instead, with the others held at their means.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.boundary(res)
    """
    style.check_fit(results)
    names, sample = results.design.schema.columns, results.design.sample
    if columns is None and sample.p == 2:
        columns = names
    if columns is not None:
        if isinstance(columns, str) or len(columns) != 2 or columns[0] == columns[1]:
            raise TdiscError(f"columns must name two different columns, not {columns!r}.")
        for column in columns:
            check_choice("column", column, names)
    ax = style.axes(ax, (6.4, 5.2))
    measure = words.measure(results.design.schema).replace(" of cost", "")
    form = ".3f" if abs(results.value) < 10 else ",.1f"
    lines = [
        (fit, line | {"label": f"{line['label']} ({measure} {fit.value:{form}})"})
        for fit, line in style.with_baseline(results)
    ]
    if columns is None:
        other = results.baseline_rule
        _scatter(ax, results, other._scores, results._scores)
        for (fit, line), draw in zip(lines, (ax.axhline, ax.axvline), strict=False):
            draw(fit.threshold, **line)
        ax.axhspan(results.threshold, ax.get_ylim()[1], **style.BAND | {"alpha": 0.08})
        ax.set_xlabel(f"Score of {words.baseline(other.method.name)}")
        ax.set_ylabel(f"Score of the {results.method.name} rule")
    else:
        i, j = map(names.index, columns)
        _scatter(ax, results, sample.x[:, i], sample.x[:, j])
        across, up = np.meshgrid(*(np.linspace(*s, _GRID) for s in (ax.get_xlim(), ax.get_ylim())))
        x = np.asfortranarray(np.tile(sample.tame_moments.mean, (_GRID**2, 1)))
        x[:, i], x[:, j] = across.ravel(), up.ravel()
        for fit, line in lines:
            excess = (fit._score(x) - fit.threshold).reshape(across.shape)
            _contour(ax, across, up, excess, line, shaded=fit is results)
        held = " (other columns at their means)" * (sample.p > 2)
        ax.set(xlabel=style.literal(columns[0]) + held, ylabel=style.literal(columns[1]))
    style.legend_below(ax, 2)
    return ax


def _scatter(ax: Axes, results: Results, across: Array, up: Array) -> None:
    """Both kinds of row, thinned alike, in a frame that an outlier cannot stretch."""
    sample = results._sample
    marked, names = style.classes(results.design.schema, sample, results.tau)
    rng = np.random.default_rng(results.seed)
    shown = rng.permutation(sample.n)[: int(_MOST_POINTS / max(marked.mean(), 1 - marked.mean()))]
    looks = (
        (".", style.PALE, 9, 0.0),
        ("+", "black" if marked.mean() < 1 / 3 else "0.55", 16, 0.7),
    )
    for kind, (name, (marker, color, size, edge)) in enumerate(zip(names, looks, strict=True)):
        rows = shown[marked[shown] == kind]
        ax.scatter(across[rows], up[rows], size, color, marker=marker, linewidths=edge, label=name)
    for values, limit in ((across, ax.set_xlim), (up, ax.set_ylim)):
        low, high = style.span(values)
        margin = 0.04 * (high - low) or 1.0
        limit(low - margin, high + margin)


def _contour(ax: Axes, across: Array, up: Array, excess: Array, line: dict, shaded: bool) -> None:
    if shaded and excess.max() > 0:
        ax.contourf(across, up, excess, [0, excess.max()], colors=style.INK, alpha=0.08)
    if excess.min() < 0 < excess.max():
        look = {f"{key}s": line[key] for key in ("color", "linewidth", "linestyle")}
        ax.contour(across, up, excess, [0], **look)
    ax.plot([], [], **line)  # a contour has no entry in the legend


def criterion(
    results: Results,
    *,
    measure: str = "precision",
    bandwidth: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The criterion in sample, as a linear rule turns through a full circle.

    The circle passes through the fitted direction, at angle 0, and the baseline's, on whitened
    columns. For two columns fitted with `standardize=False`, the angle is that of the
    coefficients in the data's units. Several peaks show why the search must be global.

    Args:
        results: A fit.
        measure: "precision" in the top tau, which for any other outcome is its "value"; or "auc".
        bandwidth: Of the smoothed precision. It is the fit's own under `standardize=False`,
            and otherwise 0.2 standard deviations of the score.
        ax: The Axes to draw on; by default those of a new figure.

    Returns:
        The Axes.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
        >>> ax = tdisc.plots.criterion(res)
    """
    style.check_fit(results)
    check_choice("measure", measure, ("precision", "value", "auc"))
    if measure == "auc" and not results._sample.binary:
        raise TdiscError("The AUC needs a plain yes or no. Use measure='value'.")
    if not isinstance(results.estimate.scorer, Linear) or results.design.sample.p < 2:
        raise TdiscError("Only a linear rule of two or more columns has a direction to turn.")
    whitened = getattr(results.method, "standardize", True)
    if bandwidth is None:
        bandwidth = _SMOOTHING if whitened else results.bandwidth
    check_positive("bandwidth", bandwidth)
    moments, tau = results._sample.tame_moments, results.tau
    sample = results._sample.thinned(_MOST_POINTS)
    basis = moments.basis if whitened else np.eye(sample.p)
    rows = Problem(sample, sample.gain, tau, moments.mean, basis).rows()
    fits = style.with_baseline(results)
    coefs = [fit.params.to_numpy() for fit, _ in fits]
    directions = [moments.direction(coef) if whitened else coef for coef in coefs]
    absolute = sample.p == 2 and not whitened
    plane = np.eye(2) if absolute else _plane(directions[0], directions[-1])
    marks = [np.degrees(np.arctan2(*(plane @ a)[::-1])) for a in directions]
    angles = np.union1d(np.linspace(-180, 180, 241), marks)
    kernel = KERNELS[getattr(results.method, "kernel", "gaussian")]
    plain, smooth = [], []
    for angle in np.radians(angles):
        a = np.cos(angle) * plane[0] + np.sin(angle) * plane[1]
        score = rows.z @ a
        if measure == "auc":
            plain.append(metrics.auc(sample.y, score, sample.w))
            continue
        plain.append(metrics.value(sample.gain, score, tau, sample.w))
        start = Rule(a, metrics.threshold(score, tau, sample.w))
        smooth.append(Point.at(rows, kernel, bandwidth, start).value / (tau * sample.n))
    ax = style.axes(ax)
    ax.plot(angles, plain, color="0.55" if smooth else "black", linewidth=1, label="as counted")
    if smooth:
        ax.plot(angles, smooth, color="black", linewidth=1.5, label=f"smoothed, h = {bandwidth:g}")
    for mark, (_, line) in zip(marks, fits, strict=True):
        ax.axvline(mark, **line).set_label(f"{line['label']} fit")
    ax.axhline(sample.rate if smooth else 0.5, label="at random", **style.GUIDE)
    ax.set_xlabel(f"Angle {'of the coefficients' if absolute else 'from the fitted rule'}, degrees")
    value = f"{style.measure(results.design.schema)} in the top {percent(tau)}"
    ax.set_ylabel(value if smooth else "AUC")
    ax.set(xlim=(-180, 180), xticks=range(-180, 181, 45))
    style.legend_below(ax, 3)
    return ax


def _plane(first: Array, second: Array) -> Array:
    """Two orthonormal rows: along `first`, and towards `second` if that differs from it."""
    along = first / np.linalg.norm(first)
    rest = second - (second @ along) * along
    if np.linalg.norm(rest) <= 1e-9 * np.linalg.norm(second):
        rest = tangent_basis(along)[:, 0]
    return np.array([along, rest / np.linalg.norm(rest)])
