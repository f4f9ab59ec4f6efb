"""How often held-out intervals cover and verdicts err. Rewrites the tables in docs/verdicts.md.

python benchmarks/verdicts.py [table ...] [--share 0.2] [--method lda] [--print-only]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from pages import write_table
from verdict_designs import Study, clustered, costly, noise, resampled, simulation, treated

import tdisc

SAMPLES = 80
AMOUNT = {"outcome": "amount"}
EXPERIMENT = {"treatment": "w", "propensity": 0.5}


def by_cluster(name, clusters, n=1_200, groups="g", **settings):
    return Study(name, clustered, n, {"groups": groups}, {"clusters": clusters, **settings})


def real(name, n, **settings):
    label = name + ", logit true" * bool(settings)
    return Study(label, resampled, n, {}, {"name": name, **settings})


INTERVALS = [
    by_cluster("6 clusters", 6),
    by_cluster("12 uneven clusters", 12, uneven=True),
    by_cluster("50 clusters", 50),
    by_cluster("50 clusters, x between them", 50, between=1),
    by_cluster("40 by 12 clusters", 40, groups=["g", "t"], years=12),
    simulation("5 rows selected", "logit", 3, 0.2, 500, tau=0.01),
    Study("no signal", noise, 500),
    *(
        Study(name, resampled, 1_000, AMOUNT, {"name": name})
        for name in ("gifts", "medical spending")
    ),
    Study("amounts with costs", costly, 1_000, AMOUNT | {"cost": "cost"}),
]
CONTESTS = [
    simulation("logit", "logit", 2, 0.3, 1_000),
    real("hmda", 2_400, logit=True),
    real("credit_data", 2_000),
    real("charity", 4_000),
    simulation("example 1", "example 1", 2, 0.05, 6_000),
]
EFFECTS = [
    Study("constant", treated, 1_000, AMOUNT | EXPERIMENT),
    Study("constant, yes or no", treated, 1_000, EXPERIMENT, {"binary": True}),
    Study(
        "constant, confounded", treated, 2_000, AMOUNT | {"treatment": "w"}, {"confounded": True}
    ),
    Study("varying", treated, 2_000, AMOUNT | EXPERIMENT, {"varying": True}),
]
SHARES = [
    (Study("no signal, break even", noise, 1_000), 5, 1),
    (simulation("logit", "logit", 3, 0.2, 1_000), 3, 1),
]


def verdict(found):
    """1 for better than the baseline, -1 for worse, and 0 for no verdict."""
    return np.sign(found.difference) * (found.pvalue < 0.05)


def held_out(study, method, seed, again=False):
    frame = study.sample(seed)
    res = study.fit(frame, method)
    found, truth = res.cross_validate(), study.value(res)
    figures = found.frame.iloc[0].to_dict() | {"truth": truth, "verdict": verdict(found)}
    figures["true_gap"] = truth - study.value(res.baseline_rule)
    figures["average"] = found.overall_lower <= frame.truth.mean() <= found.overall_upper
    if again:
        figures["flip"] = verdict(study.fit(frame, method, 1).cross_validate()) != verdict(found)
    return figures


def share(events):
    return f"{100 * np.mean(events):.0f}" if len(events) else ""


def covers(runs, truth, prefix=""):
    inside = (runs[f"{prefix}lower"] <= truth) & (truth <= runs[f"{prefix}upper"])
    return share(inside[runs[f"{prefix}lower"].notna()])


def intervals(study, repeat):
    runs = repeat(held_out, study)
    return {
        "true value": f"{runs.truth.mean():.3g}",
        "mean estimate": f"{runs.value.mean():.3g}",
        "interval given": share(runs.lower.notna()),
        "covers method": covers(runs, runs.truth.mean()),
        "covers rule": covers(runs, runs.truth),
        "covers difference": covers(runs, runs.true_gap, "difference_"),
    }


def contests(study, repeat):
    runs = repeat(held_out, study, again=True)
    return {
        "true difference": f"{runs.true_gap.mean():+.4f}",
        "better": share(runs.verdict > 0),
        "worse": share(runs.verdict < 0),
        "seed changes it": share(runs.flip),
        "covers method": covers(runs, runs.truth.mean()),
        "covers difference": covers(runs, runs.true_gap, "difference_"),
    }


def effects(study, repeat):
    runs = repeat(held_out, study)
    return {
        "better than random": share((runs.excess > 0) & (runs.excess_pvalue < 0.05)),
        "worse": share((runs.excess < 0) & (runs.excess_pvalue < 0.05)),
        "covers method": covers(runs, runs.truth.mean()),
        "covers average effect": share(runs.average),
    }


def chosen_share(study, method, seed, prices):
    res = study.fit(study.sample(seed), method)
    best = res.best_tau(*prices)
    truth = study.net_gain(res, best.tau, *prices)
    return vars(best) | {"truth": truth, "peak": best.curve.gain.max()}


def shares(case, repeat):
    runs = repeat(chosen_share, case[0], prices=case[1:])
    means = {"true gain": runs.truth, "reported": runs.gain, "curve's peak": runs.peak}
    return {k: f"{v.mean():z.4f}" for k, v in means.items()} | {"covers": covers(runs, runs.truth)}


TABLES = {intervals: INTERVALS, contests: CONTESTS, effects: EFFECTS, shares: SHARES}


def quietly(task, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        return task(*arguments, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="by default all")
    parser.add_argument("--share", type=float, default=1.0, help="of the usual replications")
    parser.add_argument("--method", default="smoothed")
    parser.add_argument("--only", default="", help="the designs whose name holds this")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--print-only", action="store_true")
    args = parser.parse_args()
    count = round(SAMPLES * args.share)

    def repeat(task, study, **options):
        calls = (delayed(quietly)(task, study, args.method, k, **options) for k in range(count))
        return pd.DataFrame(Parallel(args.jobs)(calls))

    for table, cases in TABLES.items():
        rows = []
        for case in cases if table.__name__ in (args.tables or [table.__name__]) else ():
            study = case if isinstance(case, Study) else case[0]
            if args.only in study.name:
                row = {"design": study.name, "n": f"{study.n:,}", "samples": count}
                rows.append(row | table(case, repeat))
                print(rows[-1], flush=True)
        if rows and not (args.print_only or args.only):
            write_table("verdicts.md", table.__name__, rows)


if __name__ == "__main__":
    main()
