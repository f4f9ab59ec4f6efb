"""The lottery among rows that are tied for the last places.

A row's draw depends on the seed and its key alone:

    draw = (int(md5(f"{seed}:{key}").hexdigest()[:13], 16) / 16**13 - offset) % 1

Saved rules rely on this formula, so it must never change.
"""

import datetime
import numbers
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from hashlib import md5
from typing import Any

import numpy as np
import pandas as pd

from tdisc import metrics
from tdisc.numerics.arrays import Array


@dataclass(frozen=True)
class Lottery:
    """A tied row wins if its draw is below `share`, so each has exactly that chance."""

    seed: int
    share: float
    offset: float = 0.0

    def balanced(self, keys: Iterable[Any], w: Array) -> "Lottery":
        """With the offset at which the winners among these rows come closest to their share.

        The winners fill an arc of the circle of draws. As the arc turns, its weight changes a
        row at a time and is right on average, so somewhere it is right to within half a row.
        """
        if self.share == 1:
            return self
        draws = replace(self, offset=0.0).draws(keys)
        edges = np.concatenate([draws, (draws - self.share) % 1])  # rows leave, and rows enter
        order = np.argsort(edges)
        edges = np.r_[0.0, edges[order], 1.0]
        weight = w @ (draws < self.share) + np.cumsum(np.r_[0.0, np.r_[-w, w][order]])
        miss = np.round(np.abs(weight - self.share * w.sum()) / w.mean(), 6)
        best = np.argmin(np.where(np.diff(edges) > 1e-14, miss, np.inf))
        return replace(self, offset=float(edges[best] + edges[best + 1]) / 2)

    def draws(self, keys: Iterable[Any]) -> Array:
        """A number from 0 to 1 for each key."""
        prefix = f"{self.seed}:"
        texts = (f"{prefix}{key if type(key) is int else key_text(key)}" for key in keys)
        digests = b"".join([md5(text.encode(), usedforsecurity=False).digest() for text in texts])
        return ((np.frombuffer(digests, ">u8")[::2] >> 12) / 16**13 - self.offset) % 1


def tie_share(tau: float, scores: Array, threshold: float, w: Array) -> float:
    """The share of the rows at the threshold that fills the top tau."""
    tied = np.flatnonzero(scores == threshold)
    return by_lot(metrics.selection(scores, tau, w)[tied[0]], len(tied))


def by_lot(share: float, tied: int) -> float:
    """A lone row needs no lottery, and nor does a share that only rounding keeps from 1."""
    return 1.0 if tied == 1 or share > 1 - 1e-9 else float(share)


def key_text(key: Any) -> str:
    """One spelling for a key in any type: 7, 7.0 and "7" are the same key."""
    if isinstance(key, bytes):
        key = key.decode(errors="backslashreplace")
    if isinstance(key, str):
        return unicodedata.normalize("NFC", key.strip())
    if isinstance(key, tuple):
        return "|".join(map(key_text, key))
    if isinstance(key, numbers.Real | Decimal | np.bool_):
        number: Any = key
        return str(int(number)) if abs(number) < np.inf and number == int(number) else str(number)
    if isinstance(key, datetime.date | np.datetime64) and not pd.isna(key):
        moment = pd.Timestamp(key)
        moment = moment if moment.tz is None else moment.tz_convert(None)
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    return str(key)


def row_keys(index: pd.Index, rows: Array) -> list[Any]:
    """The keys of these rows: their labels if all the labels differ, else their positions."""
    return (index[rows] if index.is_unique else rows).tolist()


def is_anonymous(index: pd.Index) -> bool:
    """Whether this is a lone row with the label that every lone row gets."""
    return isinstance(index, pd.RangeIndex) and len(index) == 1 and index[0] == 0
