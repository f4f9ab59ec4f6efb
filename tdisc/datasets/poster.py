"""Simulators for the two models of Komori (2015). Both meet his assumptions (A) and (B)."""

import numpy as np
import pandas as pd

from tdisc.errors import check_choice, check_count
from tdisc.numerics.arrays import Array

# For each class: the components' shares, and their means as multiples of (1, 0.1, ..., 0.1).
_MIXTURE = (([0.5, 0.5], [0.0, -2.0]), ([0.1, 0.1, 0.8], [3.0, 4.0, -1.0]))
_SKEW = 3.0  # psi_y(t) = 2 Phi(3 t)
_SPREADS = (1.0, 2.0)  # the square roots of lambda_0 and lambda_1


def poster_mixture(n0: int = 50, n1: int = 50, p: int = 20, seed: int = 0) -> pd.DataFrame:
    """The normal mixtures of the poster's simulation study.

    With v = (1, 0.1, ..., 0.1) and identity covariances, the negatives have means 0 and -2v
    in equal shares, and the positives 3v, 4v and -v in shares 0.1, 0.1 and 0.8.

    Args:
        n0: The number of negatives.
        n1: The number of positives.
        p: The number of columns x1, ..., xp beside the outcome y.
        seed: The same seed gives the same frame.

    Returns:
        A frame of n0 + n1 rows, in random order.

    Examples:
        >>> import tdisc
        >>> tdisc.datasets.poster_mixture(30, 20, p=3).shape
        (50, 4)
    """
    rng = _generator(n0, n1, p, seed)
    classes = [
        np.outer(rng.choice(means, n, p=shares), _axis(p)) + rng.normal(size=(n, p))
        for n, (shares, means) in zip((n0, n1), _MIXTURE, strict=True)
    ]
    return _frame(classes, rng)


def poster_semiparametric(n0: int = 50, n1: int = 50, p: int = 20, seed: int = 0) -> pd.DataFrame:
    """A member of the poster's model (6)-(7), with skewed scores and unequal covariances.

    Class y has density psi(b'x) N(x; 0, Sigma_y), where psi(t) = 2 Phi(3t) and b is the unit
    vector along (1, 0.1, ..., 0.1). Sigma_0 is the identity. Sigma_1 b = 4b, and across b
    Sigma_1 is that of a series with autocorrelation 0.5.

    Args:
        n0: The number of negatives.
        n1: The number of positives.
        p: The number of columns x1, ..., xp beside the outcome y.
        seed: The same seed gives the same frame.

    Returns:
        A frame of n0 + n1 rows, in random order.

    Examples:
        >>> import tdisc
        >>> int(tdisc.datasets.poster_semiparametric(30, 20, p=3).y.sum())
        20
    """
    rng = _generator(n0, n1, p, seed)
    b, classes = _axis(p) / np.linalg.norm(_axis(p)), []
    for n, spread, correlation in zip((n0, n1), _SPREADS, (0.0, 0.5), strict=True):
        t = spread * rng.normal(size=n)
        t = np.where(rng.normal(size=n) < _SKEW * t, t, -t)
        series = correlation ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
        x = rng.normal(size=(n, p)) @ np.linalg.cholesky(series).T
        classes.append(x + np.outer(t - x @ b, b))
    return _frame(classes, rng)


def poster_beta(model: str = "mixture", p: int = 20) -> pd.Series:
    """A model's target beta_0, on the scale `normalize="pooled"`.

    Args:
        model: "mixture" or "semiparametric".
        p: The number of columns.

    Returns:
        The coefficients of x1, ..., xp.

    Examples:
        >>> import tdisc
        >>> tdisc.datasets.poster_beta("mixture", p=2).round(3).tolist()
        [0.395, 0.04]
    """
    check_choice("model", model, ("mixture", "semiparametric"))
    check_count("p", p)
    length = np.linalg.norm(_axis(p))
    if model == "mixture":
        variances = [1 + length**2 * np.cov(m, aweights=s, ddof=0) for s, m in _MIXTURE]
    else:
        variances = [s**2 * (1 - 2 / np.pi / (1 + (_SKEW * s) ** -2)) for s in _SPREADS]
    return pd.Series(_axis(p) / length / np.sqrt(sum(variances)), _names(p), name="beta_0")


def _axis(p: int) -> Array:
    return np.r_[1.0, np.full(p - 1, 0.1)]


def _names(p: int) -> list[str]:
    return [f"x{j + 1}" for j in range(p)]


def _generator(n0: int, n1: int, p: int, seed: int) -> np.random.Generator:
    for name, count in (("n0", n0), ("n1", n1), ("p", p)):
        check_count(name, count)
    check_count("seed", seed, least=0)
    return np.random.default_rng(seed)


def _frame(classes: list[Array], rng: np.random.Generator) -> pd.DataFrame:
    """The rows are shuffled, so that any slice of them is a sample too."""
    y = np.repeat([0, 1], [len(x) for x in classes])
    order = rng.permutation(len(y))
    frame = pd.DataFrame(np.vstack(classes)[order], columns=_names(classes[0].shape[1]))
    frame.insert(0, "y", y[order])
    return frame
