"""One pass over the partitions: a function of each, added up on Dask's scheduler."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any

import pandas as pd

from tdisc.core.parallel import Workers

_FAN_IN = 8  # results that wait in memory to be added


def add(one: Any, other: Any) -> Any:
    """Tuples add by position, dicts and frames by label, lists by joining. None is zero."""
    if one is None or other is None:
        return other if one is None else one
    if isinstance(one, tuple):
        return tuple(map(add, one, other))
    if isinstance(one, dict):
        return {key: add(one.get(key), other.get(key)) for key in one | other}
    if isinstance(one, pd.DataFrame):
        return pd.concat([one, other]).groupby(level=0, sort=False).sum()
    return one + other


def _total(*results: Any) -> Any:
    return reduce(add, results)


@dataclass(eq=False)
class Partitions:
    """A Dask DataFrame, and the number of passes made over it.

    Tasks keep no state, so a cluster repeats those of a worker that it loses.
    """

    data: Any
    workers: Workers
    passes: int = 0
    _bar: Any = None

    @contextmanager
    def progress(self) -> Iterator[None]:
        """One bar for all the passes made within."""
        with self.workers.bar("Reading", total=0, unit=" partitions") as self._bar:
            try:
                yield
            finally:
                self._bar = None

    def total(self, task: Callable[[pd.DataFrame, int], Any], label: str) -> Any:
        """The sum of `task(partition, its number)`, in the partitions' order."""
        from dask.delayed import delayed

        read = delayed(task, name="tdisc", pure=False, traverse=False)
        level = [read(part, number) for number, part in enumerate(self.data.to_delayed())]
        keys = {result.key for result in level}
        while len(level) > 1:
            starts = range(0, len(level), _FAN_IN)
            level = [delayed(_total)(*level[start : start + _FAN_IN]) for start in starts]
        with self._counted(label, keys):
            return level[0].compute()

    def collect(self) -> pd.DataFrame:
        self.passes += 1
        return self.data.compute()

    @contextmanager
    def _counted(self, label: str, keys: set[Any]) -> Iterator[None]:
        """A local scheduler moves the bar with each partition, and a cluster with each pass."""
        from dask.callbacks import Callback

        self.passes += 1
        if (bar := self._bar) is None:
            yield
            return
        bar.total += len(keys)
        bar.set_description(f"Pass {self.passes}, {label}", refresh=False)
        with Callback(posttask=lambda key, *_: bar.update(key in keys)):
            yield
        bar.update(bar.total - bar.n)
