"""What `tdisc.fit` returns."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tdisc.comparison.contest import Comparison, compare, evaluate
from tdisc.comparison.importance import precision_lost
from tdisc.comparison.path import tau_path
from tdisc.core.parallel import Workers
from tdisc.core.scorers import Parametric
from tdisc.design import Design
from tdisc.errors import TdiscError, check_share, warn
from tdisc.inference.normalization import Normalization
from tdisc.inference.uncertainty import resolve_cov_type
from tdisc.methods import make_method
from tdisc.methods.base import Method
from tdisc.methods.logit import Logit
from tdisc.results.baseline import fit_baseline
from tdisc.results.coefficients import Coefficients

if TYPE_CHECKING:
    from tdisc.report import Report


@dataclass(frozen=True, eq=False, repr=False)
class Results(Coefficients):
    """A fitted top-tau rule: its scores, its coefficients and its standing against the logit.

    It pickles, with its rows. A pickle is for the version of tdisc that wrote it.
    """

    @classmethod
    def of(
        cls,
        design: Design,
        method: Method,
        tau: float,
        seed: int,
        normalize: str,
        cov_type: str | None,
        replicates: int | None,
        workers: Workers,
    ) -> "Results":
        sample = design.sample
        check_share("tau", tau)
        if min(tau, 1 - tau) * sample.n < 1 - 1e-9:
            raise TdiscError(
                f"tau={tau:g} of {sample.n:,} rows leaves less than one row on one side of the "
                f"threshold. Choose tau between {1 / sample.n:.3g} and {1 - 1 / sample.n:.6g}."
            )
        cov_type = resolve_cov_type(method, cov_type, sample.groups is not None, replicates)
        estimate = method.fit(sample, float(tau), seed)
        scorer = estimate.scorer
        tabled = isinstance(scorer, Parametric) and cov_type is not None
        names = scorer.names(design.schema.columns) if tabled else []  # type: ignore[attr-defined]
        normalization, scores = Normalization.parse(normalize, names), scorer(sample.x)
        scale = normalization.scale(scorer, scores, sample)
        rule = (design, estimate, float(tau), seed, scale, scores * scale)
        return cls(*rule, method, normalization, cov_type, replicates, workers)

    def warn_of_trouble(self) -> "Results":
        if self.estimate.doubt:
            warn(self.estimate.doubt)
        elif not self.converged:
            warn(f"The {self.method.name} fit did not converge. Treat its results with care.")
        return self

    def refit(self, *, tau: float | None = None, **options: Any) -> "Results":
        """The same method on the same rows, with another tau or other options."""
        current = {field.name: getattr(self.method, field.name) for field in fields(self.method)}
        method = make_method(self.method.name, **(current | options))
        settings = (self.seed, self.normalize, self.cov_type, self.replicates, self.workers)
        tau = self.tau if tau is None else tau
        return self.of(self.design, method, tau, *settings).warn_of_trouble()

    @cached_property
    def logit(self) -> "Results":
        """The logit on the same rows and columns and the same scale, with sandwich errors."""
        if self.method == Logit():
            return self
        position = self.normalization.position
        normalize = self.normalize if position is None or position < self.design.sample.p else "sd"
        return self.of(
            self.design, Logit(), self.tau, self.seed, normalize, None, None, self.workers
        )

    @cached_property
    def baseline(self) -> Any:
        """The statsmodels result for the same rows and columns, fitted on first use."""
        if self.logit.estimate.doubt:
            warn(self.logit.estimate.doubt)
        return fit_baseline(self.design)

    def _detail(self, name: str) -> Any:
        if not hasattr(self.estimate, name):
            raise AttributeError(f"A fit by method {self.method.name!r} has no {name}.")
        return getattr(self.estimate, name)

    @property
    def bandwidth(self) -> float:
        """h, for the smoothed methods."""
        return self._detail("bandwidth")

    @property
    def c_u(self) -> float:
        """Komori's variance factor, for the generalized AUC."""
        return self._detail("c_u")

    @property
    def certified(self) -> bool:
        """Whether the optimum is proven, for the exact methods."""
        return self._detail("certified")

    @property
    def bound(self) -> float:
        """An upper bound on the criterion in sample, for the exact methods."""
        return self._detail("bound")

    @property
    def own_threshold(self) -> float:
        """The threshold that a maximum score estimator chose for itself."""
        return self._detail("own_threshold") * self.scale

    @property
    def own_share(self) -> float:
        """The share of the rows that `own_threshold` selects."""
        return self._detail("own_share")

    def diagnostics(self) -> Any:
        """Tests of the generalized AUC's assumptions (A) and (B), in plain words."""
        if not hasattr(self.estimate, "diagnostics"):
            raise TdiscError("diagnostics() tests the assumptions of method='gauc' alone.")
        return self.estimate.diagnostics(self.design.sample, self.design.schema.columns)

    @cached_property
    def facts(self) -> dict[str, str]:
        """The method's own figures, labelled, as summaries and tables show them."""
        return self.estimate.facts(self.design.sample, self.scale)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the table should know about this fit."""
        sample = self.design.sample
        notes = list(self.estimate.remarks(sample, self.design.schema.columns))
        if self.estimate.rivals:
            notes.append(
                "A quite different direction selects about as many positives, and the data "
                "cannot tell which is best. The standard errors are widened to cover both."
            )
        tied = np.count_nonzero(self.scores == self.threshold)
        few_values = all(self.design.schema.discrete) or tied > max(3, 0.2 * self.tau * sample.n)
        if few_values and sample.p > 1:
            notes.append(
                "The columns take few distinct values, so the direction is not point-identified: "
                "many directions select the same rows."
            )
        if self.cov_type is not None and self._uncertainty.normalization.tame:
            notes.append(
                "A few extreme rows make up most of the score's spread, which shrinks every "
                "coefficient. The standard errors take their part of the scale as given."
            )
        drawn = None if self.cov_type is None else self._uncertainty.replicates
        if drawn is not None:
            units = "rows" if sample.groups is None else "clusters"
            notes.append(
                f"Standard errors from {len(drawn.deviations) + drawn.failed:,} replicates of "
                f"{drawn.units:,} {units} each; {drawn.failed or 'none'} failed."
            )
        return tuple(notes)

    def importance(self) -> pd.DataFrame:
        """For each term, the precision lost in sample when it is shuffled, and its share of all."""
        terms = {name: columns for name, columns in self.design.schema.terms.items() if columns}
        sample, scorer = self.design.sample, self.estimate.scorer
        lost = precision_lost(scorer, sample, self.tau, list(terms.values()), self.seed)
        share = np.maximum(lost, 0) / (np.maximum(lost, 0).sum() or 1.0)
        frame = pd.DataFrame({"importance": lost, "share": share}, pd.Index(terms, name="term"))
        return frame.sort_values("importance", ascending=False, kind="stable")

    def evaluate(self, newdata: Any, alpha: float = 0.05) -> Comparison:
        """Precision in the top tau of held-out data, with its interval, beside the logit's."""
        return evaluate(self, newdata, alpha)

    @cached_property
    def _comparisons(self) -> dict[tuple[int, float], Comparison]:
        return {}

    def cross_validate(self, cv: Any = 5, alpha: float = 0.05) -> Comparison:
        """`tdisc.compare` for this fit alone."""
        if not isinstance(cv, int):
            return compare(self, cv, alpha=alpha)
        if (cv, alpha) not in self._comparisons:
            self._comparisons[cv, alpha] = compare(self, cv, alpha=alpha)
        return self._comparisons[cv, alpha]

    def precision_conf_int(self, alpha: float = 0.05, cv: Any = 5) -> tuple[float, float]:
        """An interval for the precision on new data.

        It lies around the cross-validated figure, since the one in sample flatters the rule.
        """
        comparison = self.cross_validate(cv, alpha)
        return comparison.lower, comparison.upper

    def path(
        self, taus: Iterable[float] | None = None, cv: Any = 5, alpha: float = 0.05
    ) -> pd.DataFrame:
        """The rule refitted at each share, with its cross-validated precision and the logit's."""
        return tau_path(self, taus, cv, alpha)

    def gains(self, newdata: Any = None, bins: int = 10) -> pd.DataFrame:
        """The decile table, in sample or on held-out data."""
        from tdisc.comparison.gains import gains_table

        sample = (self.design if newdata is None else self.design.schema.design(newdata)).sample
        return gains_table(sample.y, self.estimate.scorer(sample.x) * self.scale, sample.w, bins)

    def summary(self, cv: Any = 5) -> "Report":
        """The table for a paper or a screen. `cv=None` leaves the cross-validation out."""
        from tdisc.results.summary import summarize

        return summarize(self, cv)

    @property
    def model(self) -> Any:
        """The names that statsmodels' `summary_col` reads."""
        from tdisc.ecosystem import model_view

        return model_view(self)

    def view(self) -> Any:
        """This fit as maketables and stargazer read it."""
        from tdisc.ecosystem import view

        return view(self)

    def __repr__(self) -> str:
        return (
            f"<tdisc {self.method.name} fit: {self.design.schema.formula}, tau={self.tau:g}, "
            f"{self.nobs:,} rows, precision {self.precision:.4f} in sample>"
        )
