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
from tdisc.numerics.far_rows import Bound, fade, far_bounds
from tdisc.numerics.moments import Moments
from tdisc.numerics.sparse import moments_of
from tdisc.partitioned.passes import Partitions
from tdisc.partitioned.pilot import Census, Draw, Survey, is_stateful
from tdisc.partitioned.source import Part, Reader, Source, Whole, by_cluster, pinned, tamed

_SPREAD = 1.5  # the factor by which the pilot may miss the variance in some direction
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

    draw, n = Draw.of(partitions, survey, census, seed), census.n
    design = prepare(data=draw.frame, **arguments, translate=translate, keep_redundant=True)
    task = partial(Reader.of(survey, design.schema).apply, _totals)
    pooled, outcome, squares, gain, clusters = partitions.total(task, "moments")
    design, moments = _pruned(design, pooled.moments)
    dense = isinstance(design.sample.x, np.ndarray)
    reader = Reader.of(survey, design.schema, unit=pooled.weight / n, dense=dense)
    if not _spans(design.sample.x, reader.read(draw.frame).w / draw.chance, moments):
        draw = Draw.of(partitions, survey, census, seed, partial(_leverage, reader, moments, n))
        design = replace(design, sample=design.schema.design(draw.frame).sample)
    drawn, rate, copies = reader.read(draw.frame), gain / pooled.weight, 1 / draw.chance
    standing = replace(design.sample, w=drawn.w * copies, groups=drawn.groups)
    pilot = pinned(replace(standing, w=standing.w / standing.w.mean()), rate=rate)
    tame, bounds = _Pooled(n, moments), far_bounds(pilot.x, pilot.w, moments, n)
    if fade(pilot.x, bounds) is None:
        bounds = []
    else:
        tame = partitions.total(partial(reader.apply, partial(_tame, bounds)), "moments")
    kish = pooled.weight**2 / squares / n
    whole = Whole(n, rate, kish, bounds, tame.weight, tame.moments, pilot.matrix.center)
    if (labels := drawn.labels) is not None:
        clusters = labels.append(clusters.index.difference(labels, sort=False))
    return Source(
        partitions,
        replace(reader, whole=whole),
        _uniform(design, draw, census, moments=moments, rate=rate),
        pilot,
        whole.pin(standing),
        copies,
        n,
        (float(outcome.moments.mean[0]), float(outcome.moments.sd[0])),
        clusters,
    )


def _pruned(design: Design, moments: Moments) -> tuple[Design, Moments]:
    """A column is redundant if it is so in the whole frame, and not just in the pilot."""
    schema, sample = design.schema, pinned(design.sample, tame_moments=moments)
    sample, layout, names = without_redundant(sample, schema.layout, design.dropped_columns, False)
    kept = pd.Index(schema.columns).get_indexer(pd.Index([slot.name for slot in layout.slots]))
    schema, moments = (
        replace(schema, layout=layout),
        Moments(moments.mean[kept], moments.cov[np.ix_(kept, kept)]),
    )
    return replace(design, sample=sample, schema=schema, dropped_columns=names), moments


def _spans(x: Array, w: Array, moments: Moments) -> bool:
    """Whether these rows spread as all the rows do. Two columns may differ in a few rows only."""
    ratios = np.linalg.eigvalsh(moments.basis.T @ moments_of(x, w).cov @ moments.basis)
    return bool(np.all((ratios > 1 / _SPREAD) & (ratios < _SPREAD)))


def _leverage(reader: Reader, moments: Moments, n: int, frame: pd.DataFrame) -> Array:
    part = reader.read(frame)
    return pinned(part, tame_w=part.w, tame_moments=moments).leverage * part.w * (part.w.sum() / n)


def _uniform(design: Design, draw: Draw, census: Census, **known: Any) -> Design:
    """The simple random sample among the drawn rows, with what is `known` of the whole frame."""
    notes = design.notes
    if 2 * census.n < census.total:
        lost = f"Only {census.n:,} of the {census.total:,} rows are usable."
        notes += (f"{lost} They may not be like the rest.",)
        warn(notes[-1])
    sample = pinned(design.sample.take(np.flatnonzero(draw.uniform)), **known)
    index = pd.Index(draw.positions[draw.uniform])
    return replace(
        design, sample=sample, index=index, subset=None, dropped=census.dropped, notes=notes
    )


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
    outcome = _Pooled(part.n, Moments.of(part.y[:, None], np.ones(part.n)))
    return _Pooled(w.sum(), part.moments), outcome, w @ w, w @ part.gain, clusters


def _tame(bounds: list[Bound], part: Part) -> _Pooled:
    w = tamed(part, bounds)
    return _Pooled(w.sum(), moments_of(part.x, w))
