"""Times every method and call beside its peer. Rewrites the tables of docs/speed.md.

    python benchmarks/speed.py [--parts targets calls] [--print-only]

Each time is the median of repeated runs on the wall clock, after one run to warm up.
"""

import argparse
import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import polars as pl
import statsmodels.formula.api as smf
from pages import write_table
from scipy.optimize import differential_evolution
from timing import frame_of, seconds, shown

import tdisc
from tdisc.population import EXAMPLE1

LINEAR = ("smoothed", "gauc", "lda", "logit")


def logit(formula, frame):
    return seconds(lambda: smf.logit(formula, frame).fit(disp=False).bse)


def fit(formula, frame, **options):
    """The time of a fit with its standard errors, where it has cheap ones."""

    def run():
        res = tdisc.fit(formula, frame, **options)
        return res.bse if res.cov_type in ("robust", "cluster") else res.threshold

    return seconds(run)


def against(case, ours, theirs, peer, target=None):
    row = {"case": case, "tdisc": shown(ours), "peer": peer, "peer's time": shown(theirs)}
    return row | {"ratio": f"{ours / theirs:.2f}"} | ({"target": f"{target:g}"} if target else {})


def summaries(formula, frame):
    """The times of a fit with its printed summary: ours, and the logit's."""
    fits = (lambda: tdisc.fit(formula, frame), lambda: smf.logit(formula, frame).fit(disp=False))
    return [seconds(lambda new=new: new().summary().as_text()) for new in fits]


def with_gains(frame):
    """The frame with a count `amount` and a randomised treatment `d`."""
    rng = np.random.default_rng(0)
    amount = rng.poisson(np.exp(0.3 * frame.x0 + frame.y))
    return frame.assign(amount=amount, d=rng.integers(2, size=len(frame)))


def targets():
    for n, p, limits in (
        (1_000_000, 20, {"smoothed": 0.5, "gauc": 1, "lda": 0.25, "summary": 1}),
        (6_000, 2, {"smoothed": 3, "gauc": 3, "lda": 0.5, "summary": 40}),
        (6_000, 20, {"gauc": 3, "lda": 0.5, "summary": 40}),
    ):
        formula, frame = frame_of(n, p) if p > 2 else ("y ~ x1 + x2", tdisc.datasets.example1(n))
        peer = logit(formula, frame)
        for job, limit in limits.items():
            if job == "summary":
                times, name = summaries(formula, frame), "logit's summary"
            else:
                times, name = (fit(formula, frame, method=job), peer), "logit"
            yield against(f"{job}, {n:,} x {p}", *times, name, limit)
        if n > 10_000:
            counts = "amount" + formula[1:], with_gains(frame)
            poisson = seconds(lambda counts=counts: smf.poisson(*counts).fit(disp=False).bse)
            ours = fit(*counts, outcome="amount")
            yield against(f"amounts, {n:,} x {p}", ours, poisson, "Poisson", 0.5)
            for u in ("approx", "upper", "optimal"):
                ours = fit(formula, frame, method="gauc", u=u)
                yield against(f"gauc {u}, {n:,} x {p}", ours, peer, "logit", 3)

    imports = ([sys.executable, "-c", f"import {name}"] for name in ("tdisc", "statsmodels.api"))
    times = [seconds(subprocess.check_call, command) for command in imports]
    yield against("import", *times, "statsmodels.api", 0.5)

    frame = tdisc.datasets.example1(noise_columns=8, rotate=True)
    ours = seconds(lambda: tdisc.fit("y ~ .", frame, cov_type="bootstrap").bse)
    yield against("999 replicates, 6,000 x 10", ours, fit("y ~ .", frame), "one fit", 100)

    from lightgbm import LGBMClassifier

    formula, frame = frame_of(50_000, 20)
    trees = seconds(LGBMClassifier(verbose=-1).fit, frame.filter(regex="^x"), frame.y)
    peer = 5 * (trees + logit(formula, frame))
    ours = fit(formula, frame, method="auto")
    yield against("auto, 50,000 x 20", ours, peer, "5 LightGBM + 5 logits", 1)


def evolve(frame):
    """Differential evolution on the unsmoothed precision, with standardised columns."""
    x, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()
    z, top = (x - x.mean(axis=0)) / x.std(axis=0), len(y) // 10

    def loss(a):
        return -y[np.argpartition(z @ a, -top)[-top:]].mean()

    return differential_evolution(loss, [(-1, 1)] * x.shape[1], polish=False, rng=0).x / x.std(
        axis=0
    )


def search():
    """Example 1 with rotated noise columns: means over five draws."""
    for n, noise, least in ((6_000, 0, 2), (6_000, 8, 5), (60_000, 8, 10)):
        mixture, figures = EXAMPLE1.with_noise(noise, rotate=bool(noise)), []
        for seed in range(5):
            frame = mixture.sample(n, seed)
            rules = tdisc.fit("y ~ .", frame).params.to_numpy(), evolve(frame)
            times = fit("y ~ .", frame), seconds(evolve, frame)
            figures.append([*times, *(mixture.precision(rule, 0.1) for rule in rules)])
        ours, theirs, precision, peer_precision = np.mean(figures, axis=0)
        yield {
            "case": f"{n:,} x {noise + 2}",
            "tdisc": shown(ours),
            "evolution": shown(theirs),
            "times as fast": f"{theirs / ours:.1f}",
            "target": least,
            "precision": f"{precision:.4f}",
            "evolution's": f"{peer_precision:.4f}",
        }


