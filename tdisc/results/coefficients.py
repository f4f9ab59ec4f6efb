"""The part of a fit that reports coefficients and their uncertainty, as statsmodels does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from tdisc import metrics
from tdisc.core.parallel import Workers
from tdisc.core.scorers import Parametric
from tdisc.design import Schema
from tdisc.errors import TdiscError, check_share, warn
from tdisc.inference.chance import chance_pvalue
from tdisc.inference.cov_types import FORMULAS
from tdisc.inference.scales import Scale
from tdisc.inference.threshold import without_coefficients
from tdisc.inference.uncertainty import Uncertainty
from tdisc.methods.base import Candidate, Estimate
from tdisc.numerics.arrays import Array
from tdisc.report.numbers import p_value
from tdisc.rule.lottery import tie_share

_CHANCE_LEVEL = 0.05
_FEW_CLUSTERS = 15  # below this, the test against chance misses even strong signals
_TOLERATED_FAILURES = 0.05
# A tie at the threshold shows discrete columns if it has more rows, and more of the selected ones.
_FEW_TIES, _TIED_PART = 3, 0.2


@dataclass(frozen=True)
class Totals:
    """What a summary says of all the fitted rows.

    Attributes:
        positives: The outcome's unweighted sum.
        clusters: The number of them in each clustering.
        tied: The number of rows at the threshold.
    """

    positives: float
    clusters: tuple[int, ...]
    tied: int


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients:
    """Inference is computed on first use. `scores` and `threshold` are on the reported scale."""

    candidate: Candidate
    schema: Schema
    estimate: Estimate
    scale: Scale
    scores: Array
    cov_type: str | None
    replicates: int | None
    workers: Workers

    @cached_property
    def threshold(self) -> float:
        return metrics.threshold(self.scores, self.candidate.tau, self.candidate.sample.w)

    @cached_property
    def tie_share(self) -> float:
        return tie_share(self.candidate.tau, self.scores, self.threshold, self.candidate.sample.w)

    @cached_property
    def totals(self) -> Totals:
        sample, tied = self.candidate.sample, np.count_nonzero(self.scores == self.threshold)
        ways = [codes for codes in (sample.groups, sample.second_groups) if codes is not None]
        return Totals(sample.y.sum(), tuple(int(codes.max()) + 1 for codes in ways), int(tied))

    def average(self, function: Callable[[Array], Array]) -> float:
        """The mean over the fitted rows of a function of their scores."""
        return function(self.scores) @ self.candidate.sample.w / len(self.scores)

    @property
    def formula(self) -> str:
        """The name of the formula behind the standard errors."""
        return FORMULAS[str(self.cov_type)]

    @cached_property
    def on_link(self) -> "Coefficients":
        """The same fit in log odds, or in the outcome's units, if it has such a scale."""
        if self.scale.kind == "link" or self.scale.note:
            return self
        c, raw = self.candidate, self.estimate.scorer(self.candidate.sample.x)
        scale = Scale.of("link", None, self.estimate, c.sample, c.tau, raw)
        return replace(self, scale=scale, scores=raw * scale.factor + scale.intercept)

    def _refusal(self, what: str) -> TdiscError:
        return TdiscError(
            f"This {self.candidate.method.name!r} rule has no {what}. See importance() for each "
            "variable's part in it, and cross_validate() for its value with an interval."
        )

    @cached_property
    def uncertainty(self) -> Uncertainty:
        if self.cov_type is None:
            raise self._refusal("standard errors")
        fit = (self.candidate, self.estimate, self.scale, self.scores)
        uncertainty = Uncertainty(
            *fit, self.cov_type, self.replicates, self.workers, self.schema.columns
        )
        drawn = uncertainty.replicates
        if drawn is not None and drawn.failed > _TOLERATED_FAILURES * len(drawn.deviations):
            warn(
                f"{drawn.failed} of {drawn.failed + len(drawn.deviations)} replicates failed, so "
                "the standard errors may be too small. Merge rare levels, or use fewer columns."
            )
        return uncertainty

    @property
    def df_inference(self) -> float:
        clusters = self.totals.clusters
        return float(max(clusters[0] - 1, 1)) if clusters and self.cov_type != "CR1" else np.inf

    @property
    def failed_replicates(self) -> int:
        drawn = self.uncertainty.replicates
        return 0 if drawn is None else drawn.failed

    @cached_property
    def chance_pvalue(self) -> float:
        return chance_pvalue(self.candidate)

    @cached_property
    def unidentified(self) -> str | None:
        """Why the data leave the direction open, so that there are no tests and no finite limits.

        A regression on its own scale needs no direction: without a signal it tends to zero.
        """
        if self.estimate.rivalled:
            return (
                "A quite different direction selects about as well, and the data cannot tell "
                "which is best."
            )
        if self.candidate.method.family is not None and self.scale.kind == "link":
            return None
        return self.no_better_than_chance

    @property
    def no_better_than_chance(self) -> str | None:
        """The sentence that says so, if it holds."""
        if not self.chance_pvalue > _CHANCE_LEVEL:
            return None
        evidence, clusters = p_value(self.chance_pvalue), self.df_inference + 1
        if clusters < _FEW_CLUSTERS:
            return f"With too few clusters ({clusters:.0f}), the rule may be chance ({evidence})."
        return f"The rule is no better than chance ({evidence})."

    @property
    def _scorer(self) -> Parametric:
        if not isinstance(self.estimate.scorer, Parametric):
            raise self._refusal("coefficients")
        return self.estimate.scorer

    @cached_property
    def names(self) -> pd.Index:
        return pd.Index(self._scorer.names(self.schema.columns))

    @cached_property
    def theta(self) -> Array:
        """The intercept, then the coefficients."""
        return np.append(self.scale.intercept, self.scale.coefficients(self._scorer))

    @cached_property
    def errors(self) -> Array:
        """The standard errors of `theta`."""
        uncertainty = self.uncertainty
        return np.where(uncertainty.fixed, np.nan, np.sqrt(np.abs(uncertainty.cov.diagonal())))

    def named(self, values: Array) -> pd.Series:
        """The coefficients' part of a vector like `theta`."""
        return pd.Series(values[1:], self.names, copy=True)

    def table(self, alpha: float = 0.05, wanted: Array | None = None) -> pd.DataFrame:
        """`coef`, `error`, `t`, `dof`, `p`, `lower`, `upper` and `fixed`, the intercept first.

        Rows outside the mask `wanted` may lack their tests.
        """
        uncertainty = self.uncertainty
        dof = uncertainty.dof if wanted is None else uncertainty.dof_among(wanted)
        columns = self.tested(self.theta, self.errors, dof, alpha)
        return pd.DataFrame(columns | {"fixed": uncertainty.fixed}, ["Intercept", *self.names])

    def tested(self, coef: Array, error: Array, dof: Array, alpha: float) -> dict[str, Array]:
        """Each p-value and interval follows from its own t and degrees of freedom."""
        check_share("alpha", alpha)
        with np.errstate(all="ignore"):
            t, half = coef / error, stdtrit(dof, 1 - alpha / 2) * error
        p = 2 * stdtr(dof, -np.abs(t))
        if self.unidentified:
            p, half = p * np.nan, half + np.inf
        limits = {"lower": coef - half, "upper": coef + half}
        return {"coef": coef, "error": error, "t": t, "dof": dof, "p": p} | limits

    def cov_params(self) -> pd.DataFrame:
        return pd.DataFrame(self.uncertainty.cov[1:, 1:], self.names, self.names, copy=True)

    def conf_int(self, alpha: float) -> pd.DataFrame:
        return self.table(alpha)[["lower", "upper"]].iloc[1:].set_axis([0, 1], axis=1)

    def tidy(self, alpha: float) -> pd.DataFrame:
        columns = {
            "coef": "Estimate",
            "error": "Std. Error",
            "t": "t value",
            "p": "Pr(>|t|)",
            "lower": f"{100 * alpha / 2:g}%",
            "upper": f"{100 * (1 - alpha / 2):g}%",
        }
        table = self.table(alpha)[list(columns)].iloc[1:]
        return table.rename(columns=columns).rename_axis("Coefficient")

    def threshold_conf_int(self, alpha: float) -> tuple[float, float]:
        """For a rule without standard errors, it takes the fitted score as given."""
        c, dof = self.candidate, self.df_inference
        if self.cov_type is None:
            variance = without_coefficients(self.scores, c.tau, c.sample.w, c.sample.groups)
        else:
            variance = self.uncertainty.threshold_variance
            dof = self.uncertainty.threshold_dof
        limits = self.tested(np.array(self.threshold), np.sqrt(variance), np.array(dof), alpha)
        return float(limits["lower"]), float(limits["upper"])

    def remarks(self, rows: int) -> Iterator[str]:
        """What a reader should know about the estimate itself, which rests on this many rows."""
        sample = self.candidate.sample
        yield from self.estimate.remarks(sample, self.schema.columns)
        many_tied = self.totals.tied > max(_FEW_TIES, _TIED_PART * self.candidate.tau * rows)
        if sample.p > 1 and (many_tied or all(self.schema.discrete)):
            yield (
                "The columns take few distinct values, so the direction is not point-identified: "
                "many directions select the same rows."
            )

    def notes(self) -> Iterator[str]:
        """What a reader should know about the scale and the standard errors."""
        if self.scale.note:
            yield f"{self.scale.note} The score is scaled to standard deviation 1 (normalize='sd')."
        if self.cov_type is None:
            return
        uncertainty, sample = self.uncertainty, self.candidate.sample
        unit = "row" if sample.groups is None else "cluster"
        if uncertainty.fragile:
            yield uncertainty.fragile
        if separated := self.listed(uncertainty.unbounded):
            yield (
                f"Not estimable, because some rows' outcomes are predicted perfectly (separation): "
                f"{separated}. Merge such a level with another to get a standard error."
            )
        if lonely := self.listed(uncertainty.lonely):
            yield f"No standard error is estimable for what rests on a single {unit}: {lonely}."
        if negative := self.listed(uncertainty.negative):
            yield (
                f"Two-way CR1 gives a negative variance, and so no standard error, for {negative}. "
                "The default cov_type='cluster' always gives one."
            )
        if (drawn := uncertainty.replicates) is not None:
            yield (
                f"Standard errors from {len(drawn.deviations) + drawn.failed:,} replicates of "
                f"{drawn.units:,} {unit}s each; {drawn.failed or 'none'} failed."
            )

    def listed(self, flags: Array) -> str:
        """The first few names that a mask like `theta` marks. Fixed effects go by their term."""
        schema, every = self.schema, ["Intercept", *self.names]
        for term in schema.absorbed:
            for j in schema.terms.get(term, ()):
                every[j + 1] = f"some fixed effects of {schema.written(term)}"
        names = [*dict.fromkeys(name for name, flag in zip(every, flags, strict=True) if flag)]
        return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
