"""A schema that is right for the whole frame, although most of it is learnt from the pilot."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design import Design, prepare
from tdisc.design.expressions import Code, Columns, Expression
from tdisc.design.redundancy import without_redundant
from tdisc.design.tables import Table
from tdisc.design.terms.translate import translated
from tdisc.errors import TdiscError, warn
from tdisc.numerics.arrays import Array
from tdisc.numerics.moments import Moments
from tdisc.partitioned.passes import Partitions
from tdisc.partitioned.pilot import Census, Draw, Survey, is_stateful
from tdisc.partitioned.source import Part, Reader, Source, by_cluster, pinned

_MOST_VALUES = 25_000_000  # of the columns that transforms learn from, which are gathered whole


def learn(
    partitions: Partitions,
    survey: Survey,
    census: Census,
    seed: int,
    arguments: Mapping[str, Any],
) -> Source:
    """`arguments` are those of `prepare`."""
    if not census.n:
        reasons = ", ".join(f"{rows:,} ({why})" for why, rows in census.dropped.items())
        raise TdiscError(f"Every row is dropped: {reasons}. Leave out the columns with gaps.")
    learnt = _transforms(partitions, survey, census.n)

    def translate(expression: Expression, columns: Columns, rows: Array | None) -> Expression:
        return learnt.get(expression.name) or translated(expression, columns, rows)

    draw = Draw.of(partitions, survey, census, seed)
    design = prepare(data=draw.frame, **arguments, translate=translate, keep_redundant=True)
    task = partial(Reader.of(survey, design.schema).apply, _totals)
    pooled, squares, gain, positives, clusters = partitions.total(task, "moments")
    # A column is redundant if it is so in the whole frame, and not just in the pilot.
    drawn, schema = pinned(design.sample, tame_moments=pooled.moments), design.schema
    drawn, layout, redundant = without_redundant(
        drawn, schema.layout, design.dropped_columns, False
    )
    kept = pd.Index(schema.columns).get_indexer(pd.Index([slot.name for slot in layout.slots]))
    moments = Moments(pooled.moments.mean[kept], pooled.moments.cov[np.ix_(kept, kept)])
    schema = replace(schema, layout=layout)

    n, rate, copies, notes = census.n, gain / pooled.weight, 1 / draw.chance, design.notes
    if 2 * census.n < census.total:
        lost = f"Only {census.n:,} of the {census.total:,} rows are usable."
        notes += (f"{lost} They may not be like the rest.",)
        warn(notes[-1])
    uniform = pinned(drawn.take(np.flatnonzero(draw.uniform)), moments=moments, rate=rate)
    index, rows = pd.Index(draw.positions[draw.uniform]), np.arange(uniform.n)
    design = Design(uniform, schema, index, rows, census.dropped, redundant, notes)

    reader = replace(Reader.of(survey, schema), unit=pooled.weight / n)
    w, labels = reader.weights(draw.frame) * copies, None
    pilot = pinned(replace(drawn, w=w / w.mean()), rate=rate)
    # Every partition's matrix has the pilot's centre, so that a theta means the same in all.
    reader = replace(reader, center=pilot.matrix.center, dense=isinstance(pilot.x, np.ndarray))
    reader = replace(reader, moments=moments, rate=rate, n=n, kish=pooled.weight**2 / squares / n)
    if clusters is not None:
        assert pilot.groups is not None
        codes, names = reader.clusters(draw.frame)
        labels = names[codes[np.unique(pilot.groups, return_index=True)[1]]]
        labels = labels.append(clusters.index.difference(labels, sort=False))
    standing = reader.within_whole(replace(drawn, w=w))
    return Source(partitions, reader, design, pilot, standing, copies, positives, labels)


def _transforms(partitions: Partitions, survey: Survey, n: int) -> dict[str, Expression]:
    """Centres, knots and the like, from all the rows of the columns that they need."""
    expressions = list(filter(is_stateful, survey.sides.expressions))
    if not expressions:
        return {}
    names = list(dict.fromkeys(name for x in expressions for name in x.inputs))
    if n * len(names) > _MOST_VALUES:
        raise _unlearnt(expressions[0], f"{n * len(names):,} values are too many to hold")
    frames = partitions.total(partial(_gather, survey, names), "transforms")
    table = Table(pd.concat(frames, ignore_index=True))
    del frames
    columns = {name: table.column(name) for name in names}
    learnt = {x.name: translated(x, columns, None) for x in expressions}
    for expression in learnt.values():
        if isinstance(expression.body, Code):
            raise _unlearnt(expression, "it holds other Python code as well")
    return learnt


def _gather(survey: Survey, names: list[str], frame: pd.DataFrame, number: int) -> list[Any]:
    rows = survey.usable(frame, all_columns=False)[1].positions
    return [frame.rename(columns=str)[names].iloc[rows].reset_index(drop=True)] * bool(len(rows))


def _unlearnt(expression: Expression, reason: str) -> TdiscError:
    return TdiscError(
        f"{expression.name} must learn from all the rows of the Dask DataFrame, and {reason}. "
        "Compute it as a column, as in ddf.assign(z=(ddf.x - ddf.x.mean()) / ddf.x.std()), or "
        "write a term with fixed numbers, such as I(x**2) or np.maximum(x - 40, 0)."
    )


@dataclass(frozen=True, eq=False)
class _Pooled:
    """Moments that add up by Chan, Golub and LeVeque's rule, which loses no digits."""

    weight: float
    moments: Moments

    def __add__(self, other: "_Pooled") -> "_Pooled":
        own, theirs, weight = self.moments, other.moments, self.weight + other.weight
        share, gap = other.weight / weight, theirs.mean - own.mean
        cov = (1 - share) * (own.cov + share * np.outer(gap, gap)) + share * theirs.cov
        return _Pooled(weight, Moments(own.mean + share * gap, cov))


def _totals(part: Part) -> tuple[Any, ...]:
    w, clusters = part.w, None
    if part.groups is not None:
        clusters = by_cluster(part, np.bincount(part.groups))
    return _Pooled(w.sum(), part.moments), w @ w, w @ part.gain, part.y.sum(), clusters
