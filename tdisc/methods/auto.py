"""The rule expected to do best on new data: the logit, unless held-out rows favour a blend."""

from dataclasses import dataclass

import numpy as np

from tdisc import metrics
from tdisc.core.folds import stratified_labels
from tdisc.core.sample import Sample
from tdisc.core.scorers.blend import Blend, Vote, bounded
from tdisc.methods.base import Estimate, Method
from tdisc.methods.flexible import candidates
from tdisc.methods.flexible.candidates import Fits
from tdisc.methods.flexible.stacking import stack
from tdisc.methods.flexible.training import FOLDS, ROWS_PER_CLASS, train
from tdisc.methods.neural import Neural
from tdisc.numerics.arrays import Array, take_rows

_REQUIRED_LEAD = 1.0  # standard errors
_FEWEST_ROWS = 15  # of each outcome
_AMPLE_ROWS = 1800  # of the rarer outcome; once the tested folds hold them, no more are tested
_FOLD_ROWS = 8000  # per class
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
    """Blend the logit with the smoothed rule, QDA, splines, trees and a network, or keep it.

    Each candidate scores held-out rows from a fit to the others. A logit of the outcome on
    those scores, with slopes of at least zero and a ridge on all but the logit's, gives the
    blend. It replaces the logit if its log likelihood is ahead by a standard error.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example1(), method="auto")
        >>> res.facts["Chosen"]
        'a blend'
    """

    any_gain = True
    name = "auto"
    effort = 30
    title = "Automatically chosen top-tau rule"
    cov_types = ()
    cov_refusal = "standard errors would ignore that the data chose the rule"

    def fit(self, sample: Sample, tau: float, seed: int) -> AutoEstimate:
        trial = sample.thinned(ROWS_PER_CLASS)
        final, folds = Fits(sample, trial, tau, seed), stratified_labels(trial, FOLDS, seed)
        parts = _training_parts(trial, folds)
        if isinstance(parts, str):
            notes: tuple[str, ...] = (f"The logit is kept untested: {parts}.",)
            return AutoEstimate(scorer=final.logit, shares={"logit": 1.0}, evidence={}, notes=notes)

        names, notes = candidates.eligible(trial)
        network, distance = train(trial, folds, Neural().widths, tau, seed)
        rows = np.flatnonzero(folds < len(parts))
        tested, folds = trial.take(rows), folds[rows]
        scores = _cross_fit(names, parts, tested, folds, tau, seed)
        scores, names = np.vstack([scores, bounded(distance[rows])]), [*names, _NETWORK]
        found = stack(scores, tested, tau)
        evidence = {
            name: Evidence(_precision(score, tested, folds, tau), float(lead))
            for name, score, lead in zip(names, scores, found.leads, strict=True)
        }
        if found.lead < _REQUIRED_LEAD:
            scorer, shares = final.logit, {"logit": 1.0}
        else:
            votes, shares, few = [], {}, trial.thinned(_FOLD_ROWS)
            for i in np.argsort(-found.shares)[: np.count_nonzero(found.shares)]:
                rule = network if names[i] == _NETWORK else final[names[i]]
                votes.append((float(found.coef[i]), Vote.of(rule, few, tau)))
                shares[names[i]] = float(found.shares[i])
            scorer = Blend(tuple(votes))
        notes = _explain(shares, evidence, found.lead) + notes
        return AutoEstimate(scorer=scorer, shares=shares, evidence=evidence, notes=notes)


def _training_parts(sample: Sample, folds: Array) -> list[Sample] | str:
    """The rows outside each fold that is to be tested, or why no rules can be compared."""
    rarer = candidates.rarer_rows(sample)
    if rarer < _FEWEST_ROWS:
        return f"comparing rules takes at least {_FEWEST_ROWS} rows of each outcome"
    if folds.max() + 1 < FOLDS:
        return f"comparing rules takes at least {FOLDS} clusters"
    count = int(np.clip(np.ceil(FOLDS * _AMPLE_ROWS / rarer), 2, FOLDS))
    if sample.groups is not None and sample.groups.max() < _AMPLE_ROWS:
        count = FOLDS
    parts = [sample.take(np.flatnonzero(folds != k)) for k in range(count)]
    if not all(np.ptp(part.y) and part.tame_moments.varies.any() for part in parts):
        return "with a fifth of the rows held out, the outcome or every column is constant"
    return parts


def _cross_fit(
    names: list[str], parts: list[Sample], tested: Sample, folds: Array, tau: float, seed: int
) -> Array:
    """Rules by rows. No fit starts from another, which would have seen the tested rows."""
    scores = np.empty((len(names), tested.n))
    for k, part in enumerate(parts):
        rows = np.flatnonzero(folds == k)
        x, few = take_rows(tested.x, rows), part.thinned(_FOLD_ROWS)
        fits = Fits(part, few, tau, seed)
        for score, name in zip(scores, names, strict=True):
            score[rows] = Vote.of(fits[name], few, tau)(x)
    return scores


def _precision(score: Array, sample: Sample, folds: Array, tau: float) -> float:
    members = [folds == k for k in np.unique(folds)]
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
    return choice, figures
