"""A treatment's arguments, and its arms, controls and known propensity as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tdisc.core.sample import Assignment
from tdisc.design.columns import Column
from tdisc.design.layout import Layout
from tdisc.design.outcome import Labels, one_value
from tdisc.design.rows import propensities_of
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

MAX_CONTROLS = 1000  # the nuisance fits read them as a plain array


@dataclass(frozen=True, eq=False)
class Treatment:
    """How the treatment is coded and adjusted for.

    Attributes:
        controls, layout: The confounders' right-hand side and columns; None for the regressors.
        learner: The user's regressor for the nuisance fits, or None.
    """

    arms: Labels
    controls: str | None = None
    layout: Layout | None = None
    learner: Any = None

    def read(self, column: Column, controls: Array, known: Column | float | None) -> Assignment:
        treated = self.arms.encode(column.labelled())
        if treated.min() == treated.max():
            label = self.arms.positive if treated[0] else self.arms.negative
            raise one_value("treatment", column.name, label)
        if isinstance(known, Column):
            return Assignment(treated, controls, propensities_of(known), self.learner)
        propensity = None if known is None else np.full(len(treated), known)
        return Assignment(treated, controls, propensity, self.learner)


def check_controls(columns: int) -> None:
    if columns > MAX_CONTROLS:
        raise TdiscError(
            f"A treatment's controls may have at most {MAX_CONTROLS:,} design columns, and these "
            f"have {columns:,}. Name fewer in controls=, which is the whole formula by default."
        )


def check_treatment(
    treatment: Any, treated: Any, propensity: Any, controls: Any, learner: Any
) -> None:
    given = {"treated": treated, "propensity": propensity, "controls": controls, "learner": learner}
    for argument, value in given.items():
        if value is not None and treatment is None:
            raise TdiscError(
                f"{argument}= belongs to a treatment. Name its column with treatment=, or leave "
                f"out {argument}=."
            )
    if controls is not None and (not isinstance(controls, str) or not controls.strip(" ~")):
        raise TdiscError(
            f"controls must be a right-hand side such as 'age + C(region)', or '1' for none, not "
            f"{controls!r}."
        )
    usable = hasattr(learner, "fit") and hasattr(learner, "predict")
    if learner is not None and (isinstance(learner, type) or not usable):
        raise TdiscError(
            f"learner must be a scikit-learn regressor, such as RandomForestRegressor(), not "
            f"{learner!r}. Leave it out for the default."
        )
