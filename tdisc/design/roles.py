"""The columns that are neither outcome nor regressor: weights, clusters, cost and treatment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tdisc.errors import TdiscError, check_share


@dataclass(frozen=True, eq=False, kw_only=True)
class Roles:
    """Column names, or None. A known `propensity` may also be one number for all rows."""

    weights: str | None = None
    freq_weights: str | None = None
    groups: tuple[str, ...] = ()
    cost: str | None = None
    treatment: str | None = None
    propensity: str | float | None = None

    @classmethod
    def checked(cls, groups: Any, propensity: Any, **names: Any) -> "Roles":
        """The user's arguments, refused unless they make sense together."""
        if groups is None:
            groups = ()
        elif not isinstance(groups, list | tuple) or not all(isinstance(x, str) for x in groups):
            groups = (groups,)
        for argument, name in [*names.items(), *(("groups", name) for name in groups)]:
            _check_name(argument, name)
        if len(groups) > 2:
            raise TdiscError(
                f"groups must name one column, or two for two-way clusters, not {len(groups):,}. "
                "Leave out any that is nested in another; add values to the data as a column."
            )
        if hasattr(propensity, "__len__"):
            _check_name("propensity", propensity)
        elif propensity is not None:
            check_share("propensity", propensity)
            propensity = float(propensity)
        roles = cls(groups=tuple(dict.fromkeys(groups)), propensity=propensity, **names)
        if roles.role_columns.count(roles.treatment or "") > 1:
            raise TdiscError(
                f"The treatment {roles.treatment!r} is also given as the weights, groups, cost or "
                "propensity. Name another column for those, or leave them out."
            )
        return roles

    @property
    def outside_dot(self) -> list[str]:
        """The columns that "." does not stand for. A cost is known in advance, so it may score."""
        names = (self.weights, self.freq_weights, *self.groups, self.treatment, self.propensity)
        return [name for name in names if isinstance(name, str)]

    @property
    def role_columns(self) -> list[str]:
        return self.outside_dot + ([] if self.cost is None else [self.cost])

    def check_outcome(self, inputs: Sequence[str]) -> None:
        """Refuse a role for the columns that the outcome is computed from."""
        if self.treatment in inputs:
            raise TdiscError(
                f"The treatment {self.treatment!r} is also in the outcome. Put what the treatment "
                "may change left of '~'."
            )
        for argument in ("cost", "propensity"):
            if [getattr(self, argument)] == list(inputs):
                raise TdiscError(
                    f"{argument}={inputs[0]!r} is also the outcome. Name a column that is known "
                    "before a row is selected."
                )


def _check_name(argument: str, name: Any) -> None:
    if name is None or isinstance(name, str):
        return
    remedy = f"Add the values to the data, as in df.assign(w=values), and pass {argument}='w'."
    if isinstance(column := getattr(name, "name", None), str) and column:
        remedy = f"For the data's own column, pass {argument}={column!r}. Otherwise, a{remedy[1:]}"
    raise TdiscError(
        f"{argument} must be the name of one column, not {type(name).__name__}. {remedy}"
    )
