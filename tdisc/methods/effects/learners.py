"""The nuisance fits: each arm's mean outcome and the propensity, given the controls.

The default is a ridge regression on the controls, their linear splines and their products, with
each of the three kinds shrunk as much as the marginal likelihood asks, and then a few
boosted trees if they help.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdisc.core.scorers import Tree
from tdisc.methods.effects.users import users_model
from tdisc.methods.flexible.trees import BINS, grow
from tdisc.numerics.arrays import Array, blocks, take_rows
from tdisc.numerics.families import GAUSSIAN, LOGISTIC, Family, expit
from tdisc.numerics.glm import Glm
from tdisc.numerics.matrix import Dense

Model = Callable[[Array], Array]

_KNOTS = (0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97)
_BENT, _CROSSED = 20, 12  # in a wide design, only the likeliest columns bend or interact
_REACH = 3.0  # standard deviations; a factor of a product is held there
_MOST_ROWS = 40_000  # more would not shrink the nuisances' part of the error noticeably
_UPDATES = 6
_ROWS_FOR_TREES, _MOST_TREES, _PATIENCE = 200, 20, 2
_RATE, _LEAF_ROWS = 0.5, 20  # a leaf is shrunk as if it held this many more rows of no signal
_LEAST_GUESS = 0.002
_CALIBRATION_RIDGE = 4.0  # a bend in the calibration is about 0.5 before the data speak


@dataclass(frozen=True, eq=False)
class _Basis:
    """Standardised columns, flat beyond their fitted range, then hinges, then products."""

    low: Array
    high: Array
    mean: Array
    sd: Array
    hinges: tuple[Array, Array]  # columns and knots
    pairs: tuple[Array, Array]

    @classmethod
    def of(cls, x: Array, y: Array) -> "_Basis":
        ranked = np.sort(x.T, axis=1)
        trim = len(x) // 500  # so that a wild value counts as a large one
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
        crossed = np.sort(likeliest[:_CROSSED])
        i, j = np.triu_indices(len(crossed), 1)
        knots = (at[new] - mean[columns]) / sd[columns]
        return cls(low, high, mean, sd, (columns, knots), (crossed[i], crossed[j]))

    @property
    def kinds(self) -> Array:
        return np.repeat([0, 1, 2], [len(self.mean), len(self.hinges[0]), len(self.pairs[0])])

    def __call__(self, x: Array) -> Array:
        """Features by rows."""
        z = ((np.clip(x, self.low, self.high) - self.mean) / self.sd).T
        held, (columns, knots), (i, j) = np.clip(z, -_REACH, _REACH), self.hinges, self.pairs
        # Each hinge opens towards its nearer tail, and so leaves the slope to the column itself.
        hinges = np.maximum((z[columns] - knots[:, None]) * np.where(knots < 0, -1, 1)[:, None], 0)
        return np.concatenate([z, hinges, held[i] * held[j]])

    def index(self, x: Array, intercept: float, coef: Array) -> Array:
        return intercept + np.concatenate([coef @ self(x[at]) for at in blocks(len(x), len(coef))])


def _likeliest(x: Array, y: Array) -> Array:
    """The columns that vary, those with the clearest slope, bend or interaction first."""
    varying = np.flatnonzero(np.ptp(x, axis=0))
    z = x[:, varying] - x[:, varying].mean(axis=0)
    z, residual = np.clip(z / z.std(axis=0), -_REACH, _REACH), (y - y.mean()) / y.std()
    # A column that acts only through a product shows in the outcome's spread.
    spread = np.abs(residual) - np.abs(residual).mean()
    promise = (residual @ z) ** 2 + (residual @ z**2) ** 2 / 2 + (spread @ z**2) ** 2
    return varying[np.argsort(-promise, kind="stable")]


def learn_mean(x: Array, y: Array, w: Array, learner: Any, seed: int) -> Model:
    """The mean of y given x, by the user's regressor or else the default."""
    if learner is not None and x.shape[1]:
        return users_model(x, y, w, learner, seed)
    x, y, w = _thinned(x, y, w)
    if not x.shape[1] or y.min() == y.max():
        return lambda new: np.full(len(new), np.average(y, weights=w))
    basis = _Basis.of(x, y)
    features = basis(x)
    intercept, coef, _ = _ridge(features, y, w, basis.kinds)
    trees = _boost(x, y, w, intercept + coef @ features, GAUSSIAN)
    return lambda new: basis.index(new, intercept, coef) + trees(new)


def learn_chance(x: Array, treated: Array, w: Array, learner: Any, seed: int) -> Model:
    """The chance of treatment given x. It needs `calibrated` after it."""
    if learner is not None or not x.shape[1] or treated.min() == treated.max():
        return learn_mean(x, treated, w, learner, seed)
    x, treated, w = _thinned(x, treated, w)
    basis = _Basis.of(x, treated)
    features, share = basis(x), np.average(treated, weights=w)
    # Least squares finds the penalties, which the outcome's variance carries over to log odds.
    penalty = _ridge(features, treated, w, basis.kinds)[2] * share * (1 - share)
    intercept, coef = _ridge_logit(features, treated, w, penalty)
    trees = _boost(x, treated, w, intercept + coef @ features, LOGISTIC)
    return lambda new: expit(basis.index(new, intercept, coef) + trees(new))


