"""The rows that several designs on one frame have in common."""

from dataclasses import replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.design.schema import Design
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


def common_rows(designs: list[Design]) -> tuple[Array, list[Sample]]:
    """The first frame's positions that every design uses, and each design's sample of them.

    Frequency weights repeat a position, as in `Design.rows`.
    """
    first = designs[0]
    if len(designs) == 1:
        return first.rows, [first.sample]
    starts, counts = np.array([_places(design, first) for design in designs]).swapaxes(0, 1)
    shared = np.flatnonzero(counts.all(axis=0))
    if not len(shared):
        raise TdiscError("The models have no rows in common. Fit them on one frame.")
    if np.ptp(counts[:, shared], axis=0).any():
        raise _differ("frequency weights", "freq_weights=")
    rows = np.repeat(shared, counts[0, shared])
    copy = np.arange(len(rows)) - np.searchsorted(rows, rows)
    samples = [
        d.sample if np.array_equal(places, np.arange(d.sample.n)) else d.sample.take(places)
        for d, places in zip(designs, starts[:, rows] + copy, strict=True)
    ]
    for sample in samples[1:]:
        _check_same_target(samples[0], sample)
    clustered = [sample for sample in samples if sample.groups is not None]
    if not clustered:
        return rows, samples
    groups, second = clustered[0].groups, clustered[0].second_groups
    if not all(_same(s.groups, groups) and _same(s.second_groups, second) for s in clustered):
        raise TdiscError("The models have different clusters. Fit them with the same groups=.")
    return rows, [replace(s, groups=groups, second_groups=second) for s in samples]


def _places(design: Design, first: Design) -> tuple[Array, Array]:
    """For each row of the first frame, where its copies start in the sample, and their number."""
    counts = np.bincount(design.rows, minlength=len(design.index))
    starts = np.cumsum(counts) - counts
    if design.index.equals(first.index):
        return starts, counts
    if not (design.index.is_unique and first.index.is_unique):
        raise TdiscError("The models' rows cannot be matched. Fit them on one frame.")
    where = design.index.get_indexer(first.index)
    return starts[where], np.where(where >= 0, counts[where], 0)


def _check_same_target(one: Sample, other: Sample) -> None:
    if not np.array_equal(one.y, other.y) or not np.allclose(one.w, other.w):
        raise _differ("outcome or their weights", "outcome, positive label and weights")
    if not _same(one.cost, other.cost):
        raise _differ("costs", "cost=")
    arms = [None if s.assignment is None else s.assignment.treated for s in (one, other)]
    if not _same(*arms):
        raise _differ("treatment", "treatment= and treated=")


def _same(one: Array | None, other: Array | None) -> bool:
    return one is other if one is None or other is None else np.array_equal(one, other)


def _differ(what: str, arguments: str) -> TdiscError:
    return TdiscError(
        f"The models differ in their {what}. Fit them on one frame, with the same {arguments}."
    )
