"""The calls that a fit and a saved rule share."""

from abc import ABC, abstractmethod
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tdisc.comparison import Comparison
from tdisc.comparison.holdout import evaluate
from tdisc.comparison.protocols import FittedRule
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array
from tdisc.rule import files
from tdisc.rule.batch import Batch, Names
from tdisc.rule.calibration import Calibration
from tdisc.rule.contributions import Reference, top_reasons
from tdisc.rule.files import FilePath
from tdisc.rule.lazy import is_lazy, lazy_scores, lazy_selection
from tdisc.rule.lottery import Lottery
from tdisc.rule.score import Score
from tdisc.rule.selection import Request


class Scoring(ABC):
    """A rule holds these parts, and a fit computes each when a call first needs it."""

    if TYPE_CHECKING:

        @property
        def tau(self) -> float: ...
        @property
        def threshold(self) -> float: ...
        @property
        def _score(self) -> Score: ...
        @property
        def _lottery(self) -> Lottery: ...
        @property
        def _reference(self) -> Reference | None: ...
        @property
        def _calibration(self) -> Calibration | None: ...

    def predict(self, newdata: Any = None, *, errors: str = "raise") -> pd.Series:
        """Score rows. A row's score never depends on the other rows.

        Args:
            newdata: A frame with the formula's inputs, or one row as a dict. A Dask DataFrame
                gives a lazy Series. For a fit, the default is the fitted frame.
            errors: What to do with a row that cannot be scored, such as one with an unseen level.
                "raise" refuses the frame. "nan" gives the row NaN, and counts it in one warning.

        Returns:
            The scores on `newdata`'s index, NaN where an input is missing or a row was dropped.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> res.predict({"x1": [0.5, None], "x2": [1, 1]}).isna().tolist()
            [False, True]
        """
        if is_lazy(frame := self._frame(newdata)):
            return lazy_scores(self._score, frame, errors)
        batch, scores = self._scored(frame, errors)
        return batch.series(scores, "score")

    def select(
        self,
        newdata: Any = None,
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
                For a fit, the default is the fitted frame.
            tau: Take this share of the batch's scored rows, unweighted and rounded to whole rows.
                For a fit with `cost=`, it is a share of their cost. 0 is none, and 1 is all.
            n: Take exactly this many rows.
            budget: Take rows from the top until the next one's cost no longer fits. It needs a
                fit with `cost=`.
            by: A column, or several. Each group gets its own `tau` (by default the fit's), `n` or
                `budget`. A group of fewer than `n` rows is taken whole.
            key: The column, or columns, that identify a row in the lottery. By default it is the
                index label if no label repeats, and otherwise the row's position.
            ties: "lottery", or "all" to take every row tied for the last place.
            errors: "raise", or "nan" to leave out the rows that cannot be scored, with one warning.

        Returns:
            Booleans on `newdata`'s index, False where there is no score.

        Examples:
            >>> import tdisc
            >>> df = tdisc.datasets.example2().assign(branch=["a", "b", "c"] * 2000)
            >>> res = tdisc.fit("y ~ x1 + x2", df, method="lda")
            >>> int(res.select(df).sum()), int(res.select(df, n=25).sum())
            (600, 25)
            >>> res.select(df, tau=0.05, by="branch").groupby(df.branch).sum().tolist()
            [100, 100, 100]
        """
        request = Request(tau, n, budget, by, key, ties)
        choose = partial(
            request.choose, tau=self.tau, threshold=self.threshold, lottery=self._lottery
        )
        if is_lazy(frame := self._frame(newdata)):
            return lazy_selection(self._score, choose, request, frame, errors)
        return choose(*self._scored(frame, errors))

    def predict_proba(self, newdata: Any = None, *, errors: str = "raise") -> pd.Series:
        """Each row's chance of the positive outcome. It never falls as the score rises.

        A logit or probit gives its own probabilities. For any other rule they come from a logit
        on a rising spline of the score, fitted to cross-validated scores if the rule can overfit.

        Args:
            newdata: A frame with the formula's inputs. A Dask DataFrame gives a lazy Series.
                For a fit, the default is the fitted frame.
            errors: "raise", or "nan" to pass over the rows that cannot be scored, with one warning.

        Returns:
            Probabilities on `newdata`'s index, NaN where there is no score.

        Examples:
            >>> import tdisc
            >>> df = tdisc.datasets.example2()
            >>> res = tdisc.fit("y ~ x1 + x2", df, method="lda")
            >>> bool(abs(res.predict_proba(df).mean() - df.y.mean()) < 0.005)
            True
        """
        if self._calibration is None:
            raise TdiscError(
                "predict_proba is for a plain yes or no, and this rule was fitted to an amount, a "
                "cost or a treatment. Use predict for its score."
            )
        scores: Any = self.predict(newdata, errors=errors)
        convert = partial(_probabilities, self._calibration)
        if isinstance(scores, pd.Series):
            return convert(scores)
        return scores.map_partitions(convert, meta=scores._meta.rename("probability"))

    def contributions(self, newdata: Any = None, *, errors: str = "raise") -> pd.DataFrame:
        """Each term's part of the score, against the average fitted row.

        In a linear rule it is the coefficients times the distance from the fitted means. Where
        terms interact, they share the interaction as Shapley values do.

        Args:
            newdata: A frame with the formula's inputs. For a fit, the default is the fitted frame.
            errors: "raise", or "nan" to pass over the rows that cannot be scored, with one warning.

        Returns:
            A column for each term. A row adds up to its score less the fitted rows' mean score.

        Examples:
            >>> import numpy as np, tdisc
            >>> df = tdisc.datasets.example2()
            >>> res = tdisc.fit("y ~ x1 + x2", df, method="qda")
            >>> score = res.predict(df)
            >>> np.allclose(res.contributions(df).sum(axis=1), score - score.mean())
            True
        """
        batch = self._batch(newdata, errors)
        assert self._reference is not None
        return self._reference.contributions(self._score, batch)

    def reasons(
        self, newdata: Any = None, k: int = 3, *, lowering: bool = False, errors: str = "raise"
    ) -> pd.DataFrame:
        """The terms that raise each row's score most, as a refusal letter lists them.

        Args:
            newdata: A frame with the formula's inputs. For a fit, the default is the fitted frame.
            k: How many terms to name, at most.
            lowering: Name those that lower the score most, for a rule that selects whom to accept.
            errors: "raise", or "nan" to pass over the rows that cannot be scored, with one warning.

        Returns:
            The terms' names in `reason_1`, `reason_2` and so on, the strongest first. A term that
            works the other way is no reason, so a row with too few ends in None.

        Examples:
            >>> import tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> res.reasons({"x1": -20, "x2": -20}, k=2).iloc[0].tolist()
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
            >>> found = res.evaluate(tdisc.datasets.example2(seed=1))
            >>> round(found.share_selected, 1), found.lower < found.precision < found.upper
            (0.1, True)
        """
        return evaluate(self._judged_rule, newdata, alpha, by)

    def save(self, path: FilePath) -> None:
        """Write the rule as JSON, which `tdisc.load` opens in this and every later release.

        The file holds no training rows. If the save fails, an existing file is left whole.

        Args:
            path: The file to write.

        Raises:
            TdiscError: If a term is computed by code that the format cannot describe.

        Examples:
            >>> import json, pathlib, tempfile, tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     res.save(path := pathlib.Path(folder, "rule.json"))
            ...     json.loads(path.read_text())["format"]
            1
        """
        files.write(path, self._document())

    def to_sql(self, dialect: str) -> str:
        """The score as one SQL expression over the formula's columns. It needs `tdisc[sql]`.

        Args:
            dialect: "duckdb", "sqlite", "postgres", or another that sqlglot writes.

        Returns:
            An expression that equals `predict`, and is NULL where `predict(errors="nan")` is NaN.

        Examples:
            >>> import contextlib, sqlite3, tdisc
            >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
            >>> query = f"SELECT {res.to_sql('sqlite')} FROM (SELECT 1 AS x1, 2 AS x2)"
            >>> with contextlib.closing(sqlite3.connect(":memory:")) as database:
            ...     (score,) = database.execute(query).fetchone()
            >>> abs(score - res.predict({"x1": 1, "x2": 2}).item()) < 1e-8
            True
        """
        from tdisc.rule.sql import score_sql

        return score_sql(self._score, dialect)

    @property
    @abstractmethod
    def _judged_rule(self) -> FittedRule:
        """The rule beside its baseline, with at least the parts that a comparison reads."""

    @abstractmethod
    def _document(self) -> dict[str, Any]:
        """What `save` writes."""

    def _frame(self, newdata: Any) -> Any:
        """The frame to score. A fit to a Dask frame has one of its own."""
        return newdata

    def _batch(self, newdata: Any, errors: str) -> Batch:
        if newdata is None:
            raise TdiscError("A rule keeps no rows. Pass it a frame, as in rule.predict(df).")
        return Batch.of(self._score.schema, newdata, errors)

    def _scored(self, newdata: Any, errors: str) -> tuple[Batch, Array]:
        batch = self._batch(newdata, errors)
        return batch, batch.spread(self._score(batch.x))


def _probabilities(calibration: Calibration, scores: pd.Series) -> pd.Series:
    return pd.Series(calibration(np.asarray(scores)), scores.index, name="probability")
