"""The tests of assumptions (A) and (B), as a table with its explanation."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tdisc.core.sample import Sample
from tdisc.errors import TdiscError
from tdisc.methods.gauc.assumptions import ClassView, most_favourable
from tdisc.methods.gauc.classes import Classes

_MAX_ROWS = 20_000  # of each class
_LEVEL = 0.05
_CLASSES = ("negatives", "positives")
_MEANINGS = {
    "A": (
        "(A) says that, in each class, the columns' mean moves along one straight line as the "
        "score changes. Then every U estimates the same direction.",
        "Each U then aims at a direction of its own, and the density-based ones may drift to one "
        "that does not separate the classes. Use u='auc' with the default standard errors.",
    ),
    "B": (
        "(B) says that the columns' spread around that line is the same at every score. "
        "With (A), it makes c_U the right variance factor.",
        "Do not rely on c_U, the efficiency or cov_type='cu'. The default standard errors do not "
        "need it.",
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics:
    """Tests of (A) and (B). Printing it explains them.

    Attributes:
        frame: By assumption and class: the chi-squared `statistic`, `df`, `pvalue`, and the
            `column` that departs most. A class too small for a test has NaN.
        rows: How many rows the tests used; a large sample is thinned.
    """

    frame: pd.DataFrame
    rows: int

    @property
    def pvalues(self) -> pd.Series:
        """One for each assumption over both classes, by Bonferroni's rule."""
        by_assumption = self.frame["pvalue"].groupby(level="assumption")
        return (by_assumption.min() * by_assumption.count()).clip(upper=1)

    def __repr__(self) -> str:
        table = self.frame.to_string(
            formatters={"statistic": "{:.1f}".format, "pvalue": "{:.4f}".format}
        )
        parts = [f"Assumptions of the generalized AUC, tested on {self.rows:,} rows", table]
        for name, pvalue in self.pvalues.items():
            meaning, consequence = _MEANINGS[str(name)]
            shown = "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.3f}"
            if np.isnan(pvalue):
                finding = "There are too few rows or clusters to test it."
            elif pvalue < _LEVEL:
                finding = f"It is rejected ({shown}). {consequence}"
            else:
                finding = f"The data do not contradict it ({shown})."
            parts.append(textwrap.fill(f"{meaning} {finding}", 88))
        return "\n\n".join(parts)


def diagnose(sample: Sample, columns: Sequence[str]) -> Diagnostics:
    classes = Classes.of(sample.thinned(_MAX_ROWS))
    if len(classes.gap) < 2:
        raise TdiscError("With one column there is no direction to test. Add a second column.")
    rows, tests = classes.sample, {}
    z = classes.moments.whiten(rows.x) - np.outer(rows.y - 0.5, classes.gap)
    for y, label in enumerate(_CLASSES):
        view, units = ClassView(classes, z, y, classes.fisher), classes.sizes[y]
        if rows.groups is not None:
            units = min(units, len(np.unique(rows.groups[classes.members[y]])))
        best = most_favourable(view, z)
        # At a wrong direction the spread does vary, so (B) must fail at both estimates.
        spread = min(view.constant_spread(), best.constant_spread(), key=lambda t: t.statistic)
        for name, test, spent in (("A", best.test, len(classes.gap) - 1), ("B", spread, 0)):
            df, worst = test.df - spent, columns[int(np.argmax(np.abs(test.z))) % len(columns)]
            figures = test.statistic, df, chdtrc(max(df, 1), test.statistic), worst
            tests[name, label] = figures if 0 < df < units / 2 else (np.nan, df, np.nan, "")
    index = pd.MultiIndex.from_tuples(tests, names=["assumption", "class"])
    frame = pd.DataFrame(list(tests.values()), index, ["statistic", "df", "pvalue", "column"])
    return Diagnostics(frame.sort_index(), rows.n)
