"""Scoring a Dask DataFrame, one partition at a time and only when the result is asked for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design import Schema
from tdisc.design.tables import unknown_column
from tdisc.errors import check_choice
from tdisc.numerics.arrays import Array
from tdisc.rule.batch import Batch
from tdisc.rule.selection import Request

Predict = Callable[..., pd.Series]
#: `Request.choose`, with the fit's own arguments filled in.
Choose = Callable[[Batch, Array], pd.Series]


def is_lazy(data: Any) -> bool:
    """Whether this is a Dask DataFrame, told without importing Dask."""
    return hasattr(type(data), "map_partitions") and data.ndim == 2


def lazy_scores(predict: Predict, schema: Schema, data: Any, errors: str) -> Any:
    check_choice("errors", errors, ("raise", "nan"))
    task, meta = partial(predict, errors=errors), _meta(data, "score", float)
    return data[_labels(data, _inputs(schema))].map_partitions(task, meta=meta)


def lazy_selection(
    predict: Predict, choose: Choose, request: Request, schema: Schema, data: Any, errors: str
) -> Any:
    """The fitted threshold needs one partition at a time. A quota needs all the scores at once."""
    from dask.delayed import delayed

    check_choice("errors", errors, ("raise", "nan"))
    ranked = bool(request.limits) or request.by is not None
    priced = ranked and request.n is None and schema.cost
    named = [x for x in (request.key, request.by, schema.cost if priced else None) if x is not None]
    others = [x for names in named for x in (names if isinstance(names, list | tuple) else [names])]
    beside = _labels(data, others)
    data, meta = data[_labels(data, _inputs(schema) + others)], _meta(data, "selected", bool)

    def scored(part: pd.DataFrame) -> tuple[Array, pd.DataFrame]:
        return predict(part, errors=errors).to_numpy(), part[beside]

    def chosen(*parts: tuple[Array, pd.DataFrame]) -> list[Array]:
        scores, frame = np.concatenate([x for x, _ in parts]), pd.concat([x for _, x in parts])
        rows = np.flatnonzero(~np.isnan(scores))
        batch = Batch(schema, np.empty((len(rows), 0)), rows, frame.index, {}, errors, frame)
        ends = np.cumsum([len(x) for x, _ in parts])
        return np.split(choose(batch, scores).to_numpy(), ends[:-1])

    def own(part: pd.DataFrame, masks: Any = None, partition_info: Any = None) -> pd.Series:
        mask = chosen(scored(part))[0] if masks is None else masks[partition_info["number"]]
        return pd.Series(mask, part.index, name="selected")

    if not ranked:
        return data.map_partitions(own, meta=meta)
    masks = delayed(chosen)(*map(delayed(scored), data.to_delayed()))
    return data.map_partitions(own, masks, meta=meta)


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
