"""Scoring a Dask DataFrame, one partition at a time and only when the result is asked for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design import Schema
from tdisc.design.tables import unknown_column
from tdisc.errors import TdiscError, check_choice
from tdisc.numerics.arrays import Array
from tdisc.rule.batch import Batch
from tdisc.rule.score import Score
from tdisc.rule.selection import Request

#: Some rows' scores, and the columns that a selection reads beside them.
Scored = tuple[Array, pd.DataFrame]
#: `Request.choose`, with the fit's own arguments filled in.
Choose = Callable[[Batch, Array], pd.Series]


def is_lazy(data: Any) -> bool:
    """Whether this is a Dask DataFrame, told without importing Dask."""
    return hasattr(type(data), "map_partitions") and data.ndim == 2


def lazy_scores(score: Score, data: Any, errors: str) -> Any:
    check_choice("errors", errors, ("raise", "nan"))
    task, meta = partial(score.predict, errors=errors), _meta(data, "score", float)
    return data[_labels(data, _inputs(score.schema))].map_partitions(task, meta=meta)


def lazy_selection(score: Score, choose: Choose, request: Request, data: Any, errors: str) -> Any:
    """The fitted threshold needs one partition at a time. A quota needs all the scores at once."""
    from dask.delayed import delayed

    check_choice("errors", errors, ("raise", "nan"))
    schema, ranked = score.schema, bool(request.limits) or request.by is not None
    priced = ranked and request.n is None and schema.cost
    named = [x for x in (request.key, request.by, schema.cost if priced else None) if x is not None]
    others = [x for names in named for x in (names if isinstance(names, list | tuple) else [names])]
    beside = _labels(data, others)
    data, meta = data[_labels(data, _inputs(schema) + others)], _meta(data, "selected", bool)

    def scored(part: pd.DataFrame) -> Scored:
        return score.predict(part, errors).to_numpy(), part[beside]

    def chosen(scores: Array, frame: pd.DataFrame) -> pd.Series:
        rows = np.flatnonzero(~np.isnan(scores))
        batch = Batch(schema, np.empty((len(rows), 0)), rows, frame.index, {}, errors, frame)
        return choose(batch, scores)

    def winners(*parts: Scored) -> Array:
        won = chosen(np.concatenate([x for x, _ in parts]), pd.concat([x for _, x in parts]))
        marks = pd.Index(np.concatenate([_marks(*part) for part in parts]))
        if marks[~won.to_numpy()].isin(found := marks[won.to_numpy()]).any():
            raise TdiscError(
                "Rows that tie for the last places share their index label or key, so the quota "
                "cannot tell them apart. Pass key='id', naming a column that identifies a row."
            )
        return found.to_numpy()

    def among(part: pd.DataFrame, found: Array) -> pd.Series:
        return pd.Series(pd.Index(_marks(*scored(part))).isin(found), part.index, name="selected")

    if not ranked:
        return data.map_partitions(lambda part: chosen(*scored(part)), meta=meta)
    found = delayed(winners)(*map(delayed(scored), data.to_delayed()))
    return data.map_partitions(among, found, meta=meta)


def _marks(scores: Array, frame: pd.DataFrame) -> Array:
    """A hash of each row's content, since Dask may merge or renumber the partitions."""
    columns = [x.astype(float) if x.dtype.kind in "biuf" else x for _, x in frame.items()]
    content = pd.DataFrame(dict(enumerate([scores, *(x.array for x in columns)])), frame.index)
    return pd.util.hash_pandas_object(content).to_numpy()


def _inputs(schema: Schema) -> list[str]:
    return [name for expression in schema.layout.expressions for name in expression.inputs]


def _labels(data: Any, names: Sequence[Any]) -> list[Any]:
    """The frame's own labels for these columns, so that no others are read."""
    labels = {str(label): label for label in data.columns}
    for name in map(str, names):
        if name not in labels:
            raise unknown_column(name[:50], labels)
    return [labels[name] for name in dict.fromkeys(map(str, names))]


def _meta(data: Any, name: str, dtype: type) -> pd.Series:
    return pd.Series(index=data._meta.index, name=name, dtype=dtype)
