"""Wald tests of a fit's coefficients and terms."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from tdisc.core.scorers import Quadratic
from tdisc.errors import TdiscError
from tdisc.inference.restrictions import parse_restrictions
from tdisc.inference.wald import WaldTest, wald
from tdisc.numerics.arrays import Array
from tdisc.results.coefficients import Coefficients


def wald_test(fit: Coefficients, hypothesis: Any) -> WaldTest:
    """A term may also be called by its variable, as `g` for `C(g)`, and the reverse."""
    by_variable: dict[str, list[int]] = {}
    for position, slot in enumerate(fit.schema.layout.slots):
        inputs = {name for factor, _ in slot.parts for name in factor.expression.inputs}
        if len(inputs) == 1:
            by_variable.setdefault(inputs.pop(), []).append(position)
    written = {fit.schema.written(name): columns for name, columns in fit.schema.terms.items()}
    named = by_variable | written | fit.schema.terms
    named = {f"C({name})": named[name] for name in by_variable if _has_dummies(fit, name)} | named
    terms = {name: _testable(fit, columns) for name, columns in named.items()}
    return _test(fit, *parse_restrictions(hypothesis, ["Intercept", *fit.names], terms))


def wald_test_terms(fit: Coefficients) -> pd.DataFrame:
    units, rows = np.eye(len(fit.theta)), {}
    for name, columns in fit.schema.terms.items():
        matrix = units[_testable(fit, columns)]
        try:
            rows[fit.schema.written(name)] = _test(fit, matrix, np.zeros(len(matrix)))
        except TdiscError:  # the scale fixes it, or there are too few clusters
            rows[fit.schema.written(name)] = WaldTest(np.nan, np.nan, len(matrix))
    return pd.DataFrame(list(rows.values()), pd.Index(rows, name="term"))


def _has_dummies(fit: Coefficients, term: str) -> bool:
    return any(fit.schema.columns[j] != term for j in fit.schema.terms.get(term, ()))


def _testable(fit: Coefficients, columns: list[int]) -> list[int]:
    """The places in theta of all that involves these columns, less what has no estimate."""
    places = np.array(columns)
    if isinstance(fit.estimate.scorer, Quadratic):
        p = len(fit.schema.columns)
        products = np.isin(np.triu_indices(p), columns).any(axis=0)
        places = np.append(places, p + np.flatnonzero(products))
    known = ~np.isnan(fit.uncertainty.cov.diagonal()[places + 1])
    return list((places[known] if known.any() else places) + 1)


def _test(fit: Coefficients, matrix: Array, values: Array) -> WaldTest:
    uncertainty, df = fit.uncertainty, len(matrix)
    used = np.flatnonzero(matrix.any(axis=0))
    no_signal = not values.any() and np.linalg.matrix_rank(matrix[:, 1:]) == len(fit.names)
    if no_signal and (fit.scale.kind != "link" or fit.unidentified):
        # A direction cannot be zero, so only the test against chance can ask this.
        return WaldTest(float(chdtri(df, fit.chance_pvalue)), fit.chance_pvalue, df)
    cov = matrix[:, used] @ uncertainty.cov[np.ix_(used, used)] @ matrix[:, used].T
    if np.isnan(cov).any() or fit.unidentified:
        return WaldTest(np.nan, np.nan, df)
    return wald(matrix @ fit.theta - values, cov, uncertainty.joint_dof(matrix))
