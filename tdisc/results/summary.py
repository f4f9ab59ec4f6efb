"""The summary of one fit."""

from collections.abc import Iterator
from typing import Any

from tdisc.comparison import Comparison
from tdisc.errors import TdiscError
from tdisc.report import Report
from tdisc.report.blocks import Facts, Table
from tdisc.report.numbers import alike, count, fixed, number, p_value, percent
from tdisc.results import wording
from tdisc.results.protocol import Fitted


def summarize(results: Fitted, cv: Any = "auto") -> Report:
    """The fit beside the logit: coefficients, then precision in sample and held out."""
    comparison, verdict = _held_out(results, cv)
    withheld = wording.withheld(results)
    estimates = _coefficients(results, not withheld) if results.cov_type else _importance(results)
    blocks: list[Facts | Table | str] = [
        Facts(dict(_facts(results))),
        estimates,
        _precision(results, comparison),
    ]
    if withheld:
        blocks.append(withheld + " Tests and intervals are left out." * bool(results.cov_type))
    if verdict:
        blocks.append(verdict)
    return Report(results.method.title, blocks, list(dict.fromkeys(_notes(results, comparison))))


def _held_out(results: Fitted, cv: Any) -> tuple[Comparison | None, str]:
    """The cross-validation, and what to conclude from it."""
    if cv is None:
        return None, "Precision in sample flatters a rule. summary(cv=5) tests it on unseen rows."
    try:
        comparison = results.cross_validate(cv)
    except TdiscError as error:
        # A sample too small for the default folds still deserves its summary.
        if not (isinstance(cv, int | str) and cv in ("auto", 5)):
            raise
        return None, f"Cross-validation is left out. {error}"
    if results.baseline_rule is results:
        return comparison, ""
    return comparison, comparison.verdict(subject="Verdict: on held-out rows, the rule")


def _facts(results: Fitted) -> Iterator[tuple[str, str]]:
    design, schema = results.design, results.design.schema
    yield "Formula", schema.formula
    yield "Outcome", schema.outcome
    yield "Positive label", str(schema.positive)
    yield "Rows used", count(results.nobs)
    reasons = ", ".join(f"{rows:,} ({why})" for why, rows in design.dropped.items() if rows)
    yield "Rows dropped", reasons or "0"
    if design.dropped_columns:
        yield "Columns dropped", f"{', '.join(design.dropped_columns)} (constant or collinear)"
    if schema.weights:
        yield "Weights", schema.weights
    yield (
        "Positives",
        f"{count(design.sample.y.sum())} ({percent(design.sample.rate)}"
        + (" weighted)" if schema.weights else ")"),
    )
    yield "Share to select (tau)", f"{results.tau:g}"
    yield "Threshold", number(results.threshold)
    if results.tie_share < 1:
        tied = count((results._coefficients.scores == results.threshold).sum())
        yield "Tied at the threshold", f"{tied} rows, {percent(results.tie_share)} by lottery"
    yield "Method", results.method.name
    yield from results.facts.items()
    yield "Converged", "yes" if results.converged else "no"
    yield "Normalisation", results.normalize
    if results.cov_type:
        yield "Standard errors", results.cov_type
    if clusters := wording.clusters(results):
        yield "Clusters", clusters
    yield "Test against chance", p_value(results._coefficients.chance_pvalue)


def _coefficients(results: Fitted, tested: bool) -> Table:
    own = results._coefficients.table(wording.LEVEL).iloc[int(results.normalize != "link") :]
    header, rows = ["", "coef", "std err", *["t", "df", "P>|t|", "[0.025", "0.975]"] * tested], []
    for name, row in own.iterrows():
        cells = alike([row["coef"], row["error"], row["lower"], row["upper"]])
        tests = [fixed(row["t"], 3), fixed(row["dof"], 0), fixed(row["p"], 3), *cells[2:]]
        rows.append([str(name), cells[0], "fixed" if row["fixed"] else cells[1], *tests * tested])
    logit = results.baseline_rule
    if logit is not results and logit.converged:
        header += ["logit coef", "logit s.e."]
        beside = {
            name: [alike([row["coef"]])[0], "fixed"]
            if row["fixed"]
            else alike([row["coef"], row["error"]])
            for name, row in logit._coefficients.table().iterrows()
        }
        rows = [[*row, *beside.pop(row[0], ["", ""])] for row in rows]
    return Table([header], [rows])


def _importance(results: Fitted) -> Table:
    logit = results.baseline_rule.importance()["importance"]
    rows = [
        [str(term), fixed(lost), fixed(share, 3), fixed(logit[term])]
        for term, lost, share in results.importance()[["importance", "share"]].itertuples()
    ]
    return Table([["", "importance", "share", "logit importance"]], [rows])


def _precision(results: Fitted, comparison: Comparison | None) -> Table:
    fits = [results] if results.baseline_rule is results else [results, results.baseline_rule]
    header = [f"Precision in top {percent(results.tau)}", "in sample"]
    rows = [[fit.method.name, fixed(fit.value)] for fit in fits]
    gap = ["difference", fixed(results.value - results.baseline_rule.value)]
    if comparison is None:
        header.append("lift")
        rows = [[*row, fixed(fit.lift, 2)] for row, fit in zip(rows, fits, strict=True)]
        gap.append("")
    else:
        header += ["cross-validated", *_limits(comparison), "lift", "AUC"]
        figures = comparison.frame.to_dict("records")
        rows = [row + _levels(own) for row, own in zip(rows, figures, strict=True)]
        gap += [*_gaps(figures[0])[:3], "", fixed(figures[0]["auc_difference"])]
    return Table([header], [rows + [gap] * (len(fits) - 1)])


def _limits(comparison: Comparison) -> list[str]:
    return [f"[{comparison.alpha / 2:g}", f"{1 - comparison.alpha / 2:g}]"]


def _levels(figures: dict[Any, float]) -> list[str]:
    shares = [fixed(figures[name]) for name in ("precision", "lower", "upper")]
    return [*shares, fixed(figures["lift"], 2), fixed(figures["auc"])]


def _gaps(figures: dict[Any, float], prefix: str = "") -> list[str]:
    gaps = [fixed(figures[f"{prefix}difference{end}"]) for end in ("", "_lower", "_upper")]
    return [*gaps, fixed(figures[f"{prefix}pvalue"], 3)]


def _notes(results: Fitted, comparison: Comparison | None) -> Iterator[str]:
    logit = results.baseline_rule
    scale = f"Select a row if its score is at least the threshold. Scale: {wording.scale(results)}"
    if not results.cov_type:
        yield scale + "."
        yield "Importance is the precision lost, in sample, when the term is shuffled."
    elif logit is results or not logit.converged:
        yield scale + "."
    else:
        same = logit.normalize == results.normalize
        yield scale + (
            ", for the logit too." if same else f". For the logit, {wording.scale(logit)}."
        )
        if logit.cov_type != results.cov_type:
            yield f"The logit's standard errors are of the kind {logit.cov_type!r}."
    if comparison is not None:
        yield (
            f"Held-out precision, lift and AUC come from {comparison.source}."
            + " The interval for the difference is paired." * (logit is not results)
        )
        yield from comparison.notes
    if logit is not results and not logit.converged:
        yield f"{logit.estimate.doubt} Its ranking is still used for the precision."
        yield from logit.estimate.remarks(logit.design.sample, logit.design.schema.columns)
    if not (results.converged or results.estimate.doubt):
        yield "The fit did not converge. Treat its results with care."
    yield from results.notes
