"""The rule expected to do best on new data: the baseline, unless held-out rows favour a blend."""

from dataclasses import dataclass, replace

import numpy as np

from tdisc import metrics
from tdisc.core.folds import stratified_labels
from tdisc.core.sample import Sample
from tdisc.core.scorers.blend import Blend, Vote, bounded
from tdisc.methods.base import Estimate, Method
from tdisc.methods.flexible import candidates
from tdisc.methods.flexible.candidates import Fits
from tdisc.methods.flexible.response import rarer_rows, working
from tdisc.methods.flexible.stacking import stack
from tdisc.methods.flexible.training import FOLDS, ROWS_PER_CLASS, train
from tdisc.methods.neural import Neural
from tdisc.numerics.arrays import Array, take_rows

# In standard errors. A logit is often about right. A line seldom is for an amount, whose heavy
# tails also blur a real lead.
_REQUIRED_LEAD = {"logit": 1.0, "ols": 0.0}
_FEWEST_ROWS = 15  # of each outcome
_AMPLE_ROWS = 1800  # of the rarer outcome; once the tested folds hold them, no more are tested
_FOLD_ROWS = 8000  # per class
_NETWORK = "network"
_TITLES = {"logit": "The logit", "ols": "OLS"}


@dataclass(frozen=True)
class Evidence:
    """One candidate on the rows that its fits did not see.

    Attributes:
        value: The mean gain in the top tau. The best of several is biased upwards.
        lead: Its gain on the baseline in log likelihood near the boundary, in standard errors.
    """

    value: float
    lead: float

    @property
    def precision(self) -> float:
        """The value's name for a yes or no."""
        return self.value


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

    For an amount, a cost or a treatment, OLS takes the logit's place, any lead will do, and QDA
    is left out. A skewed gain that is never negative is learnt through a log link.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example1(), method="auto")
        >>> res.facts["Chosen"]
        'a blend'
    """

    any_gain = True
    name = "auto"
    effort = 30
    max_columns = 1000  # the splines invert a matrix of this size many times in each fold
    title = "Automatically chosen top-tau rule"
    cov_types = ()
    cov_refusal = "standard errors would ignore that the data chose the rule"

    def fit(self, sample: Sample, tau: float, seed: int) -> AutoEstimate:
        given = sample.thinned(ROWS_PER_CLASS)
        (trial, family), baseline = working(given), candidates.baseline_name(sample)
        final, folds = Fits(sample, trial, family, tau, seed), stratified_labels(trial, FOLDS, seed)
        kept = AutoEstimate(scorer=final.baseline, shares={baseline: 1.0}, evidence={})
        count = _folds_to_test(trial, folds)
        if isinstance(count, str):
            return replace(kept, notes=(f"{_TITLES[baseline]} is kept untested: {count}.",))

        names, notes = candidates.eligible(trial)
        rows, scores = np.flatnonzero(folds < count), np.empty((len(names) + 1, trial.n))
        # No fit starts from another, which would have seen the tested rows.
        for k in range(count):
            unseen, seen = np.flatnonzero(folds == k), np.flatnonzero(folds != k)
            x, few = take_rows(trial.x, unseen), trial.take(seen).thinned(_FOLD_ROWS)
            fits = Fits(given.take(seen), few, family, tau, seed)
            scores[:-1, unseen] = [Vote.of(fits[name], few, tau)(x) for name in names]
        network, distance = train(trial, family, folds, Neural().widths, tau, seed)
        scores[-1], names = bounded(distance), [*names, _NETWORK]
        found = stack(scores[:, rows], *working(given.take(rows), judging=True), tau)
        evidence = {
            name: Evidence(_value(score, given, folds, count, tau), float(lead))
            for name, score, lead in zip(names, scores, found.leads, strict=True)
        }
        if found.lead <= _REQUIRED_LEAD[baseline] or not found.shares[1:].any():
            return replace(kept, evidence=evidence, notes=_explain({}, evidence, 0) + notes)
        votes, shares, few = [], {}, trial.thinned(_FOLD_ROWS)
        for i in np.argsort(-found.shares)[: np.count_nonzero(found.shares)]:
            rule = network if names[i] == _NETWORK else final[names[i]]
            votes.append((float(found.coef[i]), Vote.of(rule, few, tau)))
            shares[names[i]] = float(found.shares[i])
        notes = _explain(shares, evidence, found.lead) + notes
        return AutoEstimate(
            scorer=Blend(tuple(votes)), shares=shares, evidence=evidence, notes=notes
        )


def _folds_to_test(sample: Sample, folds: Array) -> int | str:
    """How many folds give enough evidence, or why no rules can be compared."""
    rarer = rarer_rows(sample.gain)
    if rarer < _FEWEST_ROWS:
        kind = "of each outcome" if sample.binary else "on a side of the median"
        return f"comparing rules takes at least {_FEWEST_ROWS} rows {kind}"
    if folds.max() + 1 < FOLDS:
        return f"comparing rules takes at least {FOLDS} clusters"
    count = int(np.clip(np.ceil(FOLDS * _AMPLE_ROWS / rarer), 2, FOLDS))
    if sample.groups is not None and sample.groups.max() < _AMPLE_ROWS:
        count = FOLDS
    for seen in (folds != k for k in range(count)):
        if not (np.ptp(sample.gain[seen]) and any(np.ptp(x[seen]) for x in sample.x.T)):
            return "with a fifth of the rows held out, the outcome or every column is constant"
    return count


def _value(score: Array, sample: Sample, folds: Array, count: int, tau: float) -> float:
    """The mean gain in the top tau of each tested fold."""
    chosen = np.zeros(sample.n)
    for held in (folds == k for k in range(count)):
        chosen[held] = metrics.selection(score[held], tau, sample.w[held])
    return float(np.average(sample.gain, weights=chosen * sample.w))


def _explain(
    shares: dict[str, float], evidence: dict[str, Evidence], lead: float
) -> tuple[str, ...]:
    baseline = next(iter(evidence))
    title, measure = _TITLES[baseline], "in log likelihood near the threshold, on held-out rows"
    margin = "a standard error " if _REQUIRED_LEAD[baseline] else ""
    choice = f"{title} is kept: no blend is {margin}ahead of it {measure}."
    if shares:
        parts = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
        behind = title.replace("The", "the")
        choice = f"Chosen: {parts}. This is {lead:.1f} standard errors ahead of {behind} {measure}."
    figure, style = ("precision", ".3f") if baseline == "logit" else ("value", ".4g")
    listed = ", ".join(
        f"{name} {own.value:{style}}" + f" ({own.lead:+.1f})" * (name != baseline)
        for name, own in evidence.items()
    )
    figures = (
        f"The candidates' held-out {figure} (and that lead): {listed}. These figures made the "
        "choice, so the best of them flatters it. Cross-validation in summary() and compare() "
        "makes the whole choice again in each fold, and so includes its cost."
    )
    return choice, figures
