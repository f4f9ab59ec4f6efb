"""The contract between a method and the rest of the package."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from tdisc.core.sample import Sample
from tdisc.core.scorers import Scorer
from tdisc.errors import TdiscError
from tdisc.methods.separation import unbounded_log_odds
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations
from tdisc.numerics.families import Family

SANDWICHES = ("robust", "cluster", "HC0", "HC1", "HC3", "CR1")
LEAVE_OUT = ("robust", "cluster", "HC3")  # those that are a one-step jackknife


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """A fitted rule. A method subclasses it to keep what its inference and summary need.

    Attributes:
        scorer: The score, on any scale.
        intercept: What to add to the score, if that gives log odds or the gain's units as it is.
        converged: Whether the optimiser finished.
        notes: Sentences for the summary.
        doubt: Why no standard errors may be printed, if so. The user is warned as well.
        rivalled: Whether a quite different rule fits about as well, so that tests are withheld.
    """

    scorer: Scorer
    intercept: float | None = None
    converged: bool = True
    notes: tuple[str, ...] = ()
    doubt: str | None = None
    rivalled: bool = False

    def equations(self, sample: Sample, cov_type: str) -> list[Equations]:
        """What the sandwich needs. Each bread has a row for the intercept, then the coefficients.

        Without an `intercept` the scale is arbitrary, so errors in it may be left out.
        """
        raise NotImplementedError

    def reweighted(self, resample: Sample, rows: Array) -> "Estimate | None":
        """A shortcut to `Method.refit` for these of the fitted rows, if there is one."""
        return None

    def boundary_share(self, tau: float) -> float | None:
        """The share above the boundary at which the rule was fitted; None for a ranking."""
        return None

    def weights(self, sample: Sample) -> Array:
        """The weights that the rows had in the fit."""
        return sample.w

    def unbounded(self, sample: Sample) -> Array:
        """For the intercept and each column, whether separation leaves it no finite estimate."""
        return unbounded_log_odds(sample)

    def fragile(self, sample: Sample, columns: Sequence[str]) -> str | None:
        """Why the default sandwich cannot be trusted on these rows, if so."""
        return None

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        """Labelled figures for summaries and tables. Users see the scores times `scale`."""
        return {}

    def remarks(self, sample: Sample, columns: Sequence[str]) -> tuple[str, ...]:
        """The summary's notes. Override it for those that are costly or that name columns."""
        return self.notes


@dataclass(frozen=True)
class Method(ABC):
    """An estimator. Its fields are the user's options, checked in `__post_init__`.

    `fit` runs on folds and resamples too, so it never warns and accepts redundant columns.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    #: The valid kinds of covariance, the default first; empty where there are no coefficients.
    cov_types: ClassVar[tuple[str, ...]] = (*SANDWICHES, "bootstrap", "subsample")
    #: Why the other kinds are refused.
    cov_refusal: ClassVar[str] = "that formula belongs to another method"
    #: The model whose index the score is, if that is not the sample's own.
    family: ClassVar[Family | None] = None
    #: The error shrinks like n to the minus this power; subsampling rescales by it.
    rate: ClassVar[float] = 0.5
    #: Whether the gain may be any number, as amounts, costs and treatments need.
    any_gain: ClassVar[bool] = False
    #: The rough cost of a fit in a fold, in smoothed fits. It bounds how often folds are redrawn.
    effort: ClassVar[float] = 1.0
    #: Whether it works on a design whose dummies are stored as codes: see `Sample.x`.
    sparse: ClassVar[bool] = False
    #: The widest design on which a fit finishes in reasonable time, if there is such a limit.
    max_columns: ClassVar[int | None] = None

    def check_width(self, columns: int) -> None:
        """Refuse a design that is too wide, before any work is done on it."""
        if self.max_columns is not None and columns > self.max_columns:
            raise TdiscError(
                f"method={self.name!r} takes at most {self.max_columns:,} design columns, and "
                f"would not finish on these {columns:,}. Use method='smoothed', or fewer columns."
            )

    @abstractmethod
    def fit(self, sample: Sample, tau: float, seed: int) -> Estimate: ...

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> Estimate:
        """The fit on a bootstrap sample or subsample, which may start from the full fit."""
        return self.fit(sample, tau, seed)

    def for_folds(self) -> "Method":
        """The method as cross-validation runs it, without work that only proves a result."""
        return self


@dataclass(frozen=True, eq=False)
class Candidate:
    """A method with all that it needs to be refitted from scratch."""

    method: Method
    sample: Sample
    tau: float
    seed: int
