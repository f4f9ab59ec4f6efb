"""Train one network per fold, all at once, by Adam on shared batches.

The likelihood comes first, under a penalty that the held-out rows steer. The last steps
climb the smoothed top-tau criterion.
"""

from collections.abc import Iterator

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.core.scorers.network import Network, forward, member_scores
from tdisc.methods.flexible.adam import Weights
from tdisc.methods.flexible.inputs import fit_inputs
from tdisc.methods.flexible.response import evidence_weights
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import Family
from tdisc.numerics.moments import Moments

FOLDS = 5
ROWS_PER_CLASS = 150_000  # more would hardly be drawn
_WHITENING_RIDGE = 1.5  # full whitening would blow up every direction that is only noise
# A larger sample bears a finer fit: the steps and the batch grow like the root of the rows.
_STEPS_PER_ROOT, _STEPS = 9, (300, 1200)
_BATCH_PER_ROOT, _BATCH = 2, (192, 1024)
_BOOST = 0.6  # 0 would draw rows in proportion, and 1 as many from each stratum
_LIKELIHOOD_RATE, _CRITERION_RATE = 0.06, 0.003
_CRITERION_STEPS = 40
_BANDWIDTH = 0.5  # in standard deviations of the score
_RIDGE, _COLUMN, _RANK, _UPPER = 0.24, 6.4, 1.6, 0.4  # the penalty's terms, in log likelihood
_STRONGEST = 8.0  # times those terms
_WARM_UP = 0.3  # of the steps; a full penalty would drop inputs before their use shows
_CALIBRATION = 0.9  # below 1, since the networks' mean is less overconfident than each one
_STEERED = (0.1, 0.8)  # of the steps; before, scores mean little, and after, a change cannot settle
_STEERING, _SHARPEST_TURN = 3.0, 0.4  # the log strength's response to a miss, and its limit
_REFRESH = 20  # steps


def train(
    sample: Sample, family: Family, folds: Array, hidden: tuple[int, ...], tau: float, seed: int
) -> tuple[Network, Array]:
    """The networks' mean, and each row's held-out distance from the threshold.

    Network k never sees fold k. `sample` has a working gain, and the order of `Sample.thinned`.
    """
    rng, inputs = np.random.default_rng(seed), fit_inputs(sample)
    t = inputs(sample.x)
    sizes, axes = np.linalg.eigh(Moments.of(t, sample.w).cov)
    mixing = (axes * np.sqrt((1 + _WHITENING_RIDGE) / (sizes + _WHITENING_RIDGE))) @ axes.T
    rows = _Rows(sample, family, t @ mixing, folds, rng)
    weights = Weights(FOLDS, [len(mixing), *hidden, 1], family.link(sample.rate), rng)
    steps = int(np.clip(_STEPS_PER_ROOT * np.sqrt(sample.n), *_STEPS))
    _fit_likelihood(weights, rows, family, steps)
    _climb_criterion(weights, rows, tau)
    held_out = np.empty(sample.n)
    for k, score in enumerate(member_scores(weights.layers, rows.z)):
        held_out[folds == k] = score[folds == k] - metrics.threshold(score, tau, sample.w)
    layers = [(weight.astype(float), bias.astype(float)) for weight, bias in weights.layers]
    layers[0] = (layers[0][0] @ mixing, layers[0][1])
    return Network(inputs, layers), held_out


class _Rows:
    """The sample in single precision, dealt in batches that favour the rarer strata."""

    def __init__(
        self, sample: Sample, family: Family, z: Array, folds: Array, rng: np.random.Generator
    ) -> None:
        self.z, self.y = z.astype(np.float32), sample.gain.astype(np.float32)
        self.folds, self.rng = folds, rng
        w = evidence_weights(sample, family)
        boost = np.bincount(sample.stratum, sample.w)[sample.stratum] ** -_BOOST
        self.size, self.cumulative = float(w.sum()), np.cumsum(w * boost)
        self.batch = int(np.clip(_BATCH_PER_ROOT * np.sqrt(sample.n), *_BATCH))
        self.w = (self.cumulative[-1] / self.size / self.batch / boost).astype(np.float32)
        self.unseen = np.eye(FOLDS, dtype=np.float32)

    def draw(self, count: int) -> Array:
        """Row positions, each about as often as its chance says, in random order."""
        marks = (np.arange(count) + self.rng.random()) * (self.cumulative[-1] / count)
        return self.rng.permutation(np.searchsorted(self.cumulative[:-1], marks))

    def batches(self, steps: int) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Inputs, outcomes, and each network's weights on its own and its held-out rows."""
        for rows in self.draw(steps * self.batch).reshape(steps, -1):
            w = self.w.take(rows)
            held = self.unseen.take(self.folds.take(rows), axis=1) * w
            yield self.z.take(rows, axis=0), self.y.take(rows), w - held, held


