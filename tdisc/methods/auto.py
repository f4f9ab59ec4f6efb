"""The rule expected to do best on new data: the logit, unless held-out rows favour a blend."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tdisc import metrics
from tdisc.arrays import Array, take_rows
from tdisc.methods.base import Estimate, Method
from tdisc.methods.flexible.blend import Blend, Clipped, Vote, bounded
from tdisc.methods.flexible.splines import fit_splines
from tdisc.methods.flexible.stacking import stack
from tdisc.methods.flexible.training import FOLDS, ROWS_PER_CLASS, train
from tdisc.methods.logit import Logit
from tdisc.methods.neural import Neural
from tdisc.methods.qda import MAX_COLUMNS, Qda
from tdisc.methods.scorers import Linear, Scorer
from tdisc.methods.smoothed import Smoothed
from tdisc.sample import Sample
from tdisc.strata import stratified_labels

_REQUIRED_LEAD = 1.0  # standard errors
_FEWEST_ROWS = 15  # of each outcome
_FOLD_ROWS = 8000  # per class, for the rules that need few
_QDA_REACH = 6.0  # standard deviations


def _logit(sample: Sample, tau: float, seed: int) -> Scorer:
    return Logit().fit(sample, tau, seed).scorer


def _splines(sample: Sample, tau: float, seed: int) -> Scorer:
    return fit_splines(sample if sample.n <= ROWS_PER_CLASS else sample.thinned(ROWS_PER_CLASS))


def _smoothed(sample: Sample, tau: float, seed: int) -> Scorer:
    coef = Smoothed().fit(sample, tau, seed).scorer.coef
    return Linear(coef / (np.linalg.norm(sample.tame_moments.direction(coef)) or 1.0))


def _qda(sample: Sample, tau: float, seed: int) -> Scorer:
    moments = sample.tame_moments
    low, high = moments.mean - _QDA_REACH * moments.sd, moments.mean + _QDA_REACH * moments.sd
    clipped = Sample.of(np.clip(sample.x, low, high), sample.y, sample.w)
    return Clipped(Qda().fit(clipped, tau, seed).scorer, low, high)


_RULES: dict[str, Callable[[Sample, float, int], Scorer]] = {
    "logit": _logit,
    "smoothed rule": _smoothed,
    "QDA": _qda,
    "splines": _splines,
}
_NARROW_ONLY = ("smoothed rule", "QDA")
_NETWORK = "network"


@dataclass(frozen=True)
class Evidence:
    """One candidate on the rows that its fits did not see.

    Attributes:
        precision: In the top tau. The best of several is biased upwards.
        lead: Its gain on the logit in log likelihood near the boundary, in standard errors.
    """

    precision: float
    lead: float


@dataclass(frozen=True, eq=False, kw_only=True)
class AutoEstimate(Estimate):
    """`shares` are the chosen rules' parts in the score; `evidence` covers every candidate."""

    shares: dict[str, float]
    evidence: dict[str, Evidence]

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        if len(self.shares) == 1:
            return {"Chosen": next(iter(self.shares))}
        parts = {f"Share of {name}": f"{share:.0%}" for name, share in self.shares.items()}
        return {"Chosen": "a blend"} | parts


