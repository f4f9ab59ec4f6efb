"""A frame with every kind of column that a saved rule or its SQL must read."""

import numpy as np
import pandas as pd
from scipy.special import expit

LEVELS = ["plain", "O'Neil", 'say "hi"', "Zoë", "a\\b; -- %s ?"]


def applicants(n=600, seed=0):
    rng = np.random.default_rng(seed)
    df = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "z": rng.uniform(-2, 2, n),
            "income": rng.lognormal(10, 0.5, n),
            "age": rng.integers(18, 80, n),
            "cents": rng.integers(1, 2 * 10**9, n),
            "g": rng.choice(LEVELS, n),
            "owner": rng.random(n) < 0.4,
            'it\'s "odd"': rng.normal(size=n),
            "debt": np.where(rng.random(n) < 0.2, np.nan, rng.exponential(size=n)),
            "since": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 1400, n), "D"),
            "hours": rng.uniform(1, 4, n),
            "mailed": rng.integers(0, 2, n),
        }
    )
    index = -1.5 + df.x + 2 * (df.z > 0.5) * (df.x > 0) - df.z**2 / 2 + df.owner + df.mailed * df.z
    return df.assign(y=(rng.random(n) < expit(index)) * 1, loss=index + rng.exponential(size=n))


def spoiled(df):
    """With missing values, an unseen level, and values that no term can take."""
    df = df.astype({"age": "Int64"}).reset_index(drop=True)
    for row, (column, value) in enumerate(
        [
            ("x", np.nan),
            ("g", None),
            ("g", "unseen"),
            ("age", None),
            ("income", -1.0),
            ("income", 0.0),
            ("z", np.inf),
            ("since", pd.NaT),
            ("g", " plain "),
            ("g", ""),
            ("z", 40.0),
            ("g", "Zoe\u0308"),
        ]
    ):
        df.loc[row, column] = value
    return df
