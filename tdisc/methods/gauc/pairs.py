"""Sums over all pairs of a positive and a negative row, in time and memory linear in n.

Each score is spread over four nodes of a grid with the weights of cubic interpolation. A sum
over the other class is then a convolution, which the FFT does, and the same weights carry the
result back to the rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import fft
from scipy import sparse
from scipy.fft import next_fast_len

from tdisc.numerics.arrays import Array, blocks

_SHORT_GRID = 2**13  # nodes; a longer grid leaves its outermost rows out
_LONGEST_GRID = 2**17
_FAR_NODES = 8  # on each side of the grid
_CUBIC = np.array([[0, 6, 0, 0], [-2, -3, 6, -1], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


@dataclass(frozen=True, eq=False)
class _Axis:
    """One class's nodes: an even grid, and nodes of their own for rows that lie far from it."""

    grid: Array
    far: Array
    far_rows: Array  # positions within the class
    far_node: Array  # the far node of each of those rows

    @classmethod
    def covering(cls, score: Array, step: float) -> "_Axis":
        low, high = score.min(), score.max()
        far, rows, node = np.empty(0), np.empty(0, int), np.empty(0, int)
        if high - low > _SHORT_GRID * step:
            middle = (len(score) - 1) // 2
            outer = min(_FAR_NODES, middle)
            ranks = [outer, middle, len(score) - 1 - outer]
            low, median, high = np.partition(score, ranks)[ranks]
            reach = _LONGEST_GRID * step / 2
            low, high = max(low, median - reach), min(high, median + reach)
            rows = np.flatnonzero((score < low) | (score > high))
            rows = rows[np.argsort(score[rows])]
            # Only a tail that outruns the longest grid has to share nodes.
            for side in (score[rows] < low, score[rows] > high):
                count = side.sum()
                shared = np.arange(count) * min(count, _FAR_NODES) // max(count, 1)
                node = np.r_[node, node.max(initial=-1) + 1 + shared]
            far = np.bincount(node, score[rows]) / np.bincount(node)
        return cls(low + step * (np.arange(int((high - low) / step) + 5) - 1.5), far, rows, node)


