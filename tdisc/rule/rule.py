"""All that scoring needs, and no rows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tdisc.comparison import Comparison
from tdisc.comparison.holdout import evaluate
from tdisc.core.scorers import Linear, Scorer
from tdisc.design import Schema
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array
from tdisc.rule import files
from tdisc.rule.batch import Batch, Names
from tdisc.rule.calibration import Calibration
from tdisc.rule.contributions import Reference, top_reasons
from tdisc.rule.files import FilePath
from tdisc.rule.format import from_json, to_json
from tdisc.rule.lazy import is_lazy, lazy_scores, lazy_selection
from tdisc.rule.lottery import Lottery
from tdisc.rule.selection import Request


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """A fitted rule without its training rows: `res.rule`, or what `tdisc.load` returns.

    Attributes:
        schema: How a frame becomes design columns.
        method: The name of the method that found the rule.
        scorer: With `scale` and `intercept`, the score: `scorer(columns) * scale + intercept`.
        tau: The share that the rule selected in the fit.
        threshold: The lowest score that is selected.
        baseline: The baseline's rule, or None if this is the baseline.
    """

    schema: Schema
    method: str
    scorer: Scorer
    scale: float
    intercept: float
    tau: float
    threshold: float
    _lottery: Lottery
    _reference: Reference | None = None  # None only in the bare rule that `Results` scores with
    _calibration: Calibration | None = None
    baseline: "Rule | None" = None

    @property
    def formula(self) -> str:
        """The formula, as it was written."""
        return self.schema.formula

    @property
    def tie_share(self) -> float:
        """The share of the rows tied at the threshold that met tau in the fit."""
        return self._lottery.share

    @property
    def seed(self) -> int:
        """The fit's seed, which also drives the lottery."""
        return self._lottery.seed

    def predict(self, newdata: Any, *, errors: str = "raise") -> pd.Series:
        """Score rows. A row's score never depends on the other rows.

        Args:
            newdata: A frame with the formula's inputs, or one row as a dict. A Dask DataFrame
                gives a lazy Series.
            errors: What to do with a row that cannot be scored, such as one with an unseen level.
                "raise" refuses the frame. "nan" gives the row NaN, and counts it in one warning.

        Returns:
            The scores on `newdata`'s index, NaN where an input is missing.

        Examples:
            >>> import tdisc
            >>> rule = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda").rule
            >>> rule.predict({"x1": [0.5, None], "x2": [1, 1]}).isna().tolist()
            [False, True]
        """
        if is_lazy(newdata):
            return lazy_scores(self.predict, self.schema, newdata, errors)
        batch = Batch.of(self.schema, newdata, errors)
        return batch.series(batch.spread(self._score(batch.x)), "score")

    def select(
        self,
        newdata: Any,
        tau: float | None = None,
        *,
        n: int | None = None,
        budget: float | None = None,
        by: Names | None = None,
        key: Names | None = None,
        ties: str = "lottery",
        errors: str = "raise",
    ) -> pd.Series:
        """Choose rows: by the fitted threshold, or the best of this batch.

        By default a row is selected if it scores above `threshold`. One that is tied at it is
        selected with the chance `tie_share`, by a hash of the seed and its key, so it fares the
        same in any batch and any run.

        Args:
            newdata: A frame with the formula's inputs. A Dask DataFrame gives a lazy Series.
            tau: Take this share of the batch's scored rows, unweighted and rounded to whole rows.
                For a fit with `cost=`, it is a share of their cost.
            n: Take exactly this many rows.
            budget: Take rows from the top until the next one's cost no longer fits. It needs a
                fit with `cost=`.
            by: A column, or several. Each group gets its own `tau` (by default the fit's), `n` or
                `budget`. A group of fewer than `n` rows is taken whole.
            key: The column, or columns, that identify a row in the lottery. By default it is the
                index label if no label repeats, and otherwise the row's position.
            ties: "lottery", or "all" to take every row tied for the last place.
            errors: As in `predict`. With "nan", a row that cannot be scored is not selected.

        Returns:
            Booleans on `newdata`'s index, False where there is no score.

        Examples:
            >>> import tdisc
            >>> df = tdisc.datasets.example2().assign(branch=["a", "b", "c"] * 2000)
            >>> rule = tdisc.fit("y ~ x1 + x2", df, method="lda").rule
            >>> int(rule.select(df).sum()), int(rule.select(df, n=25).sum())
            (600, 25)
            >>> rule.select(df, tau=0.05, by="branch").groupby(df.branch).sum().tolist()
            [100, 100, 100]
        """
        request = Request(tau, n, budget, by, key, ties)
        choose = partial(
            request.choose, tau=self.tau, threshold=self.threshold, lottery=self._lottery
        )
        if is_lazy(newdata):
            return lazy_selection(self.predict, choose, request, self.schema, newdata, errors)
        batch = Batch.of(self.schema, newdata, errors)
        return choose(batch, batch.spread(self._score(batch.x)))

    def predict_proba(self, newdata: Any, *, errors: str = "raise") -> pd.Series:
        """Each row's chance of the positive outcome. It never falls as the score rises.

        A logit or probit gives its own probabilities. For any other rule they come from a logit
        on a rising spline of the score, fitted to cross-validated scores if the rule can overfit.

        Args:
            newdata: A frame with the formula's inputs. A Dask DataFrame gives a lazy Series.
            errors: As in `predict`.

        Returns:
            Probabilities on `newdata`'s index, NaN where there is no score.

        Examples:
            >>> import tdisc
            >>> df = tdisc.datasets.example2()
            >>> rule = tdisc.fit("y ~ x1 + x2", df, method="lda").rule
            >>> bool(abs(rule.predict_proba(df).mean() - df.y.mean()) < 0.005)
            True
        """
        return probabilities(self._calibration, self.predict(newdata, errors=errors))

    def contributions(self, newdata: Any, *, errors: str = "raise") -> pd.DataFrame:
        """Each term's part of the score, against the average fitted row.

        In a linear rule it is the coefficients times the distance from the fitted means. Where
        terms interact, they share the interaction as Shapley values do.

        Args:
            newdata: A frame with the formula's inputs.
            errors: As in `predict`.

        Returns:
            A column for each term. A row adds up to its score less the fitted rows' mean score.

        Examples:
            >>> import tdisc
            >>> df = tdisc.datasets.example2()
            >>> rule = tdisc.fit("y ~ x1 + x2", df, method="qda").rule
            >>> score = rule.predict(df)
            >>> np.allclose(rule.contributions(df).sum(axis=1), score - score.mean())
            True
        """
        batch = Batch.of(self.schema, newdata, errors)
        assert self._reference is not None
        return self._reference.contributions(self.scorer, self.scale, batch)

    def reasons(
        self, newdata: Any, k: int = 3, *, lowering: bool = False, errors: str = "raise"
    ) -> pd.DataFrame:
        """The terms that raise each row's score most, as a refusal letter lists them.

        Args:
            newdata: A frame with the formula's inputs.
            k: How many terms to name, at most.
            lowering: Name those that lower the score most, for a rule that selects whom to accept.
            errors: As in `predict`.

        Returns:
            The terms' names in `reason_1`, `reason_2` and so on, the strongest first. A term that
            works the other way is no reason, so a row with too few ends in None.

        Examples:
            >>> import tdisc
            >>> rule = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda").rule
            >>> rule.reasons({"x1": -20, "x2": -20}, k=2).iloc[0].tolist()
            ['x1', None]
        """
        return top_reasons(self.contributions(newdata, errors=errors), k, lowering)

    def evaluate(self, newdata: Any, alpha: float = 0.05, *, by: Names | None = None) -> Comparison:
        """How the rule does on rows that it has not seen, beside its baseline.

        Args:
            newdata: A frame with the outcome, and the fit's weights, groups, cost and treatment.
            alpha: One minus the intervals' level.
            by: A column or columns, such as the month, whose groups each get a row of `.frame`.

        Returns:
            The figures for these rows' own top tau, such as `.value` and `.pvalue`, and what the
            fitted threshold does on them: `.share_selected` and `.value_selected`, which for a
            yes or no is also `.precision_selected`.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> found = res.rule.evaluate(tdisc.datasets.example2(seed=1))
            >>> round(found.share_selected, 1), found.lower < found.precision < found.upper
            (0.1, True)
        """
        return evaluate(self, newdata, alpha, by)

    def _score(self, x: Array) -> Array:
        x = x if isinstance(self.scorer, Linear) else np.asarray(x)
        return self.scorer(x) * self.scale + self.intercept

    def save(self, path: FilePath) -> None:
        """Write the rule as JSON, which `tdisc.load` opens in this and every later release.

        The file holds no training rows. If the save fails, an existing file is left whole.

        Args:
            path: The file to write.

        Raises:
            TdiscError: If a term is computed by code that the format cannot describe.

        Examples:
            >>> import json, pathlib, tempfile, tdisc
            >>> rule = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda").rule
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     rule.save(path := pathlib.Path(folder, "rule.json"))
            ...     json.loads(path.read_text())["format"]
            1
        """
        files.write(path, to_json(vars(self)))

    def to_sql(self, dialect: str) -> str:
        """The score as one SQL expression over the formula's columns. It needs `tdisc[sql]`.

        Args:
            dialect: "duckdb", "sqlite", "postgres", or another that sqlglot writes.

        Returns:
            An expression that equals `predict`, and is NULL where `predict(errors="nan")` is NaN.

        Examples:
            >>> import contextlib, sqlite3, tdisc
            >>> rule = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda").rule
            >>> query = f"SELECT {rule.to_sql('sqlite')} FROM (SELECT 1 AS x1, 2 AS x2)"
            >>> with contextlib.closing(sqlite3.connect(":memory:")) as database:
            ...     (score,) = database.execute(query).fetchone()
            >>> abs(score - rule.predict({"x1": 1, "x2": 2}).item()) < 1e-8
            True
        """
        from tdisc.rule.sql import score_sql

        return score_sql(self.schema, self.scorer, self.scale, self.intercept, dialect)

    def __repr__(self) -> str:
        return (
            f"<tdisc {self.method} rule: {self.formula}, tau={self.tau:g}, "
            f"threshold {self.threshold:.4g}>"
        )


