"""How often pure noise earns stars. Rewrites a table in docs/coverage.md.

python benchmarks/calibration.py [--share 0.2] [--print-only]
"""

import argparse
import warnings

import numpy as np
from designs import Design
from joblib import Parallel, delayed
from pages import write_table

import tdisc

NOISE = [
    (Design("logit", 2, 0.3), 300),
    (Design("logit", 10, 0.05), 1_000),
    (Design("skewed", 5, 0.02), 3_000),
    (Design("dummies", 8, 0.1), 1_000),
    (Design("weights", 5, 0.1), 1_000),
    (Design("clusters", 5, 0.3), 300),
]


def stars_on_noise(design, n, method, seed):
    """The outcome, with its weights and clusters, comes from another draw than the columns."""
    frame, options = design.draw(n, seed)
    columns = design.draw(n, 10**6 + seed)[0].filter(regex="^x")
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        res = tdisc.fit(design.formula, frame.assign(**columns), method=method, **options)
        return (res.pvalues < 0.05).any()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1.0, help="of the usual replications")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--print-only", action="store_true")
    args = parser.parse_args()

    def rates(task, count, *arguments):
        draws = range(round(count * args.share))
        outcomes = Parallel(args.jobs)(delayed(task)(*arguments, seed) for seed in draws)
        return [f"{rate:.1f}" for rate in np.atleast_1d(100 * np.mean(outcomes, axis=0))]

    tables = {"noise": []}
    for design, n in NOISE:
        row = {"design": design.kind, "n": f"{n:,}", "p": design.p}
        for method in ("smoothed", "logit", "qda"):
            (row[method],) = rates(stars_on_noise, 400, design, n, method)
        tables["noise"].append(row)
        print(row, flush=True)
    for name, rows in () if args.print_only else tables.items():
        write_table("coverage.md", name, rows)


if __name__ == "__main__":
    main()
