"""Fold numbers that are stratified by outcome and keep clusters whole."""

import numpy as np

from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array


def count_units(sample: Sample) -> int:
    """The number of clusters, or of rows if there are none."""
    return sample.n if sample.groups is None else int(sample.groups.max()) + 1


def stratified_labels(sample: Sample, count: int, seed: int, balanced: bool = True) -> Array:
    """A fold number for each row, drawn without regard to row order. `balanced` uses strata."""
    stratum = sample.stratum * balanced
    rng = np.random.default_rng([seed, count])
    labels = np.empty(sample.n, dtype=np.int32)
    shuffled = rng.permutation(sample.order.astype(np.int32))
    if sample.groups is None:
        dealt = shuffled[np.argsort(-stratum[shuffled], kind="stable")]
        labels[dealt] = np.arange(sample.n, dtype=np.int32) % count
        return labels
    first_seen = np.unique(sample.groups[shuffled], return_index=True)[1]
    # Strata 1 and 3 hold the positives or the largest amounts, and 2 and 3 the treated.
    sizes = np.bincount(sample.groups)
    positives = np.bincount(sample.groups, stratum % 2)
    treated = np.bincount(sample.groups, stratum // 2) == sizes
    ranked = np.lexsort((first_seen, -sizes, -positives, treated))
    # Each round deals the next few clusters, one to a fold, which evens out the folds.
    rounds = np.tile(np.arange(count), (-(-len(ranked) // count), 1))
    labels[ranked] = rng.permuted(rounds, axis=1).ravel()[: len(ranked)]
    return labels[sample.groups]
