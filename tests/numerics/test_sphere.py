"""The ascent on the sphere and the multistart, against eigenvectors."""

from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdisc.numerics.multistart import distinct, multistart
from tdisc.numerics.sphere import ascend, tangent_basis, unit


class Rayleigh(NamedTuple):
    """a'Ma / 2, whose maxima on the sphere are the top eigenvector and its negative."""

    direction: np.ndarray
    value: float
    ascent: np.ndarray
    curvature: np.ndarray
    rounding: float = 1e-14


def climb(matrix, start):
    def at(a):
        level = a @ matrix @ a
        return Rayleigh(a, level / 2, matrix @ a - level * a, level * np.eye(len(a)) - matrix)

    return ascend(at(start), lambda _, a: at(a), 1e-9, resolution=1e-4)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10**6), st.integers(1, 8))
def test_the_ascent_reaches_the_top_eigenvector(seed, p):
    rng = np.random.default_rng(seed)
    root, start = rng.normal(size=(p, p)), unit(rng.normal(size=p))
    top = climb(root + root.T, start)[2]
    assert abs(top @ np.linalg.eigh(root + root.T)[1][:, -1]) == pytest.approx(1, abs=1e-12)
    frame = np.column_stack([start, tangent_basis(start)])
    np.testing.assert_allclose(frame.T @ frame, np.eye(p), atol=1e-12)


def test_a_zero_row_still_gets_a_direction():
    assert unit(np.array([[0.0, 0], [3, 4]])).tolist() == [[1, 0], [0.6, 0.8]]


def test_the_multistart_keeps_each_maximum_once_and_skips_starts_near_one():
    starts, climbed = unit(np.random.default_rng(0).normal(size=(200, 3))), []

    def peak(start):
        climbed.append(start)
        return climb(np.diag([3.0, 2, 1]), start)[0]

    peaks = multistart(peak, starts, 0.5, 200)
    assert sorted(round(found.direction[0], 6) for found in peaks) == [-1, 1]
    assert len(climbed) < 15


def test_distinct_directions_come_best_first():
    directions = unit(np.array([[1, 0], [1, 0.1], [0, 1], [-1, 0]]))
    assert distinct(np.array([3, 4, 1, 2]), directions, 0.9, 5) == [1, 3, 2]
    assert distinct(np.array([3, 4, 1, 2]), directions, 0.9, 2) == [1, 3]
