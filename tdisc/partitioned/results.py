"""The results of a fit to a Dask DataFrame: ordinary ones, whose own rows are scored lazily."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from tdisc.comparison import Comparison
from tdisc.errors import TdiscError
from tdisc.partitioned.coefficients import WholeCoefficients
from tdisc.partitioned.passes import Partitions
from tdisc.partitioned.source import Source
from tdisc.results.results import Results
from tdisc.results.settings import Settings
from tdisc.rule.batch import Batch
from tdisc.rule.lottery import Lottery


@dataclass(frozen=True, eq=False, repr=False)
class DaskResults(Results):
    """As it stands, the fit to a frame that was small enough to collect."""

    _data: Any
    _partitions: Partitions

    @property
    def passes(self) -> int:
        """How many times the frame has been read, for this fit and its baseline."""
        return self._partitions.passes

    @property
    def facts(self) -> dict[str, str]:
        own = self.estimate.facts(self._sample, self._scale)
        return own | {"Passes over the data": str(self.passes)}

    def _frame(self, newdata: Any) -> Any:
        return self._data if newdata is None else newdata

    def _refitted(self, settings: Settings) -> Results:
        fit = super()._refitted(settings)._coefficients
        return DaskResults(self.design, settings, fit, self._data, self._partitions)


@dataclass(frozen=True, eq=False, repr=False)
class PartitionedResults(DaskResults):
    """`design` holds a simple random sample of the rows, on which rules are cross-validated."""

    _coefficients: WholeCoefficients

    @classmethod
    def fitted(cls, source: Source, settings: Settings, data: Any) -> "PartitionedResults":
        """It makes all its passes now, while the frame's files and cluster are sure to be there."""
        fit = WholeCoefficients.fitted(source, settings)
        _ = fit.threshold, fit.uncertainty.cov, fit.chance_pvalue
        return cls(source.design, settings, fit, data, source.partitions)

    def _refitted(self, settings: Settings) -> Results:
        check_supported(settings)
        return self.fitted(self._coefficients.source, settings, self._data)

    @property
    def nobs(self) -> int:
        return self._coefficients.source.n

    @cached_property
    def value(self) -> float:
        return self._coefficients.cut.value

    @cached_property
    def share_selected(self) -> float:
        return self._coefficients.cut.selected

    @cached_property
    def notes(self) -> tuple[str, ...]:
        sampled = "degrees of freedom" + " and smaller clusters' leverage" * bool(
            self.design.schema.groups
        )
        note = f"The estimates, their errors and the figures in sample use all {self.nobs:,} rows."
        if self.cov_type in ("robust", "cluster"):
            note += f" The {sampled} are estimated from a sample of {self._sample.n:,}."
        return (*super().notes, note)

    @cached_property
    def _lottery(self) -> Lottery:
        return Lottery(self.seed, self.tie_share)

    def cross_validate(self, cv: Any = "auto", alpha: float = 0.05) -> Comparison:
        if not isinstance(cv, int | str):
            raise self._needs_rows("cv with folds of your own", "Pass a number of folds, or fit")
        return super().cross_validate(cv, alpha)

    def gains(self, newdata: Any = None, bins: int = 10) -> pd.DataFrame:
        if newdata is None:
            raise self._needs_rows("gains()", "Pass it")
        return super().gains(newdata, bins)

    @cached_property
    def baseline(self) -> Any:
        raise self._needs_rows("statsmodels' result", "Use baseline_rule, or fit")

    def _batch(self, newdata: Any, errors: str) -> Batch:
        if newdata is None:
            raise self._needs_rows("This", "Pass it")
        return super()._batch(newdata, errors)

    def _needs_rows(self, what: str, remedy: str) -> TdiscError:
        return TdiscError(
            f"{what} needs the rows in memory, and these {self.nobs:,} are in a Dask DataFrame. "
            f"{remedy} a sample: {SAMPLE}."
        )


SAMPLE = "ddf.sample(frac=0.01, random_state=0).compute()"
_METHODS = ("smoothed", "logit", "lda", "probit", "ols", "poisson")


def unsupported(what: str, instead: str) -> TdiscError:
    return TdiscError(
        f"{what} is not available for a Dask DataFrame. {instead}, or fit a sample in memory: "
        f"{SAMPLE}."
    )


def check_supported(settings: Settings) -> None:
    method = settings.method
    if method.name not in _METHODS:
        raise unsupported(f"method={method.name!r}", f"Use one of {', '.join(map(repr, _METHODS))}")
    if not getattr(method, "is_windowed", True):
        options = "standardize=False, correct_bias=False or kernel='gaussian4'"
        raise unsupported(f"The plain maximiser ({options})", "Leave that option out")
    if settings.cov_type in ("bootstrap", "subsample"):
        raise unsupported(f"cov_type={settings.cov_type!r}", "Use the default sandwich")
    if settings.normalize == "pooled":
        raise unsupported("normalize='pooled'", "Use 'link' or 'sd'")
