"""Designs whose best rule the logit does not point to, for testing the global search."""

import numpy as np
import pandas as pd

from tdisc.population import NormalMixture

COLUMNS = 10
FORMULA = "y ~ " + " + ".join(f"x{j + 1}" for j in range(COLUMNS))


def draw(seed, n=6000):
    """A frame, and the precision of a rule relative to the best and second-best basins.

    Positives lie in one tight cluster and two or three decoys, in four of ten columns, which
    are then mixed and rescaled. The decoys sit together and nearer in, so they draw the logit.
    """
    rng = np.random.default_rng(seed)
    decoys = rng.integers(2, 4)
    means = np.zeros((decoys + 2, COLUMNS))
    means[1, 0] = rng.uniform(2.4, 3.0)
    for k in range(decoys):
        heading = np.array([-0.55, 0.6, 0, 0]) + np.r_[0, 0, 0.6 * _unit_circle(k / decoys)]
        means[2 + k, :4] = rng.uniform(1.5, 1.8) * heading / np.linalg.norm(heading)
    shares = np.r_[0.92, 0.031, np.full(decoys, 0.049 / decoys)]
    covs = np.array([1.0, 0.3, *[0.5] * decoys])[:, None, None] * np.eye(COLUMNS)
    mixture = NormalMixture(shares, means, covs, np.r_[0, np.ones(decoys + 1, dtype=int)])

    component = rng.choice(len(shares), n, p=shares)
    z = means[component] + rng.normal(size=(n, COLUMNS)) * np.sqrt(covs[component, 0, :1])
    mixing = (np.eye(COLUMNS) + 0.5 * rng.normal(size=(COLUMNS, COLUMNS))) * np.logspace(-3, 4, 10)
    frame = pd.DataFrame(z @ mixing, columns=[f"x{j + 1}" for j in range(COLUMNS)])
    return frame.assign(y=component > 0), mixture, mixing


def _unit_circle(turn):
    return np.array([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)])
