"""The rows that several designs on one frame have in common."""

from dataclasses import replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.design import Design
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


def common_rows(designs: list[Design]) -> tuple[Array, list[Sample]]:
    """The first frame's positions that every design uses, and each design's sample of them."""
    first = designs[0]
    if len(designs) == 1:
        return first.rows, [first.sample]
    places = np.full((len(designs), len(first.index)), -1)
    for place, design in zip(places, designs, strict=True):
        where = design.rows
        if not design.index.equals(first.index):
            if not (design.index.is_unique and first.index.is_unique):
                raise TdiscError("The models' rows cannot be matched. Fit them on one frame.")
            where = first.index.get_indexer(design.index[design.rows])
        place[where[where >= 0]] = np.flatnonzero(where >= 0)
    rows = np.flatnonzero((places >= 0).all(axis=0))
    if not len(rows):
        raise TdiscError("The models have no rows in common. Fit them on one frame.")
    samples = [
        d.sample
        if np.array_equal(place[rows], np.arange(d.sample.n))
        else d.sample.take(place[rows])
        for d, place in zip(designs, places, strict=True)
    ]
    clustered = [sample.groups for sample in samples if sample.groups is not None]
    for sample in samples:
        if not np.array_equal(sample.y, samples[0].y) or not np.allclose(sample.w, samples[0].w):
            raise TdiscError(
                "The models differ in their outcome or their weights. Fit them on one frame, "
                "with the same outcome, positive label and weights."
            )
    if any(not np.array_equal(groups, clustered[0]) for groups in clustered):
        raise TdiscError("The models have different clusters. Fit them with the same groups=.")
    return rows, [replace(s, groups=clustered[0]) for s in samples] if clustered else samples
