"""The outcome's two labels, and which of them counts as 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tdisc.design.checks import check_complete
from tdisc.design.columns import Column, listed
from tdisc.design.expressions import Expression, Value
from tdisc.design.variables import as_number
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Outcome:
    """
    Attributes:
        rowwise: False if a row's outcome depends on the other rows, as in `y > y.median()`.
    """

    expression: Expression
    negative: Any
    positive: Any
    rowwise: bool

    @classmethod
    def learn(
        cls, expression: Expression, column: Column, positive: Any, rowwise: bool
    ) -> "Outcome":
        name = expression.name
        labels = [column.levels[code] for code in column.used()]
        if len(labels) <= 100:
            labels.sort(key=str)
        classes = {_meaning(label): _plain(label) for label in labels[:100]}
        if len(classes) == 1:
            raise TdiscError(
                f"The outcome {name!r} has only one value in the rows used: {listed(labels)}. It "
                "needs both classes; check the filter and the missing values."
            )
        if len(classes) > 2:
            test = f"== {labels[0]!r}" if isinstance(labels[0], str) else "> cutoff"
            raise TdiscError(
                f"The outcome {name!r} has {len(labels):,} values ({listed(labels)}), but must "
                f"have two. Recode it, or write a condition such as I({name} {test})."
            )
        shown = listed(classes.values())
        if positive is None and classes.keys() != {0, 1}:
            raise TdiscError(
                f"The outcome {name!r} has the values {shown}. Say which one to select for, as "
                f"in positive={list(classes.values())[1]!r}."
            )
        chosen = 1 if positive is None else _meaning(positive)
        if chosen not in list(classes):
            raise TdiscError(
                f"positive={positive!r} is not a value of the outcome {name!r}. Choose one of "
                f"{shown}."
            )
        label = classes.pop(chosen)
        return cls(expression, classes.popitem()[1], label, rowwise)

    def encode(self, column: Column) -> Array:
        known = {_meaning(self.negative): 0.0, _meaning(self.positive): 1.0}
        codes = np.array([known.get(_meaning(label), np.nan) for label in column.levels])
        if unseen := [column.levels[code] for code in column.used() if np.isnan(codes[code])]:
            raise TdiscError(
                f"The outcome {self.expression.name!r} has values that the fit has not seen: "
                f"{listed(unseen)}. Recode them to {self.negative!r} or {self.positive!r}."
            )
        return codes.take(column.values)


def outcome_labels(expression: Expression, value: Value) -> Column:
    if len(value.columns) != 1:
        raise TdiscError(f"The outcome {expression.name} must be one column with two values.")
    column = value.single
    check_complete(column)
    return column.labelled()


def _meaning(label: Any) -> Any:
    """One key for all spellings of a label: 1, 1.0, "1", True, "TRUE" and "Yes" are all 1."""
    if isinstance(label, str) and label.strip().lower() in ("yes", "no"):
        return int(label.strip().lower() == "yes")
    if np.ndim(label):
        return repr(label)
    number = as_number(label)
    return label if number is None else number


def _plain(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label
