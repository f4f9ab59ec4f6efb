"""Does a rule beat the logit on rows that it has not seen?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tdisc.comparison.heldout import HeldOut, cross_score
from tdisc.comparison.splits import make_splits
from tdisc.core.parallel import Workers
from tdisc.design.alignment import common_rows
from tdisc.errors import TdiscError, check_share
from tdisc.methods.base import Candidate
from tdisc.methods.logit import Logit

if TYPE_CHECKING:
    from tdisc.report import Report
    from tdisc.results.results import Results


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Held-out figures for several rules, each paired with the logit on the same rows.

    The first model's figures are attributes too: `.precision`, `.pvalue` and so on.

    Attributes:
        frame: A row per model. `precision` with `lower` and `upper`; `lift` likewise; its
            `difference` from the logit's, with an interval and a two-sided `pvalue`; and the
            same for `auc`.
        reference: The name of the logit's row.
        folds: How many there were, or None for a test set.
    """

    frame: pd.DataFrame
    reference: str
    tau: float
    nobs: int
    folds: int | None
    alpha: float
    notes: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> float:
        if name != "frame" and name in self.frame.columns:
            return float(self.frame[name].iloc[0])
        raise AttributeError(name)

    def summary(self) -> "Report":
        from tdisc.results.summary import describe

        return describe(self)

    def __repr__(self) -> str:
        return self.as_text()

    def as_text(self) -> str:
        return self.summary().as_text()

    def as_latex(self) -> str:
        return self.summary().as_latex()

    def as_html(self) -> str:
        return self.summary().as_html()

    def as_markdown(self) -> str:
        return self.summary().as_markdown()

    _repr_html_ = as_html


def paired_figures(
    held: Mapping[str, HeldOut], reference: str, tau: float, alpha: float
) -> pd.DataFrame:
    """`Comparison.frame`."""
    check_share("alpha", alpha)
    sample, tested = held[reference].sample, np.concatenate(held[reference].parts)
    measures = {name: (one.precision(tau), one.auc()) for name, one in held.items()}
    rows = {}
    for name, (precision, auc) in measures.items():
        row = {"precision": precision.value}
        row["lower"], row["upper"] = precision.share_interval(alpha, tau * len(tested))
        lift = held[name].lift(precision)
        row["lift"], row["auc"] = lift.value, auc.value
        row["lift_lower"], row["lift_upper"] = lift.interval(alpha)
        row["auc_lower"], row["auc_upper"] = auc.share_interval(alpha, sample.y[tested].sum())
        for prefix, own, other in zip(
            ("", "auc_"), measures[name], measures[reference], strict=True
        ):
            gap = own - other
            interval = (np.nan, np.nan) if name == reference else gap.interval(alpha)
            row[f"{prefix}difference"] = gap.value
            row[f"{prefix}difference_lower"], row[f"{prefix}difference_upper"] = interval
            row[f"{prefix}pvalue"] = np.nan if name == reference else gap.pvalue()
        rows[name] = row
    frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    first = ["precision", "lower", "upper", "difference", "pvalue", "lift", "auc"]
    return frame[first + [column for column in frame if column not in first]]


def evaluate(results: "Results", newdata: Any, alpha: float) -> Comparison:
    test = results.design.schema.design(newdata)
    sample, name = test.sample, results.method.name
    if results.tau * sample.n < 1 - 1e-9:
        raise TdiscError(
            f"The top {results.tau:g} of {sample.n} test rows is less than one row. Use more rows."
        )
    fitted = {name: results, "logit": results.logit}
    held = {
        label: HeldOut(sample, [np.arange(sample.n)], [fit.estimate.scorer(sample.x)])
        for label, fit in fitted.items()
    }
    notes = tuple(f"{count:,} test rows dropped: {why}." for why, count in test.dropped.items())
    frame = paired_figures(held, "logit", results.tau, alpha)
    return Comparison(frame, "logit", results.tau, sample.n, None, alpha, notes)


def compare(
    results: "Results | Sequence[Results] | Mapping[str, Results]",
    cv: Any = 5,
    *,
    alpha: float = 0.05,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Refit each model on the same folds of the same rows, and compare it with the logit.

    The search, the bandwidth and every other choice that looks at the outcome is made
    again in each fold. The intervals allow for the estimated threshold, ties, weights and
    clusters.

    Args:
        results: Fits to one frame with one outcome and tau; a dict names them. The first
            logit among them is the reference, or else one on the first model's columns.
        cv: A number of stratified folds, which keep clusters whole; a fold label for each
            row of the frame; (train, test) pairs of row positions; or a scikit-learn splitter.
        alpha: One minus the intervals' level.
        seed: Draws the folds. By default it is the first fit's, like `n_jobs` and `progress`.

    Examples:
        >>> import tdisc
        >>> df = tdisc.datasets.example1()
        >>> fits = [tdisc.fit("y ~ x1 + x2", df, method=m) for m in ("smoothed", "qda")]
        >>> list(tdisc.compare(fits).frame.index)
        ['smoothed', 'qda', 'logit']
    """
    models = _named(results)
    first = next(iter(models.values()))
    if any(model.tau != first.tau for model in models.values()):
        raise TdiscError("The models have different values of tau. Fit them with the same one.")
    rows, samples = common_rows([model.design for model in models.values()])
    candidates = {
        name: Candidate(model.method, sample, model.tau, model.seed)
        for (name, model), sample in zip(models.items(), samples, strict=True)
    }
    notes = []
    if any(model.nobs > len(rows) for model in models.values()):
        notes.append(
            f"The models use different rows: all are compared on the {len(rows):,} common rows."
        )
    reference = next((name for name, c in candidates.items() if c.method == Logit()), None)
    if reference is None:
        reference = _unused("logit", candidates)
        candidates[reference] = Candidate(Logit(), samples[0], first.tau, first.seed)
        if len({model.design.schema.columns for model in models.values()}) > 1:
            notes.append("The logit uses the first model's columns.")
    seed = first.seed if seed is None else seed
    splits = make_splits(cv, samples[0], rows, len(first.design.index), seed)
    workers = Workers(
        first._workers.n_jobs if n_jobs is None else n_jobs,
        first._workers.progress if progress is None else progress,
    )
    held = cross_score(list(candidates.values()), splits, workers)
    frame = paired_figures(dict(zip(candidates, held, strict=True)), reference, first.tau, alpha)
    tested = sum(len(test) for _, test in splits)
    return Comparison(frame, reference, first.tau, tested, len(splits), alpha, tuple(notes))


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    numbered = (name if i == 1 else f"{name} ({i})" for i in range(1, len(taken) + 2))
    return next(label for label in numbered if label not in taken)


def _named(results: Any) -> dict[str, "Results"]:
    if isinstance(results, Mapping):
        fits, labels = list(results.values()), [str(label) for label in results]
    else:
        fits, labels = list(results) if isinstance(results, list | tuple) else [results], []
    if not fits or not all(hasattr(fit, "design") for fit in fits):
        raise TdiscError("compare takes results of tdisc.fit: one, a list or a dict of them.")
    named: dict[str, Results] = {}
    for i, fit in enumerate(fits):
        named[_unused(labels[i] if labels else fit.method.name, named)] = fit
    return named
