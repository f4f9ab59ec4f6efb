"""Which rows to take: those over a threshold, or the best that fit an allowance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from tdisc.errors import TdiscError, check_choice, check_count, check_positive
from tdisc.numerics.arrays import Array
from tdisc.rule.batch import Batch, Names
from tdisc.rule.lottery import Lottery, is_anonymous

_ROUNDING = 1e-12  # ten costs of 0.1 add up to a hair off 1

#: The lottery's draws for the rows at some positions.
Draws = Callable[[Array], Array]


@dataclass(frozen=True)
class Request:
    """The arguments of `select`."""

    tau: float | None = None
    n: int | None = None
    budget: float | None = None
    by: Names | None = None
    key: Names | None = None
    ties: str = "lottery"

    def __post_init__(self) -> None:
        check_choice("ties", self.ties, ("lottery", "all"))
        if len(self.limits) > 1:
            raise TdiscError(f"{' and '.join(self.limits)} each set how much to select. Pass one.")
        share = isinstance(self.tau, Real) and not isinstance(self.tau, bool) and 0 <= self.tau <= 1
        if not (share or self.tau is None):
            raise TdiscError(
                f"tau must be a share from 0 to 1, not {self.tau!r}. For 10%, write 0.1."
            )
        if self.n is not None:
            check_count("n", self.n, least=0)
        if self.budget is not None and self.budget != 0:
            check_positive("budget", self.budget)

    @property
    def limits(self) -> list[str]:
        return [name for name in ("tau", "n", "budget") if getattr(self, name) is not None]

    def choose(
        self, batch: Batch, scores: Array, tau: float, threshold: float, lottery: Lottery
    ) -> pd.Series:
        """`tau`, `threshold` and `lottery` are the fit's."""
        keys = batch.keys(self.key)

        def draws(rows: Array) -> Array:
            return lottery.draws(keys(rows))

        if self.limits or self.by is not None:
            request, costs = self if self.limits else replace(self, tau=tau), None
            if self.budget is not None or (self.n is None and batch.schema.cost is not None):
                batch, costs = batch.priced()
                scores = np.where(np.isnan(costs), np.nan, scores)
            queue = draws if self.ties == "lottery" else None
            chosen = _best_within(scores, request, batch.groups(self.by), costs, queue)
            return batch.series(chosen, "selected")
        chosen = scores >= threshold
        if self.ties == "lottery" and lottery.share < 1:
            tied = np.flatnonzero(scores == threshold)
            if len(tied) and self.key is None and is_anonymous(batch.index):
                raise TdiscError(
                    "This lone row is tied at the threshold, and has no key of its own for the "
                    "lottery. Pass key='id', naming a column that identifies it, or ties='all'."
                )
            chosen[tied] = draws(tied) < lottery.share
        return batch.series(chosen, "selected")

    def allowances(self, totals: Array, whole_rows: bool) -> Array:
        """What groups with these total costs, or numbers of rows, may each take."""
        if self.tau is None:
            return np.full(len(totals), self.budget if self.n is None else self.n, dtype=float)
        if whole_rows:
            return np.floor(self.tau * totals + 0.5 + 1e-9)
        # The rounding of a long sum of costs must not leave the last row out of "all".
        return self.tau * totals if self.tau < 1 else totals + np.inf


def _best_within(
    scores: Array,
    request: Request,
    groups: Array | None,
    costs: Array | None,
    draws: Draws | None,
) -> Array:
    """Go down each group's ranking, and stop at the first row that its allowance cannot pay for.

    Tied rows queue by their draws. With no `draws`, they all get in if there is any room left.
    """
    if groups is None and costs is None:
        return _best_rows(scores, request, draws)
    rows = np.flatnonzero(~np.isnan(scores))
    score = scores[rows]
    group = np.zeros(len(rows), dtype=np.intp) if groups is None else groups[rows]
    cost = np.ones(len(rows)) if costs is None else costs[rows]
    limit = request.allowances(np.bincount(group, cost, minlength=1), costs is None)
    order = np.argsort(-score)
    out = order[~_fits(cost[order], group[order], limit)]
    first_out = np.full(len(limit), -np.inf)  # the best score that does not fit
    np.maximum.at(first_out, group[out], score[out])
    taken = score > first_out[group]
    spent = np.bincount(group, cost * taken, len(limit))
    room = spent < limit * (1 - _ROUNDING)
    tied = np.flatnonzero((score == first_out[group]) & room[group])
    if draws is not None:
        tied = tied[np.argsort(draws(rows[tied]), kind="stable")]
        tied = tied[_fits(cost[tied], group[tied], limit, spent)]
    taken[tied] = True
    chosen = np.zeros(len(scores), dtype=bool)
    chosen[rows] = taken
    return chosen


def _best_rows(scores: Array, request: Request, draws: Draws | None) -> Array:
    """The same for one group of equal rows, which needs no sorting."""
    scored = scores[~np.isnan(scores)]
    count = int(request.allowances(np.array([len(scored)]), whole_rows=True)[0])
    if count > len(scored):
        raise TdiscError(
            f"n={count:,} is more than the {len(scored):,} rows that have a score. Lower n."
        )
    last = np.partition(scored, -count)[-count] if count else np.nan
    chosen = scores >= last
    if draws is not None and (surplus := np.count_nonzero(chosen) - count):
        tied = np.flatnonzero(scores == last)
        chosen[tied[np.argsort(draws(tied), kind="stable")[-surplus:]]] = False
    return chosen


def _fits(cost: Array, group: Array, limit: Array, spent: Array | float = 0.0) -> Array:
    """Whether each row of a queue is reached before its group's limit."""
    return (
        pd.Series(cost).groupby(group).cumsum().to_numpy()
        <= (limit * (1 + _ROUNDING) - spent)[group]
    )
