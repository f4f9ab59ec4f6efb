"""A few boosted trees on top of another rule, for the steps and corners that it misses."""

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Boosted, Scorer, Tree
from tdisc.methods.flexible.response import evidence_weights
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import Family
from tdisc.numerics.glm import Glm
from tdisc.numerics.matrix import Dense

_TREES, _DEPTH, _BINS = 30, 4, 48
_RATE = 0.25
_RIDGE = 8.0  # on a leaf's log odds
_HEAVY_TAILS = 4.0  # times the ridge for amounts, where a few large rows pass for a leaf
_CLEARANCE = 1e-12  # a cut stays clear of the last digits of a value, which machines round apart
_SHAPING_ROWS, _LONGEST_STRIDE = 3000, 4  # a shape needs fewer rows than its leaves do
_COLUMNS = 12  # that one tree may use


def fit_trees(sample: Sample, family: Family, base: Scorer, seed: int) -> Boosted:
    """`base` gives the index up to a constant. `sample` is in the order of `Sample.thinned`."""
    rng, index, trees = np.random.default_rng(seed), _leveled(base(sample.x), sample, family), []
    w = evidence_weights(sample, family, index) / (1.0 if family.binary else _HEAVY_TAILS)
    cuts, codes = binned(sample.x, sample.tame_moments.sd)
    # In a large sample, each tree takes its shape from every few rows, and its leaves from all.
    stride = int(np.clip(sample.n // _SHAPING_ROWS, 1, _LONGEST_STRIDE))
    codes_by_turn = [np.ascontiguousarray(codes[:, turn::stride]) for turn in range(stride)]
    for step in range(_TREES):
        terms, turn = w * np.array(family.derivatives(sample.gain, index)), step % stride
        columns = np.sort(rng.permutation(sample.p)[:_COLUMNS])
        column, code = grow(codes_by_turn[turn][columns], terms[:, turn::stride])
        tree = Tree(columns[column], cuts[columns[column], code])
        leaf = tree(sample.x).astype(np.intp)
        residual, variance = (np.bincount(leaf, term, 2**_DEPTH) for term in terms)
        leaves = _RATE * residual / (variance + _RIDGE)
        trees.append((tree, leaves))
        index += leaves.take(leaf)
    return Boosted(base, tuple(trees))


def _leveled(index: Array, sample: Sample, family: Family) -> Array:
    """The index, with the constant that matches the mean gain."""
    ones = Dense(sample.x[:, :0], np.zeros(0), np.zeros(1, dtype=int))
    offset = index - np.average(index, weights=sample.w)
    return Glm(ones, sample.gain, sample.w, family, offset).fit(tolerance=1e-3)[0].index


def binned(x: Array, sd: Array) -> tuple[Array, Array]:
    """Each column's quantiles, and how many of them lie below each of its values."""
    cuts = np.sort(x.T, axis=1)[:, np.linspace(0, len(x) - 1, _BINS).astype(int)]
    cuts += _CLEARANCE * (np.abs(cuts) + sd[:, None])
    codes = np.zeros(x.T.shape, np.uint8)
    for cut in cuts.T:  # several times as fast as a binary search
        codes += (x > cut).T.view(np.uint8)
    return cuts, codes


def grow(codes: Array, terms: Array) -> tuple[Array, Array]:
    """Each node's column and bin, from the rows' residuals and variances, a level at a time."""
    p, n = codes.shape
    column, code = np.zeros((2, 2**_DEPTH), dtype=np.intp)
    node, rows = np.zeros(n, dtype=np.intp), np.arange(n)
    cells, terms = codes + _BINS * np.arange(p)[:, None], np.tile(terms, p)
    for width in 2 ** np.arange(_DEPTH):
        where = (cells + node * (p * _BINS)).ravel()
        sums = np.array([np.bincount(where, term, width * p * _BINS) for term in terms])
        left = sums.reshape(2, width, p, _BINS).cumsum(axis=3)
        right = left[..., -1:] - left
        gain = left[0] ** 2 / (left[1] + _RIDGE) + right[0] ** 2 / (right[1] + _RIDGE)
        # Rounding makes the first of several equal splits win, whatever the columns' units.
        best = gain.astype(np.float32).reshape(width, -1).argmax(axis=1)
        column[width : 2 * width], code[width : 2 * width] = at = np.divmod(best, _BINS)
        node = 2 * node + (codes.ravel().take(at[0].take(node) * n + rows) > at[1].take(node))
    return column, code
