"""The nuisance fits: each arm's mean outcome and the propensity, given the controls.

The default is a ridge regression on the controls, their linear splines and their products, with
each of the three kinds shrunk as much as the marginal likelihood asks, and then a few
boosted trees if they help.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Tree
from tdisc.methods.effects.users import users_model
from tdisc.methods.flexible.trees import binned, grow
from tdisc.numerics.arrays import Array, blocks, take_rows
from tdisc.numerics.families import LOGISTIC, Family, expit
from tdisc.numerics.glm import Glm, newton
from tdisc.numerics.matrix import Dense

_KNOTS = (0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97)
_BENT, _CROSSED = 20, 12  # in a wide design, only the likeliest columns bend or interact
_REACH = 3.0  # standard deviations; a factor of a product is held there
_MOST_ROWS = 40_000  # more would not shrink the nuisances' part of the error noticeably
_ROWS_PER_COLUMN = 50  # but a wide design keeps this many
_UPDATES = 6
_TOLERANCE = 0.1  # of a logit, in squared standard errors
_ROWS_FOR_TREES, _MOST_TREES, _PATIENCE = 200, 20, 2
_RATE, _LEAF_ROWS = 0.5, 20  # a leaf is shrunk as if it held this many more rows of no signal
_LEAST_GUESS = 0.002
_CALIBRATION_RIDGE = 4.0  # a bend in the calibration is about 0.5 before the data speak
_TRIMMED = 500  # one value in this many, at each end, counts as no more than the next
_CALIBRATION_KNOTS = (0.02, 0.1, 0.3, 0.7, 0.9, 0.98)  # in the tails, where an error costs most
_FIRST_PENALTIES = (1.0, 10.0, 100.0)  # lines are likelier than bends, and bends than products


@dataclass(frozen=True, eq=False)
class _Basis:
    """Standardised columns, flat beyond their fitted range, then hinges, then products."""

    low: Array
    high: Array
    mean: Array
    sd: Array
    hinges: tuple[Array, Array]  # columns and knots
    crossed: Array  # the columns of products and trees

    @classmethod
    def of(cls, x: Array, y: Array) -> "_Basis":
        ranked = np.sort(x.T, axis=1)
        trim = len(x) // _TRIMMED  # so that a wild value counts as a large one
        low, high = ranked[:, trim], ranked[:, -1 - trim]
        rare = low == high
        low, high = np.where(rare, ranked[:, 0], low), np.where(rare, ranked[:, -1], high)
        z = np.clip(x, low, high)
        mean, sd = z.mean(axis=0), np.where(low < high, z.std(axis=0), np.inf)
        likeliest = _likeliest(z, y) if x.shape[1] > _CROSSED else np.flatnonzero(low < high)
        bent = np.sort(likeliest[:_BENT])
        at = ranked[bent][:, (np.array(_KNOTS) * len(x)).astype(int)]
        new = (np.diff(at, prepend=-np.inf) > 0) & (at > low[bent, None]) & (at < high[bent, None])
        columns = bent[np.nonzero(new)[0]]
        knots = (at[new] - mean[columns]) / sd[columns]
        return cls(low, high, mean, sd, (columns, knots), np.sort(likeliest[:_CROSSED]))

    @property
    def kinds(self) -> Array:
        counts = len(self.mean), len(self.hinges[0]), comb(len(self.crossed), 2)
        return np.repeat([0, 1, 2], counts)

    def __call__(self, x: Array) -> Array:
        """Features by rows."""
        (columns, knots), features = self.hinges, np.empty((len(self.kinds), len(x)))
        z, hinges, products = np.split(features, np.cumsum([len(self.mean), len(knots)]))
        z[:] = ((x.clip(self.low, self.high) - self.mean) / self.sd).T
        # Each hinge opens towards its nearer tail, and so leaves the slope to the column itself.
        for row, j, knot in zip(hinges, columns, knots, strict=True):
            (np.minimum if knot < 0 else np.maximum)(z[j], knot, out=row)
        held = z[self.crossed].clip(-_REACH, _REACH)
        for row, factors in zip(products, combinations(held, 2), strict=True):
            np.multiply(*factors, out=row)
        return features


def _likeliest(x: Array, y: Array) -> Array:
    """The columns that vary, those with the clearest slope, bend or interaction first."""
    varying = np.flatnonzero(np.ptp(x, axis=0))
    z = x[:, varying] - x[:, varying].mean(axis=0)
    z, residual = np.clip(z / z.std(axis=0), -_REACH, _REACH), (y - y.mean()) / y.std()
    # A column that acts only through a product shows in the outcome's spread.
    spread = np.abs(residual) - np.abs(residual).mean()
    promise = (residual @ z) ** 2 + (residual @ z**2) ** 2 / 2 + (spread @ z**2) ** 2
    return varying[np.argsort(-promise, kind="stable")]


def learn(
    sample: Sample, rows: Array, y: Array, family: Family, seed: int
) -> Callable[[Array], Array]:
    """The mean of y given the controls, from these rows, by the user's regressor or the default.

    A chance needs `calibrated` after it.
    """
    assert sample.assignment is not None
    controls, learner = sample.assignment.controls, sample.assignment.learner
    if learner is not None and controls.shape[1]:
        return users_model(take_rows(controls, rows), y[rows], sample.w[rows], learner, seed)
    rows = rows[:: -(-len(rows) // max(_MOST_ROWS, _ROWS_PER_COLUMN * controls.shape[1]))]
    x, y, w = take_rows(controls, rows), y[rows], _effective(sample.w[rows])
    mean = np.average(y, weights=w)
    if y.min() == y.max() or not np.ptp(x, axis=0).any():
        return lambda new: np.full(len(new), mean)
    basis = _Basis.of(x, y)
    matrix = _matrix(basis(x), w)
    gram = matrix.gram(w)
    coef, penalty = _ridge(gram[1:, 1:], matrix, y - mean, w, basis.kinds)
    theta = np.append(mean, coef)
    if family.binary:
        # Least squares finds the penalties, which the outcome's variance carries over to log odds.
        variance, ridge = mean * (1 - mean), np.append(0, penalty)
        glm = Glm(matrix, y, w, family, ridge=ridge * variance)
        flat = glm.at(np.append(family.link(mean), 0 * coef))  # where `gram` gives the Jacobian
        stepper = matrix.invert(gram + np.diag(ridge)) / variance
        theta = newton(flat, _TOLERANCE, stepper=stepper)[0].theta
    trees, theta = _boost(x, y, w, matrix @ theta, family, basis), matrix.uncentered(theta)

    def predict(new: Array) -> Array:
        index = theta[0] + np.concatenate([theta[1:] @ basis(new[b]) for b in blocks(len(new), 8)])
        return family.mean(sum((leaves[tree(new)] for tree, leaves in trees), index))

    return predict


def calibrated(guess: Array, treated: Array, w: Array) -> Array:
    """Cross-fitted guesses, corrected by a logit on a spline of their log odds.

    A guess that is too extreme would give its row a huge weight, and one that is too timid would
    leave confounding. A user's regressor may also stray outside (0, 1).
    """
    held = np.clip(guess, _LEAST_GUESS, 1 - _LEAST_GUESS)
    index = np.log(held / (1 - held))
    knots = np.quantile(index, _CALIBRATION_KNOTS)[:, None]
    hinges = np.maximum((index - knots) * np.sign(knots - np.median(index)), 0)
    ridge = np.r_[0, 0.1, np.full(len(knots), _CALIBRATION_RIDGE)]
    glm = Glm(_matrix(np.vstack([index, hinges]), w), treated, _effective(w), LOGISTIC, ridge=ridge)
    return expit(glm.fit(tolerance=_TOLERANCE)[0].index)


def _effective(w: Array) -> Array:
    """Weights whose sum is Kish's effective size."""
    return w * (w.sum() / (w @ w))


