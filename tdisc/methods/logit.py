"""The logit, by Newton's method. It agrees with statsmodels and survives separation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.methods.base import Estimate, Influence, Method
from tdisc.numerics.arrays import Array, blocks
from tdisc.numerics.moments import Moments

_MAX_STEPS = 35
_TOLERANCE = 1e-5  # a step, in whitened units
_WARM_START_ROWS = 60_000
_SEPARATED = "The logit has no finite estimate: some rows' outcomes are predicted perfectly."


def expit(index: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-index, 80)))


def _derivatives(
    x: Array, y: Array, w: Array, center: Array, theta: Array
) -> tuple[float, Array, Array]:
    """Log likelihood, gradient and information in (intercept, slopes), in one pass."""
    value, gradient, information = 0.0, np.zeros(len(theta)), np.zeros((len(theta), len(theta)))
    for block in blocks(*x.shape):
        rows = np.empty((len(theta), len(y[block])))
        rows[0] = 1
        np.subtract(x[block].T, center[:, None], out=rows[1:])
        index = theta @ rows
        odds = np.exp(-np.minimum(np.abs(index), 80))
        likelier = 1 / (1 + odds)
        fitted = np.where(index > 0, likelier, odds * likelier)
        value += w[block] @ (y[block] * index - np.maximum(index, 0) + np.log(likelier))
        gradient += rows @ (w[block] * (y[block] - fitted))
        rows *= np.sqrt(w[block] * odds) * likelier
        information += rows @ rows.T
    return value, gradient, information


def _lift(moments: Moments) -> Array:
    """The map from (intercept, whitened slopes) to (intercept, slopes)."""
    lift = np.zeros(np.add(moments.basis.shape, 1))
    lift[0, 0], lift[1:, 1:] = 1, moments.basis
    return lift


def _maximize_likelihood(
    x: Array, y: Array, w: Array, moments: Moments, start: Array | None
) -> tuple[Array, Array, Array]:
    """Fit a weighted logit of y on x - moments.mean.

    Returns (intercept, slopes), their inverse information, and the last step if the steps
    did not settle, else zeros.
    """
    lift = _lift(moments)
    theta = np.zeros(len(lift)) if start is None else start
    if start is None:
        rate = np.clip(np.average(y, weights=w), 1e-9, 1 - 1e-9)
        theta[0] = np.log(rate / (1 - rate))
    best, step, inverse = -np.inf, np.zeros(len(lift)), np.zeros((len(lift), len(lift)))
    gain = 0.0
    for _ in range(_MAX_STEPS):
        value, gradient, information = _derivatives(x, y, w, moments.mean, theta)
        if value < best - 1e-10 * abs(best):
            step = step / 2
            theta = theta - step
            continue
        best = value
        curvature = lift.T @ information @ lift
        # Under separation the curvature vanishes in some directions.
        curvature[np.diag_indices_from(curvature)] *= 1 + 1e-13
        solver = np.linalg.inv(curvature + 1e-13 * np.eye(len(curvature)))
        whitened_step = solver @ (lift.T @ gradient)
        step, inverse = lift @ whitened_step, lift @ solver @ lift.T
        theta = theta + step
        # A wild row makes the steps tiny far from the maximum, but there the gain falls slowly.
        previous, gain = gain, float(whitened_step @ curvature @ whitened_step)
        if np.abs(whitened_step).max() < _TOLERANCE and gain < 0.1 * previous + 1e-14:
            return theta, inverse, np.zeros(len(theta))
    return theta, inverse, step


@dataclass(frozen=True, eq=False, kw_only=True)
class LogitEstimate(Estimate):
    scorer: Linear
    intercept: float
    inverse_information: Array
    diverging: Array  # which coefficients grow without bound

    def influence(self, sample: Sample, cov_type: str) -> Influence:
        center = sample.tame_moments.mean
        offset = self.intercept + center @ self.scorer.coef

        def scores(rows: slice) -> Array:
            centered = sample.x[rows] - center
            fitted = expit(offset + centered @ self.scorer.coef)
            residual = sample.w[rows] * (sample.y[rows] - fitted)
            return np.vstack([residual, centered.T * residual]).T

        return Influence(scores, self.inverse_information[1:], fieller=True)

    def remarks(self, sample: Sample, columns: Sequence[str]) -> tuple[str, ...]:
        names = [name for name, flag in zip(columns, self.diverging, strict=True) if flag]
        if not names:
            return ()
        shown = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
        return (f"The logit's coefficients grow without bound for {shown} (separation).",)


@dataclass(frozen=True)
class Logit(Method):
    """The baseline: rank the rows by a logit's fitted probability."""

    name = "logit"
    title = "Logit"

    def fit(self, sample: Sample, tau: float, seed: int) -> LogitEstimate:
        if sample.n <= _WARM_START_ROWS:
            return self._solve(sample, None)
        pilot = self._solve(sample.take(np.arange(0, sample.n, 16)), None)
        return self.refit(sample, tau, seed, pilot)

    def refit(self, sample: Sample, tau: float, seed: int, start: Estimate) -> LogitEstimate:
        assert isinstance(start, LogitEstimate)
        if start.converged:
            coef = start.scorer.coef
            moments = sample.tame_moments
            slopes = moments.basis @ moments.direction(coef)
            warm = self._solve(sample, np.r_[start.intercept + moments.mean @ coef, slopes])
            if warm.converged:
                return warm
        return self._solve(sample, None)

    def _solve(self, sample: Sample, start: Array | None) -> LogitEstimate:
        moments = sample.tame_moments
        theta, inverse, step = _maximize_likelihood(sample.x, sample.y, sample.w, moments, start)
        drift = np.abs(step[1:]) * moments.sd
        return LogitEstimate(
            scorer=Linear(theta[1:]),
            converged=not step.any(),
            doubt=_SEPARATED if step.any() else None,
            intercept=float(theta[0] - moments.mean @ theta[1:]),
            inverse_information=inverse,
            diverging=drift > 0.01 * drift.max(),
        )