def frames():
    """Each linear method's time over the logit's, by the kind of frame."""
    cases = {
        "1,000 x 2": (1_000, 2, {}),
        "1,000 x 20": (1_000, 20, {}),
        "20,000 x 200": (20_000, 200, {}),
        "1,000,000 x 2": (1_000_000, 2, {}),
        **{
            f"200,000 x 20, {label}": (200_000, 20, options)
            for label, options in {
                "numeric": {},
                "mostly categorical": {"kind": "categorical"},
                "1% missing": {"kind": "missing"},
                "skewed": {"kind": "skewed"},
                "0.5% positives": {"rate": 0.005},
                "50% positives": {"rate": 0.5},
                "weights": {},
                "clusters": {},
                "polars": {},
            }.items()
        },
    }
    for case, (n, p, options) in cases.items():
        formula, frame = frame_of(n, p, **options)
        peer, label = logit(formula, frame), case.rpartition(" ")[2]
        extra = {"weights": {"weights": "w"}, "clusters": {"groups": "g"}}.get(label, {})
        data = pl.from_pandas(frame) if label == "polars" else frame
        ratios = {m: f"{fit(formula, data, method=m, **extra) / peer:.2f}" for m in LINEAR}
        yield {"frame": case, "logit's time": shown(peer), **ratios}


def scaling():
    for method in (*LINEAR, "qda", "smoothed_maxscore", "neural", "auto", "exact", "maxscore"):
        exact = method in ("exact", "maxscore")
        sizes = (1_000, 10_000, 100_000) + (() if exact else (1_000_000,))
        options = {"method": method} | ({"time_limit": 0} if exact else {})
        times = [fit(*frame_of(n, 10, rate=0.3), **options) for n in sizes]
        row = {"method": method} | {f"{n:,}": shown(t) for n, t in zip(sizes, times, strict=False)}
        yield row | {"worst step": f"{np.max(np.divide(times[1:], times[:-1])):.1f}"}


def calls():
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib.figure import Figure

    def drawn(plot, res):
        figure = Figure()
        plot(res, ax=figure.subplots())
        figure.draw_without_rendering()

    jobs = {
        "fit": lambda new: new(),
        "fit and `bse`": lambda new: new().bse,
        "fit and `summary(cv=None)`": lambda new: new().summary(cv=None).as_text(),
        "fit and `summary()`": lambda new: new().summary().as_text(),
        "fit and `select()`": lambda new: new().select(tau=0.05),
        "fit and `gains()`": lambda new: new().gains(),
        "two fits and `compare`": lambda new: tdisc.compare([new(), new(method="lda")]),
        "two fits and `table`": lambda new: tdisc.table([new(), new(method="lda")]).as_latex(),
        "fit and 199 replicates": lambda new: new(cov_type="bootstrap", replicates=199).bse,
        "fit and `path()`": lambda new: new().path(),
        "fit and `best_tau()`": lambda new: new().best_tau(benefit=5, unit_cost=1),
        "fit and `get_margeff()`": lambda new: new().get_margeff().summary(),
        "fit and `predict_proba()`": lambda new: new().predict_proba(),
        "fit and `reasons()`": lambda new: new().reasons(),
        "costs: fit and `summary()`": lambda new: new(cost="w").summary().as_text(),
        "treatment: fit and `bse`": lambda new: new(treatment="d").bse,
        "treatment: fit and `summary()`": lambda new: new(treatment="d").summary().as_text(),
        "fit and `plots.roc`": lambda new: drawn(tdisc.plots.roc, new()),
        "fit and `plots.coefficients`": lambda new: drawn(tdisc.plots.coefficients, new()),
    }
    data = {f"{n:,} x 10": frame_of(n, 10) for n in (6_000, 200_000)}
    data = {size: (formula, with_gains(frame)) for size, (formula, frame) in data.items()}
    yield {"call": "statsmodels' logit"} | {k: shown(logit(*pair)) for k, pair in data.items()}
    for name, job in jobs.items():
        yield {"call": name} | {
            size: shown(seconds(job, lambda pair=pair, **options: tdisc.fit(*pair, **options)))
            for size, pair in data.items()
        }


def memory():
    """At 10,000,000 x 20: the peak above the caller's frame, in design matrices."""
    n, p = 10_000_000, 20
    formula, frame = frame_of(n, p)
    tenth = frame[: n // 10].copy()
    for method in LINEAR:
        time = fit(formula, frame, method=method)
        tracemalloc.start()  # it slows allocation, so the timed run comes first
        fit(formula, frame, method=method)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {
            "method": method,
            "time": shown(time),
            "over a tenth of the rows": f"{time / fit(formula, tenth, method=method):.1f}",
            "peak memory": f"{peak / (8 * n * p):.2f}",
        }


PARTS = {part.__name__: part for part in (targets, search, frames, scaling, calls, memory)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=list(PARTS))
    parser.add_argument("--print-only", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers warn freely, and a timing needs no advice
    for name in args.parts:
        rows = []
        for row in PARTS[name]():
            print(*row.values(), sep="\t", flush=True)
            rows.append(row)
        if not args.print_only:
            write_table("speed.md", name, rows)


if __name__ == "__main__":
    main()
