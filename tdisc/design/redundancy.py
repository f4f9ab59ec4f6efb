"""Design columns that are constant, or that other columns explain."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.design.columns import listed
from tdisc.design.layout import Layout
from tdisc.errors import TdiscError, warn
from tdisc.numerics.arrays import Array
from tdisc.numerics.bands import Banded
from tdisc.numerics.moments import Moments


def without_redundant(
    sample: Sample, layout: Layout, constant_terms: Sequence[str], own_controls: bool
) -> tuple[Sample, Layout, tuple[str, ...]]:
    """Drop them with a warning, and name them. Redundant fixed effects go without a word.

    `own_controls` says that a treatment's controls are these same columns.
    """
    slots = layout.slots
    kept = _independent(sample, layout)
    if len(kept) == len(slots) and not constant_terms:
        return sample, layout, ()
    lost = [
        j
        for j in sorted(set(range(len(slots))) - set(kept))
        if slots[j].term not in layout.absorbed
    ]
    collinear = [slots[j].name for j in lost if sample.tame_moments.varies[j]]
    constant = [term for term in constant_terms if term not in layout.absorbed]
    constant += [slots[j].name for j in lost if slots[j].name not in collinear]
    if all(slots[j].term in layout.absorbed for j in kept):
        where = "within the fixed effects" if kept else "in the rows used"
        raise TdiscError(
            f"Every regressor is constant {where}: {listed(constant + collinear)}. Add one that "
            "varies."
        )
    others = "the fixed effects and earlier columns" if layout.absorbed else "earlier columns"
    reasons = {"constant": constant, f"collinear with {others}": collinear}
    if found := [f"{listed(names, 20)} ({why})" for why, names in reasons.items() if names]:
        warn(f"Dropped from the design: {'; '.join(found)}.")
    layout, x = _keeping(kept, layout, sample.x)
    assignment = sample.assignment
    if assignment is not None and own_controls:
        assignment = replace(assignment, controls=np.asarray(x))
    sample = replace(sample, x=x, assignment=assignment, categories=layout.categories)
    return sample, layout, (*constant, *collinear)


def independent_controls(layout: Layout, z: Array) -> tuple[Layout, Array]:
    """Redundant controls go without a warning, since no coefficient of theirs is reported."""
    return _keeping(_independent(Sample.of(z, np.zeros(len(z))), layout), layout, z)


def _independent(sample: Sample, layout: Layout) -> list[int]:
    """Earlier columns come first, but fixed effects before all: they leave no room for others.

    Of those the widest is first. Firms then keep their dummies and their regions lose them, so
    that a fold never takes one firm's effect for that of its whole region.
    """
    kept = sample.tame_moments.independent if layout.slots else np.arange(0)
    if layout.absorbed and len(kept) < len(layout.slots):
        widths = Counter(slot.term for slot in layout.slots if slot.term in layout.absorbed)
        order = np.argsort([-widths[slot.term] for slot in layout.slots], stable=True)
        moments = sample.tame_moments
        kept = order[Moments(moments.mean[order], moments.cov[np.ix_(order, order)]).independent]
    return sorted(kept.tolist())


def _keeping(kept: Sequence[int], layout: Layout, x: Array) -> tuple[Layout, Array]:
    """The columns move in place, to spare a second matrix."""
    layout = replace(layout, slots=tuple(layout.slots[j] for j in kept))
    if isinstance(x, Banded):
        return layout, x[:, kept]
    for target, source in enumerate(kept):
        if target != source:
            x[:, target] = x[:, source]
    return layout, x[:, : len(kept)]
