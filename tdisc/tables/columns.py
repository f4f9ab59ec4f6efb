"""The columns of a table: the user's fits, then their baselines."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdisc.comparison import words
from tdisc.errors import TdiscError
from tdisc.results import interpretation
from tdisc.results.results import Results
from tdisc.results.settings import choose_baseline


@dataclass(frozen=True, eq=False)
class Columns:
    """Which fits are shown, and how they are paired.

    Attributes:
        fits: The user's fits, then each baseline that is not among them, once.
        titles: One for each of `fits`.
        baselines: For each of the user's fits, its baseline's position; None if that is not shown.
    """

    fits: list[Results]
    titles: list[str]
    baselines: list[int | None]

    @classmethod
    def of(cls, results: Any, shown: bool, baseline: str | None) -> "Columns":
        named = isinstance(results, Mapping)
        listed = results if isinstance(results, list | tuple) else [results]
        own: list[Any] = list(results.values() if named else listed)
        if not own or not all(isinstance(fit, Results) for fit in own):
            raise TdiscError("table takes results of tdisc.fit: one, a list or a dict of them.")
        own = own if baseline is None else [_against(fit, baseline) for fit in own]
        fits, positions = list(own), []
        for other in (fit.baseline_rule for fit in own if shown):
            if not any(_alike(fit, other) for fit in fits):
                fits.append(other)
            positions.append(next(i for i, fit in enumerate(fits) if _alike(fit, other)))
        titles = [*map(str, results)] if named else [fit.method.name for fit in own]
        for position in range(len(own), len(fits)):
            whose = f" for ({positions.index(position) + 1})"
            titles.append(fits[position].method.name + whose * (len(set(positions)) > 1))
        return cls(fits, titles, [*positions] or [None] * len(own))

    @property
    def own(self) -> list[Results]:
        """The user's fits."""
        return self.fits[: len(self.baselines)]

    def sources(self, position: int) -> list[int]:
        """The user's fits that a column stands for: itself, or those whose baseline it is."""
        if position < len(self.baselines):
            return [position]
        return [i for i, baseline in enumerate(self.baselines) if baseline == position]

    def called(self, positions: list[int]) -> str:
        """These columns as a note refers to them, in any layout."""
        count = len(self.baselines)
        names = [f"({i + 1})" for i in positions if i < count]
        if len(names) == count > 1:
            names = ["the rules"]
        added = [i for i in positions if i >= count]
        if len(added) == len(self.fits) - count > 1:
            return ", ".join([*names, "the baselines"])
        for i in added:
            whose = f" of ({self.sources(i)[0] + 1})" * (len(self.fits) > count + 1)
            names.append(words.baseline(self.fits[i].method.name) + whose)
        return ", ".join(names)


def _against(fit: Results, name: str) -> Results:
    """The same fit, compared with another baseline."""
    baseline = choose_baseline(name, fit.method, fit.design.sample.binary)
    return replace(fit, _settings=replace(fit._settings, baseline=baseline))


def _alike(one: Results, other: Results) -> bool:
    """Whether two fits would fill a column alike. Equal scores imply equal data and scale."""

    def choices(fit: Results) -> tuple[Any, ...]:
        columns, clusters = fit.design.schema.columns, interpretation.clusters(fit)
        return fit.method, fit.tau, fit.cov_type, columns, clusters

    return choices(one) == choices(other) and np.array_equal(one._scores, other._scores)
