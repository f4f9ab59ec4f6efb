"""Wald tests of linear restrictions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


@dataclass(frozen=True)
class WaldTest:
    """A test of `df` restrictions.

    Attributes:
        statistic: Wald's chi-squared.
        pvalue: From that distribution if `df_denom` is infinite. Otherwise from Hotelling's:
            statistic * df_denom / (df * (df_denom + df - 1)) is F(df, df_denom).
    """

    statistic: float
    pvalue: float
    df: int
    df_denom: float = np.inf

    def __str__(self) -> str:
        reference = f" from F({self.df}, {self.df_denom:.1f})" * bool(np.isfinite(self.df_denom))
        evidence = "p < 0.0001" if self.pvalue < 0.0001 else f"p = {self.pvalue:.4f}"
        return f"Wald test: chi2({self.df}) = {self.statistic:.3f}, {evidence}{reference}"


def wald(gap: Array, cov: Array, dof: float) -> WaldTest:
    """The test that `gap` is zero, where `cov` was estimated with `dof` degrees of freedom."""
    sd, df = np.sqrt(np.maximum(cov.diagonal(), 0)), len(gap)
    if not sd.all() or np.linalg.eigvalsh(cov / sd / sd[:, None])[0] < 1e-10:
        raise TdiscError(
            "These restrictions cannot be tested together: one repeats the others, concerns a "
            "coefficient that the normalisation fixes, or needs more clusters. Drop one."
        )
    statistic = float((gap / sd) @ np.linalg.solve(cov / sd / sd[:, None], gap / sd))
    if np.isinf(dof):
        return WaldTest(statistic, float(chdtrc(df, statistic)), df)
    denominator = max(dof - df + 1, 1.0)
    pvalue = fdtrc(df, denominator, statistic * denominator / (df * (denominator + df - 1)))
    return WaldTest(statistic, float(pvalue), df, denominator)
