"""Rules for treatments beside EconML's causal forest, on designs whose effects are known.

python benchmarks/effects.py [--jobs 2] [--repeats 12] [--write]

A rule's value is the mean true effect in its top tenth of a large fresh sample. Times are
processor seconds for the whole fit, the nuisance models included.
"""

import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from cross_validation import parse_options
from econml.dml import CausalForestDML
from joblib import Parallel, delayed
from pages import write_table
from scipy.optimize import differential_evolution
from scipy.special import expit
from tabulate import tabulate

import tdisc

TAU, ROWS, FRESH_ROWS = 0.1, 10_000, 50_000
COLUMNS = [f"x{j}" for j in range(1, 7)]
FORMULA = "y ~ " + " + ".join(COLUMNS)
METHODS = ("ols", "smoothed", "auto")
FOREST, FOREST_DRAWS = "causal forest", 3  # it takes a hundred times as long as a linear rule


class Design(NamedTuple):
    """Functions of six standard normal columns. A propensity of None is a known fair coin."""

    effect: Callable
    untreated: Callable
    propensity: Callable | None = None


def _step_and_corner(x):
    return 2 * expit(4 * (0.8 * x.x1 + 0.6 * x.x2 - 1.2)) + ((x.x3 > 0) & (x.x1 < 0)) - 0.2


DESIGNS = {
    "experiment": Design(_step_and_corner, lambda x: 2 * x.x4 - x.x1),
    "confounded": Design(
        _step_and_corner, lambda x: 2 * x.x4 - x.x1, lambda x: expit(0.7 * x.x4 - 0.5 * x.x1)
    ),
    "bent confounder": Design(
        lambda x: 2 * expit(3 * (x.x2 - x.x5 - 1.5)) + 0.8 * (x.x1 < -0.3),
        lambda x: x.x3**2 + np.sin(2 * x.x1) + x.x4 * x.x6,
        lambda x: 0.15 + 0.7 * expit(1.5 * np.abs(x.x3) + x.x1 - 1.2),
    ),
    "linear, confounded": Design(
        lambda x: 0.5 * x.x1 - 0.3 * x.x2,
        lambda x: x.x1 + x.x3 + np.abs(x.x2),
        lambda x: expit(0.6 * x.x1 + 0.5 * x.x3 - 0.5),
    ),
}


def columns(rng, n):
    return pd.DataFrame(rng.normal(size=(n, len(COLUMNS))), columns=COLUMNS)


def best_half_space(design, fresh):
    x, effect = fresh.to_numpy(), design.effect(fresh).to_numpy()
    top = len(x) - int(TAU * len(x))

    def loss(a):
        return -effect[np.argpartition(x @ a, top)[top:]].mean()

    bounds = [(-1, 1)] * len(COLUMNS)
    return -differential_evolution(loss, bounds, popsize=8, tol=1e-3, polish=False, seed=0).fun


def fit(model, design, frame, seed):
    """A function that scores new rows."""
    if model == FOREST:
        forest = CausalForestDML(discrete_treatment=True, n_jobs=1, random_state=seed)
        return forest.fit(frame.y, frame.treated, X=frame[COLUMNS]).effect
    known = {"propensity": 0.5} if design.propensity is None else {}
    options = {"tau": TAU, "outcome": "amount", "treatment": "treated", "method": model, **known}
    return tdisc.fit(FORMULA, frame, **options).predict


def one_draw(design, fresh, seed):
    """Each model's value and seconds."""
    rng = np.random.default_rng(seed)
    x = columns(rng, ROWS)
    treated = rng.random(ROWS) < (0.5 if design.propensity is None else design.propensity(x))
    y = design.untreated(x) + treated * design.effect(x) + rng.normal(size=ROWS)
    frame, figures = x.assign(treated=treated.astype(int), y=y), []
    for model in (*METHODS, FOREST):
        if model == FOREST and seed >= FOREST_DRAWS:
            return [*figures, (np.nan, np.nan)]
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            predict = fit(model, design, frame, seed)
            seconds = time.process_time() - start
            figures.append((tdisc.value_at(design.effect(fresh), predict(fresh), TAU), seconds))
    return figures


def main():
    options = parse_options(__doc__, repeats=12)
    fresh, rows = columns(np.random.default_rng(10**6), FRESH_ROWS), []
    for name, design in DESIGNS.items():
        draws = Parallel(options.jobs)(
            delayed(one_draw)(design, fresh, seed) for seed in range(options.repeats)
        )
        best = best_half_space(design, fresh)
        row = {"design": name, "best half-space": f"{best:.3f}"}
        for model, figures in zip((*METHODS, FOREST), np.swapaxes(draws, 0, 1), strict=True):
            value, seconds = np.nanmean(figures[:, 0]), np.nanmedian(figures[:, 1])
            row[model] = f"{value / best:.1%} ({seconds:.2f} s)"
        rows.append(row)
    print(tabulate(rows, "keys", disable_numparse=True))
    if options.write:
        write_table("real-data.md", "effects", rows)


if __name__ == "__main__":
    main()
