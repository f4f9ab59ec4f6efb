"""Times fits with many dummies beside glum. Rewrites the last tables of docs/speed.md.

    python benchmarks/fixed_effects.py [--parts targets cases memory] [--print-only]

Each time is the median processor time of repeated runs, which alternate with the peer's.
"""

import argparse
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
from pages import write_table
from scipy.special import expit
from tabulate import tabulate
from timing import shown

import tdisc

NUMBERS = [f"x{j}" for j in range(5)]
FORMULA = f"y ~ {' + '.join(NUMBERS)} + firm + region"
ABSORBED = f"y ~ {' + '.join(NUMBERS)} | firm + region"


def panel(n=200_000, firms=301, regions=51, uneven=False):
    """Rows from a logit. Uneven firms follow Zipf's law, so the smallest have no positives."""
    rng = np.random.default_rng([n, firms])
    frame = pd.DataFrame({name: rng.normal(size=n) for name in NUMBERS})
    index = frame.to_numpy() @ rng.normal(size=len(NUMBERS)) / 2 - 2.5
    for name, count in (("firm", firms), ("region", regions)):
        sizes = np.arange(1.0, count + 1) ** (-1.5 * uneven)
        codes = rng.choice(count, n, p=sizes / sizes.sum())
        frame[name] = pd.Categorical(codes).rename_categories(f"{name}{{:04}}".format)
        index += rng.normal(size=count)[codes] / 2
    return frame.assign(y=(rng.random(n) < expit(index)).astype(int), home=np.arange(n) // 4)


def glum(frame, clusters=None):
    from glum import GeneralizedLinearRegressor

    x = frame[[*NUMBERS, "firm", "region"]]
    model = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True)
    labels = clusters and pd.factorize(frame[clusters])[0]
    return model.fit(x, frame.y).std_errors(x, frame.y, robust=True, clusters=labels)


def errors(frame, formula=FORMULA, **options):
    return tdisc.fit(formula, frame, **options).bse


def summary(frame, formula=FORMULA, **options):
    return tdisc.fit(formula, frame, **options).summary().as_text()


def clocked(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def against(case, ours, theirs, repeats=7):
    mine, peer = np.median([(clocked(ours), clocked(theirs)) for _ in range(repeats + 1)][1:], 0)
    return {"case": case, "tdisc": shown(mine), "glum": shown(peer), "ratio": f"{mine / peer:.2f}"}


def targets():
    frame = panel()
    for case, ours, target in (
        ("logit with errors", partial(errors, method="logit"), 1.5),
        ("lda with errors", partial(errors, method="lda"), 1.5),
        ("smoothed with errors", errors, 4),
        ("smoothed and `summary()`", summary, 20),
    ):
        yield against(case, partial(ours, frame), partial(glum, frame)) | {"target": f"{target:g}"}


def cases():
    even, uneven = panel(), panel(uneven=True)
    for name, frame, groups in (
        ("absorbed", even, None),
        ("clustered by firm", even, "firm"),
        ("50,000 clusters", even, "home"),
        ("firms with no positives", uneven, None),
    ):
        for case, job in (
            ("logit with errors", partial(errors, method="logit")),
            ("smoothed and `summary()`", summary),
        ):
            ours = partial(job, frame, ABSORBED, groups=groups)
            yield against(f"{name}: {case}", ours, partial(glum, frame, groups), repeats=3)


def at_scale(job, firms, options):
    warnings.simplefilter("ignore")
    frame = panel(1_000_000, firms=firms)
    spent = clocked(partial(job, frame, ABSORBED, **options))
    return spent, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux's unit


def memory():
    for case, job, firms, options in (
        ("logit with errors", errors, 2951, {"method": "logit"}),
        ("the same, clustered by firm", errors, 2951, {"method": "logit", "groups": "firm"}),
        ("lda with errors", errors, 2951, {"method": "lda"}),
        ("smoothed with errors", errors, 2951, {}),
        ("the same, clustered by firm and region", errors, 2951, {"groups": ["firm", "region"]}),
        ("smoothed and `summary()`", summary, 2951, {}),
        ("5,000 columns: logit with errors", errors, 4946, {"method": "logit"}),
        ("5,000 columns: smoothed with errors", errors, 4946, {}),
    ):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            spent, peak = fresh.submit(at_scale, job, firms, options).result()
        yield {"case": case, "time": shown(spent), "the process's peak": f"{peak:.2f} GB"}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, cases, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--print-only", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.parts:
        rows = list(parts[name]())
        print(tabulate(rows, "keys", disable_numparse=True), flush=True)
        if not arguments.print_only:
            write_table("speed.md", f"fixed effects: {name}", rows)
