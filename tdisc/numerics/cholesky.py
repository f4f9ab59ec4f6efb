"""Factors and inverses of Gram matrices.

They keep to numpy: scipy's LAPACK wakes a second pool of threads, which slows numpy's products.
"""

import numpy as np

from tdisc.numerics.arrays import Array

JITTER = 1e-13  # of the diagonal: under separation the information vanishes in some directions
_PANEL = 64  # columns; beyond this many, the work is done in matrix products


def skipping_factor(correlation: Array, least: float) -> Array:
    """The lower factor. A column of which no more than `least` is left unexplained stays zero."""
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
