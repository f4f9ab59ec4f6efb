"""Small simulated frames that several test files share."""

import numpy as np
import pandas as pd
from scipy.special import expit

FORMULA = "y ~ x1 + x2 + x3"
BETA = np.array([1.0, -0.6, 0.3])


def logit_frame(n=1500, seed=0, strength=1.2):
    """A logit in three normal columns, with spare weights `w` and clusters `g`."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3))
    y = rng.random(n) < expit(strength * x @ BETA - 1.5)
    frame = pd.DataFrame(x, columns=["x1", "x2", "x3"])
    return frame.assign(y=y.astype(int), w=rng.integers(1, 4, n), g=np.arange(n) // 10)


def angle(a, b):
    """In degrees."""
    cosine = np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))
