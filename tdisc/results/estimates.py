"""A fit's coefficients as summaries, tables and figures show them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tdisc.core.scorers import Linear, Parametric
from tdisc.inference.scales import feature_sums
from tdisc.numerics.arrays import Array, blocks
from tdisc.results.interpretation import withheld
from tdisc.results.margins import marginal_effects
from tdisc.results.protocol import Fitted
from tdisc.results.terms import keys


def estimates(
    fit: Fitted,
    alpha: float = 0.05,
    *,
    standardize: bool = False,
    margeff: bool = False,
    shown: Sequence[str] | None = None,
) -> pd.DataFrame:
    """`coef`, `error`, `t`, `dof`, `p`, `lower`, `upper` and `fixed`, the intercept first.

    What is withheld is NaN, and so is an estimate that separation sends off to infinity. With
    `standardize`, each is per standard deviation of its column, which is taken as known. Only
    the rows whose keys are `shown` are sure to have tests and limits.
    """
    source = fit._coefficients.on_link if margeff else fit._coefficients
    frame = source.table(alpha, None if shown is None else pd.Index(keys(fit)).isin(shown))
    if margeff:
        effects = marginal_effects(source)._table(alpha)
        frame.iloc[1:, frame.columns.get_indexer(effects.columns)] = effects.to_numpy()
    if standardize:
        frame[["coef", "error", "lower", "upper"]] *= np.append(1, _spreads(fit))[:, None]
    frame.loc[source.uncertainty.unbounded, "coef"] = np.nan
    if withheld(fit):
        frame[["lower", "upper", "t", "p"]] = np.nan
    return frame


def has_estimates(fit: Fitted) -> bool:
    """False for a flexible rule, and for a regression whose coefficients all run off."""
    return bool(fit.cov_type) and (fit.converged or fit.method.family is None)


def _spreads(fit: Fitted) -> Array:
    scorer, sample = fit.estimate.scorer, fit.design.sample
    assert isinstance(scorer, Parametric)
    if isinstance(scorer, Linear):
        return sample.moments.sd
    mean = feature_sums(scorer, sample, sample.w) / sample.n
    parts = blocks(sample.n, len(mean))
    squares = [sample.w[rows] @ (scorer.features(sample.x[rows]) - mean) ** 2 for rows in parts]
    return np.sqrt(np.sum(squares, axis=0) / sample.n)
