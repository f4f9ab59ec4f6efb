"""The contract of every score."""

from abc import ABC, abstractmethod

import numpy as np

from tdisc.numerics.arrays import Array

GRID = 2.0**30  # steps in a unit of the score


class Scorer(ABC):
    @abstractmethod
    def __call__(self, x: Array) -> Array:
        """One score per row. Equal rows get equal scores, in whatever batch they come."""


def steady(score: Array) -> Array:
    """Round a score of order 1, so that BLAS's last digits cannot split a tie."""
    return np.round(score * GRID) / GRID
