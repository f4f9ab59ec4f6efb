"""The precision of half-spaces under a normal mixture, and its maxima over directions."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array
from tdisc.numerics.multistart import multistart
from tdisc.numerics.sphere import ascend, unit

_RANDOM_STARTS = 200
_ANGLES = np.geomspace(0.3, 0.003, 40)  # the steps that all starts take together, in radians
_MOST_POLISHED = 20
_SAME = 0.9994  # the cosine of two degrees
_TOLERANCE = 1e-9  # radians


class Components(NamedTuple):
    shares: Array
    means: Array
    covs: Array
    labels: Array

    @classmethod
    def checked(cls, shares: Any, means: Any, covs: Any, labels: Any) -> "Components":
        try:
            shares, labels = np.array(shares, dtype=float), np.array(labels, dtype=float)
            means = np.array([np.atleast_1d(mean) for mean in means], dtype=float)
            count, p = means.shape
            covs = np.array([c if np.ndim(c) == 2 else np.eye(p) * c for c in covs], dtype=float)
            if (shares.shape, labels.shape, covs.shape) != ((count,), (count,), (count, p, p)):
                raise ValueError("their lengths differ")
        except (TypeError, ValueError) as error:
            raise TdiscError(
                f"Give one share, mean, covariance and label for each component ({error})."
            ) from error
        if not (np.all(shares > 0) and all(np.isfinite(x).all() for x in (shares, means, covs))):
            raise TdiscError("Shares must be positive, and shares, means and covariances finite.")
        if set(labels) != {0, 1}:
            raise TdiscError("Each label must be 0 or 1, and both classes must have a component.")
        if not all(map(_is_covariance, covs)):
            raise TdiscError("Each covariance must be symmetric and positive definite.")
        parts = cls(shares / shares.sum(), means, covs, labels.astype(int))
        for array in parts:
            array.flags.writeable = False
        return parts


def _is_covariance(matrix: Array) -> bool:
    if not np.all(np.diag(matrix) > 0):
        return False
    sd = np.sqrt(np.diag(matrix))
    correlation = matrix / sd / sd[:, None]
    return np.allclose(correlation, correlation.T) and np.linalg.eigvalsh(correlation)[0] > 1e-14


def profile(parts: Components, a: Array, tau: float) -> tuple[Array, Array, Array]:
    """For each row of `a`: the threshold that leaves tau above it, the precision and its gradient.

    With z_k = (a'm_k - b) / s_k and lambda the rate of positives on the boundary, the gradient
    is sum_k share_k (y_k - lambda) phi(z_k) (m_k - z_k S_k a / s_k) / (s_k tau).
    """
    shares, means, covs, labels = parts
    pulled = a @ covs
    center, spread = means @ a.T, np.sqrt(np.sum(pulled * a, axis=2))
    quantiles = center - spread * ndtri(tau)  # the mixture's lies among its components'
    low, high = quantiles.min(axis=0), quantiles.max(axis=0)
    for _ in range(55):
        b = (low + high) / 2
        too_many = shares @ ndtr((center - b) / spread) > tau
        low, high = np.where(too_many, b, low), np.where(too_many, high, b)
    z = (center - b) / spread
    density = shares[:, None] * np.exp(-np.minimum(z**2 / 2, 600)) / spread / np.sqrt(2 * np.pi)
    pull = density * (labels[:, None] - labels @ density / density.sum(axis=0)) / tau
    gradient = pull.T @ means - np.einsum("km,kmp->mp", pull * z / spread, pulled)
    return b, (shares * labels) @ ndtr(z) / tau, gradient


def local_maxima(parts: Components, tau: float) -> list[Array]:
    """Directions of the distinct maxima that many starts lead to, best first."""
    centered = parts.means - parts.shares @ parts.means
    total = np.tensordot(parts.shares, parts.covs, 1) + (centered.T * parts.shares) @ centered
    basis = np.linalg.inv(np.linalg.cholesky(total)).T
    white = parts._replace(means=centered @ basis, covs=basis.T @ parts.covs @ basis)
    a = _starts(white)
    for angle in _ANGLES:
        _, value, gradient = profile(white, a, tau)
        a = unit(a + angle * unit(gradient))

    def at(direction: Array) -> _Precision:
        return _Precision.at(white, direction, tau)

    def polish(start: Array) -> _Precision:
        return ascend(at(start), lambda _, a: at(a), _TOLERANCE, resolution=_ANGLES[-1])[0]

    peaks = multistart(polish, a[np.argsort(-value)], _SAME, _MOST_POLISHED)
    return [basis @ peak.direction for peak in peaks]


class _Precision(NamedTuple):
    """The precision does not depend on the direction's length, so its gradient is a tangent."""

    direction: Array
    value: float
    ascent: Array
    curvature: Array
    rounding: float = 1e-13

    @classmethod
    def at(cls, parts: Components, a: Array, tau: float) -> "_Precision":
        nudge = 1e-6  # the curvature is a difference of gradients
        _, value, gradient = profile(parts, np.vstack([a, a + nudge * np.eye(len(a))]), tau)
        change = (gradient[0] - gradient[1:]) / nudge
        return cls(a, value[0], gradient[0], (change + change.T) / 2)


def _starts(parts: Components) -> Array:
    """Directions in which a positive component stands out by its mean or by its spread."""
    _, means, covs, labels = parts
    rng = np.random.default_rng(0)
    starts = [
        rng.standard_normal((_RANDOM_STARTS, means.shape[1])),
        rng.standard_normal((_RANDOM_STARTS, len(means))) @ means,
        means,
    ]
    for k in np.flatnonzero(labels):
        starts.append(np.linalg.eigh(covs[k])[1].T[[0, -1]])
        for j in np.flatnonzero(1 - labels):
            starts += [
                np.linalg.solve(c, means[k] - means[j]) for c in (covs[j], covs[j] + covs[k])
            ]
    stacked = np.vstack(starts)
    stacked = unit(stacked[np.linalg.norm(stacked, axis=1) > 1e-12])
    return np.vstack([stacked, -stacked])
