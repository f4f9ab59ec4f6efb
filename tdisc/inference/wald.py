"""Wald tests of linear restrictions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


@dataclass(frozen=True)
class WaldTest:
    """A chi-squared statistic with `df` degrees of freedom.

    With clusters the p-value refers `statistic / df` to an F distribution.
    """

    statistic: float
    pvalue: float
    df: int

    def __str__(self) -> str:
        return f"Wald test: chi2({self.df}) = {self.statistic:.3f}, p = {self.pvalue:.4f}"


def wald(matrix: Array, values: Array, coef: Array, cov: Array, df_resid: float) -> WaldTest:
    """The test of `matrix @ coef = values`."""
    gap, spread = matrix @ coef - values, matrix @ cov @ matrix.T
    if np.isnan(spread).any():
        return WaldTest(np.nan, np.nan, len(gap))
    sd = np.sqrt(np.diag(spread))
    if not sd.all() or np.linalg.eigvalsh(spread / sd / sd[:, None])[0] < 1e-10:
        raise TdiscError(
            "These restrictions cannot be tested together: one repeats the others, concerns a "
            "coefficient that the normalisation fixes, or needs more clusters. Drop one."
        )
    statistic, df = (gap / sd) @ np.linalg.solve(spread / sd / sd[:, None], gap / sd), len(gap)
    pvalue = chdtrc(df, statistic) if np.isinf(df_resid) else fdtrc(df, df_resid, statistic / df)
    return WaldTest(float(statistic), float(pvalue), df)
