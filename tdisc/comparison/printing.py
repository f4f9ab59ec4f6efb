"""The tables of held-out figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdisc.comparison.words import opening
from tdisc.report.blocks import Numeric, Row, Table
from tdisc.report.coefficients import limit_titles
from tdisc.report.numbers import count, fixed, percent

_ENDS = ("", "_lower", "_upper")
_DRIFT = 0.05  # a selected share this close to tau, in relative terms, needs no remark


def formatter(figures: pd.DataFrame) -> Callable[..., Numeric]:
    """One format for a table's values, which takes a number and optionally the sign "+".

    Shares get four decimals, and amounts as many as give the largest four digits.
    """
    size = np.abs(figures.filter(["value", "gain", "upper"]).fillna(0).to_numpy()).max()
    shares = "precision" in figures or not size
    decimals = 4 if shares else max(0, 3 - int(np.floor(np.log10(size))))
    return lambda value, sign="": fixed(value, decimals, sign)


@dataclass(frozen=True, eq=False)
class Page:
    """The pieces of a comparison's printout."""

    models: pd.DataFrame
    measure: str
    tau: float
    alpha: float

    @property
    def title(self) -> str:
        return f"{opening(self.measure)} in the top {percent(self.tau)}"

    @property
    def _budget(self) -> str:
        return "cost" if self.measure.endswith("cost") else "rows"

    def _cells(self, row: Any, name: str) -> list[str]:
        names = ["value", "lower", "upper"] if name == "value" else [name + end for end in _ENDS]
        show = fixed if name.startswith(("auc", "share")) else formatter(self.models)
        return [show(row[column]) for column in names]

    def levels(self, overall: Sequence[float]) -> Table:
        extras = {k: v for k, v in {"lift": 2, "auc": 4}.items() if k in self.models}
        header = ["", self.measure, *limit_titles(self.alpha)]
        header += [name.replace("auc", "AUC") for name in extras]
        rows: list[Row] = [
            [str(name), *self._cells(row, "value"), *(fixed(row[k], v) for k, v in extras.items())]
            for name, row in self.models.iterrows()
        ]
        if self.measure != "precision":
            rows.append(["all rows", *map(formatter(self.models), overall), *[""] * len(extras)])
        return Table([header], [rows])

    def gaps(self, rivals: Sequence[str], title: str) -> list[Table]:
        """The paired differences from the baseline."""
        kinds = {"": self.measure} | ({"auc_": "AUC"} if "auc" in self.models else {})
        header = [title]
        rows: list[list[str]] = [[name] for name in rivals]
        for prefix, label in kinds.items():
            header += [label, *limit_titles(self.alpha), "p"]
            for row in rows:
                own = self.models.loc[row[0]]
                row += [*self._cells(own, f"{prefix}difference"), fixed(own[f"{prefix}pvalue"], 3)]
        return [Table([header], [rows])] if rivals else []

    def threshold(self) -> list[Table | str]:
        """What the fitted thresholds do on a test set, and a remark if they miss tau."""
        if "share_selected" not in self.models:
            return []
        limits = limit_titles(self.alpha)
        header = ["At the fitted threshold", "share selected", *limits, self.measure, *limits]
        rows = [[str(name), *self._selected(row)] for name, row in self.models.iterrows()]
        first = self.models.iloc[0]
        if not self._drifts(first):
            return [Table([header], [rows])]
        value, top = (formatter(self.models)(first[name]) for name in ("value_selected", "value"))
        remark = (
            f"The fitted threshold selects {first['share_selected']:.1%} of the {self._budget} "
            f"here, not {percent(self.tau)}."
            + f" Its {self.measure} is {value}, against {top} in the top tau." * bool(value)
            + f" To keep the budget, use select(new, tau={self.tau:g})."
        )
        return [Table([header], [rows]), remark]

    def _selected(self, row: Any) -> list[str]:
        return [*self._cells(row, "share_selected"), *self._cells(row, "value_selected")]

    def _drifts(self, row: Any) -> bool:
        by_chance = row["share_selected_lower"] <= self.tau <= row["share_selected_upper"]
        return not by_chance and abs(row["share_selected"] - self.tau) > _DRIFT * self.tau

    def by(self, groups: pd.DataFrame | None) -> list[Table | str]:
        """The first model in each group."""
        if groups is None:
            return []
        limits, show = limit_titles(self.alpha), formatter(self.models)
        header = [", ".join(map(str, groups.index.names)), "rows", "selected", *limits]
        header += [self.measure, *limits, f"in top {percent(self.tau)}"]
        labels = [group_label(key) for key in groups.index]
        records = groups.to_dict("records")
        rows = [
            [label, count(row["nobs"]), *self._selected(row), show(row["value"])]
            for label, row in zip(labels, records, strict=True)
        ]
        off = [label for label, row in zip(labels, records, strict=True) if self._drifts(row)]
        listed = "; ".join(off[:12]) + f"; and {len(off) - 12:,} more" * (len(off) > 12)
        remark = f"The share selected differs from {percent(self.tau)} in: {listed}."
        return [Table([header], [rows]), *[remark] * bool(off)]


def group_label(key: Any) -> str:
    parts = key if isinstance(key, tuple) else (key,)
    words = ("(missing)" if pd.isna(part) else str(part) for part in parts)
    return ", ".join(word.removesuffix(" 00:00:00") for word in words)