class Pairs:
    """The differences w = (a positive's score) - (a negative's), for functions smooth at `step`.

    Arrays over nodes have the negatives' nodes first, along their last axis.

    Args:
        score: One per row.
        members: The positions of the negatives, and of the positives.
        share: Each row's weight as a share of its class.
        step: The grid's spacing. A tenth of a function's scale gives five digits.

    Attributes:
        nodes: The score at each node.
        sides: The negatives' nodes, and the positives'.
        mass: Each node's share of its class.
        lags: The differences between the two grids, evenly spaced.
        differences: `lags`, then those that involve a far node. A kernel holds a function's
            values at these.
        stencil: Rows by nodes; `stencil @ values` interpolates.
    """

    def __init__(self, score: Array, members: tuple[Array, Array], share: Array, step: float):
        self.share, self.step = share, step
        self._axes = zero, one = [_Axis.covering(score[rows], step) for rows in members]
        self.nodes = np.concatenate([zero.grid, zero.far, one.grid, one.far])
        split = len(zero.grid) + len(zero.far)
        self.sides = slice(0, split), slice(split, len(self.nodes))
        self.stencil = self._interpolation(score, members)
        self._scatter = self.stencil.T
        self.mass = self._scatter @ share
        count = len(zero.grid) + len(one.grid) - 1
        self.lags = one.grid[0] - zero.grid[-1] + step * np.arange(count)
        from_far, to_far = one.far[:, None] - self.nodes[:split], one.grid - zero.far[:, None]
        self.differences = np.concatenate([self.lags, from_far.ravel(), to_far.ravel()])
        self._length = next_fast_len(count, real=True)

    def _interpolation(self, score: Array, members: tuple[Array, Array]) -> sparse.csr_array:
        n, (zero, one), split = len(score), self._axes, self.sides[1].start
        place = (score - zero.grid[0]) / self.step
        place[members[1]] += split - (one.grid[0] - zero.grid[0]) / self.step
        for axis, rows, side in zip(self._axes, members, self.sides, strict=True):
            place[rows[axis.far_rows]] = side.start + len(axis.grid) + axis.far_node
        weights, columns = np.empty((n, 4)), np.empty((n, 4), np.int32)
        # The weights are zero where a far node has no neighbour.
        neighbours = np.arange(len(self.nodes))[:, None] + np.arange(-1, 3)
        neighbours = np.minimum(np.abs(neighbours), len(self.nodes) - 1, dtype=np.int32)
        for block in blocks(n, 10):
            node = place[block].astype(np.intp)
            powers = np.ones((4, len(node)))
            np.subtract(place[block], node, out=powers[1])
            np.multiply(powers[1], powers[1], out=powers[2])
            np.multiply(powers[1], powers[2], out=powers[3])
            np.matmul(powers.T, _CUBIC, weights[block])
            neighbours.take(node, axis=0, out=columns[block], mode="clip")
        starts = np.arange(0, 4 * n + 1, 4, dtype=np.int32)
        return sparse.csr_array((weights.ravel(), columns.ravel(), starts), (n, len(self.nodes)))

    def gather(self, values: Array) -> Array:
        """Per-row values, times their shares, summed at the nodes."""
        return self._scatter @ (self.share * values)

    def class_sums(self, values: Array) -> Array:
        """Sums over each class's nodes, the classes along a new first axis."""
        return np.array([values[..., side].sum(axis=-1) for side in self.sides])

    def by_class(self, values: Array) -> Array:
        """Each class's value repeated over its nodes; the classes are along the first axis."""
        return np.repeat(values.T, [side.stop - side.start for side in self.sides], axis=-1)

    @property
    def sign(self) -> Array:
        """The sign with which each node's score enters w."""
        return self.by_class(np.array([-1.0, 1.0]))

    def centered(self, values: Array) -> Array:
        """Values at the nodes, less their class's mean."""
        return values - self.by_class(self.class_sums(values * self.mass))

    def mean(self, values: Array) -> Array:
        """The mean over all pairs of a function, from its `against`."""
        return values[..., self.sides[1]] @ self.mass[self.sides[1]]

    def _split(self, mass: Array) -> list[Array]:
        """The parts on the negatives' grid and far nodes, then on the positives'."""
        (zero, one), split = self._axes, self.sides[1].start
        edges = 0, len(zero.grid), split, split + len(one.grid), len(self.nodes)
        return [mass[..., edges[k] : edges[k + 1]] for k in range(4)]

    def against(self, kernel: Array, mass: Array | None = None) -> Array:
        """For each node, the sum of kernel(w) times `mass` over the other class's nodes.

        Either `kernel` or `mass` may be a stack of several.
        """
        mass = self.mass if mass is None else mass
        grid0, far0, grid1, far1 = self._split(mass)
        size0, count, length = grid0.shape[-1], len(self.lags), self._length
        spectrum = fft.rfft(kernel[..., :count], length)
        result = np.zeros(spectrum.shape[:-1] + mass.shape)
        to_grid0, to_far0, to_grid1, to_far1 = self._split(result)
        to_grid1 += fft.irfft(spectrum * fft.rfft(grid0, length), length)[..., size0 - 1 : count]
        to_grid0 += fft.irfft(spectrum * fft.rfft(grid1, length).conj(), length)[
            ..., size0 - 1 :: -1
        ]
        start, negatives = count, self.sides[0]
        for far, to_far, others, to_others in (
            (far1, to_far1, mass[..., negatives], result[..., negatives]),
            (far0, to_far0, grid1, to_grid1),
        ):
            for k in range(far.shape[-1]):
                row = kernel[..., start : start + others.shape[-1]]
                to_far[..., k] += np.vecdot(row, others)
                to_others += row * far[..., k, None]
                start += others.shape[-1]
        return result

    def law(self, negatives: Array | None = None, positives: Array | None = None) -> Array:
        """The share of pairs at each of `lags`, or the same sum with one class's mass replaced."""
        zero = self._split(self.mass if negatives is None else negatives)[0]
        one = self._split(self.mass if positives is None else positives)[2]
        spectrum = fft.rfft(zero[..., ::-1], self._length) * fft.rfft(one, self._length)
        return fft.irfft(spectrum, self._length)[..., : len(self.lags)]

    @cached_property
    def shares(self) -> Array:
        """The share of pairs at each of `differences`."""
        _, far0, grid1, far1 = self._split(self.mass)
        beyond = np.outer(far1, self.mass[self.sides[0]]), np.outer(far0, grid1)
        return np.concatenate([self.law(), *map(np.ravel, beyond)])

    def quantiles(self, levels: list[float]) -> Array:
        """Quantiles of w, to within a step."""
        law = self.law()
        return np.interp(levels, np.maximum.accumulate(np.cumsum(law) - law / 2), self.lags)

    @property
    def rho(self) -> float:
        """The mean of w."""
        return float((self.sign * self.mass) @ self.nodes)
