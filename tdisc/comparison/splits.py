"""Cross-validation folds: stratified, with clusters kept whole, or supplied by the user."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from tdisc.core.folds import stratified_labels
from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, check_count
from tdisc.numerics.arrays import Array

#: Positions of the training rows and of the test rows.
Split = tuple[Array, Array]


def splits_from_labels(labels: Array) -> list[Split]:
    return [(np.flatnonzero(labels != k), np.flatnonzero(labels == k)) for k in np.unique(labels)]


def make_splits(cv: Any, sample: Sample, rows: Array, total: int, seed: int) -> list[Split]:
    """Read `cv`, whose positions refer to a frame of `total` rows of which `rows` are used."""
    if isinstance(cv, numbers.Number | str) or cv is None:
        check_count("cv", cv, least=2)  # type: ignore[arg-type]
        count = int(cv)  # type: ignore[arg-type]
        units = sample.n if sample.groups is None else sample.groups.max() + 1
        if count > units:
            kind = "rows" if sample.groups is None else "clusters"
            raise TdiscError(f"cv={cv} needs as many {kind}, and there are {units}. Lower cv.")
        splits = splits_from_labels(stratified_labels(sample, count, seed))
    elif hasattr(cv, "split"):
        groups = {} if sample.groups is None else {"groups": sample.groups}
        splits = list(cv.split(sample.x, sample.y, **groups))
    else:
        splits = _supplied(cv, rows, total)
    _check(splits, sample)
    return splits


def _supplied(cv: Iterable[Any], rows: Array, total: int) -> list[Split]:
    import pandas as pd

    items = cv if hasattr(cv, "dtype") else list(cv)
    if not len(items) or not isinstance(next(iter(items)), tuple | list):  # type: ignore[arg-type]
        labels = pd.factorize(np.asarray(items).ravel(), sort=True)[0]
        if len(labels) != total or (labels[rows] < 0).any():
            raise TdiscError(
                f"cv must give a fold label for each of the frame's {total} rows, "
                "or be a number of folds, or a list of (train, test) row positions."
            )
        return splits_from_labels(labels[rows])

    def used(part: Any) -> Array:
        member = np.zeros(total, dtype=bool)
        try:
            member[np.asarray(part)] = True
        except IndexError:
            raise TdiscError(
                f"A split in cv must hold row positions below {total}, or a mask of that length."
            ) from None
        return np.flatnonzero(member[rows])

    return [(used(train), used(test)) for train, test in items]


def _check(splits: list[Split], sample: Sample) -> None:
    tested = np.zeros(sample.n, dtype=bool)
    unit = np.arange(sample.n) if sample.groups is None else sample.groups
    for train, test in splits:
        if not len(test) or not len(train) or not np.ptp(sample.y[train]):
            raise TdiscError(
                "A fold has no test rows, or only one outcome among its training rows. "
                "Use fewer folds, or cv=None in a summary."
            )
        trained = np.zeros(sample.n, dtype=bool)
        trained[unit[train]] = True
        if trained[unit[test]].any():
            kind = "rows" if sample.groups is None else "clusters"
            raise TdiscError(f"A fold tests on {kind} that it trains on. Keep them apart in cv.")
        if tested[test].any():
            raise TdiscError(
                "The folds' test rows overlap, which would make the intervals too narrow. "
                "Test each row at most once."
            )
        tested[test] = True