class _Penalty:
    """A quadratic that touches the penalty at the current weights.

    On the first layer W there is a ridge, log(1 + 2 |column of W|) to drop whole inputs,
    and the sum of W's singular values to drop whole directions. Later layers have a ridge.
    """

    def __init__(self, weights: Weights, strength: float) -> None:
        first = weights.layers[0][0]
        length = np.sqrt((first * first).sum(axis=1, keepdims=True) + 1e-3)
        sizes, axes = np.linalg.eigh(first @ first.mT)
        self.by_input = strength * (_RIDGE + _COLUMN / length / (length + 0.5))
        self.by_unit = strength * _RANK * (axes / np.sqrt(np.abs(sizes) + 1e-3)[:, None]) @ axes.mT
        self.upper = strength * _UPPER

    def add_to(self, weights: Weights) -> None:
        first, slope = weights.layers[0][0], weights.slopes[0][0]
        slope += first * self.by_input + self.by_unit @ first
        for (weight, _), (slope, _) in zip(weights.layers[1:], weights.slopes[1:], strict=True):
            slope += self.upper * weight


def _fit_likelihood(weights: Weights, rows: _Rows, family: Family, steps: int) -> None:
    """The penalty grows while the networks are overconfident on their held-out rows."""
    strength, excess, information = 1.0, 0.0, 0.0
    for step, (z, y, w, held) in enumerate(rows.batches(steps)):
        progress = step / steps
        if step % _REFRESH == 0:
            if information:
                slope = 1 - excess / information  # one Newton step of y's regression on the score
                turn = _STEERING * (_CALIBRATION - slope)
                strength *= np.exp(np.clip(turn, -_SHARPEST_TURN, _SHARPEST_TURN))
                strength, excess, information = float(np.clip(strength, 1, _STRONGEST)), 0.0, 0.0
            ramp = min(1.0, 0.03 + progress / _WARM_UP)
            penalty = _Penalty(weights, ramp * strength / rows.size)
        outputs = forward(weights.layers, z)
        score = outputs[-1][:, 0]
        residual, curvature = family.derivatives(y, score)
        if _STEERED[0] < progress < _STEERED[1]:
            variance = held * curvature
            centered = score - np.vdot(variance, score) / (variance.sum() + 1e-20)
            excess -= float(np.vdot(held * residual, centered))
            information += float(np.vdot(variance * centered, centered))
        weights.backward(z, outputs, -w * residual)
        penalty.add_to(weights)
        weights.descend(_LIKELIHOOD_RATE * min(1.0, 2 - 2 * progress))


def _boundary(score: Array, y: Array, w: Array, tau: float) -> tuple[float, float, float]:
    """The threshold b, the bandwidth h and the mean gain lambda on the boundary."""
    b = metrics.threshold(score, tau, w)
    h = _BANDWIDTH * float(Moments.of(score[:, None], w).sd[0]) + 1e-3
    density = w * (1 - np.tanh((score - b) / h) ** 2)
    return b, h, float(density @ y / density.sum())


def _climb_criterion(weights: Weights, rows: _Rows, tau: float) -> None:
    """With the threshold profiled out, a row pulls on its score by (y - lambda) K'(u).

    K(u) = (1 + tanh u) / 2. The steps are few and short, which is this stage's penalty.
    """
    for step, (z, y, w, _) in enumerate(rows.batches(_CRITERION_STEPS)):
        if step % (_REFRESH // 2) == 0:
            pilot = rows.draw(16 * rows.batch)
            found = []
            for k, score in enumerate(member_scores(weights.layers, rows.z[pilot])):
                own = rows.w[pilot] * np.where(rows.folds[pilot] == k, 1e-9, 1.0)
                found.append(_boundary(score, rows.y[pilot], own, tau))
            b, h, level = np.array(found, np.float32).T[:, :, None]
        outputs = forward(weights.layers, z)
        density = 1 - np.tanh((outputs[-1][:, 0] - b) / h) ** 2
        weights.backward(z, outputs, w * (level - y) * density)
        weights.descend(_CRITERION_RATE * (1 - step / _CRITERION_STEPS))
