"""The outcome as an amount or as two labels, and the treatment's two labels."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tdisc.design.checks import LARGEST, REFUSE
from tdisc.design.columns import Column, as_number, listed, tidy
from tdisc.design.expressions import Expression, Value
from tdisc.design.variables import as_numbers
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

Role = Literal["outcome", "treatment"]
_JUDGED = 100  # two labels never have more spellings than this


@dataclass(frozen=True)
class Labels:
    """The two values of an outcome or a treatment. `positive` is coded 1."""

    role: Role
    negative: Any
    positive: Any

    @classmethod
    def learn(cls, role: Role, column: Column, positive: Any) -> "Labels":
        subject = f"The {role} {column.name!r}"
        labels = column.labels
        if len(labels) <= _JUDGED:
            labels.sort(key=str)
        classes = {_meaning(label): _plain(label) for label in labels[:_JUDGED]}
        if len(classes) == 1:
            raise one_value(role, column.name, labels[0])
        if len(classes) > 2:
            raise TdiscError(
                f"{subject} has {len(labels):,} values ({listed(labels)}), but must have two. "
                + _how_to_get_two(role, column.name, labels[-1])
            )
        shown = listed(classes.values())
        argument, which = (
            ("positive", "to select for") if role == "outcome" else ("treated", "is treated")
        )
        if positive is None and classes.keys() != {0, 1}:
            raise TdiscError(
                f"{subject} has the values {shown}. Say which one {which}, as "
                f"in {argument}={list(classes.values())[1]!r}."
            )
        chosen = 1 if positive is None else _meaning(positive)
        if chosen not in list(classes):
            raise TdiscError(
                f"{argument}={positive!r} is not a value of the {role} {column.name!r}. Choose one "
                f"of {shown}."
            )
        label = classes.pop(chosen)
        return cls(role, classes.popitem()[1], label)

    def encode(self, column: Column) -> Array:
        known = _meaning(self.negative), _meaning(self.positive)
        if unseen := [label for label in column.labels if _meaning(label) not in known]:
            raise TdiscError(
                f"The {self.role} {column.name!r} has values that the fit has not seen: "
                f"{listed(unseen)}. Recode them to {self.negative!r} or {self.positive!r}."
            )
        codes = [k for k, label in enumerate(column.levels) if _meaning(label) == known[1]]
        return np.isin(column.values, codes, kind="sort").astype(float)


@dataclass(frozen=True, eq=False)
class Outcome:
    """
    Attributes:
        labels: None for an amount.
        rowwise: False if a row's outcome depends on the other rows, as in `y > y.median()`.
    """

    expression: Expression
    labels: Labels | None
    rowwise: bool

    def encode(self, column: Column) -> Array:
        if self.labels is not None:
            return self.labels.encode(column.labelled())
        amounts = as_numbers(column, f"The amounts {column.name!r} are not numbers")
        REFUSE.add_undefined(column.name, ~(np.abs(amounts) < LARGEST))
        return amounts


def outcome_column(expression: Expression, value: Value) -> Column:
    if len(value.columns) != 1:
        raise TdiscError(f"The outcome {expression.name} must be one column.")
    column = value.single
    REFUSE.add_undefined(column.name, column.missing)
    return column


def one_value(role: Role, name: str, value: Any) -> TdiscError:
    need = "rows that differ" if role == "outcome" else "both arms, the treated and the untreated"
    return TdiscError(
        f"The {role} {name!r} has only one value in the rows used: {value!r}. It needs {need}; "
        "check the filter and the missing values."
    )


def _how_to_get_two(role: Role, name: str, example: Any) -> str:
    if role == "treatment":
        return "Keep the rows of two arms, or add a column that pools them into two."
    test = f"== {example!r}" if isinstance(example, str) else "> cutoff"
    return (
        f"Recode it, make stray values missing, or write a condition such as I({name} {test}). "
        "If it is a number whose "
        'mean you want high, pass outcome="amount".'
    )


def _meaning(label: Any) -> Any:
    """One key for all spellings of a label: 1, 1.0, "1", True, "TRUE" and "Yes" are all 1."""
    if isinstance(label, str) and label.strip().lower() in ("yes", "no"):
        return int(label.strip().lower() == "yes")
    if np.ndim(label):
        return repr(label)
    number = as_number(label)
    return (
        tidy(label if isinstance(label, str | bytes) else str(label)) if number is None else number
    )


def _plain(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label
