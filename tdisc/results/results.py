"""What `tdisc.fit` returns: the documented members, whose work the modules beside this one do."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tdisc import metrics
from tdisc.comparison import BestTau, Comparison, compare
from tdisc.comparison.best_tau import best_tau
from tdisc.comparison.gains import gains_table
from tdisc.comparison.holdout import judged_sample
from tdisc.comparison.importance import value_lost
from tdisc.comparison.path import tau_path
from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.design import Design
from tdisc.errors import TdiscError, check_choice
from tdisc.inference.wald import WaldTest
from tdisc.methods import make_method
from tdisc.methods.base import Estimate, Method
from tdisc.numerics.arrays import Array
from tdisc.report import Report
from tdisc.results.baseline import fit_baseline
from tdisc.results.coefficients import Coefficients
from tdisc.results.estimation import beside, estimated, warn_of_doubts
from tdisc.results.habits import MEMBERS
from tdisc.results.hypotheses import wald_test, wald_test_terms
from tdisc.results.margins import MarginalEffects, marginal_effects
from tdisc.results.settings import Settings
from tdisc.results.summary import summarize
from tdisc.results.views import View, model_view
from tdisc.rule.batch import Batch, Names
from tdisc.rule.calibration import Calibration, calibrate
from tdisc.rule.contributions import Reference
from tdisc.rule.lottery import Lottery, row_keys
from tdisc.rule.rule import Rule
from tdisc.rule.score import Score
from tdisc.rule.scoring import Scoring
from tdisc.rule.selection import Request


@dataclass(frozen=True, eq=False, repr=False)
class Results(Scoring):
    """A fitted top-tau rule: its scores, its coefficients and its standing against the baseline.

    Anything beyond the fit itself is computed on first use. It pickles, with its rows, for the
    version of tdisc that wrote it.

    Attributes:
        design: The rows and columns used. `design.dropped` counts the rows left out, by reason.
    """

    design: Design
    _settings: Settings
    _coefficients: Coefficients

    # The fit

    @property
    def method(self) -> Method:
        """The method, with its `name` and its options."""
        return self._settings.method

    @property
    def tau(self) -> float:
        """The share to select: of the rows, or of their total cost."""
        return self._settings.tau

    @property
    def seed(self) -> int:
        """The seed of every random choice."""
        return self._settings.seed

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self.design.sample.n

    @property
    def estimate(self) -> Estimate:
        """The method's own record of the fit, such as the `shares` of a blend."""
        return self._coefficients.estimate

    @property
    def converged(self) -> bool:
        """Whether the search finished."""
        return bool(self.estimate.converged)

    @cached_property
    def facts(self) -> dict[str, str]:
        """The method's own figures, labelled, as summaries and tables show them."""
        return self.estimate.facts(self._sample, self._scale)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the table should know about this fit."""
        fit = self._coefficients
        return (*self.design.notes, *fit.remarks(self.nobs), *fit.notes())

    def refit(self, *, tau: float | None = None, **options: Any) -> "Results":
        """The same method on the same rows, with another tau or other options.

        Args:
            tau: The share to select; by default this fit's.
            **options: The method's own options that are to change, such as `bandwidth`.

        Returns:
            A new fit. This one is left as it is.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> int(res.refit(tau=0.2).select().sum())
            1200
        """
        results = self._refitted(self._settings.changed(self.tau if tau is None else tau, options))
        warn_of_doubts(results._coefficients)
        return results

    def summary(
        self,
        cv: Any = "auto",
        *,
        keep: Names | None = None,
        drop: Names | None = None,
        alpha: float = 0.05,
    ) -> Report:
        """The table for a paper or a screen: the fit beside the baseline, in sample and held out.

        Args:
            cv: The folds, as in `cross_validate`. None leaves the cross-validation out.
            keep: The coefficients to show, in this order. Each entry is a column, a term of the
                formula such as `"C(region)"`, or else a regular expression.
            drop: Coefficients to leave out, named in the same way.
            alpha: One minus the intervals' level, and the level of the verdict's test.

        Returns:
            A report that prints itself, with `as_text`, `as_latex`, `as_html` and `as_markdown`.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> "Threshold" in res.summary(cv=None).as_text()
            True
        """
        return summarize(self, cv, keep, drop, alpha)

    # The rule. `Scoring` has the calls that use it

    @cached_property
    def rule(self) -> Rule:
        """All that scoring needs, and no rows. A flexible rule is refitted to calibrate it."""
        other = self.baseline_rule
        return replace(
            self._judged_rule,
            _lottery=self._lottery,
            _reference=self._reference,
            _calibration=self._calibration,
            baseline=None if other is self else other.rule,
        )

    @property
    def threshold(self) -> float:
        """The score's sample quantile of order 1 - tau: the lowest score that is selected."""
        return self._coefficients.threshold

    @property
    def tie_share(self) -> float:
        """The share of the rows tied at the threshold that it takes to meet tau."""
        return self._coefficients.tie_share

    @cached_property
    def share_selected(self) -> float:
        """The weighted share of the fitted rows, or of their cost, that `select()` takes."""
        batch, scores = self._scored(None, "raise")
        chosen = Request().choose(batch, scores, self.tau, self.threshold, self._lottery)
        return float(np.average(chosen.to_numpy()[self.design.rows], weights=self._sample.w))

    # How good the rule is

    @cached_property
    def value(self) -> float:
        """The mean outcome or effect in the top tau, or the outcome per unit of cost, in sample."""
        sample = self._sample
        selected = sample.w * metrics.selection(self._scores, self.tau, sample.w)
        return float(np.average(sample.gain, weights=selected))

    @property
    def precision(self) -> float:
        """The share of positives in the top tau, in sample. Ties count fractionally."""
        self._need_binary("precision", "value")
        return self.value

    @property
    def lift(self) -> float:
        """The value over that of selecting at random."""
        return self.value / (self._sample.rate or np.nan)

    def importance(self) -> pd.DataFrame:
        """What the rule loses, in sample, when each term is shuffled among the rows.

        Returns:
            A row for each term, the most important first: the value lost, and its `share` of all.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> list(res.importance())
            ['importance', 'share']
        """
        schema = self.design.schema
        terms = {schema.written(name): columns for name, columns in schema.terms.items()}
        sample, scorer = self._sample, self.estimate.scorer
        lost = value_lost(scorer, sample, self.tau, list(terms.values()), self.seed)
        share = np.maximum(lost, 0) / (np.maximum(lost, 0).sum() or 1.0)
        frame = pd.DataFrame({"importance": lost, "share": share}, pd.Index(terms, name="term"))
        return frame.sort_values("importance", ascending=False, kind="stable")

    def cross_validate(self, cv: Any = "auto", alpha: float = 0.05) -> Comparison:
        """What the method achieves on new rows at this sample size, beside the baseline.

        Args:
            cv: The folds, as in `tdisc.compare`.
            alpha: One minus the intervals' level.

        Returns:
            `.value` with `.lower` and `.upper`; `.difference` and `.pvalue` against the baseline;
            and `.excess` and `.excess_pvalue` against selecting at random.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> res.cross_validate().excess_pvalue < 0.001
            True
        """
        if not isinstance(cv, int | str):
            return compare(self, cv, alpha=alpha)
        if (cv, alpha) not in self._comparisons:
            self._comparisons[cv, alpha] = compare(self, cv, alpha=alpha)
        return self._comparisons[cv, alpha]

    def best_tau(
        self, benefit: float, unit_cost: float, *, cv: Any = "auto", alpha: float = 0.05
    ) -> BestTau:
        """The share that pays best on held-out rows, when this rule's ranking is cut there.

        Args:
            benefit: What a unit of the outcome, or of the effect, is worth.
            unit_cost: The price of selecting a row, or of a unit of `cost`.
            cv: The folds, as in `tdisc.compare`.
            alpha: One minus the intervals' level.

        Returns:
            The share as `.tau`, which is 0 for nobody and 1 for everybody; its net `.gain` per row
            with `.lower` and `.upper`, free of the optimism of the choice; and the `.curve`.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> best = res.best_tau(benefit=50, unit_cost=10)
            >>> 0.05 < best.tau < 0.15 and best.lower > 0
            True
        """
        return best_tau(self, benefit, unit_cost, cv, alpha)

    def precision_conf_int(self, alpha: float = 0.05, cv: Any = "auto") -> tuple[float, float]:
        """An interval for the precision on new data.

        It lies around the cross-validated figure, since the one in sample flatters the rule.

        Args:
            alpha: One minus the interval's level.
            cv: The folds, as in `cross_validate`.

        Returns:
            The lower and upper limits.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> lower, upper = res.precision_conf_int(cv=2)
            >>> 0 < lower < upper <= 1
            True
        """
        comparison = self.cross_validate(cv, alpha)
        return comparison.lower, comparison.upper

    def path(
        self, taus: Iterable[float] | None = None, cv: Any = "auto", alpha: float = 0.05
    ) -> pd.DataFrame:
        """The rule refitted at each share, with its cross-validated value and the baseline's.

        Args:
            taus: The shares; by default eight, from 2% to 50%.
            cv: The folds, as in `tdisc.compare`.
            alpha: One minus the intervals' level.

        Returns:
            A row for each share: the columns of `cross_validate().frame` without the AUC, the
            baseline's (`baseline_value` and so on, and a logit's as `logit_precision` too),
            `in_sample`, `threshold` and the coefficients (`coef_x1` and so on).

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> res.path([0.05, 0.2]).precision.is_monotonic_decreasing
            True
        """
        return tau_path(self, taus, cv, alpha)

    def gains(self, newdata: Any = None, bins: int = 10) -> pd.DataFrame:
        """The decile table, in sample or on held-out data.

        Args:
            newdata: A frame with the outcome; by default the fitted frame.
            bins: How many slices of equal weight, or of equal cost, to cut the ranking into.

        Returns:
            A row for each bin, the highest scores first, with its `precision` (or `value`) and
            `lift`, and the same for all the bins so far.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> bool(abs(res.gains().precision[1] - res.precision) < 1e-9)
            True
        """
        if newdata is None:
            return gains_table(self.design.sample, self._scores, bins)
        sample = judged_sample(self.design.schema, newdata, self.seed)
        return gains_table(sample, self._score(sample.x), bins)

    # The baseline

    @cached_property
    def baseline_rule(self) -> "Results":
        """The baseline on the same rows, columns and scale, as a result of this kind."""
        return self._beside(self._baseline)

    @cached_property
    def logit(self) -> "Results":
        """The logit on the same rows, columns and scale, for a yes or no."""
        self._need_binary("logit", "baseline_rule")
        if self._baseline.name == "logit":
            return self.baseline_rule
        return self._beside(make_method("logit"))

    @cached_property
    def baseline(self) -> Any:
        """The baseline as a statsmodels result, with the errors of `baseline_rule`."""
        return fit_baseline(self.design, self.baseline_rule._coefficients)

    # Coefficients

    @property
    def normalize(self) -> str:
        """The name of the coefficients' scale."""
        return self._coefficients.scale.kind

    @property
    def cov_type(self) -> str | None:
        """The kind of standard errors; None for a rule that has none."""
        return self._coefficients.cov_type

    @property
    def df_inference(self) -> float:
        """The most that `dof` can be: one less than the clusters, and infinite without them."""
        return self._coefficients.df_inference

    @property
    def params(self) -> pd.Series:
        """The coefficients, on the scale that `normalize` sets."""
        return self._coefficients.named(self._coefficients.theta)

    @property
    def intercept(self) -> float:
        """The score where every column is zero. It is 0 on every scale but "link"."""
        return self._coefficients.scale.intercept

    @property
    def bse(self) -> pd.Series:
        """Standard errors; NaN for a coefficient that is fixed, or that cannot be estimated."""
        return self._coefficients.named(self._coefficients.errors)

    @property
    def tvalues(self) -> pd.Series:
        """The coefficients over their standard errors."""
        return self.params / self.bse

    @property
    def dof(self) -> pd.Series:
        """Each coefficient's degrees of freedom; infinite where the reference is the normal."""
        return self._coefficients.named(self._coefficients.uncertainty.dof)

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided, from `tvalues` and `dof`. NaN where the data leave the direction open."""
        return self._coefficients.named(self._coefficients.table()["p"].to_numpy())

    @property
    def fixed(self) -> pd.Series:
        """True for a coefficient that the normalisation sets, and that so has no error."""
        return self._coefficients.named(self._coefficients.uncertainty.fixed)

    @property
    def chance_pvalue(self) -> float:
        """The p-value of "the rule is no better than chance"."""
        return self._coefficients.chance_pvalue

    @property
    def failed_replicates(self) -> int:
        """Resamples whose fit did not converge. They are left out of the covariance."""
        return self._coefficients.failed_replicates

    def cov_params(self) -> pd.DataFrame:
        """The coefficients' covariance, the normalisation's own variance included.

        Returns:
            A square frame, labelled as `params` is.

        Examples:
            >>> import numpy as np, tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> np.allclose(np.diag(res.cov_params()), res.bse**2)
            True
        """
        return self._coefficients.cov_params()

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Confidence intervals for the coefficients.

        Args:
            alpha: One minus the intervals' level.

        Returns:
            The lower limits in column 0 and the upper ones in column 1, as in statsmodels.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> bool((res.conf_int()[0] < res.params).all())
            True
        """
        return self._coefficients.conf_int(alpha)

    def tidy(self, alpha: float = 0.05) -> pd.DataFrame:
        """The coefficient table, with pyfixest's column names.

        Args:
            alpha: One minus the intervals' level.

        Returns:
            A row for each coefficient.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> list(res.tidy())
            ['Estimate', 'Std. Error', 't value', 'Pr(>|t|)', '2.5%', '97.5%']
        """
        return self._coefficients.tidy(alpha)

    def wald_test(self, hypothesis: Any) -> WaldTest:
        """Test linear restrictions on the coefficients.

        Args:
            hypothesis: Equations, such as `"x1 = x2"`, `"x1 = x2 = 0"` or `"x1 = 0, x2 = 1"`; the
                name of a term; a matrix R with a column for each coefficient; or a pair (R, q).

        Returns:
            The test's `statistic`, `pvalue` and `df`.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> res.wald_test("x1 = x2").df
            1
        """
        return wald_test(self._coefficients, hypothesis)

    def wald_test_terms(self) -> pd.DataFrame:
        """Test each term of the formula as a whole.

        Returns:
            A row for each term, with its `statistic`, `pvalue`, `df` and `df_denom`. A level that
            has no standard error is left out of its term.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ bs(x1, df=3) + x2", tdisc.datasets.example2(), method="lda")
            >>> res.wald_test_terms()["df"].tolist()
            [3, 1]
        """
        return wald_test_terms(self._coefficients)

    def get_margeff(self) -> MarginalEffects:
        """Marginal effects on the probability, or on the amount.

        They are taken at the boundary for a rule that was fitted there. For the other methods
        they are averaged over the rows. As in statsmodels, each is the derivative in one column,
        so a square or a product is not added to its variable's effect.

        Returns:
            `margeff`, `margeff_se`, `pvalues`, `conf_int()`, `summary()` and its `as_*` methods.

        Examples:
            >>> import tdisc
            >>> tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2()).get_margeff().at
            'at the boundary'
        """
        return marginal_effects(self._coefficients)

    def threshold_conf_int(self, alpha: float = 0.05) -> tuple[float, float]:
        """An interval for the threshold, which allows for the estimated coefficients.

        Args:
            alpha: One minus the interval's level.

        Returns:
            The lower and upper limits.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> lower, upper = res.threshold_conf_int()
            >>> lower < res.threshold < upper
            True
        """
        return self._coefficients.threshold_conf_int(alpha)

    # What only some methods have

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
        return self._detail("own_threshold") * self._scale + self.intercept

    @property
    def own_share(self) -> float:
        """The share of the rows that `own_threshold` selects."""
        return self._detail("own_share")

    def diagnostics(self) -> Any:
        """Tests of the generalized AUC's assumptions (A) and (B), for `method="gauc"`.

        Returns:
            The tests, which print themselves in plain words.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(500), method="gauc")
            >>> "(A)" in str(res.diagnostics())
            True
        """
        if not hasattr(self.estimate, "diagnostics"):
            raise TdiscError("diagnostics() tests the assumptions of method='gauc' alone.")
        return self.estimate.diagnostics(self._sample, self.design.schema.columns)

    # Other packages' tables

    @property
    def model(self) -> Any:
        """The names that statsmodels' `summary_col` reads."""
        return model_view(self)

    def view(self) -> View:
        """This fit as maketables reads it, with tau and the precision under the coefficients.

        Returns:
            An object to pass to `maketables.ETable`.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> res.view().__maketables_stat__("N")
            6000
        """
        return View(self)

    # Internals

    @property
    def _sample(self) -> Sample:
        """The rows as the method saw them: per unit of cost."""
        return self._coefficients.candidate.sample

    @property
    def _scores(self) -> Array:
        return self._coefficients.scores

    @property
    def _scale(self) -> float:
        return self._coefficients.scale.factor

    @property
    def _workers(self) -> Workers:
        return self._settings.workers

    @property
    def _baseline(self) -> Method:
        return self._settings.baseline

    @cached_property
    def _comparisons(self) -> dict[tuple[int | str, float], Comparison]:
        return {}

    @cached_property
    def _score(self) -> Score:
        return Score(self.design.schema, self.estimate.scorer, self._scale, self.intercept)

    @cached_property
    def _lottery(self) -> Lottery:
        """The lottery that meets tau on the fitted frame to the row."""
        tied = self._scores == self.threshold
        rows, position = np.unique(self.design.rows[tied], return_inverse=True)
        w = np.bincount(position, self._sample.w[tied])
        return Lottery(self.seed, self.tie_share).balanced(row_keys(self.design.index, rows), w)

    @cached_property
    def _reference(self) -> Reference:
        return Reference.of(self.estimate.scorer, self.design.sample, self.design.schema.terms)

    @cached_property
    def _calibration(self) -> Calibration | None:
        if not self.design.sample.binary:
            return None
        scoring = (self._scores, self._scale, self.intercept)
        return calibrate(self._coefficients.candidate, self.estimate, *scoring, self._workers)

    @property
    def _judged_rule(self) -> Rule:
        """`rule` without the parts that take time."""
        other = self.baseline_rule
        return Rule(
            **vars(self._score),
            method=self.method.name,
            tau=self.tau,
            threshold=self.threshold,
            _lottery=Lottery(self.seed, self.tie_share),
            baseline=None if other is self else other._judged_rule,
        )

    def _document(self) -> dict[str, Any]:
        return self.rule._document()

    def _batch(self, newdata: Any, errors: str) -> Batch:
        if newdata is not None:
            return super()._batch(newdata, errors)
        check_choice("errors", errors, ("raise", "nan"))
        return Batch.fitted(self.design)

    def _scored(self, newdata: Any, errors: str) -> tuple[Batch, Array]:
        if newdata is not None:
            return super()._scored(newdata, errors)
        batch = self._batch(None, errors)
        return batch, batch.spread(self._scores)

    def _beside(self, method: Method) -> "Results":
        """Another method's fit to these rows, on this scale if it has it."""
        if method == self.method:
            return self
        return self._refitted(beside(self._coefficients, self._settings, method))

    def _refitted(self, settings: Settings) -> "Results":
        return Results(self.design, settings, estimated(self.design, settings))

    def _detail(self, name: str) -> Any:
        if not hasattr(self.estimate, name):
            raise AttributeError(f"A fit by method {self.method.name!r} has no {name}.")
        return getattr(self.estimate, name)

    def _need_binary(self, name: str, instead: str) -> None:
        if not self.design.sample.binary:
            raise AttributeError(f"Only a fit to a plain yes or no has a {name}. Use `{instead}`.")

    if not TYPE_CHECKING:  # or a type checker would take any name for a member

        def __getattr__(self, name: str) -> Any:
            if name in MEMBERS:
                raise AttributeError(f"A tdisc fit has no {name}. {MEMBERS[name]}.")
            return object.__getattribute__(self, name)  # keeps a property's own message

    def __repr__(self) -> str:
        measure = "precision" if self.design.sample.binary else "value"
        return (
            f"<tdisc {self.method.name} fit: {self.design.schema.formula}, tau={self.tau:g}, "
            f"{self.nobs:,} rows, {measure} {self.value:.4f} in sample>"
        )