def calibrated(guess: Array, treated: Array, w: Array) -> Array:
    """Cross-fitted guesses, corrected by a logit on a spline of their log odds.

    A guess that is too extreme would give its row a huge weight, and one that is too timid would
    leave confounding. A user's regressor may also stray outside (0, 1).
    """
    held = np.clip(guess, _LEAST_GUESS, 1 - _LEAST_GUESS)
    index = np.log(held / (1 - held))
    knots = np.quantile(index, [0.02, 0.1, 0.3, 0.7, 0.9, 0.98])[:, None]
    hinges = np.maximum((index - knots) * np.sign(knots - np.median(index)), 0)
    features = np.vstack([index, hinges])
    penalty = np.r_[0.1, np.full(len(knots), _CALIBRATION_RIDGE)]
    intercept, coef = _ridge_logit(features, treated, w * (w.sum() / (w @ w)), penalty)
    return expit(intercept + coef @ features)


def _ridge_logit(features: Array, y: Array, w: Array, penalty: Array) -> tuple[float, Array]:
    matrix = Dense(features.T, features.mean(axis=1), np.arange(len(features) + 1))
    point = Glm(matrix, y, w, LOGISTIC, ridge=np.r_[0, penalty]).fit(tolerance=0.1)[0]
    theta = matrix.uncentered(point.theta)
    return theta[0], theta[1:]


def _boost(x: Array, y: Array, w: Array, index: Array, family: Family) -> Model:
    """Trees for the steps and corners that `index` misses, while they help every fourth row."""
    trees: list[tuple[Tree, Array]] = []
    if len(y) < _ROWS_FOR_TREES or not np.ptp(x, axis=0).any():
        return lambda new: np.zeros(len(new))
    columns = (
        np.sort(_likeliest(x, y)[:_CROSSED]) if x.shape[1] > _CROSSED else np.arange(x.shape[1])
    )
    x, check = np.asfortranarray(x[:, columns]), np.arange(len(y)) % 4 == 0
    cuts = np.sort(x.T, axis=1)[:, np.linspace(0, len(y) - 1, BINS).astype(int)]
    codes = np.array([np.searchsorted(*pair) for pair in zip(cuts, x[~check].T, strict=True)])
    losses = [w[check] @ family.loss(y[check], index[check])]
    while len(trees) < min(_MOST_TREES, int(np.argmin(losses)) + _PATIENCE):
        terms = w * np.array(family.derivatives(y, index))
        column, code = grow(codes, terms[:, ~check])
        leaf = Tree(column, cuts[column, code])(x)
        slope, bend = (np.bincount(leaf[~check], term[~check], len(column)) for term in terms)
        leaves = _RATE * slope / (bend + _LEAF_ROWS * terms[1].mean())
        trees.append((Tree(columns[column], cuts[column, code]), leaves))
        index = index + leaves[leaf]
        losses.append(w[check] @ family.loss(y[check], index[check]))
    kept = trees[: np.argmin(losses)]
    return lambda new: sum((leaves[tree(new)] for tree, leaves in kept), np.zeros(len(new)))


def _thinned(x: Array, y: Array, w: Array) -> tuple[Array, Array, Array]:
    """Every few rows of a large sample, with weights whose sum is Kish's effective size."""
    rows = np.arange(0, len(y), -(-len(y) // max(_MOST_ROWS, 50 * x.shape[1])))
    w = w[rows]
    return take_rows(x, rows), y[rows], w * (w.sum() / (w @ w))


def _ridge(features: Array, y: Array, w: Array, kinds: Array) -> tuple[float, Array, Array]:
    """The intercept, coefficients and penalties, by MacKay's updates of each kind's variance."""
    total, root = w.sum(), np.sqrt(w)
    center, level = features @ w / total, y @ w / total
    features, y = (features - center[:, None]) * root, (y - level) * root
    gram, moments, squares = features @ features.T, features @ y, y @ y
    penalty = np.array([1.0, 10.0, 100.0])[kinds]
    for _ in range(_UPDATES):
        inverse = np.linalg.inv(gram + np.diag(penalty))
        coef = inverse @ moments
        freedom = 1 - np.diag(inverse) * penalty
        noise = (squares - coef @ moments - penalty @ coef**2) / max(total - 1 - freedom.sum(), 1)
        sizes = np.bincount(kinds, coef**2) + 1e-12 * squares / total + 1e-300
        penalty = np.clip(noise * np.bincount(kinds, freedom) / sizes, 1e-3, 1e3 * total)[kinds]
    coef = np.linalg.solve(gram + np.diag(penalty), moments)
    return level - center @ coef, coef, penalty
