"""The very rows that `Sample.thinned` would take from the whole frame.

The smoothed rule's basin and bandwidth are chosen on them. Other rows would give a bandwidth a
few percent away, and with it an estimate that differs by a good part of a standard error.

They lie at even steps of weight along `Sample.order`. One pass sums the weight between the pilot's
keys, a second lists the keys in the bins where a step ends, and a third fetches the rows.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tdisc.core.sample import STRATUM_GAP, TAIL, Sample, cluster_keys, even_steps
from tdisc.numerics.arrays import Array
from tdisc.partitioned.source import Part, Source, by_cluster, pinned
from tdisc.partitioned.threshold import Cut, merged


@dataclass(frozen=True, eq=False)
class _Keys:
    """What `Sample.order` needs to know of the whole frame.

    Attributes:
        tail: The amount above which a row is in the upper stratum.
        outcome: The outcome's unweighted mean and standard deviation.
        clusters: The sum of each one's keys.
    """

    tail: float
    outcome: tuple[float, float]
    clusters: pd.Series | None = None

    @classmethod
    def of(cls, source: Source) -> "_Keys":
        tail, n = 0.5, source.n
        if not source.pilot.binary:
            above = (n - int((1 - TAIL) * (n - 1))) / n
            tail = Cut.of(source, _amounts, above, "largest amounts").threshold
        keys = cls(tail, source.outcome)
        if source.clusters is None:
            return keys
        return replace(keys, clusters=source.total(keys._by_cluster, "ordering")[0])

    def _by_cluster(self, part: Part) -> pd.DataFrame:
        assert part.groups is not None
        return by_cluster(part, np.bincount(part.groups, self.rows(part)))

    def rows(self, rows: Sample) -> Array:
        stratum = (rows.y > self.tail).astype(np.int8)
        key = pinned(replace(rows, stratum=stratum), tame_moments=rows.tame_moments).keys(
            *self.outcome
        )
        if self.clusters is not None and isinstance(rows, Part):
            key += cluster_keys(self.clusters.reindex(rows.labels).to_numpy())[rows.groups]
        return key


def _amounts(rows: Sample) -> tuple[Array, Array]:
    return rows.y, np.ones(rows.n)


def thinned(source: Source, per_class: int) -> tuple[Sample, float]:
    """Those rows, and the whole frame's design effect."""
    from dask.dataframe.dispatch import concat

    keys = _Keys.of(source)
    edges = np.unique(np.append(keys.rows(source.standing), STRATUM_GAP / 2))
    weight, sizes, noise = source.total(partial(_binned, keys, edges), "ordering")
    strata = np.arange(len(weight)) > np.searchsorted(edges, STRATUM_GAP / 2)
    wanted = np.ones(len(weight), dtype=bool)
    for own in (np.flatnonzero(strata == k) for k in (0, 1) if sizes[k] > per_class):
        wanted[own] = False
        wanted[own[even_steps(weight[own], per_class)[0]]] = True

    # Each of the other bins stands in the queue as one row, on which no step ends.
    listed = source.total(partial(_listed, keys, edges, wanted), "ordering")
    others = np.append(edges, np.inf)[~wanted], weight[~wanted], np.zeros((~wanted).sum())
    key, w, rows = merged(*(np.concatenate([*x, y]) for x, y in zip(listed, others, strict=True)))
    copies = rows.astype(int)
    for own in (
        np.flatnonzero((key > STRATUM_GAP / 2) == k) for k in (0, 1) if sizes[k] > per_class
    ):
        hits, times, step = even_steps(w[own], per_class)
        copies[own], w[own[hits]] = 0, times * step
        copies[own[hits]] = np.minimum(times, rows[own[hits]])  # equal rows share a key
    key, w, copies = key[copies > 0], w[copies > 0], copies[copies > 0]

    found, frames = source.total(partial(_fetched, keys, key), "ordering")
    first = np.unique(np.concatenate(found), return_index=True)[1]
    sample = source.reader.read(concat(frames, ignore_index=True).iloc[first])
    stratum = (sample.y > keys.tail).astype(np.int8)
    sample = replace(sample, w=w / copies, stratum=stratum)
    return sample.take(np.repeat(np.arange(sample.n), copies)), noise[1] / noise[0]


def _bins(key: Array, edges: Array) -> Array:
    order, bins = np.argsort(key), np.empty(len(key), dtype=np.intp)
    bins[order] = np.searchsorted(edges, key[order])  # several times as fast in order
    return bins


def _binned(keys: _Keys, edges: Array, part: Part) -> tuple[Array, Array, Array]:
    weight = np.bincount(_bins(keys.rows(part), edges), part.w, len(edges) + 1)
    noise = part.w * (part.gain - part.rate) ** 2
    sizes = np.bincount(part.y > keys.tail, minlength=2)
    return weight, sizes, np.array([noise.sum(), noise @ part.w])


def _listed(keys: _Keys, edges: Array, wanted: Array, part: Part) -> tuple[Any, ...]:
    key = keys.rows(part)
    rows = np.flatnonzero(wanted[_bins(key, edges)])
    return tuple([x] for x in merged(key[rows], part.w[rows], np.ones(len(rows))))


def _fetched(keys: _Keys, wanted: Array, part: Part) -> tuple[list[Array], list[pd.DataFrame]]:
    key = keys.rows(part)
    rows = np.flatnonzero(pd.Index(key).isin(wanted))
    found, first = np.unique(key[rows], return_index=True)
    return [found], [part.frame.iloc[rows[first]]]
