"""The contract between a method and the rest of the package."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from tdisc.core.sample import Sample
from tdisc.core.scorers import Parametric, Scorer
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Influence:
    """Per-row influence values: the error in `coef` is about `bread @ scores.sum(axis=0)`.

    The scale of `coef` is arbitrary, so errors along `coef` itself may be left out.

    Attributes:
        scores: The estimating functions, weights included, for a range of rows.
        bread: Coefficients by estimating functions; None stands for the identity.
        allowance: Covariance to add that no single row carries.
        bias: An estimate of the bias in `coef`. Its square is added.
        extremes: Coefficient vectors, on any scale, that the 95% intervals must reach.
        self_pull: How far each row moves its own score, where that is not noise.
        fieller: Whether `coef` stays normal under a weak signal, as Fieller's intervals need.
    """

    scores: Callable[[slice], Array]
    bread: Array | None = None
    allowance: Array | None = None
    bias: Array | None = None
    extremes: tuple[Array, ...] = ()
    self_pull: Array | None = None
    fieller: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """A fitted rule. A method subclasses it to keep what its inference and summary need.

    Attributes:
        scorer: The score, on any scale.
        converged: Whether the optimiser finished.
        notes: Sentences for the summary.
        doubt: Why no standard errors may be printed, if so. The user is warned as well.
        rivals: Quite different rules that fit about as well. Intervals are widened to reach them.
    """

    scorer: Scorer
    converged: bool = True
    notes: tuple[str, ...] = ()
    doubt: str | None = None
    rivals: tuple[Parametric, ...] = ()

    def influence(self, sample: Sample, cov_type: str) -> Influence:
        """Needed by the methods that allow "robust", "cluster" or "cu"."""
        raise NotImplementedError

    def reweighted(self, sample: Sample, factors: Array) -> Sequence[Parametric | None]:
        """A shortcut to the fit with the weights multiplied by each row of `factors`.

        Where it gives None, `Method.refit` does the work.
        """
        return [None] * len(factors)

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
    cov_types: ClassVar[tuple[str, ...]] = ("robust", "cluster", "bootstrap", "subsample")
    #: Why the other kinds are refused.
    cov_refusal: ClassVar[str] = "that formula belongs to another method"
    #: The error shrinks like n to the minus this power; subsampling rescales by it.
    rate: ClassVar[float] = 0.5
    #: Whether the gain may be any number, as amounts, costs and treatments need.
    any_gain: ClassVar[bool] = False
    #: The rough cost of a fit in a fold, in smoothed fits. It bounds how often folds are redrawn.
    effort: ClassVar[float] = 1.0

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
