"""Doubly robust scores (Athey and Wager 2021), whose mean over any group is its mean effect."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tdisc.core.folds import count_units, stratified_labels
from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, warn
from tdisc.methods.effects.learners import calibrated, learn
from tdisc.numerics.arrays import Array, take_rows
from tdisc.numerics.families import GAUSSIAN, LOGISTIC

ASSUMPTION = (
    "The propensity is estimated, so these are causal effects only if the controls were measured "
    "before treatment and hold every confounder, anything that moves both the treatment and the "
    "outcome (unconfoundedness), and every kind of row can fall in either arm (overlap)."
)

_FOLDS = 5
_RARE = 0.02  # a chance of one arm below this lets a single row stand for fifty
_MOST_RARE = 0.05  # the share of such rows at which overlap has failed
_MISMATCH = 5.0  # standard errors between a known propensity and the share treated
_LEAST_ARM = 2  # rows or clusters: with fewer, an arm is missing from some fold's training rows


def doubly_robust(
    y: Array, treated: Array, chance: Array | float, untreated_mean: Array, treated_mean: Array
) -> Array:
    """m1 - m0 + W (y - m1) / e - (1 - W) (y - m0) / (1 - e)."""
    surprise = np.where(treated, (y - treated_mean) / chance, (untreated_mean - y) / (1 - chance))
    return treated_mean - untreated_mean + surprise


def with_effects(sample: Sample, seed: int) -> Sample:
    """The sample with each row's effect score as its gain, and its propensity filled in.

    No row's score uses a model that saw the row or its cluster. A sample without a treatment is
    returned as it is. Call this before `per_unit_cost`.

    Raises:
        TdiscError: If the arms do not overlap.
    """
    filled = with_propensity(sample, seed)
    _warn_of_mismatch(sample)
    return rescored(filled, seed)


def with_propensity(sample: Sample, seed: int) -> Sample:
    """The sample with a propensity, known or cross-fitted. It makes no use of the outcome."""
    assignment = sample.assignment
    if assignment is None:
        return sample
    treated, chance = assignment.treated, assignment.propensity
    _check_arms(sample, treated)
    share = np.average(treated, weights=sample.w)
    # An arm that is rare everywhere is a small arm, not a lack of overlap.
    low, high = _RARE * min(1, 2 * share), 1 - _RARE * min(1, 2 * (1 - share))
    if chance is None:
        chance = np.empty(sample.n)
        blind = replace(sample, stratum=treated.astype(np.int8))  # folds balanced by arm alone
        for train, test in _folds(blind, seed):
            model = learn(sample, train, treated, LOGISTIC, seed)
            chance[test] = model(take_rows(assignment.controls, test))
        chance = calibrated(chance, treated, sample.w)
    _check_overlap(chance, sample.w, low, high, assignment.propensity is None)
    if assignment.propensity is not None:
        return sample
    chance = np.clip(chance, low / 2, (1 + high) / 2)
    return replace(sample, assignment=replace(assignment, propensity=chance))


def rescored(sample: Sample, seed: int) -> Sample:
    """Effect scores from these rows' outcomes alone, given their propensity."""
    assignment = sample.assignment
    if assignment is None:
        return sample
    assert assignment.propensity is not None
    treated, means = assignment.treated, np.zeros((2, sample.n))
    for train, test in _folds(sample, seed):
        controls = take_rows(assignment.controls, test)
        for arm in (0, 1):
            rows = train[treated[train] == arm]
            # In a small fold, the other arm's outcomes are the best guess that there is.
            rows = rows if len(rows) else train
            means[arm, test] = learn(sample, rows, sample.y, GAUSSIAN, seed)(controls)
    return replace(sample, gain=doubly_robust(sample.y, treated, assignment.propensity, *means))


def _folds(sample: Sample, seed: int) -> Iterator[tuple[Array, Array]]:
    """Training and test rows, in an order that depends only on the rows' content."""
    if count_units(sample) == 1:
        sample = replace(sample, groups=None)
    count = min(_FOLDS, count_units(sample))
    labels = stratified_labels(sample, count, seed)[sample.order]
    return ((sample.order[labels != k], sample.order[labels == k]) for k in range(count))


def _check_arms(sample: Sample, treated: Array) -> None:
    clustered = sample.groups is not None and count_units(sample) > 1
    units = sample.groups if clustered else np.arange(sample.n)
    for arm, name in enumerate(("untreated", "treated")):
        members = units[treated == arm]  # type: ignore[index]
        if len(members) < _LEAST_ARM or members.min() == members.max():
            raise TdiscError(
                f"The {name} arm has a single {'cluster' if clustered else 'row'}, so the "
                "treatment's effect cannot be told from chance. Use data with more of that arm."
            )


def _check_overlap(chance: Array, w: Array, low: float, high: float, estimated: bool) -> None:
    share = np.average((chance < low) | (chance > high), weights=w)
    if share > _MOST_RARE:
        remedy = (
            "Keep only the kinds of row that occur in both arms, or take out of controls= any "
            "column that is a consequence of the treatment. In an experiment, pass propensity=."
            if estimated
            else "Keep only the rows whose propensity lies between those limits."
        )
        raise TdiscError(
            f"Poor overlap: {share:.0%} of the rows have {'an estimated' if estimated else 'a'} "
            f"propensity below {low:.2g} or above {high:.3g} (it runs from {chance.min():.2g} to "
            f"{chance.max():.4g}), so the data cannot show the treatment's effect on them. {remedy}"
        )


def _warn_of_mismatch(sample: Sample) -> None:
    if sample.assignment is None or sample.assignment.propensity is None:
        return
    treated, chance = sample.assignment.treated, sample.assignment.propensity
    spread = sample.w * np.sqrt(chance * (1 - chance))
    # A cluster may have been assigned as one.
    spread = spread if sample.groups is None else np.bincount(sample.groups, spread)
    if abs(sample.w @ (treated - chance)) > _MISMATCH * np.linalg.norm(spread):
        warn(
            f"The propensity averages {sample.w @ chance / sample.n:.3g}, but a share "
            f"{sample.w @ treated / sample.n:.3g} of the rows is treated, so the effects may be "
            "biased. Check propensity= and treated=, or leave the propensity to be estimated."
        )
