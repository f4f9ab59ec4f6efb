"""The bootstrap and subsampling, of rows or of whole clusters, for any statistic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

DEFAULT_REPLICATES = {"bootstrap": 999, "subsample": 200}
_BATCH = 25  # replicates per task, so that the sample is shipped rarely

#: From a resample and its rows' places in the sample to a vector, or None if the fit fails.
Statistic = Callable[[Sample, Array], Array | None]
_SUBSAMPLE_POWER = 0.8  # a subsample must grow with the sample, yet become a small part of it
_RARER_PER_COLUMN = 15  # with fewer rows of the rarer class, a subsample's fit is mostly noise


@dataclass(frozen=True, eq=False)
class Replicates:
    """Deviations from the full-sample statistic, rescaled to the full sample's size."""

    deviations: Array
    failed: int
    units: int  # rows or clusters in each resample

    @property
    def cov(self) -> Array:
        """The mean square about the estimate, so that a resampled bias counts too."""
        count, width = self.deviations.shape
        if count < max(2, self.failed):
            return np.full((width, width), np.nan)
        return self.deviations.T @ self.deviations / count


def subsample_size(sample: Sample, units: int, rate: float) -> int:
    """Half the units for a smooth statistic, whose bandwidth would not suit far fewer.

    Otherwise fewer, but raised towards half until the rarer class has enough rows.
    """
    if rate == 0.5:
        return max(1, units // 2)
    rarer = sample.n - np.bincount(sample.stratum).max() or sample.n
    wanted = max(units**_SUBSAMPLE_POWER, units * _RARER_PER_COLUMN * sample.p / rarer)
    return max(1, int(min(wanted, units / 2)))


def _subsample_factor(share: float, rate: float) -> float:
    """Rescales a subsample's deviation, which its overlap with the full sample also shrinks.

    The overlap's effect is exact at rate 1/2. A step criterion's maximum jumps between
    nearby cells, so it keeps less of the overlap; the exponent for it is from simulation.
    """
    return share**rate / (1 - share) ** (0.5 if rate == 0.5 else 0.25)


def resample(
    statistic: Statistic,
    estimate: Array,
    sample: Sample,
    kind: str,
    count: int,
    rate: float,
    seed: int,
    workers: Workers,
) -> Replicates:
    """`count` replicates of a statistic whose error shrinks like n^-rate.

    Each replicate has its own seed, so the workers' number and order change nothing.
    """
    # Numbering the units by their content keeps the draws free of the row order.
    unit = np.empty(sample.n, dtype=int)
    unit[sample.order] = np.arange(sample.n)
    if sample.groups is not None:
        first = np.full(sample.groups.max() + 1, sample.n)
        np.minimum.at(first, sample.groups, unit)
        unit = np.argsort(np.argsort(first))[sample.groups]
    units = int(unit.max()) + 1
    size = units if kind == "bootstrap" else subsample_size(sample, units, rate)
    bare = replace(sample, groups=None, assignment=None)
    task = partial(_batch, statistic, bare, unit, size, seed)
    batches = [range(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH)]
    values = [value for batch in workers.map(task, batches, kind.capitalize()) for value in batch]
    kept = [value for value in values if value is not None and np.isfinite(value).all()]
    factor = 1.0 if kind == "bootstrap" else _subsample_factor(size / units, rate)
    deviations = (np.reshape(kept, (len(kept), len(estimate))) - estimate) * factor
    return Replicates(deviations, count - len(kept), size)


def _batch(
    statistic: Statistic, sample: Sample, unit: Array, size: int, seed: int, numbers: range
) -> Sequence[Array | None]:
    units = int(unit.max()) + 1

    def replicate(number: int) -> Array | None:
        drawn = np.random.default_rng([seed, number]).choice(units, size, replace=size == units)
        counts = np.bincount(drawn, minlength=units)[unit]
        rows = np.flatnonzero(counts)
        resampled = sample.take(rows, counts[rows])
        if not np.ptp(resampled.gain):
            return None
        try:
            return statistic(resampled, rows)
        except (np.linalg.LinAlgError, TdiscError):
            return None

    return [replicate(number) for number in numbers]
