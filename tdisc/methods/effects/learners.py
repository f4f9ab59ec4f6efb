"""The nuisance fits: each arm's mean outcome and the propensity, given the controls.

The default is a ridge regression on the controls, their linear splines and their products, with
each of the three kinds shrunk as much as the marginal likelihood asks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdisc.core.extras import needs
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array, blocks, take_rows

Model = Callable[[Array], Array]

_KNOTS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
_BENT, _CROSSED = 20, 12  # in a wide design, only the likeliest columns bend or interact
_REACH = 3.0  # standard deviations; a factor of a product is held there
_MOST_ROWS = 40_000  # more would not shrink the nuisances' part of the error noticeably
_UPDATES = 6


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
        likeliest = np.flatnonzero(low < high)
        if len(likeliest) > _CROSSED:
            z, residual = np.clip((z - mean) / sd, -_REACH, _REACH), y - y.mean()
            promise = (residual @ z) ** 2 + (residual @ z**2) ** 2 / 2
            # A column that acts only through a product shows in the spread of the outcome.
            promise += ((residual**2 - residual.var()) @ z**2) ** 2 / (4 * residual.var() or 1)
            likeliest = likeliest[np.argsort(-promise[likeliest], kind="stable")]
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
        hinges = np.maximum((z[columns] - knots[:, None]) * np.copysign(1, knots)[:, None], 0)
        return np.concatenate([z, hinges, held[i] * held[j]])

    def model(self, intercept: float, coef: Array) -> Model:
        return lambda x: np.concatenate(
            [intercept + coef @ self(x[block]) for block in blocks(len(x), len(coef))]
        )


def learn_mean(x: Array, y: Array, w: Array, learner: Any, seed: int) -> Model:
    """The mean of y given x, by the user's regressor or else the default."""
    if not x.shape[1] or y.min() == y.max():
        return lambda new: np.full(len(new), np.average(y, weights=w))
    if learner is not None:
        return _users_model(x, y, w, learner, seed)
    x, y, w = _thinned(x, y, w)
    basis = _Basis.of(x, y)
    intercept, coef, _ = _ridge(basis(x), y, w, basis.kinds)
    return basis.model(intercept, coef)


def learn_chance(x: Array, treated: Array, w: Array, learner: Any, seed: int) -> Model:
    """The chance of treatment given x."""
    return lambda new: np.clip(learn_mean(x, treated, w, learner, seed)(new), 1e-3, 1 - 1e-3)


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


def _users_model(x: Array, y: Array, w: Array, learner: Any, seed: int) -> Model:
    with needs("scikit-learn", "sklearn"):
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

    def guarded(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return call(*arguments, **options)
        except (ValueError, TypeError) as error:
            raise TdiscError(
                f"The learner {type(learner).__name__} failed on {len(y):,} training rows: "
                f"{error} Change its settings, or leave out learner= for the default."
            ) from error

    model = guarded(clone, learner)
    unseeded = (k for k, v in model.get_params().items() if k.endswith("random_state") and v is None)
    model.set_params(**dict.fromkeys(unseeded, seed % 2**32))
    weighted = w.min() < w.max() and has_fit_parameter(model, "sample_weight")
    guarded(model.fit, x, y, **({"sample_weight": w} if weighted else {}))

    def predict(new: Array) -> Array:
        values = np.asarray(guarded(model.predict, new), dtype=float).ravel()
        if not np.isfinite(values).all():
            raise TdiscError(
                f"The learner {type(learner).__name__} predicts missing or infinite values. "
                "Change its settings, or leave out learner= for the default."
            )
        return values

    return predict
