"""A design whose dummies are stored as codes, in place of an array that is nearly all zeros."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tdisc.numerics.arrays import Array, cross_products, take_rows


@dataclass(frozen=True, eq=False)
class Band:
    """Columns in which a row has one entry at most: a category's dummies, or those times a number.

    Attributes:
        columns: Their positions in the design, ascending.
        codes: Which of them holds each row's entry; `len(columns)` for none.
        values: The entries, or None if all are 1.
        place: Where the band's term begins. Bands of one term may have alternating columns.
    """

    columns: Array
    codes: Array
    values: Array | None
    place: int

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.columns) + 1

    def __getitem__(self, rows: slice | Array) -> "Band":
        values = None if self.values is None else self.values[rows]
        return Band(self.columns, self.codes[rows], values, self.place)

    def times(self, w: Array) -> Array:
        return w if self.values is None else w * self.values

    def csr(self, w: Array | None = None) -> Any:
        """Rows by codes, each row times `w`."""
        from scipy.sparse import csr_array

        n = len(self.codes)
        entries = self.times(np.ones(n) if w is None else w)
        return csr_array((entries, self.codes, self._starts), shape=(n, self.size))

    @cached_property
    def _starts(self) -> Array:
        return np.arange(len(self.codes) + 1)

    def __matmul__(self, coef: Array) -> Array:
        """`coef` has a row for every column of the design."""
        own = np.zeros((self.size, *coef.shape[1:]))
        own[:-1] = coef[self.columns]
        return self.times(own.take(self.codes, axis=0, mode="clip").T).T

    def sums(self, w: Array) -> Array:
        return np.bincount(self.codes, self.times(w), self.size)[:-1]


@dataclass(frozen=True, eq=False)
class Banded:
    """Stands in for the array x of rows by columns. `np.asarray` writes it out in full.

    Attributes:
        dense: The columns that are in no band, column-major.
        columns: Their positions, ascending.
        bands: In the order in which a row meets their entries.
    """

    dense: Array
    columns: Array
    bands: tuple[Band, ...]

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns) + sum(len(band.columns) for band in self.bands)

    def __len__(self) -> int:
        return len(self.dense)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        x = np.zeros(self.shape, dtype=dtype, order="F")
        x[:, self.columns] = self.dense
        for band in self.bands:
            rows = np.flatnonzero(band.codes < len(band.columns))
            x[rows, band.columns[band.codes[rows]]] = band[rows].times(np.ones(len(rows)))
        return x

    def __getitem__(self, key: Any) -> Any:
        """`x[rows]`, `x[rows, ascending columns]`, or as an array `x[rows, column]`."""
        if isinstance(key, tuple):
            rows, columns = key
            kept = self._keeping(np.atleast_1d(columns))[rows]
            return kept if np.ndim(columns) else np.asarray(kept)[:, 0]
        rows = key if isinstance(key, slice) or key.dtype != bool else np.flatnonzero(key)
        dense = self.dense[rows] if isinstance(rows, slice) else take_rows(self.dense, rows)
        return Banded(dense, self.columns, tuple(band[rows] for band in self.bands))

    def _keeping(self, kept: Array) -> "Banded":
        bands = []
        for band in self.bands:
            stays = np.append(np.isin(band.columns, kept), False)
            if stays.any():
                recode = np.where(stays, np.cumsum(stays) - 1, stays.sum())
                columns = np.searchsorted(kept, band.columns[stays[:-1]])
                place = int(np.searchsorted(kept, band.place))
                bands.append(Band(columns, recode[band.codes], band.values, place))
        stays = np.isin(self.columns, kept)
        dense = self.dense if stays.all() else self.dense.T[stays].T
        return Banded(dense, np.searchsorted(kept, self.columns[stays]), tuple(bands))

    def __matmul__(self, coef: Array) -> Array:
        return sum((band @ coef for band in self.bands), self.dense @ coef[self.columns])

    def row_sums(self, coef: Array) -> Array:
        """`x @ coef` from left to right, which is the full array's sum to the last bit."""
        total = np.zeros(len(self))
        places = [*self.columns.tolist(), *(band.place for band in self.bands)]
        for k in np.argsort(places, stable=True):
            if k < len(self.columns):
                total += self.dense[:, k] * coef[self.columns[k]]
            else:
                total += self.bands[k - len(self.columns)] @ coef
        return total

    def cross_products(self, w: Array, center: Array) -> Array:
        total = -w.sum() * center
        total[self.columns] = cross_products(self.dense, w, center[self.columns])
        for band in self.bands:
            total[band.columns] += band.sums(w)
        return total

    def shuffled(self, term: list[int], donors: Array) -> "Banded":
        """With the columns of one term taken from the rows `donors`."""
        dense, moved = self.dense.copy(order="F"), np.isin(self.columns, term)
        dense[:, moved] = dense[:, moved][donors]
        bands = (band[donors] if band.columns[0] in term else band for band in self.bands)
        return replace(self, dense=dense, bands=tuple(bands))

    @cached_property
    def counts(self) -> Array:
        """Of each column's entries that are not zero."""
        counts = np.empty(self.shape[1], dtype=int)
        counts[self.columns] = np.count_nonzero(self.dense, axis=0)
        for band in self.bands:
            codes = band.codes if band.values is None else band.codes[band.values != 0]
            counts[band.columns] = np.bincount(codes, minlength=band.size)[:-1]
        return counts

    def max(self, axis: int) -> Array:
        return self._extremes(np.maximum, -np.inf)

    def min(self, axis: int) -> Array:
        return self._extremes(np.minimum, np.inf)

    def _extremes(self, pick: np.ufunc, start: float) -> Array:
        found = np.empty(self.shape[1])
        found[self.columns] = pick.reduce(self.dense)
        for band in self.bands:
            counts = np.append(self.counts[band.columns], 0)
            own = np.where(counts < len(self), 0.0, start)
            if band.values is None:
                own = pick(own, np.where(counts, 1.0, start))
            else:
                pick.at(own, band.codes, band.values)
            found[band.columns] = own[:-1]
        return found
