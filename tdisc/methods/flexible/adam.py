"""The parameters of several networks of one shape, their gradient, and Adam's steps."""

from itertools import pairwise

import numpy as np

from tdisc.core.scorers.network import Layer
from tdisc.numerics.arrays import Array

_MEAN_RATE, _SQUARE_RATE = 0.1, 0.01  # Adam's 1 - beta; a short run needs a short memory


class Weights:
    """All the networks' parameters as one vector, with views by layer, and Adam's state."""

    def __init__(
        self, count: int, widths: list[int], level: float, rng: np.random.Generator
    ) -> None:
        self.count, self.widths = count, widths
        size = self.count * sum((fan_in + 1) * units for fan_in, units in pairwise(widths))
        self.values, self.gradient, self.mean, self.square = np.zeros((4, size), np.float32)
        self.layers, self.slopes = self._views(self.values), self._views(self.gradient)
        self.steps = 0
        for weight, bias in self.layers:
            weight[:] = rng.normal(size=weight.shape) * 0.5 / np.sqrt(weight.shape[2])
            bias[:] = rng.normal(size=bias.shape) * 0.3
        self.layers[-1][1][:] = level

    def _views(self, vector: Array) -> list[Layer]:
        layers = []
        for fan_in, units in pairwise(self.widths):
            weight, bias, vector = np.split(
                vector, self.count * units * np.array([fan_in, fan_in + 1])
            )
            layers.append(
                (weight.reshape(self.count, units, fan_in), bias.reshape(self.count, units, 1))
            )
        return layers

    def backward(self, z: Array, outputs: list[Array], by_score: Array) -> None:
        """Set `gradient` from the loss's derivative in each network's score of each row."""
        delta = by_score[:, None]
        for i in range(len(self.layers) - 1, 0, -1):
            weight, below = self.layers[i][0], outputs[i - 1]
            np.matmul(delta, below.mT, out=self.slopes[i][0])
            delta.sum(axis=2, keepdims=True, out=self.slopes[i][1])
            delta = weight.mT * delta if weight.shape[1] == 1 else weight.mT @ delta
            delta *= 1 - below * below
        self.slopes[0][0].reshape(-1, z.shape[1])[:] = delta.reshape(-1, len(z)) @ z
        delta.sum(axis=2, keepdims=True, out=self.slopes[0][1])

    def descend(self, rate: float) -> None:
        self.steps += 1
        self.mean += _MEAN_RATE * (self.gradient - self.mean)
        self.square += _SQUARE_RATE * (self.gradient * self.gradient - self.square)
        rate *= (1 - (1 - _SQUARE_RATE) ** self.steps) ** 0.5 / (1 - (1 - _MEAN_RATE) ** self.steps)
        self.values -= rate * self.mean / (np.sqrt(self.square) + 1e-7)
