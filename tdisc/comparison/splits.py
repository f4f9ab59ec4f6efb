"""Cross-validation folds: stratified, with clusters kept whole, or supplied by the user."""

import numbers
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdisc.core.folds import count_units, stratified_labels
from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, check_count
from tdisc.numerics.arrays import Array

#: Positions of the training rows and of the test rows.
Split = tuple[Array, Array]

AUTO = "auto"
_FOLDS = 5
# More training rows than these change a rule's value by far less than its standard error.
_ENOUGH_ROWS, _ENOUGH_CLUSTERS = 100_000, 200
_ENOUGH_PER_COLUMN = 200  # rows that are selected, and rows of the rarer outcome


@dataclass(frozen=True, eq=False)
class Folds:
    """What `cv` asks for: `count` folds that can be drawn again, or the user's `own`.

    Attributes:
        balanced: Whether each fold gets its share of every stratum.
        thinning: A fold's rule is trained on one in this many of the other rows.
    """

    sample: Sample
    count: int
    own: list[Split] | None = None
    balanced: bool = True
    thinning: int = 1

    @classmethod
    def of(cls, cv: Any, sample: Sample, tau: float, rows: Array, total: int) -> "Folds":
        """The positions in `cv` refer to a frame of `total` rows, of which `rows` are used."""
        if isinstance(cv, Folds):
            return replace(cv, sample=sample)
        if isinstance(cv, numbers.Number | str) or cv is None:
            count, spare = _count(cv, sample), _times_enough(sample, tau)
            if cv == AUTO and spare >= 2:
                return cls(sample, 2, thinning=spare // 2)
            return cls(sample, count)
        if hasattr(cv, "columns"):
            raise TdiscError("cv takes folds, not a frame. Pass a test set as test=.")
        if hasattr(cv, "split"):
            splits = _from_splitter(cv, sample, rows, total)
        else:
            splits = _supplied(cv, rows, total)
        splits = [split for split in splits if len(split[1])]  # its rows may all be dropped
        _check(splits, sample)
        return cls(sample, len(splits), splits)

    @property
    def repeatable(self) -> bool:
        return self.own is None and self.count < count_units(self.sample)

    def draw(self, seed: int) -> list[Split]:
        if self.own is not None:
            return self.own
        parts = stratified_labels(self.sample, self.count * self.thinning, seed, self.balanced)
        labels, kept = parts % self.count, parts < self.count
        return [
            (np.flatnonzero(kept & (labels != k)), np.flatnonzero(labels == k))
            for k in range(self.count)
        ]


def _count(cv: Any, sample: Sample) -> int:
    units, kind = count_units(sample), "rows" if sample.groups is None else "clusters"
    if cv != AUTO:
        if isinstance(cv, str):
            raise TdiscError(
                f"cv={cv!r} is not understood. Pass 'auto', a number of folds, or a fold label "
                f"for each row, such as frame[{cv!r}]."
            )
        check_count("cv", cv, least=2)
        if cv > units:
            raise TdiscError(f"cv={cv} needs as many {kind}, and there are {units}. Lower cv.")
    if sample.binary and min(_holders(sample, sample.y), _holders(sample, 1 - sample.y)) < 2:
        raise TdiscError(
            f"Only one of the {kind} has the rarer outcome, so a fold would have only one outcome "
            "among its training rows. Use more data, or cv=None in a summary."
        )
    return min(_FOLDS, units) if cv == AUTO else int(cv)


def _holders(sample: Sample, marks: Array) -> int:
    totals = marks if sample.groups is None else np.bincount(sample.groups, marks)
    return int(np.count_nonzero(totals))


def _times_enough(sample: Sample, tau: float) -> int:
    """How many times over the sample holds all the rows that a fit has any use for."""
    rarest = min(tau, 1 - tau, *(s for s in np.bincount(sample.stratum) / sample.n if s))
    enough = max(_ENOUGH_ROWS, _ENOUGH_PER_COLUMN * sample.p / rarest)
    return int(min(sample.n // enough, count_units(sample) // _ENOUGH_CLUSTERS))


def _from_splitter(cv: Any, sample: Sample, rows: Array, total: int) -> list[Split]:
    """A splitter sees the rows used, unless it was made for the whole frame."""
    if len(getattr(cv, "test_fold", ())) == total:
        return _supplied(cv.split(), rows, total)
    label = sample.y if sample.binary else sample.stratum
    groups = {} if sample.groups is None else {"groups": sample.groups}
    try:
        with warnings.catch_warnings():  # folds that part a cluster are refused in any case
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splits = list(cv.split(sample.x, label, **groups))
    except (ValueError, TypeError) as error:
        raise TdiscError(
            f"The splitter {type(cv).__name__} failed on the {sample.n:,} rows used: {error} "
            "Change its settings, fit with groups= if it needs them, or pass a fold label for "
            "each row as cv."
        ) from error
    reach = max((np.max(part, initial=0) for split in splits for part in split), default=0)
    if reach >= sample.n:
        return _supplied(splits, rows, total)
    return _supplied(splits, np.arange(sample.n), sample.n)


def _supplied(cv: Iterable[Any], rows: Array, total: int) -> list[Split]:
    if not isinstance(cv, Iterable):
        raise TdiscError(f"cv cannot be a {type(cv).__name__}. Pass a number of folds, such as 5.")
    items = cv if hasattr(cv, "dtype") else list(cv)
    if not len(items) or not isinstance(next(iter(items)), tuple | list):  # type: ignore[arg-type]
        labels = pd.factorize(np.asarray(items).ravel(), sort=True)[0]
        if len(labels) != total or (labels[rows] < 0).any():
            raise TdiscError(
                f"cv must give a fold label for each of the frame's {total} rows, "
                "or be a number of folds, or a list of (train, test) row positions."
            )
        own = labels[rows]
        return [(np.flatnonzero(own != k), np.flatnonzero(own == k)) for k in np.unique(own)]

    def used(part: Any) -> Array:
        member = np.zeros(total, dtype=bool)
        try:
            member[np.asarray(part)] = True
        except IndexError:
            raise TdiscError(
                f"A split in cv must hold row positions below {total}, or a mask of that length."
            ) from None
        return np.flatnonzero(member[rows])

    if any(len(split) != 2 for split in items):
        raise TdiscError("Each split in cv must be a pair: training rows, then test rows.")
    return [(used(train), used(test)) for train, test in items]


def _check(splits: list[Split], sample: Sample) -> None:
    tested = np.zeros(sample.n, dtype=bool)
    unit = np.arange(sample.n) if sample.groups is None else sample.groups
    arms = None if sample.assignment is None else sample.assignment.treated
    if not splits:
        raise TdiscError("cv tests none of the rows used. Give some fold test rows.")
    for train, test in splits:
        if not len(train) or not np.ptp(sample.y[train]):
            raise TdiscError(
                "A fold has no training rows, or only one outcome among them. "
                "Use other folds, or cv=None in a summary."
            )
        if arms is not None and not np.ptp(arms[train]):
            raise TdiscError("A fold trains on one arm of the treatment alone. Mix them in cv.")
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
