"""Dates in new data, made to match those of the fit."""

import re

import pandas as pd

from tdisc.design.columns import Column, from_pandas

# Other spellings are ambiguous: 01/02/2020 is two different days.
ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"


def as_dates(text: Column) -> Column:
    """The dates that text spells as in 2020-12-31 23:59:59. Other text is missing."""
    spelt = [label if re.fullmatch(ISO_DATE, str(label)) else None for label in text.levels]
    dates = pd.to_datetime(
        pd.Series([*spelt, None], dtype=object), format="ISO8601", errors="coerce"
    )
    return from_pandas(text.name, dates.take(text.values))


def clock_of(column: Column) -> str | None:
    """A date's time zone, "local" if it has none, "duration", or None for periods and times."""
    if isinstance(column.values, pd.arrays.DatetimeArray):
        return "local" if column.values.tz is None else str(column.values.tz)
    return "duration" if isinstance(column.values, pd.arrays.TimedeltaArray) else None


def on_clock(dates: Column, clock: str | None) -> Column | None:
    """The dates in that time zone, which those with none are taken to be in. None if unlike."""
    own = clock_of(dates)
    if own == clock:
        return dates
    if {own, clock} & {None, "duration"}:
        return None
    series = pd.Series(dates.values).dt
    if own == "local":
        moved = series.tz_localize(clock, ambiguous="NaT", nonexistent="shift_forward")
    else:
        moved = series.tz_localize(None) if clock == "local" else series.tz_convert(clock)
    return from_pandas(dates.name, moved)
