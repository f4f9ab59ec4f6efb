"""A table's columns in SQL, read as a frame's are: numbers, tidied text and dates."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from sqlglot import exp

from tdisc.design.columns import SPACES, as_number, as_text
from tdisc.design.sql.dialect import Dialect, Sql, among, joined
from tdisc.design.variables import Variable
from tdisc.errors import TdiscError

_CODES = [ord(space) for space in SPACES]
_TRIMMED = {
    "sqlite": f"TRIM(a, CHAR({', '.join(map(str, _CODES))}))",
    "duckdb": f"TRIM(CAST(a AS TEXT), {' || '.join(f'CHR({code})' for code in _CODES)})",
    "postgres": "REGEXP_REPLACE(CAST(a AS TEXT), padding, '', 'g')",
    "": "TRIM(CAST(a AS TEXT))",
}
# As bytes, which mean the same in a UTF-8 database and in one that knows only ASCII.
_SPACE = "|".join("".join(f"\\x{byte:02x}" for byte in space.encode()) for space in SPACES)
_PADDING = f"E'^({_SPACE})+|({_SPACE})+$'"
# SQLite would cast any text to 0. Comparing converts only the text that is a number.
_NUMBER = {
    "sqlite": "CASE WHEN CAST(a AS REAL) = a OR TYPEOF(a) = 'integer' THEN CAST(a AS REAL) END",
    "duckdb": "TRY_CAST(a AS DOUBLE)",
    "": "CAST(a AS DOUBLE)",
}
_DECIMAL = "^[-+]?([0-9]{1,99}[.]?[0-9]{0,99}|[.][0-9]{1,99})([eE][-+]?[0-9]{1,2})?$"
_PARSED = _NUMBER | {
    "postgres": f"CASE WHEN a ~ '{_DECIMAL}' THEN CAST(a AS DOUBLE PRECISION) END",
    "": "TRY_CAST(a AS DOUBLE)",
}
_HOLDS_NUMBERS = {
    "sqlite": "TYPEOF(a) <> 'text'",
    "duckdb": "TYPEOF(a) <> 'VARCHAR' AND TYPEOF(a) NOT LIKE 'ENUM%'",
    "postgres": "CAST(PG_TYPEOF(a) AS TEXT) ~ '^(smallint|integer|bigint|real|double|numeric)'",
}
_SPELT = (
    "CASE WHEN a = FLOOR(a) AND ABS(a) < 1e18 THEN CAST(CAST(a AS BIGINT) AS TEXT) "
    "ELSE CAST(a AS TEXT) END"
)
_FRACTION = "CASE WHEN SUBSTR(a, 20, 1) = '.' THEN ROUND(SUBSTR(a, 20, 7) * 1e6) ELSE 0 END"
_CLOCK = {
    "sqlite": f"STRFTIME('%s', SUBSTR(a, 1, 19)) * 1e6 + {_FRACTION}",
    "duckdb": "CAST(EPOCH_US(TRY_CAST(a AS TIMESTAMP)) AS DOUBLE)",
    "postgres": "CAST(EXTRACT(EPOCH FROM CAST(a AS TIMESTAMP)) * 1000000 AS DOUBLE PRECISION)",
    "": "(DATEDIFF(CAST(a AS DATE), CAST('1970-01-01' AS DATE), DAY) * 864e2 "
    + "".join(
        f"+ EXTRACT({unit} FROM CAST(a AS TIMESTAMP)) * {seconds}"
        for unit, seconds in (("HOUR", 3600), ("MINUTE", 60), ("SECOND", 1))
    )
    + ") * 1e6",
}
_INSTANT = {
    "sqlite": f"STRFTIME('%s', a) * 1e6 + {_FRACTION}",
    "duckdb": "CAST(EPOCH_US(a) AS DOUBLE)",
    "postgres": "CAST(EXTRACT(EPOCH FROM a) * 1000000 AS DOUBLE PRECISION)",
}
_ISO_DATE = (
    "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([ T][0-2][0-9]:[0-5][0-9][0-9:.]*)?$"
)
_PARTS = {"year": "Y", "month": "m", "day": "d", "dayofyear": "j"}


def _trimmed(dialect: Dialect, name: str) -> Sql:
    return dialect.write(_TRIMMED, a=dialect.column(name), padding=exp.Var(this=_PADDING))


def text(dialect: Dialect, name: str) -> Sql:
    return dialect.write("NULLIF(a, '')", a=_trimmed(dialect, name))


def parsed(dialect: Dialect, value: Sql) -> Sql:
    """The number that text spells, with true and false as 1 and 0."""
    template = "CASE LOWER(a) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE b END"
    return dialect.write(template, a=value, b=dialect.write(_PARSED, a=value))


def spelt(dialect: Dialect, value: Sql) -> Sql:
    return dialect.write(_SPELT, a=dialect.defined(value))


def numbers(dialect: Dialect, variable: Variable) -> Sql:
    column = dialect.column(variable.name)
    if variable.kind == "bool" and dialect.name in _HOLDS_NUMBERS:
        return parsed(dialect, dialect.write("CAST(a AS TEXT)", a=column))
    return dialect.write(_NUMBER, a=column)


def _as_codes(dialect: Dialect, variable: Variable) -> Sql | None:
    """A column of labels as numbers, where the table stores them so or the fit did."""
    if not all(isinstance(level, str) for level in variable.levels):
        return parsed(dialect, dialect.write("CAST(a AS TEXT)", a=dialect.column(variable.name)))
    if dialect.name not in _HOLDS_NUMBERS:
        return None
    column = dialect.column(variable.name)
    number = dialect.write(_PARSED, a=dialect.write("CAST(a AS TEXT)", a=column))
    return dialect.cases([(dialect.write(_HOLDS_NUMBERS, a=column), number)])


def _codes_of(variable: Variable, labels: Iterable[Any]) -> dict[float, str]:
    """The numbers that stand for these labels, such as 1 for "01"."""
    numbers = {as_text(label): as_number(label) for label in labels}
    return {
        number: label
        for label, number in numbers.items()
        if number is not None and [*map(as_text, variable.spellings(number))] == [label]
    }


def labels(dialect: Dialect, variable: Variable) -> Sql:
    """A column of labels as the fit spelt them."""
    known, codes = _codes_of(variable, variable.levels), _as_codes(dialect, variable)
    if codes is None or not (known or variable.digits):
        return text(dialect, variable.name)
    other = spelt(dialect, codes)
    if variable.digits:
        padded = "CASE WHEN LENGTH(a) < n THEN SUBSTRING(zeros || a, LENGTH(a) + 1) ELSE a END"
        other = dialect.write(padded, a=other, n=variable.digits, zeros="0" * variable.digits)
    elif known:
        ifs = [exp.If(this=dialect.constant(x), true=dialect.constant(known[x])) for x in known]
        other = exp.Case(this=codes, ifs=ifs, default=other)
    return dialect.write("COALESCE(a, b)", a=other, b=text(dialect, variable.name))


def has_label(dialect: Dialect, value: Sql, wanted: Sequence[str]) -> Sql:
    """Not every database can normalise accents, so each label is listed in both of its forms."""
    forms = dict.fromkeys(
        unicodedata.normalize(x, label) for label in wanted for x in ("NFC", "NFD")
    )
    return among(value, [*map(dialect.constant, forms)])


def column_has_label(dialect: Dialect, variable: Variable, wanted: Sequence[str]) -> Sql:
    tests = [has_label(dialect, _trimmed(dialect, variable.name), [x for x in wanted if x])]
    if (known := _codes_of(variable, wanted)) and (codes := _as_codes(dialect, variable)):
        tests.append(among(codes, [*map(dialect.constant, known)]))
    return joined(exp.Or, tests)


def microseconds(dialect: Dialect, variable: Variable, local: bool) -> Sql:
    column, zone = dialect.column(variable.name), variable.clock
    if zone == "local":
        return dialect.write(_CLOCK, a=column)
    if zone is not None and dialect.name in _INSTANT:
        instant, zoned = dialect.write(_INSTANT, a=column), dialect.name != "sqlite"
        if zone == "duration" and zoned:
            return instant
        if zone != "duration":
            offset = pd.Timestamp(0, tz=zone).tzinfo.utcoffset(None)
            if not local or offset is not None:
                shift = offset.total_seconds() * 1e6 if local else 0.0
                return dialect.write("a + b", a=instant, b=shift)
            if zoned:
                wall = dialect.write("a AT TIME ZONE b", a=column, b=zone)
                return dialect.write(_CLOCK, a=wall)
    raise TdiscError(f"{dialect.name} has no type for the time zone or unit of {variable.name!r}")


def text_microseconds(dialect: Dialect, value: Sql) -> Sql:
    if dialect.strict:
        value = dialect.write({"postgres": f"CASE WHEN a ~ '{_ISO_DATE}' THEN a END"}, a=value)
    return dialect.write(_CLOCK, a=value)


def date_part(dialect: Dialect, part: str, count: Sql, column: str | None) -> Sql:
    """A part of the date that is `count` microseconds after 1970, or is just this `column`."""
    unit = "DOY" if part == "dayofyear" else part.upper()
    stamps = {
        "duckdb": "MAKE_TIMESTAMP(CAST(a AS BIGINT))",
        "postgres": "TO_TIMESTAMP(FLOOR(a / 1e6)) AT TIME ZONE 'UTC'",
    }
    parts = {name: f"EXTRACT({unit} FROM {stamp})" for name, stamp in stamps.items()}
    parts["sqlite"] = f"STRFTIME('%{_PARTS[part]}', FLOOR(a / 1e6), 'unixepoch')"
    if dialect.name in parts:
        template = f"CASE WHEN ABS(a) < 2e17 THEN CAST({parts[dialect.name]} AS FLOAT8) END"
        return dialect.write({dialect.name: template}, a=count)
    if column is None:
        raise TdiscError(f"{dialect.name} is given parts of a column of dates only")
    return dialect.write(f"CAST({part.upper()}(a) AS DOUBLE)", a=dialect.column(column))
