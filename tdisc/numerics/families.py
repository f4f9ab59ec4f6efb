"""The likelihoods of generalized linear models, as functions of each row's index."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from tdisc.numerics.arrays import Array

_LARGEST_LOG = 80.0  # beyond it exp overflows in single precision, or is slow and denormal
_LARGEST_NORMAL = 15.0  # the normal tail beyond it is smaller still


def expit(index: Array) -> Array:
    """Several times as fast as scipy's."""
    return 1 / (1 + np.exp(np.clip(-index, -_LARGEST_LOG, _LARGEST_LOG)))


class Family(ABC):
    """`binary` says that the outcome is a chance, whose variance its mean decides."""

    binary = False

    @abstractmethod
    def link(self, mean: float) -> float: ...

    @abstractmethod
    def mean(self, index: Array) -> Array: ...

    @abstractmethod
    def mean_derivatives(self, index: Array) -> tuple[Array, Array]:
        """The mean's first two derivatives in the index."""

    @abstractmethod
    def loss(self, y: Array, index: Array) -> Array:
        """Minus the log likelihood, up to a constant."""

    @abstractmethod
    def derivatives(self, y: Array, index: Array) -> tuple[Array, Array]:
        """The log likelihood's slope in the index, and minus its second derivative."""

    def lever(self, index: Array) -> Array | float:
        """The derivative of that slope in y. It is 1 for a canonical link."""
        return 1.0


class Logistic(Family):
    binary = True

    def link(self, mean: float) -> float:
        mean = min(max(mean, 1e-9), 1 - 1e-9)
        return float(np.log(mean / (1 - mean)))

    def mean(self, index: Array) -> Array:
        return expit(index)

    def mean_derivatives(self, index: Array) -> tuple[Array, Array]:
        mean = expit(index)
        return mean * (1 - mean), mean * (1 - mean) * (1 - 2 * mean)

    def loss(self, y: Array, index: Array) -> Array:
        odds = np.exp(-np.minimum(np.abs(index), _LARGEST_LOG))
        return np.log1p(odds) + (np.maximum(index, 0) - y * index)

    def derivatives(self, y: Array, index: Array) -> tuple[Array, Array]:
        # Neither chance is taken from 1, which would lose the digits that separation needs.
        odds = np.exp(np.clip(index, -_LARGEST_LOG, _LARGEST_LOG))
        failure = 1 / (1 + odds)
        success = odds * failure
        return y * failure - (1 - y) * success, success * failure


class Probit(Family):
    """For an outcome that is exactly 0 or 1."""

    binary = True

    def link(self, mean: float) -> float:
        return float(ndtri(min(max(mean, 1e-9), 1 - 1e-9)))

    def mean(self, index: Array) -> Array:
        return ndtr(index)

    def mean_derivatives(self, index: Array) -> tuple[Array, Array]:
        density = np.exp(-0.5 * index * index) / np.sqrt(2 * np.pi)
        return density, -index * density

    def loss(self, y: Array, index: Array) -> Array:
        return -log_ndtr((2 * y - 1) * index)

    def derivatives(self, y: Array, index: Array) -> tuple[Array, Array]:
        margin = np.clip((2 * y - 1) * index, -1e4, _LARGEST_NORMAL)
        ratio = _mills(margin)
        return (2 * y - 1) * ratio, ratio * (ratio + margin)

    def lever(self, index: Array) -> Array:
        return _mills(index) + _mills(-index)


def _mills(index: Array) -> Array:
    index = np.clip(index, -1e4, _LARGEST_NORMAL)
    return np.exp(-0.5 * index * index - log_ndtr(index)) / np.sqrt(2 * np.pi)


class Poisson(Family):
    """As a pseudo-likelihood, it suits any outcome that is not negative."""

    def link(self, mean: float) -> float:
        return float(np.log(max(mean, 1e-30)))

    def mean(self, index: Array) -> Array:
        return np.exp(np.clip(index, -3 * _LARGEST_LOG, 3 * _LARGEST_LOG))

    def mean_derivatives(self, index: Array) -> tuple[Array, Array]:
        return self.mean(index), self.mean(index)

    def loss(self, y: Array, index: Array) -> Array:
        return self.mean(index) - y * index

    def derivatives(self, y: Array, index: Array) -> tuple[Array, Array]:
        mean = self.mean(index)
        return y - mean, mean


class Gaussian(Family):
    """Least squares."""

    def link(self, mean: float) -> float:
        return mean

    def mean(self, index: Array) -> Array:
        return index

    def mean_derivatives(self, index: Array) -> tuple[Array, Array]:
        return np.ones_like(index), np.zeros_like(index)

    def loss(self, y: Array, index: Array) -> Array:
        return (y - index) ** 2 / 2

    def derivatives(self, y: Array, index: Array) -> tuple[Array, Array]:
        return y - index, np.ones_like(index)


LOGISTIC, PROBIT, POISSON, GAUSSIAN = Logistic(), Probit(), Poisson(), Gaussian()
