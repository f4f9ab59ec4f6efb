"""Held-out values of several models on the same folds, as ratios to the first model's."""

import argparse

import numpy as np
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier, LGBMRegressor

import tdisc
from tdisc.core.folds import stratified_labels
from tdisc.methods import make_method

FOLDS = 5
LEAVES = {"LightGBM": 31, "LightGBM 8": 8}
SLOW = ("exact", "maxscore")  # run on the first repeat alone
IGNORES_TAU = ("logit", "ols", "poisson", "lda", "qda", "gauc", *LEAVES)


def parse_options(doc, repeats):
    parser = argparse.ArgumentParser(description=doc.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=1, help="joblib's workers")
    parser.add_argument("--repeats", type=int, default=repeats, help="of the folds or the draws")
    parser.add_argument("--write", action="store_true", help="rewrite docs/real-data.md")
    return parser.parse_args()


def scores(model, train, x, tau):
    if model in LEAVES:
        kind = LGBMClassifier if train.binary else LGBMRegressor
        trees = kind(num_leaves=LEAVES[model], n_jobs=1, verbose=-1)
        return trees.fit(train.x, train.y).booster_.predict(x)
    return make_method(model).for_folds().fit(train, tau, 0).scorer(x)


def one_fold(sample, models, taus, repeat, fold):
    """The held-out mean outcome in the top tau, models by taus."""
    held = stratified_labels(sample, FOLDS, repeat) == fold
    train, x, y = sample.take(np.flatnonzero(~held)), sample.x[held], sample.y[held]
    values = np.full((len(models), len(taus)), np.nan)
    for i, model in enumerate(models):
        if (repeat and model in SLOW) or (model == "poisson" and sample.y.min() < 0):
            continue
        for j, tau in enumerate(taus):
            if j == 0 or model not in IGNORES_TAU:
                score = scores(model, train, x, tau)
            values[i, j] = tdisc.value_at(y, score, tau)
    return values


def ratio_tables(samples, models, taus, options):
    """For each tau: a row per named sample, then the ratios' mean and minimum."""
    figures = Parallel(options.jobs)(
        delayed(one_fold)(sample, models, taus, repeat, fold)
        for sample in samples.values()
        for repeat in range(options.repeats)
        for fold in range(FOLDS)
    )
    values = np.ma.masked_invalid(np.reshape(figures, (len(samples), -1, len(models), len(taus))))
    return {tau: _table(values[..., j], samples, models) for j, tau in enumerate(taus)}


def _table(values, names, models):
    """`values` is sets by folds by models."""
    first, others = values[:, :, :1], values[:, :, 1:]
    ratios = others.sum(axis=1) / (first * np.isfinite(others)).sum(axis=1)
    levels = (f"{v:.3f}" if v < 100 else f"{v:,.0f}" for v in first.mean(axis=(1, 2)))
    lines = [
        *zip(names, levels, ratios, strict=True),
        ("**mean**", "", ratios.mean(axis=0)),
        ("**lowest**", "", ratios.min(axis=0)),
    ]
    return [
        dict(zip(["set", *models], [name, level, *map(_cell, row.tolist())], strict=True))
        for name, level, row in lines
    ]


def _cell(ratio):
    return "" if ratio is None else f"{ratio:.3f}"
