"""How often the tests reject, with and without cause. Rewrites tables in docs/coverage.md.

python benchmarks/calibration.py [--share 0.2] [--print-only]
"""

import argparse
import warnings

import numpy as np
from designs import TAU, Design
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
CONTESTS = [
    (Design("logit", 2, 0.3), 1_000),
    (Design("skewed", 5, 0.05), 6_000),
    (Design("dummies", 8, 0.1), 1_000),
    (Design("clusters", 5, 0.1), 2_000),
    (Design("example 1", 2), 6_000),
]


def stars_on_noise(design, n, method, seed):
    """The outcome, with its weights and clusters, comes from another draw than the columns."""
    frame, options = design.draw(n, seed)
    columns = design.draw(n, 10**6 + seed)[0].filter(regex="^x")
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        res = tdisc.fit(design.formula, frame.assign(**columns), method=method, **options)
        return (res.pvalues < 0.05).any()


def contest(design, n, seed):
    """Whether each rule is declared better, and whether the precision's interval covers."""
    frame, options = design.draw(n, seed)
    fits = [
        tdisc.fit(design.formula, frame, method=m, **options) for m in ("smoothed", "lda", "qda")
    ]
    found = tdisc.compare(fits).frame[:3]
    fresh = design.columns(np.random.default_rng(0).normal(size=(100_000, design.p + 1)))
    score = fits[0].estimate.scorer(fresh)
    truth = design.probability(fresh[score >= np.quantile(score, 1 - TAU)]).mean()
    covers = found.lower["smoothed"] <= truth <= found.upper["smoothed"]
    return np.append((found.difference > 0) & (found.pvalue < 0.05), covers)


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

    tables = {"noise": [], "contest": []}
    for design, n in NOISE:
        row = {"design": design.kind, "n": f"{n:,}", "p": design.p}
        for method in ("smoothed", "logit", "qda"):
            (row[method],) = rates(stars_on_noise, 400, design, n, method)
        tables["noise"].append(row)
        print(row, flush=True)
    for design, n in CONTESTS:
        names = ("smoothed wins", "lda wins", "qda wins", "precision covered")
        row = {"design": design.kind, "n": f"{n:,}", "p": design.p}
        tables["contest"].append(
            row | dict(zip(names, rates(contest, 300, design, n), strict=True))
        )
        print(tables["contest"][-1], flush=True)
    for name, rows in () if args.print_only else tables.items():
        write_table("coverage.md", name, rows)


if __name__ == "__main__":
    main()
