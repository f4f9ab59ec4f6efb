"""The speed benchmark's frames and its clock."""

import time

import numpy as np
import pandas as pd
from scipy.special import expit


def seconds(function, *arguments):
    """The median time of a call. A slow one runs once, as its own warm-up is negligible."""
    times = []
    while sum(times) < (0.5 if len(times) > 3 else 3) and len(times) < 200:
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:] or times))


def shown(duration):
    return f"{duration:.2f} s" if duration >= 0.9995 else f"{1000 * duration:.3g} ms"


def frame_of(n, p, kind="numeric", rate=0.1):
    """A formula with p design columns, and a frame from a logit with weights `w`, clusters `g`."""
    rng = np.random.default_rng([n, p])
    factors = p // 5 if kind == "categorical" else 0  # each takes four design columns
    columns, index = {}, np.zeros(n)
    for j in range(p - 3 * factors):
        if j < factors:
            codes = rng.choice(5, n, p=[0.4, 0.25, 0.2, 0.1, 0.05])
            columns[f"x{j}"], value = np.array(list("abcde"))[codes], rng.normal(size=5)[codes]
        else:
            value = rng.lognormal(size=n) / 2 if kind == "skewed" else rng.normal(size=n)
            columns[f"x{j}"] = value
        index += rng.normal() * value
    index = 1.2 * (index - index.mean()) / index.std()
    shifts = np.linspace(-8, 1, 91)
    shift = np.interp(rate, expit(index[:20_000, None] + shifts).mean(axis=0), shifts)
    frame = pd.DataFrame(columns)
    if kind == "missing":
        frame = frame.mask(rng.random(frame.shape) < 0.01)
    extra = {"w": rng.uniform(0.5, 2, n), "g": np.arange(n) // 20}
    y = (rng.random(n) < expit(index + shift)).astype(int)
    return "y ~ " + " + ".join(columns), pd.concat([frame, pd.DataFrame({"y": y, **extra})], axis=1)
