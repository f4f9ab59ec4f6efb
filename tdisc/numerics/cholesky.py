"""Factors and inverses of Gram matrices.

They keep to numpy: scipy's LAPACK wakes a second pool of threads, which slows numpy's products.
"""

import numpy as np

from tdisc.numerics.arrays import Array

JITTER = 1e-13  # of the diagonal: under separation the information vanishes in some directions
_ROUNDING = 1e-14  # of a correlation
_BEYOND_DOUBT = 1e-4  # of a column's variance: rounding never leaves this much
_PANEL = 64  # columns; beyond this many, the work is done in matrix products


def independent_factor(correlation: Array, least: float) -> tuple[Array, Array]:
    """The columns of which earlier ones leave more than `least` unexplained, and their factor.

    Large slopes on earlier columns, as on a year and its square, magnify rounding in what is
    left. A column with no more than that is struck from `correlation`.
    """
    while True:
        factor = _skipping_factor(correlation, least)
        kept = np.flatnonzero(factor.diagonal())
        factor = factor if len(kept) == len(factor) else factor[np.ix_(kept, kept)]
        if factor.diagonal().min(initial=1) ** 2 > _BEYOND_DOUBT:
            return kept, factor
        inverse = invert_upper(factor.T.copy())
        spurious = kept[np.vecdot(inverse.T, inverse.T) * _ROUNDING > 1]
        if not len(spurious):
            return kept, factor
        correlation[spurious[0]] = correlation[:, spurious[0]] = 0


def _skipping_factor(correlation: Array, least: float) -> Array:
    """The lower factor, in which the columns that are explained stay zero."""
    try:
        factor = np.linalg.cholesky(correlation)
        if np.all(factor.diagonal() ** 2 > least):
            return factor
    except np.linalg.LinAlgError:
        pass
    factor = np.zeros_like(correlation)
    for start in range(0, len(factor), _PANEL):
        stop, done = start + _PANEL, factor[start:, :start]
        left = correlation[start:stop, start:] - done[:_PANEL] @ done.T
        panel = np.zeros_like(left)
        for j in range(len(left)):
            residual = left[j, j:] - panel[:j, j] @ panel[:j, j:]
            if residual[0] > least:
                panel[j, j:] = residual / np.sqrt(residual[0])
        factor[start:, start:stop] = panel.T
    return factor


def invert_upper(upper: Array) -> Array:
    """Overwrite an upper triangle with its inverse, by halves. Its zeros stay exact."""
    if len(upper) <= _PANEL:
        upper[:] = np.linalg.inv(upper)
    else:
        k = len(upper) // 2
        upper[:k, k:] = -(invert_upper(upper[:k, :k]) @ upper[:k, k:]) @ invert_upper(upper[k:, k:])
    return upper


def jittered_inverse(gram: Array, diagonal: Array) -> Array:
    """With the jitter in proportion to `diagonal`."""
    if diagonal.min(initial=0) < 0:
        raise np.linalg.LinAlgError("The Gram matrix is not positive definite.")
    scale = 1 / np.sqrt(diagonal + 1e-200)
    unit = gram * scale
    unit *= scale[:, None]
    unit.flat[:: len(unit) + 1] += JITTER
    half = invert_upper(np.linalg.cholesky(unit).T)
    half *= scale[:, None]
    return half @ half.T


def root(form: Array) -> Array:
    """R with R R' equal to a positive semidefinite matrix, whatever its rows' units."""
    scale = np.sqrt(np.abs(form.diagonal())) + 1e-100
    sizes, axes = np.linalg.eigh(form / scale / scale[:, None])
    kept = sizes > 1e-14 * sizes.max()
    return scale[:, None] * axes[:, kept] * np.sqrt(sizes[kept])
