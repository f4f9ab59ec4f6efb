"""The note under a table: the scale, the variance and the folds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from tdisc.comparison import Comparison, words
from tdisc.methods.effects import ASSUMPTION
from tdisc.results import interpretation
from tdisc.results.estimates import has_estimates
from tdisc.results.margins import by_column
from tdisc.results.results import Results
from tdisc.tables.columns import Columns
from tdisc.tables.lines import NOT_ESTIMABLE, SCORE_SD, Line, Style


def on_coefficients(columns: Columns, body: Sequence[Line], style: Style) -> Iterator[str]:
    if not body:
        return

    def scale(fit: Results) -> str:
        if style.margeff:
            return f"marginal effects on {interpretation.gain(fit.design.schema, style.labels)}"
        return interpretation.scale(fit, style.labels)

    def at_boundary(fit: Results) -> bool:
        return fit.estimate.boundary_share(fit.tau) is not None

    scales = _by_column(columns, lambda fit: scale(fit) if has_estimates(fit) else "")
    subject = "Entries" if style.margeff else "Coefficients"
    yield f"{subject} are {scales}." * bool(scales)
    scaled = [
        position
        for position, fit in enumerate(columns.fits)
        if has_estimates(fit) and (style.margeff or fit.normalize == "link")
    ]
    near = [position for position in scaled if at_boundary(columns.fits[position])]
    rest = "are averages over all rows" if style.margeff else "hold for all rows"
    if near:
        others = f"; the others {rest}" * (near != scaled)
        yield f"For {columns.called(near)} they hold near the selection boundary{others}."
    elif style.margeff:
        yield f"They {rest}."
    if style.margeff:
        yield from by_column(fit.design.schema for fit in columns.fits)
    if style.standardize:
        yield "Each is multiplied by its variable's standard deviation."
    if errors := _by_column(columns, lambda fit: _errors(fit) if fit.cov_type else ""):
        yield f"Standard errors in parentheses: {errors}."
    if any(NOT_ESTIMABLE in cell for line in body for cell in (*line.cells, *line.beneath)):
        yield f"{NOT_ESTIMABLE}: not estimable (separation, or too few rows or clusters)."


def _errors(fit: Results) -> str:
    clusters = interpretation.clusters(fit)
    return interpretation.variance(fit) + f", clustered by {clusters}" * bool(clusters)


def on_samples(columns: Columns, facts: Sequence[str], style: Style) -> Iterator[str]:
    def measure(fit: Results) -> str:
        name = words.opening(words.measure(fit.design.schema))
        return f"{name} is {interpretation.definition(fit.design.schema, labels=style.labels)}."

    yield from map(measure, columns.own)
    roles: dict[str, Callable[[Results], str | None]] = {
        "Sampling weights": lambda fit: fit.design.schema.weights,
        "Frequency weights": lambda fit: fit.design.schema.freq_weights,
        "Costs, of which tau is a share": lambda fit: fit.design.schema.cost,
        "Effects are from cross-fitted doubly robust scores; propensity": _propensity,
    }
    for name, role in roles.items():
        if text := _by_column(columns, role, everywhere=True):
            yield f"{name}: {text}."
    if any(_propensity(fit) == "estimated" for fit in columns.own):
        yield ASSUMPTION
    for name in facts:
        if any(fit.facts.get(name, "").endswith(SCORE_SD) for fit in columns.own):
            yield f"{name} is in standard deviations of the score."


def _propensity(fit: Results) -> str:
    schema = fit.design.schema
    known = "estimated" if schema.propensity is None else f"known ({schema.propensity})"
    return known if schema.treatment else ""


def on_held_out(columns: Columns, held: Sequence[Comparison], drawn: bool) -> Iterator[str]:
    """`drawn` says that the folds are the package's own, and not the user's."""
    if not held:
        return
    sources = dict.fromkeys(
        f"a test set of {one.nobs:,} rows" if one.folds is None else replace(one, repeats=1).source
        for one in held
    )
    text = f"Held-out figures are from {' or '.join(sources)}"
    if held[0].folds is not None:
        clustered = any(fit.design.schema.groups for fit in columns.own)
        text += (
            ", stratified" + " with clusters kept whole" * clustered if drawn else " as supplied"
        )
    if (draws := sorted({one.repeats for one in held}))[-1] > 1:
        text += f", averaged over {draws[0]}" + f" to {draws[-1]}" * (len(draws) > 1) + " draws"
    paired = any(len(one.models) > 1 for one in held)
    yield text + "; the gain is paired, on the same variables and rows" * paired + "."
    for one in held:
        yield from one.notes


def on_cautions(columns: Columns) -> Iterator[str]:
    """Each sentence once, after the columns that it concerns."""
    concerned: dict[str, list[int]] = {}
    for position, fit in enumerate(columns.fits):
        if position < len(columns.own):
            said = interpretation.cautions(fit)
        else:  # whether the columns beat chance has been said of the rule
            said = [interpretation.withheld(fit) or ""]
        if not fit.cov_type:
            said.append("A flexible rule has no coefficients.")
        for sentence in filter(None, said):
            concerned.setdefault(sentence, []).append(position)
    for sentence, positions in concerned.items():
        yield f"{words.opening(columns.called(positions))}: {sentence}"


def on_stars(levels: Sequence[float]) -> Iterator[str]:
    if levels:
        yield ", ".join(f"{'*' * k} p < {level:g}" for k, level in enumerate(levels, 1)) + "."


def _by_column(
    columns: Columns, describe: Callable[[Results], str | None], everywhere: bool = False
) -> str:
    """One description if the fits agree, and otherwise each with its columns.

    With `everywhere`, a fit that has none counts as disagreeing.
    """
    groups: dict[str, list[int]] = {}
    for position, fit in enumerate(columns.own if everywhere else columns.fits):
        groups.setdefault(describe(fit) or "", []).append(position)
    if not everywhere:
        groups.pop("", None)
    if len(groups) == 1:
        return next(iter(groups))
    return "; ".join(f"{text} for {columns.called(at)}" for text, at in groups.items() if text)
