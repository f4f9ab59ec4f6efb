"""The gains table: what each slice of the ranking holds."""

import numpy as np
import pandas as pd

from tdisc.errors import TdiscError, check_count
from tdisc.numerics.arrays import Array

_ROUNDING = 1e-12  # a bin's edge may miss a row's edge by this share of the total weight


def running_totals(y: Array, score: Array, w: Array) -> tuple[Array, Array, Array]:
    """The distinct scores from the top down, and the weight of rows and of positives so far.

    The totals start at 0. A straight line between two of them shares tied rows equally.
    """
    if y.min() == y.max():
        raise TdiscError("These rows hold only one outcome. Pass data with both outcomes.")
    order = np.argsort(-score)
    ranked = score[order]
    last = np.r_[ranked[1:] != ranked[:-1], True]
    rows, positives = (np.r_[0, np.cumsum(mass[order])[last]] for mass in (w, w * y))
    return ranked[last], rows, positives


def gains_table(y: Array, score: Array, w: Array, bins: int = 10) -> pd.DataFrame:
    """Cut the ranking into bins of equal weight, the highest scores first.

    Rows tied across an edge are shared between the bins, so counts may be fractional, and
    `cumulative_precision` equals `precision_at` at each `share`.

    Returns:
        A row per bin: the `share` of rows reached so far; the bin's `min_score`, `max_score`,
        `rows`, `positives`, `precision` and `lift`; `cumulative_precision`, `cumulative_lift`
        and `gain`, the share of all positives reached; and `ks`, which is `gain` less the
        share of all negatives reached.

    Examples:
        >>> y, score = np.array([1, 1, 0, 0]), np.array([9, 5, 5, 1])
        >>> gains_table(y, score, np.ones(4), bins=2)["positives"].tolist()
        [1.5, 0.5]
    """
    check_count("bins", bins)
    if bins > len(y):
        raise TdiscError(f"{len(y):,} rows cannot fill {bins:,} bins. Ask for fewer bins.")
    distinct, rows, positives = running_totals(y, score, w)
    total, rate = rows[-1], positives[-1] / rows[-1]
    share = np.arange(bins + 1) / bins
    edges = share * total
    found = np.interp(edges, rows, positives)
    precision = np.diff(found) * bins / total
    gain = found[1:] / positives[-1]
    return pd.DataFrame(
        {
            "share": share[1:],
            "min_score": distinct[np.searchsorted(rows[1:], edges[1:] - _ROUNDING * total)],
            "max_score": distinct[np.searchsorted(rows[1:], edges[:-1] + _ROUNDING * total)],
            "rows": total / bins,
            "positives": np.diff(found),
            "precision": precision,
            "lift": precision / rate,
            "cumulative_precision": found[1:] / edges[1:],
            "cumulative_lift": gain / share[1:],
            "gain": gain,
            "ks": gain - (edges - found)[1:] / (total - positives[-1]),
        },
        index=pd.RangeIndex(1, bins + 1, name="bin"),
    )
