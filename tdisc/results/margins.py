"""Marginal effects: how each column changes the chance of a positive, or the expected amount."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tdisc.core.scorers import Linear
from tdisc.design import Schema
from tdisc.errors import TdiscError
from tdisc.report import Printable, Report
from tdisc.report.coefficients import coefficient_table
from tdisc.results.coefficients import Coefficients
from tdisc.results.terms import reported


@dataclass(frozen=True, eq=False, repr=False)
class MarginalEffects(Printable):
    """The derivative of the mean outcome in each column, with delta-method errors.

    As in statsmodels' default, a dummy is treated like any other column.

    Attributes:
        margeff: The effects, by column.
        margeff_se: Their standard errors.
        at: Where they are taken: "averaged over the rows" or "at the boundary".
    """

    margeff: pd.Series
    margeff_se: pd.Series
    at: str
    _fit: Coefficients

    def _table(self, alpha: float = 0.05) -> pd.DataFrame:
        """`coef`, `error`, `t`, `dof`, `p`, `lower` and `upper`, by column."""
        values = self.margeff.to_numpy(), self.margeff_se.to_numpy(), self._fit.uncertainty.dof[1:]
        return pd.DataFrame(self._fit.tested(*values, alpha), self.margeff.index)

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided, with each coefficient's degrees of freedom."""
        return self._table()["p"].rename(None)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Confidence intervals for the effects.

        Args:
            alpha: One minus the intervals' level.

        Returns:
            The lower limits in column 0 and the upper ones in column 1.

        Examples:
            >>> import tdisc
            >>> effects = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2()).get_margeff()
            >>> bool((effects.conf_int()[0] < effects.margeff).all())
            True
        """
        return self._table(alpha)[["lower", "upper"]].set_axis([0, 1], axis=1)

    def summary(self, alpha: float = 0.05) -> Report:
        """The table for a paper or a screen.

        Args:
            alpha: One minus the intervals' level.

        Returns:
            A report that prints itself, with `as_text`, `as_latex`, `as_html` and `as_markdown`.

        Examples:
            >>> import tdisc
            >>> effects = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2()).get_margeff()
            >>> "dy/dx" in effects.summary().as_text()
            True
        """
        frame = self._table(alpha)
        frame.loc[self._fit.uncertainty.unbounded[1:], "coef"] = np.nan
        frame = frame.iloc[reported(self._fit.schema, len(frame))]
        clustered = self._fit.candidate.sample.groups is not None
        table = coefficient_table(frame, alpha, clustered, "dy/dx")
        return Report(f"Marginal effects, {self.at}", [table], by_column([self._fit.schema]))

    def _document(self) -> Report:
        return self.summary()


def by_column(schemas: Iterable[Schema]) -> list[str]:
    """A caution if a variable enters several terms: Stata and R would add up their derivatives."""
    shared: dict[str, None] = {}
    for schema in schemas:
        places: dict[str, set[str]] = {}
        for slot, discrete in zip(schema.layout.slots, schema.discrete, strict=True):
            if slot.term in schema.absorbed:
                continue
            for factor, _ in slot.parts:
                for name in factor.expression.inputs:
                    # A category's dummies count once, and a spline's columns one by one.
                    places.setdefault(name, set()).add(slot.term if discrete else slot.name)
        shared |= {name: None for name, found in places.items() if len(found) > 1}
    if not shared:
        return []
    return [
        "Each row holds the other columns fixed, squares and products included, so none is the "
        f"whole effect of {' or '.join(shared)}."
    ]


def marginal_effects(fit: Coefficients) -> MarginalEffects:
    """At the boundary for a rule that was fitted there, and otherwise averaged over the rows."""
    fit = fit.on_link
    sample, method = fit.candidate.sample, fit.candidate.method
    if fit.cov_type is None or not isinstance(fit.estimate.scorer, Linear):
        raise TdiscError(
            f"Marginal effects need a linear rule with standard errors, and {method.name!r} is "
            "not one. Use contributions() or importance(), or method='smoothed'."
        )
    if fit.scale.note:
        raise TdiscError(f"{fit.scale.note} So there are no marginal effects; see `params`.")
    family, coef = method.family or sample.family, fit.theta[1:]
    jacobian = np.eye(len(fit.theta))[1:]
    if fit.estimate.boundary_share(fit.candidate.tau) is None:
        bends = family.mean_derivatives(fit.scores)[1]
        sums, at = sample.matrix.sums(sample.w * bends / sample.n), "averaged over the rows"
        gradient = np.append(sums[0], sums[1:] + sums[0] * sample.matrix.center)
        slope = np.array(fit.average(lambda scores: family.mean_derivatives(scores)[0]))
        cov = fit.uncertainty.estimable_cov(threshold=False)
        jacobian = slope * jacobian + np.outer(coef, gradient)
    else:
        slope, bend = family.mean_derivatives(np.array(fit.threshold))
        cov, at = fit.uncertainty.estimable_cov(threshold=True), "at the boundary"
        jacobian = np.column_stack([slope * jacobian, bend * coef])
    variances = np.vecdot(jacobian @ cov, jacobian)
    errors = np.sqrt(np.where(variances < 0, np.nan, variances)) + 0 * fit.errors[1:]
    return MarginalEffects(
        pd.Series(slope * coef, fit.names), pd.Series(errors, fit.names), at, fit
    )
