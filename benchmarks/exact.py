"""The exact rule beside the smoothed one and differential evolution, in sample.

Run as `python benchmarks/exact.py`. The data are the working paper's Example 1, with noise
columns mixed in by a rotation. Times are processor seconds.
"""

import time

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from tabulate import tabulate

import tdisc
from tdisc.metrics import precision

TAU = 0.1


def draw(p, seed):
    frame, rng = tdisc.datasets.example1(seed=seed), np.random.default_rng([seed, p])
    x = np.column_stack([frame[["x1", "x2"]], 3 * rng.normal(size=(len(frame), p - 2))])
    x = x @ np.linalg.qr(rng.normal(size=(p, p)))[0]
    return pd.DataFrame(x).add_prefix("x").assign(y=frame["y"].to_numpy())


def evolved(frame):
    x, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()
    x, w = (x - x.mean(axis=0)) / x.std(axis=0), np.ones(len(y))
    bounds = [(-1, 1)] * x.shape[1]
    return -differential_evolution(
        lambda a: -precision(y, x @ a, TAU, w), bounds, polish=False, seed=0
    ).fun


def measure(frame):
    smoothed, peer = tdisc.fit("y ~ .", frame, tau=TAU).precision, evolved(frame)
    start = time.process_time()
    res = tdisc.fit("y ~ .", frame, tau=TAU, method="exact")
    seconds = time.process_time() - start
    behind = res.precision < max(smoothed, peer) - 1e-12
    return seconds, res.certified, res.precision, res.bound, smoothed, peer, behind


def main(draws=5):
    rows = [
        (p, *np.mean([measure(draw(p, seed)) for seed in range(draws)], axis=0))
        for p in (2, 3, 4, 10)
    ]
    headers = "columns", "seconds", "certified", "exact", "bound", "smoothed", "evolution", "behind"
    formats = ("", ".2f", ".0%", ".4f", ".4f", ".4f", ".4f", ".0%")
    print(tabulate(rows, headers, "github", floatfmt=formats))


if __name__ == "__main__":
    main()
