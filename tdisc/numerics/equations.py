"""Estimating equations, linearised: all that a sandwich needs to know about a method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdisc.numerics.arrays import Array
from tdisc.numerics.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Regression:
    """Equations sum residual X = 0, whose rows have leverage. Weights are included throughout.

    Attributes:
        curvature: Minus the derivative of a row's residual in its index.
        inverse: Of X' diag(curvature) X.
        lever: The derivative of a row's residual in its outcome.
    """

    matrix: Matrix
    residual: Array
    curvature: Array
    inverse: Array
    lever: Array

    @cached_property
    def leverage(self) -> Array:
        leverage = self.matrix.quadratic(self.inverse)
        leverage *= self.curvature
        return leverage


@dataclass(frozen=True, eq=False)
class Equations:
    """One block of equations. Its part in the error of some statistics is `bread @ sum of scores`.

    Attributes:
        scores: Rows by equations, for a range of rows. By default those of `regression`.
        regression: What gives the rows their leverage. Without it they have none.
        known: The variance of the scores' sum, where a formula gives it and there are no rows.
    """

    bread: Array
    scores: Callable[[slice], Array] | None = None
    regression: Regression | None = None
    known: Array | None = None

    @classmethod
    def single(cls, bread: Array, values: Array) -> "Equations":
        """One equation, with a score for each row."""
        return cls(bread[:, None], values[:, None].__getitem__)

    def rows(self, rows: slice) -> Array:
        """The scores of these rows."""
        if self.scores is not None:
            return self.scores(rows)
        assert self.regression is not None
        matrix = self.regression.matrix
        return (matrix[rows] @ np.eye(matrix.width)) * self.regression.residual[rows, None]

    def then(self, jacobian: Array) -> "Equations":
        """The same equations for functions of the statistics, by the chain rule."""
        return replace(self, bread=jacobian @ self.bread)


def without_intercept(bread: Array) -> Array:
    """A bread for coefficients alone, with the row of zeros that stands for their intercept."""
    return np.vstack([np.zeros(bread.shape[1]), bread])
