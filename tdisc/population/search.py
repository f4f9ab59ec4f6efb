"""The precision of half-spaces under a normal mixture, and its maxima over directions."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array

_RANDOM_STARTS = 200
_MOST_POLISHED = 20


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
    found: list[tuple[float, Array]] = []
    for start in _distinct(_climb(white, _starts(white), tau))[:_MOST_POLISHED]:
        found.append(_polish(white, start, tau))
    found.sort(key=lambda peak: -peak[0])
    return [basis @ a for a in _distinct(np.array([a for _, a in found]))]


def _unit(a: Array) -> Array:
    return a / np.linalg.norm(a, axis=-1, keepdims=True)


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
    stacked = _unit(stacked[np.linalg.norm(stacked, axis=1) > 1e-12])
    return np.vstack([stacked, -stacked])


def _climb(parts: Components, a: Array, tau: float) -> Array:
    """Steepest ascent on the sphere from all starts at once. Returns the ends, best first."""
    _, value, gradient = profile(parts, a, tau)
    step = np.full((len(a), 1), 0.2)
    for _ in range(40):
        length = np.linalg.norm(gradient, axis=1, keepdims=True)
        trial = _unit(a + step * gradient / np.maximum(length, 1e-100))
        _, new_value, new_gradient = profile(parts, trial, tau)
        up = new_value > value
        a[up], value[up], gradient[up] = trial[up], new_value[up], new_gradient[up]
        step = np.minimum(step * np.where(up, 1.3, 0.4)[:, None], 0.5)
    return a[np.argsort(-value)]


def _polish(parts: Components, start: Array, tau: float) -> tuple[float, Array]:
    from scipy.optimize import minimize

    def loss(a: Array) -> tuple[float, Array]:
        _, value, gradient = profile(parts, a[None], tau)
        return -value[0], -gradient[0]

    options = {"ftol": 1e-15, "gtol": 1e-10}
    result = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    return -result.fun, _unit(result.x)


def _distinct(directions: Array) -> list[Array]:
    """The first of each bunch of directions that lie within about two degrees."""
    kept: list[Array] = []
    while len(directions):
        kept.append(directions[0])
        directions = directions[directions @ directions[0] < 0.9994]
    return kept
