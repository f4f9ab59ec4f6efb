"""Each term's part in a row's score: its Shapley value, against the average fitted row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear, Parametric, Quadratic, Scorer
from tdisc.errors import check_count
from tdisc.numerics.arrays import Array, blocks, take_rows
from tdisc.numerics.bands import Banded
from tdisc.rule.batch import Batch
from tdisc.rule.score import Score

_ORDERS = 4  # of the terms, each also reversed; that is every order for up to three terms
_CELLS = 1e7  # rows by terms by columns that a flexible rule's mean parts may cost
_ROWS = (200, 3000)  # the fewest and the most rows behind those means

Terms = Mapping[str, Sequence[int]]


@dataclass(frozen=True, eq=False)
class Reference:
    """The average fitted row.

    Attributes:
        center: The mean of each design column.
        mean_parts: The mean of each term's part in `scorer(x) - scorer(center)`. It is zero
            for a linear rule. Taking it off makes the parts add up to the score less its mean.
    """

    center: Array
    mean_parts: Array

    @classmethod
    def of(cls, scorer: Scorer, sample: Sample, terms: Terms) -> "Reference":
        center, w = sample.moments.mean, sample.w / sample.w.sum()
        if isinstance(scorer, Linear):
            return cls(center, np.zeros(len(terms)))
        if isinstance(scorer, Parametric):
            return cls(center, w @ _parts(scorer, sample.x, center, terms))
        scores = scorer(sample.x)
        count = int(np.clip(_CELLS / (len(terms) * sample.p), *_ROWS))
        rows = np.argsort(scores)[np.linspace(0, sample.n - 1, min(count, sample.n)).astype(int)]
        parts = _parts(scorer, take_rows(sample.x, rows), center, terms)
        means, spread = np.average(parts, axis=0, weights=w[rows]), parts.std(axis=0)
        # What these rows miss of the mean score goes to the terms by how much they vary.
        missed = w @ scores - scorer(center[None])[0] - means.sum()
        return cls(center, means + missed * spread / (spread.sum() or 1.0))

    def contributions(self, score: Score, batch: Batch) -> pd.DataFrame:
        terms = batch.schema.terms
        parts = (_parts(score.scorer, batch.x, self.center, terms) - self.mean_parts) * score.scale
        batch.report()
        return pd.DataFrame(batch.spread(parts), batch.index, [*map(batch.schema.written, terms)])


def _parts(scorer: Scorer, x: Array, center: Array, terms: Terms) -> Array:
    """Rows by terms. Each row adds up to `scorer(x) - scorer(center)`."""
    parts = np.zeros((len(x), len(terms)))
    groups = [list(columns) for columns in terms.values()]
    if isinstance(x, Banded) and isinstance(scorer, Linear):
        for part, group in zip(parts.T, groups, strict=True):
            part += x[:, group] @ scorer.coef[group] - center[group] @ scorer.coef[group]
        return parts
    x = np.asarray(x)
    for block in blocks(len(x), x.shape[1] // 8):
        if isinstance(scorer, Linear | Quadratic):
            d = x[block] - center
            by_column = d * (
                scorer.coef if isinstance(scorer, Linear) else _gradient(scorer, center + d / 2)
            )
            parts[block] = np.column_stack([by_column[:, group].sum(axis=1) for group in groups])
        else:
            parts[block] = _shapley(scorer, x[block], center, groups)
    return parts


def _gradient(scorer: Quadratic, x: Array) -> Array:
    """Halfway from the centre to a row, it shares each product equally between its columns."""
    return scorer.slope + (x - scorer.center) @ (scorer.curvature + scorer.curvature.T)


def _shapley(scorer: Scorer, x: Array, center: Array, groups: Sequence[list[int]]) -> Array:
    """Move from the centre to each row a term at a time, and average the steps over some orders.

    An order with its reverse is exact where no more than two terms interact at once.
    """
    k = len(groups)
    turns = np.unique(np.arange(_ORDERS) * k // _ORDERS) if k > 2 else [0]
    orders = [np.roll(np.arange(k), turn)[::way] for turn in turns for way in (1, -1)]
    parts, start = np.zeros((len(x), k)), scorer(center[None])
    for order in orders:
        moved, before = np.asfortranarray(np.tile(center, (len(x), 1))), start
        for term in order:
            moved[:, groups[term]] = x[:, groups[term]]
            after = scorer(moved)
            parts[:, term] += after - before
            before = after
    return parts / len(orders)


def top_reasons(contributions: pd.DataFrame, k: int, lowering: bool) -> pd.DataFrame:
    """The names of each row's k largest parts, as far as they are positive."""
    check_count("k", k)
    parts = contributions.to_numpy() * (-1 if lowering else 1)
    ranked = np.argsort(-parts, axis=1, kind="stable")[:, :k]
    names = contributions.columns.to_numpy(dtype=object)[ranked]
    names[~(np.take_along_axis(parts, ranked, axis=1) > 0)] = None
    columns = [f"reason_{rank}" for rank in range(1, ranked.shape[1] + 1)]
    return pd.DataFrame(names, contributions.index, columns, dtype=object)
