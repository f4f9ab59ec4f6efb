"""Refusals of labels that are not what they seem: numbers, dates, identifiers or misspellings."""

import re
from collections.abc import Collection
from typing import Any

from tdisc.design.columns import Column, as_text, listed
from tdisc.design.expressions import Columns, Expression
from tdisc.design.terms.tree import Node
from tdisc.errors import TdiscError

_FEW = 20  # more distinct whole numbers than this are measurements rather than codes
_SCALE = 10  # a survey's scale has at most this many points between its labelled ends
_RARE = 0.05  # a word in fewer rows than this, among numbers, marks a gap and is not a level
_JUDGED = 2000  # labels that are enough to tell what a column holds
_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,' \xa0]*(e[-+]?\d+)? ?[%$€£¥]?\)?", re.I)
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?[^\W\d]{1,8}")
_WHOLE = re.compile(r"[-+]?\d+")
_PADDED = re.compile(r"0\d+")
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\3\d{2,4})([ T].*)?")
_CELL_ERROR = re.compile(r"#([A-ZÀ-Ý/]+0?[!?]|N/?[AVD])|Err:\d+|#{3,}")
_GAP = re.compile(r"[-.?*]+|\.[a-z]|n[./]?a\.?|#n/a|<na>|nan|null|none|missing|-?inf", re.I)
# Case carries the meaning in single letters, in ratings and genotypes such as Aaa or AaBb, and
# throughout a column that has codes such as mW or x7Kq.
_LETTERS_ALONE = re.compile(r".?|(?:(.)\1+)+")
_CASED_CODE = re.compile(r"(?!.*[a-z]{4})\d*[a-z][a-z\d]*[A-Z]\w*")


def as_categories(name: str) -> str:
    return f"C({name})" if name.isidentifier() or name.endswith(")") else f"C(`{name}`)"


def dates_refused(name: str, what: str) -> TdiscError:
    return TdiscError(
        f"{name!r} holds {what}. Convert them to numbers first: for dates, "
        f"(pd.to_datetime(df[{name!r}]) - pd.Timestamp('2000-01-01')).dt.days or .dt.year; for "
        f"durations, .dt.days. For a dummy per value, write {as_categories(name)}."
    )


def check_levels(column: Column, intended: Collection[Any] = ()) -> None:
    """Refuse labels that should not get a dummy each. The term itself spells those `intended`."""
    name, n = column.name, len(column.values)
    check_numbers(column, intended)
    labels = [label for label in column.labels if label not in intended]
    check_spelling(name, labels, f"write {as_categories(name)}")
    if column.kind == "text" and len(labels) > max(_FEW, n / 2):
        raise TdiscError(
            f"{name!r} has {len(labels):,} distinct values in {n:,} rows, like an identifier: too "
            f"many levels for a dummy each. Leave it out, as in 'y ~ . - {name}', or group them."
        )


def check_numbers(column: Column, intended: Collection[Any] = ()) -> None:
    """Refuse measurements and dates that were read as labels."""
    name, chosen = column.name, column.kind == "category"
    used = zip(column.labels[:_JUDGED], column.counts[column.counts > 0].tolist(), strict=False)
    shares = {label: rows / len(column.values) for label, rows in used if label not in intended}
    texts = {as_text(x): share for x, share in shares.items() if chosen or isinstance(x, str)}
    gaps = [text for text in texts if _GAP.fullmatch(text) or _CELL_ERROR.fullmatch(text)]
    filled = [text for text in texts if text not in gaps]
    if not chosen and 2 * sum(bool(_DATE.fullmatch(text)) for text in filled) > len(filled):
        raise dates_refused(name, f"dates as text, such as {filled[0]!r}")
    numbers = [text for text in filled if _NUMBER.fullmatch(text)]
    coded = any(map(_PADDED.fullmatch, numbers))
    unlabelled = chosen and any(isinstance(label, int | float) for label in shares)
    many = not coded and (len(numbers) > _SCALE if unlabelled else len(shares) > _FEW)
    if many and not chosen:
        numbers += filter(_WITH_UNIT.fullmatch, filled)
    words = [text for text in filled if text not in numbers]
    stray = [x for x in words if texts[x] < _RARE and not any(map(str.isdigit, x))]
    if 2 * len(numbers) <= len(filled) and (len(numbers) < 2 or stray != words):
        return
    if chosen and not (words or gaps):
        return  # the user made categories of numbers
    odd = [] if coded else gaps + stray
    if words != stray and not many:  # beside a level such as "3+", "none" is a level too
        odd = [text for text in odd if text in gaps and not text.isalpha()]
    odd += [text for text in numbers if not _WHOLE.fullmatch(text)]
    if not (odd or many):
        return
    shown = listed(list(dict.fromkeys((odd + gaps + words)[:2] + words[:1] + numbers[:2])))
    remedy = (
        f"is a category that mixes numbers with labels, such as {shown}. If it comes from Stata or "
        "SPSS, read the file with convert_categoricals=False; else convert it"
        if chosen
        else f"holds numbers as text, such as {shown}. Convert it"
    )
    raise TdiscError(
        f"{name!r} {remedy} with pd.to_numeric(..., errors='coerce'), which makes the words "
        f"missing, or write {as_categories(name)} if the values are categories."
    )


def check_spelling(name: str, labels: Collection[Any], to_keep: str) -> None:
    """Refuse a spreadsheet's error cells, and labels that differ only in their letter case."""
    texts = [label for label in labels if isinstance(label, str)]
    if errors := [text for text in texts if text[:1] in "#E" and _CELL_ERROR.fullmatch(text)]:
        raise TdiscError(
            f"{name!r} holds a spreadsheet's error value, {listed(errors)}. Make it missing, as in "
            f"df.replace({errors[0]!r}, None), or {to_keep} to keep it as a label."
        )
    if len(set(map(str.casefold, texts))) == len(texts) or any(map(_CASED_CODE.fullmatch, texts)):
        return
    spellings: dict[str, list[str]] = {}
    for text in texts:
        spellings.setdefault(text.casefold(), []).append(text)
    for folded, same in spellings.items():
        code = _LETTERS_ALONE.fullmatch("".join(filter(str.isalpha, folded)))
        if len(same) > 1 and not code:
            raise TdiscError(
                f"{name!r} has labels that differ only in letter case: {listed(sorted(same))}. If "
                f"they are the same, use df[{name!r}].str.lower(); if not, {to_keep}."
            )


def check_matches(expression: Expression, columns: Columns) -> None:
    """Refuse a test such as `s == 'yes'` or `k == 2` that other spellings in the column escape."""
    for node in expression.body.walk() if isinstance(expression.body, Node) else ():
        subject = node.args[0]
        if node.op in ("isin", "lookup") and subject.op == "column" and subject.type == "text":
            column, spelt = columns[subject.args[0]], expression.constants
            labels = [x for x in column.labels if isinstance(x, str)]
            missed = {x.casefold() for x in labels if x not in spelt}
            keys = {str(key).casefold() for key in node.args[1]}
            numeric = all(map(_NUMBER.fullmatch, keys))
            tested = missed if numeric else missed & keys
            labels = [x for x in labels if x.casefold() in tested]
            check_spelling(column.name, labels, f"write {as_categories(column.name)}")
