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

    labels: pd.Index | None = field(default=None, kw_only=True)


def by_cluster(part: Part, sums: Array) -> pd.DataFrame:
    """Sums for each of the partition's clusters, in a form that adds up across partitions."""
    return pd.DataFrame(sums, part.labels)


@dataclass(frozen=True, eq=False)
class Reader:
    """Makes a `Part` of a partition. It travels to the workers, so it holds no rows.

    Attributes:
        unit: The mean of the weights' column.
        kish: The effective share of the `n` rows.
    """

    survey: Survey
    schema: Schema
    unit: float = 1.0
    moments: Moments | None = None
    center: Array | None = None
    dense: bool = False
    rate: float = 0.0
    n: int = 0
    kish: float = 1.0

    @classmethod
    def of(cls, survey: Survey, schema: Schema) -> "Reader":
        """Doubtful values were reported from the pilot, and are not in every pass again."""
        variables = {name: replace(x, watched=False) for name, x in schema.variables.items()}
        return cls(survey, replace(schema, roles=Roles(), variables=variables))

    def apply(self, task: Callable[[Part], Any], frame: pd.DataFrame, number: int) -> Any:
        rows = self.survey.usable(frame, all_columns=False)[1]
        if not rows.n:
            return None
        frame = frame if rows.subset is None else frame.iloc[rows.subset]
        s = self.schema.design(frame).sample
        groups, labels = self.clusters(frame) if self.survey.roles.groups else (None, None)
        w = self.weights(frame)
        part = Part(
            np.asarray(s.x) if self.dense else s.x,
            s.y,
            s.gain,
            w,
            s.stratum,
            s.binary,
            groups,
            labels=labels,
        )
        return task(part if self.moments is None else self.within_whole(part))

    def weights(self, frame: pd.DataFrame) -> Array:
        name = self.survey.roles.weights
        if name is None:
            return np.ones(len(frame))
        return raw_weights(Table(frame).column(name)) / self.unit

    def clusters(self, frame: pd.DataFrame) -> tuple[Array, pd.Index]:
        column = Table(frame).column(self.survey.roles.groups[0]).labelled()
        codes, used = pd.factorize(column.values)
        return codes, pd.Index(column.levels, tupleize_cols=False)[used]

    def within_whole(self, rows: S) -> S:
        """The same rows, centred, whitened and weighed as the whole frame's are."""
        pinned(rows, tame_w=rows.w, tame_moments=self.moments, rate=self.rate)
        pinned(rows, matrix=replace(rows.matrix, center=self.center))  # type: ignore[type-var]
        whitening = rows.whitening * np.sqrt(rows.w.sum() / self.n)
        return pinned(rows, whitening=whitening, effective_size=self.kish * rows.n)


@dataclass(frozen=True, eq=False)
class Source:
    """All that a fit knows of a frame which is not in memory.

    Attributes:
        design: A simple random sample of the rows, with the whole frame's schema and counts.
        pilot: That sample and more of whatever is rare, weighted back. An ordinary sample.
        standing: The same rows, each with the weight of the `copies` that it stands for.
        positives: The outcome's unweighted sum.
        clusters: Their names, starting with the pilot's in the order of its codes.
    """

    partitions: Partitions
    reader: Reader
    design: Design
    pilot: Sample
    standing: Sample
    copies: Array
    positives: float
    clusters: pd.Index | None

    @property
    def n(self) -> int:
        return self.reader.n

    def total(self, task: Callable[[Part], Any], label: str) -> Any:
        """One pass. `task` is sent to the workers, so it must not hold the pilot."""
        return self.partitions.total(partial(self.reader.apply, task), label)

    def in_order(self, sums: pd.DataFrame) -> Array:
        """A total of `by_cluster`, in the order of `clusters`."""
        return sums.reindex(self.clusters).to_numpy(copy=True)
