"""What `compare`, `cross_validate` and `evaluate` return."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tdisc.comparison import printing, words
from tdisc.comparison.figures import Judge, Standing, columns
from tdisc.design import Schema
from tdisc.report import Printable, Report
from tdisc.report.numbers import p_value


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """Held-out figures for several rules, each paired with the baseline on the same rows.

    The first model's figures are attributes too: `.value`, `.pvalue` and so on. A limit or
    p-value that the data cannot support is NaN, and `notes` says why.

    Attributes:
        models: A row per model. `value` with `lower` and `upper`; its `difference` from the
            baseline's and its `excess` over selecting at random, each with limits and a two-sided
            p-value; and `lift`. For a yes or no, `precision` is the value, and `auc` has the same
            columns. On a test set, `share_selected` and `value_selected` (or `precision_selected`)
            say what the fitted threshold does there.
        reference: The name of the baseline's row.
        nobs: The number of rows tested.
        folds: How many there were, or None for a test set.
        repeats: How many draws of the folds the figures average.
        measure: What the value is called, such as "precision" or "mean effect".
        baseline: The baseline as it stands in a sentence, such as "the logit".
        procedure: A sentence on how the rows were held out, for a table's notes.
        overall: The mean over all tested rows: for a treatment, the average effect. It has
            `overall_se`, `overall_lower` and `overall_upper`.
        groups: With `evaluate(by=...)`, the first model's figures in each group.

    Examples:
        >>> import tdisc
        >>> found = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example1()).cross_validate()
        >>> found.lower < found.precision < found.upper and found.pvalue < 0.05
        True
    """

    models: pd.DataFrame
    reference: str
    tau: float
    nobs: int
    folds: int | None
    alpha: float
    notes: tuple[str, ...]
    measure: str
    baseline: str
    overall: float
    overall_se: float
    overall_lower: float
    overall_upper: float
    repeats: int = 1
    procedure: str = "The test rows played no part in the fit."
    groups: pd.DataFrame | None = None

    @property
    def frame(self) -> pd.DataFrame:
        """`groups` after `evaluate(by=...)`, and otherwise `models`."""
        return self.models if self.groups is None else self.groups

    def __getattr__(self, name: str) -> float:
        if name != "models" and name in self.models.columns:
            return float(self.models[name].iloc[0])
        if name.startswith("precision"):
            raise AttributeError(f"These figures have no {name}. See `frame`, or use `value`.")
        raise AttributeError(name)

    @property
    def source(self) -> str:
        """Where the figures come from, as a phrase."""
        if self.folds is None:
            return "a test set"
        if self.folds == 1:
            return "one held-out split"
        again = f", {self.repeats} times" * (self.repeats > 1)
        return f"{self.folds}-fold cross-validation{again}"

    def verdict(self, name: str | None = None, subject: str | None = None) -> str:
        """One sentence on whether a model, by default the first, beats the baseline.

        Args:
            name: The model's row of `models`.
            subject: What the sentence calls it; by default its name.

        Returns:
            The sentence, with the difference and its p-value.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
            >>> sentence = res.cross_validate(2).verdict(subject="The rule")
        """
        return self._judgement(name, subject, "difference", "pvalue", self.baseline)

    def verdict_on_chance(self, name: str | None = None, subject: str | None = None) -> str:
        """One sentence on whether a model, by default the first, beats selecting at random.

        Args:
            name: The model's row of `models`.
            subject: What the sentence calls it; by default its name.

        Returns:
            The sentence, with the excess and its p-value.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
            >>> sentence = res.cross_validate(2).verdict_on_chance()
        """
        return self._judgement(name, subject, "excess", "excess_pvalue", "selecting at random")

    def _judgement(
        self, name: str | None, subject: str | None, gap: str, test: str, rival: str
    ) -> str:
        name = str(self.models.index[0]) if name is None else name
        row, subject = self.models.loc[name].to_dict(), subject or name
        size = f"{printing.formatter(self.models)(row[gap], '+')} in {self.measure}"
        if pd.isna(row[test]):
            return f"{subject} cannot be tested against {rival} ({size}); see the notes."
        evidence = f"({size}, {p_value(row[test])})"
        if row[test] < self.alpha:
            return (
                f"{subject} does {'better' if row[gap] > 0 else 'worse'} than {rival} {evidence}."
            )
        return f"{subject} shows no clear difference from {rival} {evidence}."

    def summary(self) -> Report:
        """The figures and verdicts.

        Returns:
            The report that the comparison prints as.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(600), method="lda")
            >>> report = res.cross_validate(2).summary()
        """
        rivals = [str(name) for name in self.models.index if name != self.reference]
        verdicts = [self.verdict(name) for name in rivals]
        if self.measure != "precision":
            verdicts += [self.verdict_on_chance(name) for name in rivals or [self.reference]]
        page = printing.Page(self.models, self.measure, self.tau, self.alpha)
        blocks = [page.levels((self.overall, self.overall_lower, self.overall_upper))]
        blocks += page.gaps(rivals, f"Minus {self.reference}")
        notes = [self.procedure] * (self.folds is not None) + list(self.notes)
        notes += ["The p-values are not adjusted for the number of models compared."] * (
            len(rivals) > 1
        )
        title = f"{page.title}: {self.source}, {self.nobs:,} rows"
        return Report(title, [*blocks, *verdicts, *page.threshold(), *page.by(self.groups)], notes)

    _document = summary


def comparison_of(
    found: Mapping[str, Standing],
    judge: Judge,
    schema: Schema,
    reference: str,
    alpha: float,
    notes: list[str],
    **others: Any,
) -> Comparison:
    rows = {name: columns(standing, judge, alpha) for name, standing in found.items()}
    models = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    overall = found[reference]["overall"]
    lower, upper = overall.interval(alpha)
    return Comparison(
        models=models,
        reference=reference,
        nobs=len(judge.w),
        alpha=alpha,
        notes=(*notes, *dict.fromkeys(_reasons(found, judge))),
        measure=words.measure(schema),
        overall=overall.value,
        overall_se=overall.error,
        overall_lower=lower,
        overall_upper=upper,
        **others,
    )


def _reasons(found: Mapping[str, Standing], judge: Judge) -> Iterator[str]:
    """Why some intervals are missing."""
    if not judge.noise:
        yield "All the tested rows have the same outcome, so the rules cannot be told apart."
    unit = "clusters" if judge.clusters.ways else "rows"
    if judge.clusters.ways and judge.overall.too_few:
        yield "There are too few clusters for intervals or tests: it takes at least three."
        return
    for name, standing in found.items():
        if standing["value"].too_few:
            yield (
                f"The top tau of {name} amounts to only {standing['value'].units:.2g} {unit}, too "
                "few for an interval: it takes more than two."
            )
        if "difference" in standing and standing["difference"].too_few:
            yield f"Too few {unit} tell {name} from the baseline to test the difference."
