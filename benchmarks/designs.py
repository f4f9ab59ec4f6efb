"""Simulated designs with known targets, for the coverage and calibration studies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri
from scipy.stats import qmc

from tdisc.core.sample import Sample
from tdisc.methods import make_method
from tdisc.methods.smoothing.criterion import ascend
from tdisc.methods.smoothing.rows import Problem, Rule
from tdisc.numerics.kernels import KERNELS

TAU = 0.1
CLUSTER_SIZE = 10

# Share, label, mean and variance of each component in the working paper's examples.
EXAMPLES = {
    "example 1": [(110, 1, -1, -1, 3), (90, 1, 9, 9, 3), (100, 1, 10, 4, 3), (5700, 0, 4, 4, 10)],
    "example 2": [(300, 1, 1, 7, 3), (5700, 0, 4, 2, 10)],
}


def normal_columns(z):
    """Neighbouring columns have correlation 0.3."""
    x = z.copy()
    for j in range(1, z.shape[1]):
        x[:, j] = 0.3 * x[:, j - 1] + np.sqrt(0.91) * z[:, j]
    return x


def skewed_columns(z):
    """Lognormal and normal columns by turns."""
    x = normal_columns(z)
    x[:, ::2] = np.exp(0.8 * x[:, ::2])
    return x


def dummy_columns(z):
    """Every second column is a dummy, with shares of 50%, 30% and 15% by turns."""
    x = normal_columns(z)
    x[:, 1::2] = x[:, 1::2] < ndtri(np.resize([0.5, 0.3, 0.15], z.shape[1] // 2))
    return x


COLUMNS: dict[str, Callable] = {"skewed": skewed_columns, "dummies": dummy_columns}


@dataclass(frozen=True)
class Design:
    """`kind` is an example, "logit", "heteroskedastic", "skewed", "dummies", "weights" or
    "clusters". All but the examples have an index with standard deviation 1.2."""

    kind: str
    p: int
    rate: float = 0.05

    def columns(self, z):
        """Columns from standard normals, of which there is one spare."""
        if self.kind not in EXAMPLES:
            return COLUMNS.get(self.kind, normal_columns)(z[:, : self.p])
        parts = np.array(EXAMPLES[self.kind], dtype=float)
        which = parts[np.searchsorted(np.cumsum(parts[:, 0]) / 6000, ndtr(z[:, -1]))]
        x = z[:, : self.p].copy()
        x[:, :2] = which[:, 2:4] + x[:, :2] * np.sqrt(which[:, 4:])
        return x

    def probability(self, x):
        if self.kind in EXAMPLES:
            mass = np.zeros((2, len(x)))
            for share, label, m1, m2, v in EXAMPLES[self.kind]:
                distance = (x[:, 0] - m1) ** 2 + (x[:, 1] - m2) ** 2
                mass[label] += share / v * np.exp(-distance / (2 * v))
            return mass[1] / mass.sum(axis=0)
        beta, intercept = _calibrated(self)
        return self.link(x, x @ beta + intercept)

    def link(self, x, index):
        return expit(index / np.exp(0.3 * x[:, 1]) if self.kind == "heteroskedastic" else index)

    def draw(self, n, seed):
        """A frame, and the arguments that `fit` needs for it."""
        rng = np.random.default_rng([seed, n, self.p])
        z, u = rng.normal(size=(n, self.p + 1)), rng.normal(size=n)
        extra, options = {}, {}
        if self.kind == "clusters":  # half of the variance of columns and errors is shared
            extra["g"], options["groups"] = np.arange(n) // CLUSTER_SIZE, "g"
            z = (z + rng.normal(size=z.shape)[extra["g"]]) / np.sqrt(2)
            u = (u + rng.normal(size=n)[extra["g"]]) / np.sqrt(2)
        if self.kind == "weights":  # a quarter to all of the rows are kept, by x1 and by y
            z, u = rng.normal(size=(5 * n, self.p + 1)), rng.normal(size=5 * n)
        x = self.columns(z)
        y = ndtr(u) < self.probability(x)
        if self.kind == "weights":
            chance = (1 + y) * (1 + (x[:, 0] > 0)) / 4
            kept = np.flatnonzero(rng.random(len(y)) < chance)[:n]
            x, y, extra["w"], options["weights"] = x[kept], y[kept], 1 / chance[kept], "w"
        columns = {f"x{j + 1}": x[:, j] for j in range(self.p)}
        return pd.DataFrame({"y": y.astype(int), **columns, **extra}), options

    @property
    def formula(self):
        return "y ~ " + " + ".join(f"x{j + 1}" for j in range(self.p))


def _grid(design):
    """Quasi-random rows, which stand for the population."""
    return design.columns(ndtri(qmc.Sobol(design.p + 1, rng=0).random_base2(19) + 2.0**-32))


@cache
def _calibrated(design):
    x = _grid(design)
    beta = np.resize([1.0, -0.6, 0.4, 0.0, 0.2], design.p) / (1 + np.arange(design.p) // 5)
    beta /= x.std(axis=0)
    beta *= 1.2 / (x @ beta).std()
    index = x @ beta
    return beta, brentq(lambda c: design.link(x, index + c).mean() - design.rate, -20, 20)


def population(design):
    """Each grid row twice, as a positive and a negative, weighted by their chances."""
    x = _grid(design)
    chance = np.clip(design.probability(x), 1e-12, 1 - 1e-12)
    return Sample.of(np.vstack([x, x]), np.repeat([1, 0], len(x)), np.r_[chance, 1 - chance])


def true_log_odds(design):
    """The coefficients, then the threshold, where the logit is the true model; otherwise None."""
    if design.kind in (*EXAMPLES, "heteroskedastic"):
        return None
    beta, intercept = _calibrated(design)
    return np.append(beta, np.quantile(_grid(design) @ beta, 1 - TAU) + intercept)


@cache
def best_half_space(design):
    """The unsmoothed optimum, with a score of standard deviation 1: coefficients, threshold."""
    sample = population(design)
    problem = Problem.whitened(sample, TAU)
    a = sample.tame_moments.direction(make_method("smoothed").fit(sample, TAU, 0).scorer.coef)
    rule, rows = Rule(a / np.linalg.norm(a), 1.3), problem.rows()
    for h in (0.2, 0.1):  # the fourth-order kernel leaves a bias of order h^4
        rule = ascend(rows, KERNELS["gaussian4"], h, rule, tolerance=1e-3)[0].rule
    coef = problem.basis @ rule.a
    return np.append(coef, np.quantile(_grid(design) @ coef, 1 - TAU))
