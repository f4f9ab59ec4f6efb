"""How often default 95% intervals cover. Rewrites each method's table in docs/coverage.md.

python benchmarks/interval_coverage.py [--methods smoothed lda] [--share 0.2] [--print-only]
"""

import argparse
import warnings

import numpy as np
from designs import TAU, Design, target
from joblib import Parallel, delayed
from pages import write_table

import tdisc

CELLS = [
    (Design("example 1", 2), (1_000, 6_000, 50_000)),
    (Design("example 1", 10), (6_000,)),
    (Design("example 2", 2), (1_000, 6_000, 50_000)),
    (Design("logit", 6, 0.3), (1_000, 6_000)),
    (Design("logit", 10, 0.05), (1_000,)),
    (Design("logit", 20, 0.05), (6_000,)),
    (Design("logit", 5, 0.02), (6_000, 50_000)),
    (Design("logit", 2, 0.5), (1_000,)),
    (Design("logit", 20, 0.5), (1_000,)),
    (Design("heteroskedastic", 2, 0.3), (1_000,)),
    (Design("heteroskedastic", 5, 0.05), (6_000, 50_000)),
    (Design("heteroskedastic", 10, 0.5), (6_000,)),
    (Design("skewed", 5, 0.05), (1_000, 6_000, 50_000)),
    (Design("dummies", 8, 0.05), (1_000, 6_000)),
    (Design("weights", 5, 0.05), (1_000, 6_000)),
    (Design("clusters", 5, 0.1), (1_000, 6_000)),
]
# Subsampling refits each sample many times, and Manski's rule needs a boundary inside the data.
EXACT_CELLS = [
    (Design("example 1", 2), (6_000,)),
    (Design("example 2", 2), (1_000,)),
    (Design("logit", 3, 0.3), (1_000,)),
    (Design("heteroskedastic", 2, 0.3), (1_000,)),
]
MEDIAN_CELLS = [
    (Design("logit", 2, 0.5), (1_000,)),
    (Design("logit", 6, 0.3), (1_000, 6_000)),
    (Design("heteroskedastic", 2, 0.3), (1_000, 50_000)),
    (Design("heteroskedastic", 10, 0.5), (6_000,)),
    (Design("skewed", 5, 0.3), (6_000,)),
    (Design("dummies", 8, 0.3), (6_000,)),
    (Design("clusters", 5, 0.3), (6_000,)),
]
QUICK = {"time_limit": 0, "replicates": 50}
# A method's cells, its replications (40% of them at 50,000 rows), and its options.
STUDIES = {
    **dict.fromkeys(("smoothed", "logit", "lda"), (CELLS, 1000, {})),
    **dict.fromkeys(("gauc", "qda"), (CELLS, 500, {})),
    "smoothed_maxscore": (MEDIAN_CELLS, 300, {"alpha": 0.5}),
    "exact": (EXACT_CELLS, 150, QUICK),
    "maxscore": ([MEDIAN_CELLS[0], (MEDIAN_CELLS[3][0], (1_000,))], 150, {"alpha": 0.5, **QUICK}),
}


def covered(design, n, method, options, truth, seed):
    """Whether each coefficient's interval, then the threshold's, holds its target.

    The last entry says whether the fit printed finite intervals. Withheld ones count as misses.
    """
    frame, arguments = design.draw(n, seed)
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        res = tdisc.fit(design.formula, frame, tau=TAU, method=method, **arguments, **options)
        limits = np.vstack([res.conf_int(), res.threshold_conf_int()])
    return np.append((limits[:, 0] <= truth) & (truth <= limits[:, 1]), np.isfinite(limits).all())


def study(method, share, jobs):
    cells, replications, options = STUDIES[method]
    for design, sizes in cells:
        truth = target(design, method, options.get("alpha"))
        for n in sizes:
            count = round(share * replications * (0.4 if n > 10_000 else 1))
            tasks = (delayed(covered)(design, n, method, options, truth, s) for s in range(count))
            *coefficients, threshold, finite = 100 * np.mean(Parallel(jobs)(tasks), axis=0)
            positives = (
                design.draw(n, 0)[0].y.sum() if design.kind == "weights" else n * design.rate
            )
            row = {
                "design": design.kind,
                "n": f"{n:,}",
                "p": design.p,
                "positives": f"{positives:,.0f}",
                "draws": count,
                "mean": f"{np.mean(coefficients):.1f}",
                "worst": f"{min(coefficients):.1f}",
                "highest": f"{max(coefficients):.1f}",
                "threshold": f"{threshold:.1f}",
                "not finite": f"{100 - finite:.1f}",
            }
            print(method, *row.values(), sep="\t", flush=True)
            yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=list(STUDIES), choices=list(STUDIES))
    parser.add_argument("--share", type=float, default=1.0, help="of the usual replications")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--print-only", action="store_true")
    args = parser.parse_args()
    for method in args.methods:
        rows = list(study(method, args.share, args.jobs))
        if not args.print_only:
            write_table("coverage.md", method, rows)


if __name__ == "__main__":
    main()