def load(path: FilePath) -> Rule:
    """Open a saved rule. Neither loading nor scoring runs any code from the file.

    Args:
        path: A file that `save` wrote.

    Returns:
        The rule, which scores exactly as the fit did.

    Raises:
        TdiscError: If the file is cut short, was edited, or is from a newer release.

    Examples:
        >>> import tempfile, tdisc
        >>> df = tdisc.datasets.example2()
        >>> res = tdisc.fit("y ~ x1 + x2", df, method="lda")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     res.save(f"{folder}/rule.json")
        ...     rule = tdisc.load(f"{folder}/rule.json")
        >>> rule.predict(df).equals(res.predict())
        True
    """
    document = files.read(path)
    try:
        own, baseline = from_json(document)
    except KeyError as error:
        raise files.damaged(path, f"it has no entry {error}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise files.damaged(path, str(error).rstrip(".")) from None
    return Rule(**own, baseline=None if baseline is None else Rule(**baseline))


def probabilities(calibration: Calibration | None, scores: pd.Series) -> pd.Series:
    if calibration is None:
        raise TdiscError(
            "predict_proba is for a plain yes or no, and this rule was fitted to an amount, a "
            "cost or a treatment. Use predict for its score."
        )
    if not isinstance(scores, pd.Series):  # a lazy one
        meta = scores._meta.rename("probability")
        return scores.map_partitions(partial(probabilities, calibration), meta=meta)
    return pd.Series(calibration(np.asarray(scores)), scores.index, name="probability")
