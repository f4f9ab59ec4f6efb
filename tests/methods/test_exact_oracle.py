"""Enumeration in exact integer arithmetic, which the step estimators' tests compare with."""

from itertools import combinations, permutations, product

import numpy as np
from hypothesis import strategies as st

from tdisc.core.sample import Sample


def rankings(x):
    """Scores for every open cell of directions, for integer rows in two or three columns.

    Each cell has a corner, where the direction is normal to as many differences of rows as
    there are columns less one. Leaving it along an edge, and then sideways, enters the cell.
    """
    p = x.shape[1]
    walls = np.vstack([np.eye(p, dtype=int), *(a - b for a, b in combinations(x, 2))])
    walls = walls[walls.any(axis=1)]
    walls = np.unique(walls // np.gcd.reduce(walls, axis=1, keepdims=True), axis=0)
    if p == 2:
        frames = [(np.array([-u[1], u[0]]), u) for u in walls]
    else:
        corners = ((np.cross(u, v), u) for u, v in permutations(walls, 2))
        frames = [(c, np.cross(c, u), u) for c, u in corners if c.any()]
    keys = np.array(frames) @ x.T
    base = 2 * np.abs(keys).max() + 1
    scores = [np.array(s) * base ** np.arange(p)[::-1] @ keys for s in product((1, -1), repeat=p)]
    scores = np.vstack(scores)
    return np.unique((scores[:, :, None] > scores[:, None, :]).sum(axis=2), axis=0)


def best_precision(x, y, w, tau):
    ranks = rankings(x)
    above = (ranks[:, None, :] > ranks[:, :, None]) @ w
    tied = (ranks[:, None, :] == ranks[:, :, None]) @ w
    quota = tau * w.sum()
    return (np.clip((quota - above) / tied, 0, 1) @ (w * y)).max() / quota


def best_score(x, y, w, alpha):
    ranks = rankings(x)
    selected = ranks[:, None, :] >= ranks[:, :, None]
    return max(0.0, (selected @ (w * (2 * y - 1 - (1 - 2 * alpha)))).max() / w.sum())


def draw_problem(seed, p, levels, weighted, n):
    """Integer rows, and a sample that holds them in awkward units."""
    rng = np.random.default_rng(seed)
    x = rng.integers(levels, size=(n, p))
    y = rng.permutation(np.arange(n) < rng.integers(n // 4, 3 * n // 4)).astype(float)
    w = rng.uniform(0.2, 3, n) if weighted else np.ones(n)
    return x, y, w, Sample.of(x * [0.1, 1e6, 3][:p] + [20, 0, -5][:p], y, w)


small_problems = st.builds(
    draw_problem,
    seed=st.integers(0, 10**6),
    p=st.sampled_from([2, 3]),
    levels=st.sampled_from([2, 3, 5, 15]),
    weighted=st.booleans(),
    n=st.integers(8, 12),
)


def test_enumeration_meets_every_order_that_random_directions_give():
    rng = np.random.default_rng(0)
    for p in (2, 3):
        x = rng.integers(4, size=(7, p))
        scores = rng.normal(size=(100_000, p)) @ x.T
        seen = np.unique((scores[:, :, None] > scores[:, None, :] + 1e-12).sum(axis=2), axis=0)
        assert np.array_equal(rankings(x), seen)
