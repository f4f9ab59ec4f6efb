"""All that scoring needs, and no rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tdisc.core.scorers import Scorer
from tdisc.design import Schema
from tdisc.rule import files
from tdisc.rule.calibration import Calibration
from tdisc.rule.contributions import Reference
from tdisc.rule.files import FilePath
from tdisc.rule.format import from_json, to_json
from tdisc.rule.lottery import Lottery
from tdisc.rule.score import Score
from tdisc.rule.scoring import Scoring


@dataclass(frozen=True, eq=False, repr=False)
class Rule(Scoring):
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
    _reference: Reference | None = None  # None only in a rule that is made to be judged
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

    @cached_property
    def _score(self) -> Score:
        return Score(self.schema, self.scorer, self.scale, self.intercept)

    @property
    def _judged_rule(self) -> "Rule":
        return self

    def _document(self) -> dict[str, Any]:
        return to_json(vars(self))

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
