"""Every method beside the logit and LightGBM, by repeated cross-validation on real data.

python benchmarks/real_data.py [--jobs 2] [--repeats 2] [--write]
"""

import argparse
import warnings

import numpy as np
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from pages import write_table
from real_sets import REAL_SETS
from tabulate import tabulate

import tdisc
from tdisc.core.folds import stratified_labels
from tdisc.methods import REGISTRY, make_method

FOLDS = 5
TAUS = (0.05, 0.1, 0.2)
LEAVES = {"LightGBM": 31, "LightGBM 8": 8}
MODELS = ["logit", "auto", *LEAVES, *(name for name in REGISTRY if name not in ("logit", "auto"))]
OWN_THRESHOLD = ("maxscore", "smoothed_maxscore")
SLOW = ("exact", "maxscore")  # run on the first repeat alone
USES_TAU = ("auto", "neural", "smoothed", "exact")


def load(name):
    formula, frame, positive = REAL_SETS[name]()
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        return tdisc.fit(formula, frame, positive=positive, method="lda").design.sample


def scores(model, train, x, tau):
    if model in LEAVES:
        trees = LGBMClassifier(num_leaves=LEAVES[model], n_jobs=1, verbose=-1)
        return trees.fit(train.x, train.y).booster_.predict(x)
    # At the default alpha of 0.5, maximum score selects nobody where the outcome is rare.
    options = {"alpha": 1 - train.rate} if model in OWN_THRESHOLD else {}
    return make_method(model, **options).for_folds().fit(train, tau, 0).scorer(x)


def one_fold(sample, repeat, fold):
    """Held-out precision, models by tau."""
    held = stratified_labels(sample, FOLDS, repeat) == fold
    train, x, y = sample.take(np.flatnonzero(~held)), sample.x[held], sample.y[held]
    precision = np.full((len(MODELS), len(TAUS)), np.nan)
    for i, model in enumerate(MODELS):
        if repeat and model in SLOW:
            continue
        for j, tau in enumerate(TAUS):
            if j == 0 or model in USES_TAU:
                score = scores(model, train, x, tau)
            precision[i, j] = tdisc.precision_at(y, score, tau)
    return precision


def table(precision):
    """A row per set, then the ratios' mean and minimum. `precision` is sets, folds, models."""
    logit, others = precision[:, :, :1], precision[:, :, 1:]
    ratios = np.nansum(others, axis=1) / (logit * np.isfinite(others)).sum(axis=1)
    lines = [
        *zip(REAL_SETS, (f"{value:.3f}" for value in logit.mean(axis=(1, 2))), ratios, strict=True),
        ("**mean**", "", ratios.mean(axis=0)),
        ("**lowest**", "", ratios.min(axis=0)),
    ]
    return [
        dict(zip(["set", *MODELS], [name, level, *(f"{r:.3f}" for r in row)], strict=True))
        for name, level, row in lines
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=1, help="joblib's workers")
    parser.add_argument("--repeats", type=int, default=2, help="of 5-fold cross-validation")
    parser.add_argument("--write", action="store_true", help="rewrite docs/real-data.md")
    options = parser.parse_args()
    samples = [load(name) for name in REAL_SETS]
    figures = Parallel(options.jobs)(
        delayed(one_fold)(sample, repeat, fold)
        for sample in samples
        for repeat in range(options.repeats)
        for fold in range(FOLDS)
    )
    precision = np.reshape(figures, (len(samples), -1, len(MODELS), len(TAUS)))
    for j, tau in enumerate(TAUS):
        rows = table(precision[..., j])
        print(f"\ntau = {tau}\n{tabulate(rows, 'keys', disable_numparse=True)}")
        if options.write:
            write_table("real-data.md", f"tau {tau}", rows)


if __name__ == "__main__":
    main()
