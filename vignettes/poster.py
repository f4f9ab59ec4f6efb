# %% [markdown]
# # The poster's study of the generalized AUC
#
# Komori (2015), *Generalization of t statistic and AUC by considering heterogeneity in
# probability distributions* (a poster of the Institute of Statistical Mathematics), estimates a
# linear score by maximising the mean of U(w) over all pairs of a positive and a negative row,
# w being their difference in scores. Under his assumption (A) every U aims at the same
# coefficients, beta_0, and U sets only the precision. His study compares five U on normal
# mixtures in 20 columns.

# %%
import os
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import tdisc
from tdisc.datasets import poster_beta, poster_mixture, poster_semiparametric

QUICK = "TDISC_QUICK" in os.environ
REPETITIONS, DRAWS = (2, 3) if QUICK else (30, 60)
NAMES = ["optimal", "upper", "approx", "auc", "linear"]


def fit(data, u, **options):
    return tdisc.fit("y ~ .", data, method="gauc", u=u, normalize="pooled", **options)


# %% [markdown]
# ## One fit
#
# Most positives lie between the two clusters of negatives, and the rest far to one side. The
# class means differ little, so Fisher's rule has little to go on. approx-U is built on the
# density of w, and uses the clusters themselves to find the direction.

# %%
res = fit(poster_mixture(1000, 1000, p=5), "approx")
print(res.summary(cv=None))

# %%
tdisc.plots.u_function(res).set_title("approx-U")

# %% [markdown]
# The mixtures meet (A) and (B). On data of your own, check before trusting c_U.

# %%
res.diagnostics()

# %% [markdown]
# ## Squared error and test AUC
#
# The poster has 50 rows in each class, a test sample of 1,000 rows and sigma = 0.01 for auc-U.
# We repeat that, and then give each class 300 rows. A fit may warn that its standard errors
# cannot be trusted; this part uses none.

# %%
records = []
with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
    for n in (50, 300):
        for seed in range(REPETITIONS):
            train, test = (
                poster_mixture(n, n, seed=seed),
                poster_mixture(500, 500, seed=1000 + seed),
            )
            for u in NAMES:
                rule = fit(train, u, sigma=0.01 if u == "auc" else None)
                ranks = rule.predict(test).rank()[test["y"] == 1]
                error = ((rule.params - poster_beta()) ** 2).sum()
                records.append((n, u, error, (ranks.mean() - 250.5) / 500))
study = pd.DataFrame(records, columns=["per class", "U", "squared error", "test AUC"])

figure, panels = plt.subplots(2, 2, figsize=(8, 5.5), sharex=True, sharey="row", layout="tight")
for column, (n, part) in zip(panels.T, study.groupby("per class"), strict=True):
    column[0].set_title(f"{n} rows per class")
    for ax, measure in zip(column, ["squared error", "test AUC"], strict=True):
        values = [part.loc[part["U"] == u, measure] for u in NAMES]
        ax.boxplot(values, medianprops={"color": "black"})
        ax.set_xticks(range(1, 6), NAMES)
        ax.set_ylabel(measure)
panels[0, 0].set_yscale("log")

# %%
study.groupby(["per class", "U"], sort=False).median().unstack("per class").round(3)

# %% [markdown]
# These are medians. With 50 rows per class no U does much better than another: Fisher's
# direction, where the search starts, is too far off for the clusters to show in the density.
# With 300 the three density-based U are several times more accurate than Fisher's rule, as the
# theory says. Their test AUC gains much less, because the AUC of these mixtures is almost flat
# around beta_0. That is also why auc-U is the least accurate here.
#
# ## c_U beside the simulated variance
#
# Theorem 2.4 says that with equal classes the direction has covariance
# c_U (S^-1 - beta_0 beta_0') / n. So n times the squared error across beta_0, measured by S,
# should average (p - 1) c_U. We check it with 2,000 rows per class and five columns, on the
# mixtures and on a member of the poster's semiparametric model (6)-(7).

# %%
records = []
for model, simulate in {"mixture": poster_mixture, "semiparametric": poster_semiparametric}.items():
    beta, large = poster_beta(model, p=5), simulate(100_000, 100_000, p=5, seed=DRAWS)
    within = sum(part.drop(columns="y").cov() for _, part in large.groupby("y")).to_numpy()
    across = within - np.outer(within @ beta, within @ beta)
    for seed in range(DRAWS):
        for u in NAMES:
            rule = fit(simulate(2000, 2000, p=5, seed=seed), u)
            error = rule.params - beta
            records.append((model, u, rule.c_u, rule.nobs * error @ across @ error / 4))
variances = pd.DataFrame(records, columns=["model", "U", "c_U", "simulated"])
by_rule = variances.groupby(["model", "U"], sort=False)
by_rule.agg({"c_U": "median", "simulated": "mean"}).round(2)

# %% [markdown]
# The two columns agree within the error of the simulation, and optimal-U has the least c_U.
# auc-U is tdisc's default here, a step whose width comes from the data. The mixtures' AUC has
# almost no curvature at beta_0, so its c_U grows with the sample, as the step narrows.
