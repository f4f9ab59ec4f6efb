"""Scoring a Dask DataFrame, one partition at a time and only when the result is asked for."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from tdisc.design import Schema
from tdisc.design.tables import unknown_column
from tdisc.errors import TdiscError, check_choice
from tdisc.rule.selection import Request


def is_lazy(data: Any) -> bool:
    """Whether this is a Dask DataFrame, told without importing Dask."""
    return hasattr(type(data), "map_partitions") and data.ndim == 2


def lazy_scores(predict: Callable[..., pd.Series], schema: Schema, data: Any, errors: str) -> Any:
    return _mapped(partial(predict, errors=errors), schema, data, errors, ("score", float))


def lazy_selection(
    select: Callable[..., pd.Series], schema: Schema, data: Any, request: Request, errors: str
) -> Any:
    if asked := request.limits + ["by"] * (request.by is not None):
        raise TdiscError(
            f"{asked[0]}= ranks all the rows against each other, and a Dask DataFrame is selected "
            "a partition at a time, by the fitted threshold. Leave it out; or rank the scores, as "
            "in predict(ddf).nlargest(500); or pass ddf.compute()."
        )
    key, ties = request.key, request.ties
    keys = [] if key is None else key if isinstance(key, list | tuple) else [key]

    def chosen(part: pd.DataFrame) -> pd.Series:
        return select(part, key=key, ties=ties, errors=errors)

    return _mapped(chosen, schema, data, errors, ("selected", bool), *keys)


def _mapped(
    function: Callable[[pd.DataFrame], pd.Series],
    schema: Schema,
    data: Any,
    errors: str,
    result: tuple[str, type],
    *others: str,
) -> Any:
    check_choice("errors", errors, ("raise", "nan"))
    labels = {str(label): label for label in data.columns}
    names = [*(name for x in schema.layout.expressions for name in x.inputs), *others]
    for name in names:
        if str(name) not in labels:
            raise unknown_column(str(name), labels)
    meta = pd.Series(index=data._meta.index, name=result[0], dtype=result[1])
    return data[[labels[name] for name in dict.fromkeys(names)]].map_partitions(function, meta=meta)
