"""Dates and durations in a term. In the tree, both are numbers of microseconds."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from tdisc.design.terms.operations import COMPARISONS
from tdisc.design.terms.tree import Node, Unknown, call

SECOND = 1e6
DAY = 86_400 * SECOND


@dataclass(frozen=True)
class Time:
    """A date or a duration.

    Attributes:
        count: Microseconds, as a node or a number; for a date, since 1970.
        zone: A date's time zone, in which case `count` is in UTC.
        source: The column, if it is one.
    """

    count: Any
    is_date: bool
    zone: Any = None
    source: Node | None = None

    @classmethod
    def of(cls, source: Node, is_date: bool = True, zone: Any = None) -> "Time":
        return cls(call("clock" if zone is None else "instant", source), is_date, zone, source)

    @property
    def clock(self) -> Node:
        """The date as the clock on the wall shows it."""
        if not self.is_date or (self.zone is not None and self.source is None):
            raise Unknown("not a date on a known clock")
        return self.count if self.zone is None else call("clock", self.source)

    @property
    def length(self) -> Node:
        if self.is_date:
            raise Unknown("not a duration")
        return self.count


def _time(value: Any, beside: Time) -> Time | None:
    """The operand as a date or a duration, unless it is a number."""
    if isinstance(value, str):
        value = pd.Timestamp(value, tz=beside.zone) if beside.is_date else pd.Timedelta(value)
    if isinstance(value, datetime.date | np.datetime64):
        stamp = pd.Timestamp(value).as_unit("us")
        return Time(float(stamp.asm8.view(np.int64)), True, stamp.tz)
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return Time(pd.Timedelta(value) / pd.Timedelta(1, "us"), False)
    return value if isinstance(value, Time) else None


def combine(op: str, left: Any, right: Any) -> Any:
    """Arithmetic or a comparison in which an operand is a date or a duration."""
    known = left if isinstance(left, Time) else right
    a, b = _time(left, known), _time(right, known)
    if a is None or b is None:
        if op == "multiply" or (op == "divide" and b is None):
            return Time(call(op, a.length if a else left, b.length if b else right), False)
    elif a.is_date and b.is_date and (a.zone is None) != (b.zone is None):
        raise Unknown("only one date has a time zone")
    elif a.is_date == b.is_date and op in COMPARISONS:
        return call(op, a.count, b.count)
    elif op in ("divide", "floor_divide"):
        return call(op, a.length, b.length)
    elif (op == "fill" and a.is_date == b.is_date) or (op in ("add", "subtract") and not b.is_date):
        return replace(a, count=call(op, a.count, b.count), source=None)
    elif op == "add" and not a.is_date:
        return combine(op, b, a)
    elif op == "subtract" and a.is_date:
        return Time(call(op, a.count, b.count), False)
    raise Unknown(f"{op} does not suit these dates")


def _whole(count: Node, unit: float) -> Node:
    return call("floor", call("divide", count, unit))


def _cycle(unit: float, period: int, date: Time, first: int = 0) -> Node:
    count = _whole(date.clock, unit)
    return call("remainder", call("add", count, first) if first else count, period)


def _part(name: str, date: Time, shift: float = 0) -> Node:
    return call(name, call("add", date.clock, shift) if shift else date.clock)


def _named(part: Callable[[Time], Node], first: int, names: str) -> Callable[[Time], Node]:
    labels = names.split()
    return lambda date: call("lookup", part(date), [*range(first, first + len(labels))], labels)


def _thursday(date: Time) -> Node:
    """ISO weeks belong to the year of their Thursday."""
    return call("add", date.clock, call("multiply", call("subtract", 3, _weekday(date)), DAY))


def _midnight(date: Time) -> Time:
    return Time(call("multiply", _whole(date.clock, DAY), DAY), True)


def _is_leap(date: Time) -> Node:
    year = _part("year", date)
    by_4, by_100, by_400 = (call("equal", call("remainder", year, n), 0) for n in (4, 100, 400))
    return call("or", call("and", by_4, call("not", by_100)), by_400)


def _days_in_month(date: Time) -> Node:
    """Day 32 of a month is day 32 less its length of the next."""
    ahead = call("multiply", call("subtract", 32, _part("day", date)), DAY)
    return call("subtract", 32, call("day", call("add", date.clock, ahead)))


def _strftime(date: Time, date_format: str) -> Node:
    two_digits = " ".join(f"{k:02}" for k in range(1, 32))
    fields = {
        "%Y": call("text", _part("year", date)),
        "%m": _named(_month, 1, two_digits)(date),
        "%d": _named(partial(_part, "day"), 1, two_digits)(date),
    }
    parts = [fields[x] if x[0] == "%" else x for x in re.findall("%.?|[^%]+", date_format)]
    return reduce(partial(call, "join"), parts)


_weekday = partial(_cycle, DAY, 7, first=3)  # 1970 began on a Thursday
_month = partial(_part, "month")

ATTRIBUTES: dict[str, Callable[[Time], Any]] = {
    **{f"dt.{name}": partial(_part, name) for name in ("year", "month", "day", "dayofyear")},
    **{f"dt.{name}": _weekday for name in ("dayofweek", "day_of_week", "weekday")},
    "dt.day_of_year": partial(_part, "dayofyear"),
    "dt.quarter": lambda date: call("ceil", call("divide", _month(date), 3)),
    "dt.hour": partial(_cycle, 3600 * SECOND, 24),
    "dt.minute": partial(_cycle, 60 * SECOND, 60),
    "dt.second": partial(_cycle, SECOND, 60),
    "dt.is_month_start": lambda date: call("equal", _part("day", date), 1),
    "dt.is_month_end": lambda date: call("equal", _part("day", date, DAY), 1),
    "dt.isocalendar().week": lambda date: call(
        "ceil", call("divide", call("dayofyear", _thursday(date)), 7)
    ),
    "dt.isocalendar().year": lambda date: call("year", _thursday(date)),
    "dt.isocalendar().day": lambda date: call("add", _weekday(date), 1),
    "dt.is_leap_year": _is_leap,
    **dict.fromkeys(["dt.days_in_month", "dt.daysinmonth"], _days_in_month),
    "dt.date": _midnight,
    "dt.days": lambda duration: _whole(duration.length, DAY),
}
METHODS: dict[str, Callable[..., Any]] = {
    "dt.total_seconds": lambda duration: call("divide", duration.length, SECOND),
    "dt.normalize": _midnight,
    "dt.strftime": _strftime,
    "dt.day_name": _named(_weekday, 0, "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"),
    "dt.month_name": _named(
        _month,
        1,
        "January February March April May June July August September October November December",
    ),
}