@dataclass(frozen=True)
class Auto(Method):
    """Blend the logit with the smoothed rule, QDA, splines and a network, or keep the logit.

    Each candidate scores every row from a fit to other rows. A logit of the outcome on
    those scores, with slopes of at least zero and a ridge on all but the logit's, gives the
    blend. It replaces the logit if its log likelihood is ahead by a standard error.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example1(), method="auto")
        >>> res.facts["Chosen"]
        'a blend'
    """

    name = "auto"
    title = "Automatically chosen top-tau rule"
    cov_types = ()
    cov_refusal = "standard errors would ignore that the data chose the rule"

    def fit(self, sample: Sample, tau: float, seed: int) -> AutoEstimate:
        trial = sample.thinned(ROWS_PER_CLASS)
        folds = stratified_labels(trial, FOLDS, seed)
        parts = [trial.take(np.flatnonzero(folds != k)) for k in np.unique(folds) if folds.any()]
        if obstacle := _obstacle(trial, parts):
            note = f"The logit is kept untested: {obstacle}."
            return AutoEstimate(
                scorer=_logit(sample, tau, seed), shares={"logit": 1.0}, evidence={}, notes=(note,)
            )
        names = [name for name in _RULES if sample.p <= MAX_COLUMNS or name not in _NARROW_ONLY]
        scores = _cross_fit(names, trial, folds, parts, tau, seed)
        network, distance = train(trial, folds, Neural().widths, tau, seed)
        scores, names = np.vstack([scores, bounded(distance)]), [*names, _NETWORK]
        found = stack(scores, trial, tau)
        evidence = {
            name: Evidence(_precision(score, trial, folds, tau), float(lead))
            for name, score, lead in zip(names, scores, found.leads, strict=True)
        }
        if found.lead < _REQUIRED_LEAD:
            scorer, shares = _logit(sample, tau, seed), {"logit": 1.0}
        else:
            votes, shares, few = [], {}, trial.thinned(_FOLD_ROWS)
            for i in np.argsort(-found.shares)[: np.count_nonzero(found.shares)]:
                rule = network if names[i] == _NETWORK else _RULES[names[i]](sample, tau, seed)
                votes.append((float(found.coef[i]), Vote.of(rule, few, tau)))
                shares[names[i]] = float(found.shares[i])
            scorer = Blend(tuple(votes))
        notes = _explain(shares, evidence, found.lead)
        return AutoEstimate(scorer=scorer, shares=shares, evidence=evidence, notes=notes)


def _obstacle(sample: Sample, parts: list[Sample]) -> str | None:
    """Why rules cannot be compared on held-out rows, if so."""
    if min(sample.y.sum(), sample.n - sample.y.sum()) < _FEWEST_ROWS:
        return f"comparing rules takes at least {_FEWEST_ROWS} rows of each outcome"
    if len(parts) < FOLDS:
        return f"comparing rules takes at least {FOLDS} clusters"
    if not all(np.ptp(part.y) and part.tame_moments.varies.any() for part in parts):
        return "with a fifth of the rows held out, the outcome or every column is constant"
    return None


def _cross_fit(
    names: list[str], sample: Sample, folds: Array, parts: list[Sample], tau: float, seed: int
) -> Array:
    """Rules by rows. No fit starts from another, which would have seen the held-out rows."""
    scores = np.empty((len(names), sample.n))
    for k, part in enumerate(parts):
        rows = np.flatnonzero(folds == k)
        x, few = take_rows(sample.x, rows), part.thinned(_FOLD_ROWS)
        for score, name in zip(scores, names, strict=True):
            rule = _RULES[name](part if name == "logit" else few, tau, seed)
            score[rows] = Vote.of(rule, few, tau)(x)
    return scores


def _precision(score: Array, sample: Sample, folds: Array, tau: float) -> float:
    members = [folds == k for k in range(FOLDS)]
    figures = [metrics.precision(sample.y[m], score[m], tau, sample.w[m]) for m in members]
    return float(np.average(figures, weights=np.bincount(folds, sample.w)))


def _explain(
    shares: dict[str, float], evidence: dict[str, Evidence], lead: float
) -> tuple[str, ...]:
    measure = "in log likelihood near the threshold, on held-out rows"
    if lead < _REQUIRED_LEAD:
        choice = f"The logit is kept: no blend is a standard error ahead of it {measure}."
    else:
        parts = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
        choice = (
            f"Chosen: {parts}. This is {lead:.1f} standard errors ahead of the logit {measure}."
        )
    listed = ", ".join(
        f"{name} {own.precision:.3f}" + f" ({own.lead:+.1f})" * (name != "logit")
        for name, own in evidence.items()
    )
    figures = (
        f"The candidates' held-out precision (and that lead): {listed}. These figures made the "
        "choice, so the best of them flatters it. Cross-validation in summary() and compare() "
        "makes the whole choice again in each fold, and so includes its cost."
    )
    if len(evidence) > len(_RULES):
        return choice, figures
    return choice, figures, f"With over {MAX_COLUMNS} columns, QDA and the smoothed rule sit out."