def _matrix(features: Array, w: Array) -> Dense:
    return Dense(features.T, features @ w / w.sum(), np.arange(len(features) + 1))


def _boost(
    x: Array, y: Array, w: Array, index: Array, family: Family, basis: _Basis
) -> list[tuple[Tree, Array]]:
    """Trees for the steps and corners that `index` misses, while they help every fourth row."""
    if len(y) < _ROWS_FOR_TREES:
        return []
    columns, check, trees = basis.crossed, np.arange(len(y)) % 4 == 0, list[tuple[Tree, Array]]()
    cuts, codes = binned(x[:, columns], basis.sd[columns])
    codes = codes.compress(~check, axis=1)
    losses = [w[check] @ family.loss(y[check], index[check])]
    while len(trees) < min(_MOST_TREES, int(np.argmin(losses)) + _PATIENCE):
        terms = w * np.array(family.derivatives(y, index))
        column, code = grow(codes, terms.compress(~check, axis=1))
        tree = Tree(columns[column], cuts[column, code])
        leaf = tree(x)
        slope, bend = (np.bincount(leaf, term * ~check, len(column)) for term in terms)
        leaves = _RATE * slope / (bend + _LEAF_ROWS * terms[1].mean())
        trees.append((tree, leaves))
        index = index + leaves.take(leaf)
        losses.append(w[check] @ family.loss(y[check], index[check]))
    return trees[: np.argmin(losses)]


def _ridge(gram: Array, matrix: Dense, y: Array, w: Array, kinds: Array) -> tuple[Array, Array]:
    """The slopes for a centred y, and penalties by MacKay's updates of each kind's variance."""
    total, moments, squares = w.sum(), matrix.sums(w * y)[1:], w @ y**2
    penalty = np.array(_FIRST_PENALTIES)[kinds]
    for _ in range(_UPDATES):
        inverse = np.linalg.inv(gram + np.diag(penalty))
        coef = inverse @ moments
        freedom = 1 - np.diag(inverse) * penalty
        noise = (squares - coef @ moments - penalty @ coef**2) / max(total - 1 - freedom.sum(), 1)
        sizes = np.bincount(kinds, coef**2) + 1e-12 * squares / total + 1e-300
        penalty = np.clip(noise * np.bincount(kinds, freedom) / sizes, 1e-3, 1e3 * total)[kinds]
    return np.linalg.solve(gram + np.diag(penalty), moments), penalty
