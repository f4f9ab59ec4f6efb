"""Columns by name from pandas, polars and pyarrow tables, without copying where possible."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design.columns import (
    Column,
    from_codes,
    from_numbers,
    from_pandas,
    listed,
    relabelled,
    tidy,
)
from tdisc.errors import TdiscError

_SHORT = 2000  # up to this many rows, polars' overhead per call outweighs its speed
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # how Arrow and Parquet store a pandas index


class Table:
    """A read-only view of the user's data. Rows are known by position alone."""

    def __init__(self, data: Any) -> None:
        if isinstance(data, Mapping | pd.Series):
            data = _frame_of(data)
        self._read: Callable[[str, Any], Column]
        libraries = {cls.__module__.partition(".")[0] for cls in type(data).__mro__}
        if isinstance(data, pd.DataFrame):
            self._read, labels = _pandas_column, data.columns.tolist()
        elif "polars" in libraries and hasattr(data, "get_column"):
            self._read, labels = _polars_column, data.columns
        elif "pyarrow" in libraries and hasattr(data, "column_names"):
            self._read, labels = _arrow_column, data.column_names
        elif "dask" in libraries:
            raise TdiscError(
                "Only fit, predict, predict_proba and select take a Dask DataFrame. Pass rows in "
                "memory, as in ddf.compute() or ddf.sample(frac=0.01, random_state=0).compute()."
            )
        elif isinstance(data, str | PurePath):
            raise TdiscError(
                f"The data must be a DataFrame, not {type(data).__name__}. Read the file first, "
                "with pd.read_stata, pd.read_csv or pd.read_parquet."
            )
        else:
            raise TdiscError(
                f"The data must be a pandas or polars DataFrame or a pyarrow Table, not "
                f"{type(data).__name__}. Give an array names with pd.DataFrame(array, "
                "columns=[...]); load a lazy frame with .collect() or .compute()."
            )
        self._data = data
        self._labels = {str(label): label for label in labels}
        self._copies = Counter(map(str, labels) if len(self._labels) < len(labels) else ())

    def __len__(self) -> int:
        return len(self._data)

    @cached_property
    def _stored_index(self) -> list[Any]:
        """The columns that hold a pandas index, or the description of a range."""
        about = self._data.schema.pandas_metadata if self._read is _arrow_column else None
        stored = (about or {}).get("index_columns", [])
        present = [x for x in stored if not isinstance(x, str) or x in self.names]
        return present or [name for name in self.names if _UNNAMED_INDEX.fullmatch(name)]

    @cached_property
    def index(self) -> pd.Index:
        """The rows' labels: those of the pandas frame that the data is, or was made from."""
        if isinstance(self._data, pd.DataFrame):
            return self._data.index
        match self._stored_index:
            case [{"start": start, "stop": stop, "step": step, "name": name}]:
                if len(index := pd.RangeIndex(start, stop, step, name=name)) == len(self):
                    return index
            case [str(), *_] as stored:
                names = [None if _UNNAMED_INDEX.fullmatch(name) else name for name in stored]
                levels = [pd.Index(self._data[name].to_numpy()) for name in stored]
                index = pd.MultiIndex.from_arrays(levels) if stored[1:] else levels[0]
                return index.set_names(names)
        return pd.RangeIndex(len(self))

    @property
    def data_names(self) -> list[str]:
        """The columns that "." may stand for."""
        return [name for name in self.names if name not in self._stored_index]

    @property
    def names(self) -> Collection[str]:
        return self._labels.keys()

    def column(self, name: str) -> Column:
        if name not in self._labels:
            raise unknown_column(name, self.names)
        if (copies := self._copies[name]) > 1:
            raise TdiscError(
                f"The data has {copies} columns named {name!r}. Rename or drop the duplicates."
            )
        column = self._read(name, self._data[self._labels[name]])
        if not column.is_labelled or (labels := [*map(tidy, column.levels)]) == column.levels:
            return column
        tidied = relabelled(column, labels)
        # Categories that nobody put in order are sorted again, since a space moved them.
        levels = column.levels
        unranked = column.kind == "category" and not column.ordered
        alphabetical = unranked and set(map(type, levels)) == {str} and levels == sorted(levels)
        return _sorted_category(tidied) if alphabetical else tidied


