"""Permutation importance, for rules that have no coefficients to read."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.core.scorers import Scorer
from tdisc.numerics.arrays import Array
from tdisc.numerics.bands import Banded

_ROWS = 20_000
_REPEATS = 3
_CELLS = 1e8  # scored in all; wide designs get one repeat, then fewer rows
_FEWEST_SELECTED = 50  # rows, below which a value is too noisy to show a loss


def value_lost(
    scorer: Scorer, sample: Sample, tau: float, terms: Sequence[Sequence[int]], seed: int
) -> Array:
    """For each group of columns, the value lost when it is shuffled. `sample` has no cost."""
    rng = np.random.default_rng(seed)
    affordable = int(_CELLS / (len(terms) * sample.p))
    rows = min(sample.n, _ROWS, max(affordable, int(_FEWEST_SELECTED / tau)))
    repeats = max(1, min(_REPEATS, affordable // rows))
    sample = sample.take(sample.order[rng.permutation(sample.n)[:rows]])
    whole = metrics.value(sample.gain, scorer(sample.x), tau, sample.w)
    lost = np.zeros(len(terms))
    for _ in range(repeats):
        for i, x in enumerate(_shuffled(sample.x, terms, rng.permutation(sample.n))):
            lost[i] += whole - metrics.value(sample.gain, scorer(x), tau, sample.w)
    return lost / repeats


def _shuffled(x: Array, terms: Sequence[Sequence[int]], donors: Array) -> Iterator[Any]:
    """`x` with each term in turn taken from the rows `donors`."""
    if isinstance(x, Banded):
        yield from (x.shuffled(list(columns), donors) for columns in terms)
        return
    mixed = x.copy(order="F")
    for columns in terms:
        mixed[:, columns] = x[:, columns][donors]
        yield mixed
        mixed[:, columns] = x[:, columns]
