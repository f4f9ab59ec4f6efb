"""The partitions as samples that know the whole frame's moments, and the pilot beside them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tdisc.core.sample import Sample
from tdisc.design import Design, Schema
from tdisc.design.roles import Roles
from tdisc.design.rows import raw_weights
from tdisc.design.tables import Table
from tdisc.numerics.arrays import Array
from tdisc.numerics.far_rows import Bound, fade
from tdisc.numerics.moments import Moments
from tdisc.partitioned.passes import Partitions
from tdisc.partitioned.pilot import Survey

T = TypeVar("T")
S = TypeVar("S", bound=Sample)


def pinned(subject: T, **values: Any) -> T:
    """Give cached properties the whole frame's values, in place of those of the rows at hand."""
    assert all(hasattr(getattr(type(subject), name), "attrname") for name in values)
    vars(subject).update(values)
    return subject


@dataclass(frozen=True, eq=False)
class Part(Sample):
    """A partition's rows. Their weights have mean 1 over the whole frame.

    Attributes:
        labels: The name of each of its clusters, which other partitions may share.
    """

    frame: Any = field(kw_only=True)
    labels: pd.Index | None = field(kw_only=True)


def by_cluster(part: Part, sums: Array) -> pd.DataFrame:
    """Sums for each of the partition's clusters, in a form that adds up across partitions."""
    return pd.DataFrame(sums, part.labels)


@dataclass(frozen=True, eq=False)
class Whole:
    """What any rows must know of the whole frame, for their sums to add up to its own.

    Attributes:
        kish: The effective share of the rows.
        bounds: Of the values that are not far.
        weight: The sum of the weights, with far rows faded out.
        moments: Under those weights.
        center: That of the pilot's matrix, so that a theta means the same for all rows.
    """

    n: int
    rate: float
    kish: float
    bounds: list[Bound]
    weight: float
    moments: Moments
    center: Array

    def pin(self, rows: S) -> S:
        pinned(rows, tame_w=tamed(rows, self.bounds), tame_moments=self.moments, rate=self.rate)
        pinned(rows, matrix=replace(rows.matrix, center=self.center))  # type: ignore[type-var]
        share = rows.tame_w.sum() / self.weight
        pinned(rows, whitening=rows.whitening * np.sqrt(share), inverse=rows.inverse * share)
        return pinned(rows, effective_size=self.kish * rows.n)


def tamed(rows: Sample, bounds: list[Bound]) -> Array:
    factor = fade(rows.x, bounds)
    return rows.w if factor is None else rows.w * factor


@dataclass(frozen=True, eq=False)
class Reader:
    """Makes a `Part` of a partition. It travels to the workers, so it holds no rows.

    Attributes:
        unit: The mean of the weights' column.
        dense: Whether the pilot's dummies are written out, as a partition's then are too.
    """

    survey: Survey
    schema: Schema
    unit: float = 1.0
    dense: bool = False
    whole: Whole | None = None

    @classmethod
    def of(cls, survey: Survey, schema: Schema, **others: Any) -> "Reader":
        """Doubtful values were reported from the pilot, and are not in every pass again."""
        variables = {name: replace(x, watched=False) for name, x in schema.variables.items()}
        return cls(survey, replace(schema, variables=variables, **vars(Roles())), **others)

    def apply(self, task: Callable[[Part], Any], frame: pd.DataFrame, number: int) -> Any:
        rows = self.survey.usable(frame, all_columns=False)[1]
        if not rows.n:
            return None
        part = self.read(frame if rows.subset is None else frame.iloc[rows.subset])
        return task(part if self.whole is None else self.whole.pin(part))

    def read(self, frame: pd.DataFrame) -> Part:
        """Rows that are all usable."""
        s, roles, table = self.schema.design(frame).sample, self.survey.roles, Table(frame)
        w, groups, labels = s.w, None, None
        if roles.weights is not None:
            w = raw_weights(table.column(roles.weights)) / self.unit
        if roles.groups:
            column = table.column(roles.groups[0]).labelled()
            groups, used = pd.factorize(column.values)
            labels = pd.Index(column.levels, tupleize_cols=False)[used]
        x = np.asarray(s.x) if self.dense else s.x
        return Part(x, s.y, s.gain, w, s.stratum, s.binary, groups, frame=frame, labels=labels)


@dataclass(frozen=True, eq=False)
class Source:
    """All that a fit knows of a frame which is not in memory.

    Attributes:
        design: A simple random sample of the rows, with the whole frame's schema and counts.
        pilot: That sample and more of whatever is rare, weighted back. An ordinary sample.
        standing: The same rows, each with the weight of the `copies` that it stands for.
        outcome: Its unweighted mean and standard deviation.
        clusters: Their names, starting with the pilot's in the order of its codes.
    """

    partitions: Partitions
    reader: Reader
    design: Design
    pilot: Sample
    standing: Sample
    copies: Array
    n: int
    outcome: tuple[float, float]
    clusters: pd.Index | None

    def total(self, task: Callable[[Part], Any], label: str) -> Any:
        """One pass. `task` is sent to the workers, so it must not hold the pilot."""
        return self.partitions.total(partial(self.reader.apply, task), label)

    def in_order(self, sums: pd.DataFrame) -> Array:
        """A total of `by_cluster`, in the order of `clusters`."""
        return sums.reindex(self.clusters).to_numpy(copy=True)
