"""Coverage when a real set is resampled as if it were the population. Rewrites docs/coverage.md.

python benchmarks/real_coverage.py [--methods smoothed lda] [--share 0.2] [--print-only]
"""

import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from intervals import THRESHOLD, arguments, coverage, intervals, quiet_fit
from joblib import Parallel, delayed
from pages import write_table
from real_sets import AMOUNT_SETS, LONG_TAILED, REAL_SETS

METHODS = ("smoothed", "gauc", "lda", "logit", "qda", "amounts")
PEER = "statsmodels' HC0 logit"
DRAWS, MOST_ROWS = 200, 10_000


def textbook(res):
    sample = res.design.sample
    with warnings.catch_warnings(action="ignore"):
        peer = sm.Logit(sample.y, sm.add_constant(sample.x)).fit(disp=False, cov_type="HC0")
    rows = np.column_stack([peer.params, peer.conf_int()])
    return pd.DataFrame(np.roll(rows, -1, axis=0), [*res.params.index, THRESHOLD])


def resampled(frame, seed):
    rng = np.random.default_rng(seed)
    return frame.iloc[rng.integers(len(frame), size=min(len(frame), MOST_ROWS))]


def draw_amount(formula, frame, seed):
    res = quiet_fit(formula, resampled(frame, seed), outcome="amount")
    return intervals(res), intervals(res.baseline_rule)


def amounts(seeds, jobs):
    for name, load in AMOUNT_SETS.items():
        formula, frame = load()
        draws = Parallel(jobs)(delayed(draw_amount)(formula, frame, seed) for seed in seeds)
        own, ols = (coverage(list(found)) for found in zip(*draws, strict=True))
        yield {"set": name} | own | {"OLS mean": ols["mean"], "OLS worst": ols["worst"]}


def draw(formula, frame, positive, methods, seed):
    frame = resampled(frame, seed)
    fits = {m: quiet_fit(formula, frame, positive=positive, method=m) for m in methods}
    found = {method: intervals(res) for method, res in fits.items()}
    return found | ({PEER: textbook(fits["logit"])} if "logit" in fits else {})


def main():
    args = arguments(__doc__, METHODS)
    methods, seeds = [m for m in args.methods if m != "amounts"], range(round(DRAWS * args.share))
    tables = {method: [] for method in methods}
    for name, load in (REAL_SETS | LONG_TAILED).items():
        if name == "caravan85":  # most of its columns are too rare to have log odds in a resample
            continue
        formula, frame, positive = load()
        frame, task = frame.dropna(), delayed(draw)
        draws = Parallel(args.jobs)(task(formula, frame, positive, methods, s) for s in seeds)
        for method, rows in tables.items():
            rows.append({"set": name} | coverage([found[method] for found in draws]))
            if method == "logit":
                peer = coverage([found[PEER] for found in draws])
                rows[-1] |= {"HC0 mean": peer["mean"], "HC0 worst": peer["worst"]}
            print(method, *rows[-1].values(), sep="\t", flush=True)
    if "amounts" in args.methods:
        tables["amounts"] = list(amounts(seeds, args.jobs))
        print(*tables["amounts"], sep="\n")
    for method, rows in () if args.print_only else tables.items():
        write_table("coverage.md", f"real {method}", rows)


if __name__ == "__main__":
    main()
