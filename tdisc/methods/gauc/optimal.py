"""optimal-U: log f plus the polynomial that minimises c_U, its order by cross-validation."""

import numpy as np
from numpy.polynomial import HermiteE, Polynomial

from tdisc.methods.gauc.classes import Classes, class_shares
from tdisc.methods.gauc.density import Density, LogDensity
from tdisc.methods.gauc.efficiency import VarianceTerms
from tdisc.methods.gauc.pairs import Pairs
from tdisc.methods.gauc.search import Position, climb
from tdisc.numerics.arrays import Array

# A square adds nothing to a linear term, because w has variance 1 in every direction.
ORDERS = (1, 3, 4, 5, 6)
_FOLDS = 5
_BETTER = 0.98  # a higher order must cut the held-out c_U by this factor
_MAX_ROUNDS = 40
_TERMS = np.array(
    [np.pad(HermiteE.basis(k).convert(kind=Polynomial).coef, (0, ORDERS[-1] - k)) for k in ORDERS]
)


def _terms(pairs: Pairs, density: Density, center: float) -> VarianceTerms:
    """For log f and for the Hermite polynomials in w - center."""
    w = pairs.differences
    powers = np.vander(w - center, ORDERS[-1] + 1, increasing=True).T
    derive = np.diag(np.arange(1.0, len(powers)), -1)
    polynomials = np.stack([_TERMS, _TERMS @ derive, _TERMS @ derive @ derive], axis=1) @ powers
    return VarianceTerms.of(pairs, np.concatenate([density.log(w)[None], polynomials]))


def _best_mix(terms: VarianceTerms, sizes: Array, order: int) -> Array:
    """The b that minimises b'Ab / (b'D)^2, with b'D < 0 and no negative weight on log f."""
    noise, stop = terms.weighted_noise(sizes), ORDERS.index(order) + 2
    for used in (slice(0, stop), slice(1, stop)):
        scale = np.sqrt(np.abs(np.diag(noise)[used])) + 1e-100
        mix = np.zeros(len(noise))
        scaled = noise[used, used] / scale / scale[:, None]
        mix[used] = np.linalg.lstsq(scaled, -terms.bend[used] / scale, rcond=1e-9)[0] / scale
        if mix[0] >= 0:
            break
    return mix


def choose_order(classes: Classes, upper: LogDensity, coef: Array, seed: int) -> int:
    """The order whose U, built on the other folds, has the least c_U on the held-out scores."""
    y, order = classes.sample.y, classes.sample.order
    if classes.sizes.min() < 4 * _FOLDS:
        return ORDERS[0]
    score, rng = classes.scores(classes.direction(coef)), np.random.default_rng(seed)
    fold = np.empty(len(y), int)
    fold[order] = np.concatenate([rng.permutation(len(rows)) for rows in classes.members]) % _FOLDS
    noise, bend = np.zeros(len(ORDERS)), np.zeros(len(ORDERS))
    for k in range(_FOLDS):
        train, test = (_part(classes, score, rows, upper.step) for rows in (fold != k, fold == k))
        density = Density(train, upper.bandwidth)
        fitted, held_out = _terms(train, density, train.rho), _terms(test, density, train.rho)
        mixes = np.array([_best_mix(fitted, classes.sizes, order) for order in ORDERS])
        mixes /= np.abs(mixes @ fitted.bend)[:, None] + 1e-100
        noise += np.vecdot(mixes @ held_out.weighted_noise(classes.sizes), mixes)
        bend += mixes @ held_out.bend
    precision = np.minimum(bend, 0) ** 2 / (np.abs(noise) + 1e-100)
    return ORDERS[np.argmax(precision * _BETTER ** np.arange(len(ORDERS)))]


def _part(classes: Classes, score: Array, rows: Array, step: float) -> Pairs:
    """Some rows' pairs, with w scaled to variance 1 among them."""
    score, share, y = score[rows], classes.share[rows], classes.sample.y[rows].astype(int)
    share = class_shares(y, share)
    variance = share @ (score - np.bincount(y, share * score)[y]) ** 2
    members = np.flatnonzero(y == 0), np.flatnonzero(y)
    return Pairs(score / np.sqrt(max(variance, 1e-4)), members, share, step)


def tuned(classes: Classes, bandwidth: float, order: int, coef: Array) -> LogDensity:
    """The U of this order with the least c_U at these coefficients."""
    pairs = classes.pairs(classes.direction(coef), LogDensity(bandwidth).step)
    mix = _best_mix(_terms(pairs, Density(pairs, bandwidth), pairs.rho), classes.sizes, order)
    mix /= mix[0] or np.abs(mix).max() or 1.0
    around_rho = Polynomial((mix[1:] @ _TERMS)[: order + 1], domain=pairs.rho + np.array([-1, 1]))
    return LogDensity(bandwidth, weight=mix[0], polynomial=around_rho)


def settle(
    classes: Classes, bandwidth: float, order: int, start: Position, tolerance: float
) -> tuple[Position, LogDensity]:
    """Tune the polynomial and maximise in turn, until the direction stops moving."""
    position = start
    for _ in range(_MAX_ROUNDS):
        utility = tuned(classes, bandwidth, order, position.coef)
        before = classes.direction(position.coef)
        position = climb(classes, utility, Position(position.coef), tolerance)
        # A move far below the sampling error is not worth another round.
        if np.sum((classes.direction(position.coef) - before) ** 2) < 1e-3 / classes.size:
            break
    return position, utility
