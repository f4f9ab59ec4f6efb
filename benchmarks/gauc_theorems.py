"""Theorems 2.1 to 2.4 of Komori (2015) by simulation, and the generalized AUC's other figures.

    python benchmarks/gauc_theorems.py [PART ...] [--draws N]

The parts are consistency, variance, diagnostics, poster, real and speed; all run by default.
"""

import argparse
import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from designs import Design
from real_sets import REAL_SETS
from sklearn.metrics import roc_auc_score

import tdisc
from tdisc.datasets import poster_beta, poster_mixture, poster_semiparametric

NAMES = ["linear", "auc", "upper", "approx", "optimal"]
MODELS = {"mixture": poster_mixture, "semiparametric": poster_semiparametric}
P = 5


def fit(data, u, **options):
    return tdisc.fit("y ~ .", data, method="gauc", u=u, normalize="pooled", **options)


def squared_error(res, model):
    return float(((res.params - poster_beta(model, len(res.params))) ** 2).sum())


def consistency(draws):
    """Theorems 2.1 to 2.3: the median squared error, which should fall tenfold per column."""
    return pd.DataFrame(
        {
            "model": model,
            "U": getattr(u, "__name__", u),
            **{
                f"{n:,} per class": np.median(
                    [squared_error(fit(draw(n, n, P, s), u), model) for s in range(draws // 5)]
                )
                for n in (300, 3_000, 30_000)
            },
        }
        for model, draw in MODELS.items()
        for u in [*NAMES, np.tanh]
    )


def variance(draws):
    """Theorem 2.4: c_U beside the simulated variance, and each covariance's coverage."""
    rows = []
    for model, n0, n1 in [(name, 2000, 2000) for name in MODELS] + [("semiparametric", 5700, 300)]:
        truth, large = poster_beta(model, P), MODELS[model](100_000, 100_000, P, seed=draws)
        within = sum(part.drop(columns="y").cov() for _, part in large.groupby("y")).to_numpy()
        across = within - np.outer(within @ truth, within @ truth)
        for u in NAMES:
            found = []
            for seed in range(draws):
                data = MODELS[model](n0, n1, P, seed)
                robust = fit(data, u)
                closed = fit(data, u, cov_type="cu")
                error = robust.params - truth
                covered = [np.mean(abs(error) < 1.96 * res.bse) for res in (closed, robust)]
                found.append([robust.c_u, (n0 + n1) * error @ across @ error / (P - 1), *covered])
            figures = [np.median(found, axis=0)[0], *np.mean(found, axis=0)[1:]]
            rows.append([model, f"{n0}, {n1}", u, *figures])
    return pd.DataFrame(rows, columns=["model", "n0, n1", "U", "c_U", "simulated", "cu", "robust"])


def diagnostics(draws):
    """How often (A) and (B) are rejected at 5%. They hold in the poster's two models."""
    cases = {
        f"{model}, {n0} + {n1}, p = {p}": lambda s, draw=draw, size=(n0, n1, p): draw(*size, s)
        for model, draw in MODELS.items()
        for n0, n1, p in [(300, 300, 20), (2000, 2000, 5), (1900, 100, 5)]
    }
    for kind in ("skewed", "dummies"):
        cases[f"logit, {kind}, 2000, p = 4"] = lambda s, k=kind: Design(k, 4, 0.3).draw(2000, s)[0]
    cases["Example 1"] = lambda s: tdisc.datasets.example1(seed=s)
    rows = {
        name: np.mean(
            [fit(draw(s), "linear").diagnostics().pvalues < 0.05 for s in range(draws)], 0
        )
        for name, draw in cases.items()
    }
    return pd.DataFrame(rows, ["(A)", "(B)"]).T.reset_index(names="data")


def poster(draws):
    """The median squared error in the poster's study, p = 20."""
    errors = {
        n: [
            np.median(
                [
                    squared_error(fit(poster_mixture(n, n, 20, s), u), "mixture")
                    for s in range(draws // 2)
                ]
            )
            for u in NAMES
        ]
        for n in (50, 300)
    }
    return pd.DataFrame(errors, NAMES).T.reset_index(names="per class")


def real(_):
    """The AUC in sample. A star marks a fit that warns and withholds its standard errors."""
    rows = []
    for name, load in REAL_SETS.items():
        formula, data, positive = load()
        fits = {u: tdisc.fit(formula, data, positive=positive, method="gauc", u=u) for u in NAMES}
        fits["logit"] = fits["auc"].logit
        y = fits["auc"].design.sample.y
        cells = {
            u: f"{roc_auc_score(y, res.predict().dropna()):.4f}" + "*" * bool(res.bse.isna().any())
            for u, res in fits.items()
        }
        rows.append({"data": name, **cells})
    return pd.DataFrame(rows)


def speed(_):
    """Processor time with standard errors over statsmodels' logit's; peak memory over x's."""

    def seconds(work, times):
        spans = []
        for _ in range(times):
            start = time.process_time()
            work()
            spans.append(time.process_time() - start)
        return min(spans)

    def row(n, p, times):
        design = Design("logit", p, 0.1)
        data = design.draw(n, 0)[0]
        logit = seconds(lambda: smf.logit(design.formula, data).fit(disp=0).bse, times)
        ratios = {u: seconds(lambda u=u: fit(data, u).bse, times) / logit for u in NAMES}
        tracemalloc.start()
        assert fit(data, "auc").bse.notna().all()
        peak = tracemalloc.get_traced_memory()[1] / (8 * n * p)
        tracemalloc.stop()
        return {"rows x columns": f"{n:,} x {p}", "logit (s)": logit, **ratios, "memory": peak}

    return pd.DataFrame([row(6000, 2, 7), row(6000, 20, 7), row(1_000_000, 20, 1)])


if __name__ == "__main__":
    parts = {f.__name__: f for f in (consistency, variance, diagnostics, poster, real, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART")
    parser.add_argument("--draws", type=int, default=100)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", tdisc.TdiscWarning)
    for part in map(parts.__getitem__, arguments.parts):
        table = part(arguments.draws).to_markdown(
            index=False, floatfmt=".3g", disable_numparse=part is real
        )
        print(f"{part.__doc__}\n\n{table}\n", flush=True)
