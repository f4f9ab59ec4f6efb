"""The part of a fit that reports coefficients and their uncertainty, as statsmodels does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtr, stdtrit

from tdisc.core.parallel import Workers
from tdisc.core.scorers import Parametric
from tdisc.design import Schema
from tdisc.design.restrictions import parse_restrictions
from tdisc.errors import TdiscError, check_share, warn
from tdisc.inference.chance import DECISIVE, chance_pvalue
from tdisc.inference.covariance import degrees_of_freedom, variance_of_sum
from tdisc.inference.normalization import Normalization
from tdisc.inference.precision import threshold_influence
from tdisc.inference.uncertainty import Uncertainty
from tdisc.inference.wald import WaldTest, wald
from tdisc.methods.base import Candidate, Estimate
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients:
    """Inference is computed on first use. `scores` and `threshold` are on the reported scale."""

    candidate: Candidate
    schema: Schema
    estimate: Estimate
    normalization: Normalization
    scale: float
    scores: Array
    threshold: float
    cov_type: str | None
    replicates: int | None
    workers: Workers

    @property
    def df_inference(self) -> float:
        """Degrees of freedom of the t reference: infinite, or one less than the clusters."""
        return degrees_of_freedom(self.candidate.sample)

    def _refusal(self, what: str) -> TdiscError:
        return TdiscError(
            f"This {self.candidate.method.name!r} rule has no {what}. See importance() for each "
            "variable's part in it, and cross_validate() for its precision with an interval."
        )

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        if self.cov_type is None:
            raise self._refusal("standard errors")
        uncertainty = Uncertainty(
            self.candidate,
            self.estimate,
            self.normalization,
            self.scale,
            self.scores,
            self.cov_type,
            self.replicates,
            self.workers,
        ).steadied()
        drawn = uncertainty.replicates
        if drawn is not None and drawn.failed > 0.05 * len(drawn.deviations):
            warn(
                f"{drawn.failed} of {drawn.failed + len(drawn.deviations)} replicates failed, so "
                "the standard errors may be too small. Merge rare levels, or use fewer columns."
            )
        return uncertainty

    def _rescaled(self, variance: Any) -> Any:
        return variance * (self.scale / self._uncertainty.scale) ** 2

    @property
    def _cov(self) -> Array:
        return self._rescaled(self._uncertainty.cov)

    @property
    def failed_replicates(self) -> int:
        """Resamples whose fit did not converge. They are left out of the covariance."""
        drawn = self._uncertainty.replicates
        return 0 if drawn is None else drawn.failed

    @cached_property
    def chance_pvalue(self) -> float:
        """The p-value of "the rule is no better than chance"; conservative when tiny."""
        return chance_pvalue(self.candidate)

    @property
    def _pvalue_floor(self) -> float:
        """No coefficient is more certain than the existence of a direction."""
        return self.chance_pvalue if self.chance_pvalue > DECISIVE else 0.0

    @cached_property
    def _terms(self) -> pd.Index:
        scorer = self.estimate.scorer
        if not isinstance(scorer, Parametric):
            raise self._refusal("coefficients")
        return pd.Index(scorer.names(self.schema.columns))

    @property
    def params(self) -> pd.Series:
        """The coefficients, on the scale that `normalize` sets."""
        terms, scorer = self._terms, self.estimate.scorer
        assert isinstance(scorer, Parametric)
        return pd.Series(scorer.coef * self.scale, terms)

    @property
    def fixed(self) -> pd.Series:
        """True for a coefficient that the normalisation sets, and that so has no error."""
        return pd.Series(self._uncertainty.fixed, self._terms)

    def cov_params(self) -> pd.DataFrame:
        """The coefficients' covariance, the normalisation's own variance included."""
        return pd.DataFrame(self._cov, self._terms, self._terms)

    @property
    def bse(self) -> pd.Series:
        """Standard errors; NaN for a fixed coefficient."""
        errors = np.sqrt(np.maximum(np.diag(self._cov), 0))
        return pd.Series(np.where(self._uncertainty.fixed, np.nan, errors), self._terms)

    @property
    def tvalues(self) -> pd.Series:
        return self.params / self.bse

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided p-values, and never below `chance_pvalue` unless that is under 0.001."""
        own = 2 * stdtr(self.df_inference, -np.abs(self.tvalues.to_numpy()))
        return pd.Series(np.maximum(own, self._pvalue_floor), self._terms)

    def _critical_value(self, alpha: float) -> float:
        check_share("alpha", alpha)
        identified = self._pvalue_floor <= alpha
        return float(stdtrit(self.df_inference, 1 - alpha / 2)) if identified else np.inf

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Lower and upper limits, in columns 0 and 1.

        They are infinite when the rule is no better than chance at level `alpha`, since the
        data then rule out no direction.
        """
        params, half = self.params, self._critical_value(alpha) * self.bse
        return pd.DataFrame({0: params - half, 1: params + half})

    def tidy(self, alpha: float = 0.05) -> pd.DataFrame:
        """The coefficient table, with pyfixest's column names."""
        interval = self.conf_int(alpha)
        columns = {
            "Estimate": self.params,
            "Std. Error": self.bse,
            "t value": self.tvalues,
            "Pr(>|t|)": self.pvalues,
            f"{100 * alpha / 2:g}%": interval[0],
            f"{100 * (1 - alpha / 2):g}%": interval[1],
        }
        return pd.DataFrame(columns).rename_axis("Coefficient")

    def wald_test(self, hypothesis: str | Sequence[str]) -> WaldTest:
        """Test linear restrictions, such as `"x1 = x2"` or `"g[T.b] = 0, g[T.c] = 0"`.

        That every coefficient is zero is tested by `chance_pvalue`.
        """
        cov = self._cov
        matrix, values = parse_restrictions(hypothesis, list(self._terms))
        if not values.any() and np.linalg.matrix_rank(matrix) == len(cov):
            return WaldTest(chdtri(len(cov), self.chance_pvalue), self.chance_pvalue, len(cov))
        test = wald(matrix, values, self.params.to_numpy(), cov, self.df_inference)
        return WaldTest(test.statistic, float(np.maximum(test.pvalue, self._pvalue_floor)), test.df)

    def threshold_conf_int(self, alpha: float = 0.05) -> tuple[float, float]:
        """An interval for the threshold, which allows for the estimated coefficients.

        For a rule without standard errors, it takes the fitted score as given.
        """
        if self.cov_type is None:
            sample = self.candidate.sample
            influence = threshold_influence(self.scores, self.candidate.tau, sample.w)
            variance = variance_of_sum(influence, sample.groups)
        else:
            variance = self._rescaled(self._uncertainty.threshold_variance)
        half = self._critical_value(alpha) * float(np.sqrt(variance))
        return self.threshold - half, self.threshold + half

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know about the standard errors."""
        notes = []
        if self.estimate.rivals:
            notes.append(
                "A quite different direction selects about as many positives, and the data "
                "cannot tell which is best. The standard errors are widened to cover both."
            )
        if self.cov_type is not None and self._uncertainty.normalization.tame:
            notes.append(
                "A few extreme rows make up most of the score's spread, which shrinks every "
                "coefficient. The standard errors take their part of the scale as given."
            )
        drawn = None if self.cov_type is None else self._uncertainty.replicates
        if drawn is not None:
            units = "rows" if self.candidate.sample.groups is None else "clusters"
            notes.append(
                f"Standard errors from {len(drawn.deviations) + drawn.failed:,} replicates of "
                f"{drawn.units:,} {units} each; {drawn.failed or 'none'} failed."
            )
        return tuple(notes)
