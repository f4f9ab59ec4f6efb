"""The products of a design matrix whose dummies are stored as codes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.bands import Band, Banded
from tdisc.numerics.cholesky import JITTER, jittered_inverse
from tdisc.numerics.cluster_sums import Sums, in_full
from tdisc.numerics.matrix import Dense, Matrix
from tdisc.numerics.moments import Moments

_SPARSER = 8  # clusters' sums stay sparse if they have entries in one of this many columns


def moments_of(x: Array | Banded, w: Array) -> Moments:
    if not isinstance(x, Banded):
        return Moments.of(x, w)
    share, center = w / w.sum(), np.zeros(x.shape[1])
    center[x.columns] = share @ x.dense
    return Moments.around(center, Sparse(x, center, np.arange(0)).gram(share))


def matrix_of(x: Array | Banded, moments: Moments) -> Matrix:
    if not isinstance(x, Banded):
        return Dense.of(x, moments)
    center = np.zeros(x.shape[1])
    center[x.columns] = moments.mean[x.columns]
    return Sparse(x, center, np.append(0, moments.independent + 1))


def _block(rows: Array, columns: Array) -> tuple[Any, Any]:
    """As `np.ix_`, but with slices for ascending positions that have no gaps, which is quicker."""
    one, other = (
        slice(at[0], at[-1] + 1) if len(at) and at[-1] - at[0] < len(at) else at
        for at in (rows, columns)
    )
    return (one, other) if slice in (type(one), type(other)) else (rows[:, None], columns)


@dataclass(frozen=True, eq=False)
class Sparse(Matrix):
    """X for a banded `x`. The bands' `center` is zero, so that they stay sparse."""

    x: Banded
    center: Array
    free: Array

    @cached_property
    def _full(self) -> Array:
        """The positions in theta of the intercept and the dense columns."""
        return np.append(0, self.x.columns + 1)

    @cached_property
    def _dense(self) -> Dense:
        return Dense(self.x.dense, self.center[self.x.columns], np.arange(len(self._full)))

    @cached_property
    def _rows(self) -> Array:
        """Those columns of X, row-major, as scipy's sparse products read them."""
        rows = np.empty((len(self), len(self._full)))
        for block in blocks(*rows.shape):
            rows[block, 0] = 1
            rows[block, 1:] = self.x.dense[block] - self._dense.center
        return rows

    def _pairs(self) -> Iterator[tuple[Band, Band, Array]]:
        """Each two bands, and the rows' cells in the table of their codes."""
        for one, other in combinations(self.x.bands, 2):
            cells = one.codes * other.size
            cells += other.codes
            yield one, other, cells

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | Array) -> "Sparse":
        return replace(self, x=self.x[rows])

    def __matmul__(self, theta: Array) -> Array:
        index = (
            self._dense @ theta[self._full] if theta.ndim == 1 else self._rows @ theta[self._full]
        )
        for band in self.x.bands:
            index += band @ theta[1:]
        return index

    def sums(self, w: Array) -> Array:
        sums = np.empty((*w.shape[:-1], self.width))
        sums[..., self._full] = self._dense.sums(w)
        for band in self.x.bands:
            sums[..., band.columns + 1] = band.sums(w) if w.ndim == 1 else [*map(band.sums, w)]
        return sums

    def gram(self, w: Array) -> Array:
        total, full = np.zeros((self.width, self.width)), self._full
        total[_block(full, full)] = self._dense.gram(w)
        for band in self.x.bands:
            at, crossed = band.columns + 1, (band.csr(w).T @ self._rows)[:-1]
            total[_block(at, full)], total[_block(full, at)] = crossed, crossed.T
            total[at, at] = crossed[:, 0] if band.values is None else band.sums(band.times(w))
        for one, other, cells in self._pairs():
            table = np.bincount(cells, one.times(other.times(w)), one.size * other.size)
            table, i, j = table.reshape(one.size, -1)[:-1, :-1], one.columns + 1, other.columns + 1
            total[_block(i, j)], total[_block(j, i)] = table, table.T
        return total

    def quadratic(self, form: Array) -> Array:
        full, values = self._full, np.empty(len(self))
        across = form[:, full] + form[full].T
        across[full] /= 2
        for block in blocks(*self._rows.shape):
            rows = self._rows[block]
            products = rows @ across[full]
            for band in self.x.bands:
                products += band[block] @ across[1:]
            np.einsum("ij,ij->i", products, rows, out=values[block])
        for band in self.x.bands:
            values += band.times(band @ form.diagonal()[1:])
        for one, other, cells in self._pairs():
            table, i, j = np.zeros((one.size, other.size)), one.columns + 1, other.columns + 1
            table[:-1, :-1] = form[_block(i, j)] + form[_block(j, i)].T
            values += one.times(other.times(table.take(cells)))
        return values

    def group_sums(self, w: Array, groups: Array) -> Array:
        dense = self._dense.group_sums(w, groups)
        sums = np.empty((len(dense), self.width))
        sums[:, self._full] = dense
        for band in self.x.bands:
            table = np.bincount(
                groups * band.size + band.codes, band.times(w), len(sums) * band.size
            )
            sums[:, band.columns + 1] = table.reshape(len(sums), -1)[:, :-1]
        return sums

    def compact_sums(self, w: Array, groups: Array) -> Sums:
        from scipy.sparse import coo_array

        count, bands = int(groups.max()) + 1, self.x.bands
        if _SPARSER * (len(self._full) + len(bands) * len(self) / count) > self.width:
            return self.group_sums(w, groups)
        dense = self._dense.group_sums(w, groups)
        entries = [(dense.T, np.tile(np.arange(count), len(self._full)), self._full.repeat(count))]
        for band in bands:
            rows = np.flatnonzero(band.codes < len(band.columns))
            entries.append((band.times(w)[rows], groups[rows], band.columns[band.codes[rows]] + 1))
        values, i, j = (np.concatenate(parts, axis=None) for parts in zip(*entries, strict=True))
        return coo_array((values, (i, j)), shape=(count, self.width)).tocsr()  # it adds repeats

    def group_products(self, thetas: Sums, groups: Array) -> Array:
        values = self._dense.group_products(in_full(thetas[:, self._full]), groups)
        for band in self.x.bands:
            at = np.append(band.columns + 1, 0)[band.codes]
            values += band.times(thetas[groups, at] * (at > 0))
        return values

    def invert(self, gram: Array) -> Array:
        """A band's own block is diagonal, so only the widest one's Schur complement is factored."""
        wide, rest = self._split
        own = gram[wide, wide] * (1 + JITTER) + 1e-200
        if not len(wide) or own.min() < 0 or np.count_nonzero(gram[_block(wide, wide)]) > len(own):
            return super().invert(gram)
        crossed, others = gram[_block(wide, rest)], gram[_block(rest, rest)]
        ratios = crossed / own[:, None]
        small = jittered_inverse(others - crossed.T @ ratios, others.diagonal())
        inverse, left = np.zeros_like(gram), ratios @ small
        inverse[_block(rest, rest)], inverse[_block(wide, wide)] = small, left @ ratios.T
        inverse[_block(wide, rest)], inverse[_block(rest, wide)] = -left, -left.T
        inverse[wide, wide] += 1 / own
        return inverse

    def invert_sum(self, gram: Array, left: Array, right: Array) -> Array:
        """By Woodbury's identity, since the sum's own blocks are not diagonal."""
        try:
            inverse = self.invert(gram)
        except np.linalg.LinAlgError:
            return super().invert_sum(gram, left, right)
        turned = right.T @ inverse
        core = np.eye(len(turned)) + turned @ left
        if np.linalg.eigvals(core).real.min() <= 0:
            raise np.linalg.LinAlgError("The sum is not positive definite.")
        inverse -= inverse @ left @ np.linalg.solve(core, turned)
        return inverse

    @cached_property
    def _split(self) -> tuple[Array, Array]:
        """The free columns of the widest band, and the other free ones."""
        widest = max((band.columns for band in self.x.bands), key=len, default=np.arange(0))
        inside = np.isin(self.free, widest + 1)
        return self.free[inside], self.free[~inside]

    def runaway(self, y: Array, highest: float) -> Array:
        theta = np.zeros(self.width)
        for band in self.x.bands:
            if band.values is None:
                counts, sums = (np.bincount(band.codes, w, band.size) for w in (None, y))
                way = (counts > 0) * (1.0 * (sums / highest == counts) - (sums == 0))
                theta[0] += way[-1]  # the reference level moves with the intercept
                theta[band.columns + 1] = (way[:-1] - way[-1]) * (counts[:-1] > 0)
        return theta

    def local(self) -> tuple[Array, Any]:
        """A is a scipy.sparse array, so that its product with a wide matrix reads few rows."""
        from scipy.sparse import csr_array

        used = np.union1d(np.flatnonzero(self.x.counts), self.x.columns)
        z, lift = Dense(np.asarray(self.x[:, used]), self.center[used], used).local()
        i, j = np.nonzero(lift)
        at = np.append(0, used + 1)
        return z, csr_array((lift[i, j], (i, at[j])), shape=(len(lift), self.width))
