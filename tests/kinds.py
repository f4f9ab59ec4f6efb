"""One frame, and a fit to it of every kind of outcome."""

from functools import cache

import numpy as np
import pandas as pd

import tdisc

KINDS = {
    "binary": ("y", {}),
    "probit": ("y", {"baseline": "probit"}),
    "amount": ("loss", {"outcome": "amount"}),
    "poisson": ("loss", {"outcome": "amount", "baseline": "poisson"}),
    "cost": ("y", {"cost": "hours"}),
    "experiment": ("spend", {"outcome": "amount", "treatment": "d", "propensity": 0.5}),
    "observational": ("visit", {"treatment": "d"}),
}


@cache
def outcomes(seed=0, n=1000):
    rng = np.random.default_rng(seed)
    df = pd.DataFrame(rng.normal(size=(n, 2)), columns=["x1", "x2"])
    df = df.assign(d=rng.integers(2, size=n), hours=rng.uniform(1, 3, n), month=np.arange(n) % 4)
    return df.assign(
        y=(df.x1 - df.x2 + rng.logistic(size=n) > 1.5).astype(int),
        loss=np.exp(5 + 0.5 * df.x1 + 0.5 * rng.normal(size=n)),
        spend=df.x2 + df.d * (1 + df.x1) + rng.normal(size=n),
        visit=(df.x2 + df.d * (1 + 2 * df.x1) + rng.logistic(size=n) > 1).astype(int),
    )


@cache
def fit_of(kind):
    outcome, options = KINDS[kind]
    return tdisc.fit(f"{outcome} ~ x1 + x2", outcomes(), tau=0.2, **options)


def prose(report):
    """The printed text on one line."""
    return " ".join(str(report).split())
