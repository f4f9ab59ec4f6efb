"""The gains table: what each slice of the ranking holds."""

import numpy as np
import pandas as pd

from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, check_count
from tdisc.numerics.arrays import Array

_ROUNDING = 1e-12  # a bin's edge may miss a row's edge by this share of the total weight


def running_totals(y: Array, score: Array, w: Array, *others: Array) -> list[Array]:
    """The distinct scores from the top down, and so far the weight, the gain and any `others`.

    The totals start at 0. A straight line between two of them shares tied rows equally.
    """
    if y.min() == y.max():
        raise TdiscError("These rows hold only one outcome. Pass data in which it varies.")
    order = np.argsort(-score)
    ranked = score[order]
    last = np.r_[ranked[1:] != ranked[:-1], True]
    return [ranked[last], *(np.r_[0, np.cumsum(m[order])[last]] for m in (w, w * y, *others))]


def gains_table(sample: Sample, score: Array, bins: int = 10) -> pd.DataFrame:
    """Cut the ranking into bins of equal weight, or of equal cost, the highest scores first.

    Rows tied across an edge are shared between the bins, so counts may be fractional, and the
    cumulative figure equals `precision_at` or `value_at` at each `share`.

    Args:
        sample: The rows, with their cost if they have one.
        score: One for each row.
        bins: How many.

    Returns:
        A row per bin: the `share` reached so far; the bin's `min_score`, `max_score`, `rows`,
        `positives`, `precision` and `lift`; `cumulative_precision`, `cumulative_lift` and `gain`,
        the share of all positives reached; and `ks`, which is `gain` less the share of all
        negatives reached. Other kinds of outcome have `total`, `value` and `cumulative_value`,
        `excess` (that less the overall mean) for `ks`, and the bin's `cost` if there is one. The
        ratios are NaN unless the overall mean is positive.

    Examples:
        >>> sample = Sample.of(np.zeros((4, 1)), [1, 1, 0, 0])
        >>> gains_table(sample, np.array([9, 5, 5, 1]), bins=2)["positives"].tolist()
        [1.5, 0.5]
    """
    check_count("bins", bins)
    if bins > sample.n:
        raise TdiscError(f"{sample.n:,} rows cannot fill {bins:,} bins. Ask for fewer bins.")
    cost, counted = (1.0, []) if sample.cost is None else (sample.cost, [sample.w])
    distinct, spent, earned, *rows = running_totals(
        sample.gain / cost, score, sample.w * cost, *counted
    )
    total, share = spent[-1], np.arange(bins + 1) / bins
    edges = share * total
    found = np.interp(edges, spent, earned)
    value, rate = np.diff(found) * bins / total, earned[-1] / total
    gain = found[1:] / (earned[-1] if rate > 0 else np.nan)
    amount, measure = ("positives", "precision") if sample.binary else ("total", "value")
    table = pd.DataFrame(
        {
            "share": share[1:],
            "min_score": distinct[np.searchsorted(spent[1:], edges[1:] - _ROUNDING * total)],
            "max_score": distinct[np.searchsorted(spent[1:], edges[:-1] + _ROUNDING * total)],
            "rows": total / bins,
            amount: np.diff(found),
            measure: value,
            "lift": value / (rate if rate > 0 else np.nan),
            f"cumulative_{measure}": found[1:] / edges[1:],
            "cumulative_lift": gain / share[1:],
            "gain": gain,
        },
        index=pd.RangeIndex(1, bins + 1, name="bin"),
    )
    if sample.binary:
        return table.assign(ks=gain - (edges - found)[1:] / (total - earned[-1]))
    if sample.cost is not None:
        table.insert(4, "cost", total / bins)
        table["rows"] = np.diff(np.interp(edges, spent, rows[0]))
    return table.assign(excess=table["cumulative_value"] - rate)
