"""How often a column with no effect gets a star. Rewrites tables in docs/coverage.md.

python benchmarks/false_stars.py [--methods smoothed lda] [--share 0.2] [--print-only]
"""

from functools import partial

import numpy as np
import pandas as pd
from designs import Design
from intervals import arguments, quiet_fit
from joblib import Parallel, delayed
from pages import write_table
from scipy.special import expit

METHODS = ("smoothed", "gauc", "lda", "logit")
DRAWS = 500


def marked_clusters(marked, rng):
    """24 clusters of 50 to 150 rows, each with a shock of its own. `noise` marks a few."""
    g = np.repeat(np.arange(24), rng.integers(50, 151, 24))
    x = rng.normal(size=(len(g), 2))
    y = rng.random(len(g)) < expit(x @ [1, -0.5] - 1.5 + 0.7 * rng.normal(size=24)[g])
    return pd.DataFrame({"y": y, "x1": x[:, 0], "x2": x[:, 1], "noise": g < marked}), g


def beside_a_signal(column, rng):
    """2,000 rows, about 7% of them positive."""
    x = rng.normal(size=(2000, 2))
    y = rng.random(len(x)) < expit(x @ [1, -0.5] - 3)
    return pd.DataFrame({"y": y, "x1": x[:, 0], "x2": x[:, 1], "noise": column(rng, len(x))}), None


COLUMNS = {
    "marks 1 of 24 clusters": partial(marked_clusters, 1),
    "marks 3 of 24 clusters": partial(marked_clusters, 3),
    "marks 12 of 24 clusters": partial(marked_clusters, 12),
    "lognormal, sigma 1": partial(beside_a_signal, lambda rng, n: rng.lognormal(0, 1, n)),
    "lognormal, sigma 2": partial(beside_a_signal, lambda rng, n: rng.lognormal(0, 2, n)),
    "a dummy for 1% of rows": partial(beside_a_signal, lambda rng, n: rng.random(n) < 0.01),
}
PURE_NOISE = [
    (Design("logit", 2, 0.3), 300),
    (Design("logit", 10, 0.05), 1_000),
    (Design("skewed", 5, 0.02), 3_000),
    (Design("dummies", 8, 0.1), 1_000),
    (Design("weights", 5, 0.1), 1_000),
    (Design("clusters", 5, 0.3), 300),
]


def star_on_column(name, method, seed):
    frame, g = COLUMNS[name](np.random.default_rng(seed))
    options = {} if g is None else {"groups": "g"}
    res = quiet_fit("y ~ x1 + x2 + noise", frame.assign(g=g), method=method, **options)
    return res.pvalues["noise"] < 0.05


def stars_on_pure_noise(design, n, method, seed):
    """The outcome, with its weights and clusters, comes from another draw than the columns."""
    frame, options = design.draw(n, seed)
    columns = design.draw(n, 10**6 + seed)[0].filter(regex="^x")
    res = quiet_fit(design.formula, frame.assign(**columns), method=method, **options)
    return np.mean(res.pvalues < 0.05)


def main():
    args = arguments(__doc__, METHODS)

    def rates(task, share):
        seeds, found = range(round(DRAWS * args.share * share)), {}
        for method in args.methods:
            stars = Parallel(args.jobs)(delayed(task)(method, seed) for seed in seeds)
            found[method] = f"{100 * np.mean(stars):.1f}"
        print(task.args, found, flush=True)
        return found

    columns = [{"the column": name} | rates(partial(star_on_column, name), 1) for name in COLUMNS]
    noise = [
        {"design": design.kind, "n": f"{n:,}", "p": design.p}
        | rates(partial(stars_on_pure_noise, design, n), 0.4)
        for design, n in PURE_NOISE
    ]
    if not args.print_only:
        write_table("coverage.md", "false stars", columns)
        write_table("coverage.md", "pure noise", noise)


if __name__ == "__main__":
    main()
