"""The table of estimates, errors, tests and intervals."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from tdisc.report.blocks import Table
from tdisc.report.numbers import alike, fixed

_HALF_DIGIT = 0.0005  # of a printed p-value
_NEARLY_NORMAL = 125  # degrees of freedom from which a 95% interval is within 1% of the normal's
_MOST_DOF = 1e6


def coefficient_table(
    frame: pd.DataFrame, alpha: float, clustered: bool, title: str = "coef"
) -> Table:
    """From `coef`, `error`, `t`, `dof`, `p`, `lower`, `upper` and perhaps `fixed`, by name.

    If no row has a p-value, the tests and intervals are left out.
    """
    tested = frame.dropna(subset="p")
    student = _is_student(tested, clustered)
    tests = ["t", "df", "P>|t|"] if student else ["z", "P>|z|"]
    header = ["", title, "std err", *[*tests, *limit_titles(alpha)] * bool(len(tested))]
    rows = []
    for row in frame.itertuples():
        cells = [str(row.Index), *estimate_cells(row), *_test_cells(row, student)]
        rows.append(cells + [""] * (len(header) - len(cells)))
    return Table([header], [rows])


def limit_titles(alpha: float) -> list[str]:
    return [f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]


def estimate_cells(row: Any, unknown: str = "not estimable") -> list[str]:
    """An estimate and its standard error, or the reason that there is none."""
    coef, error = alike([row.coef, row.error])
    return [coef, "fixed" if getattr(row, "fixed", False) else error or unknown]


def _test_cells(row: Any, student: bool) -> list[str]:
    if math.isnan(row.p):
        return []
    # A few degrees of freedom need decimals if the p-value is to follow from them.
    dof = fixed(min(row.dof, _MOST_DOF), (row.dof < 10) + (row.dof < 100))
    statistic = fixed(row.t, 3) if abs(row.t) < _MOST_DOF else alike([np.nan_to_num(row.t)])[0]
    limits = alike([row.coef, row.error, row.lower, row.upper])[2:]
    return [statistic, *[dof] * student, fixed(row.p, 3), *limits]


def _is_student(tested: pd.DataFrame, clustered: bool) -> bool:
    """Whether the reference must be printed as a t, and not as the normal."""
    dof, gap = tested["dof"], np.abs(tested["p"] - 2 * ndtr(-np.abs(tested["t"])))
    visible = (dof < _NEARLY_NORMAL) | (gap >= _HALF_DIGIT)
    return bool(visible.any() or (clustered and np.isfinite(dof).any()))
