"""Fold numbers that are stratified by outcome and keep clusters whole."""

import numpy as np

from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array


def stratified_labels(sample: Sample, count: int, seed: int) -> Array:
    """A fold number for each row, drawn without regard to row order."""
    rng = np.random.default_rng([seed, count])
    shuffled = sample.order[rng.permutation(sample.n)]
    labels = np.empty(sample.n, dtype=int)
    if sample.groups is None:
        positive = sample.y[shuffled] == 1
        labels[np.concatenate([shuffled[positive], shuffled[~positive]])] = (
            np.arange(sample.n) % count
        )
        return labels
    first_seen = np.unique(sample.groups[shuffled], return_index=True)[1]
    positives = np.bincount(sample.groups, sample.y)
    ranked = np.lexsort((first_seen, -np.bincount(sample.groups), -positives))
    # Dealing back and forth evens out the positives and the sizes.
    turn, seat = np.divmod(np.arange(len(ranked)), count)
    labels[ranked] = np.where(turn % 2, count - 1 - seat, seat)
    return labels[sample.groups]