def unknown_column(name: str, names: Collection[str]) -> TdiscError:
    folded = {other.lower(): other for other in names}
    close = [other for other in names if name in other.replace("-", " ").split()]
    close += [folded[match] for match in difflib.get_close_matches(name.lower(), folded, n=1)]
    parts = name.translate(str.maketrans("~+,", "   ")).split()
    if len(parts) == 2 and all(part in names for part in parts):
        hint = f"For two-way clusters, pass a list: groups={parts!r}."
    elif not close:
        hint = f"Add it, or use one of its columns: {listed(names, 12)}."
    elif close[0].isidentifier():
        hint = f"Did you mean {close[0]!r}?"
    else:
        hint = f"Did you mean {close[0]!r}? In a formula, write it in backticks: `{close[0]}`."
    return TdiscError(f"The data has no column {name!r}. {hint}")


def _frame_of(data: Mapping[Any, Any] | pd.Series) -> pd.DataFrame:
    """A frame from a dict of columns, or from one row."""
    if isinstance(data, pd.Series):
        return data.to_frame().T
    try:
        return pd.DataFrame([data] if all(map(pd.api.types.is_scalar, data.values())) else data)
    except ValueError as error:
        raise TdiscError(f"The data is not a table: {error}. Pass a DataFrame.") from error


def _pandas_column(name: str, series: pd.Series) -> Column:
    if isinstance(series.dtype, pd.ArrowDtype):
        return _arrow_column(name, series.array.__arrow_array__())
    return from_pandas(name, series)


def _arrow_column(name: str, array: Any) -> Column:
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        column = from_pandas(name, array.to_pandas())
        return column if column.ordered else _sorted_category(column)
    if pa.types.is_integer(array.type) and array.null_count:  # floats would round long IDs
        return from_pandas(name, array.to_pandas(types_mapper=pd.ArrowDtype))
    return from_pandas(name, array.to_pandas(date_as_object=False))


def _polars_column(name: str, series: Any) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype == pl.Enum:
        return from_codes(name, "category", _codes(series), dtype.categories.to_list(), True)
    if dtype in (pl.String, pl.Categorical):
        if len(series) <= _SHORT:
            codes, levels = pd.factorize(np.array(series.to_list(), dtype=object))
        else:
            distinct = series.unique().drop_nulls().cast(pl.String)
            codes, levels = _codes(series.cast(pl.Enum(distinct))), distinct.to_numpy()
        column = from_codes(name, "text", codes, levels.tolist())
        return column if dtype == pl.String else _sorted_category(column)
    if dtype.is_float():
        return from_numbers(name, series.to_numpy())
    if dtype.is_decimal() or str(dtype).endswith("Int128"):
        return from_numbers(name, series.cast(pl.Float64).to_numpy())
    if dtype.is_integer() or dtype == pl.Boolean:
        if not series.null_count():
            return from_numbers(name, series.to_numpy())
        filled = series.fill_null(strategy="zero")
        return from_numbers(name, filled.to_numpy(), series.is_null().to_numpy())
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        dates = pd.Series(series.to_numpy())
        if zone := getattr(dtype, "time_zone", None):
            dates = dates.dt.tz_localize("UTC").dt.tz_convert(zone)
        return from_pandas(name, dates)
    return from_pandas(name, pd.Series(series.to_list(), dtype=object))


def _codes(enum: Any) -> Any:
    return enum.to_physical().cast(int).fill_null(-1).to_numpy()


def _sorted_category(column: Column) -> Column:
    """Levels that came in order of appearance, sorted so that row order does not matter."""
    return relabelled(replace(column, kind="category"), column.levels, sorted(column.levels))
