# %% [markdown]
# # Choosing a method and its standard errors
#
# | You want | `method` |
# |---|---|
# | The best selection on new data, of any shape | `"auto"` |
# | A linear rule for the top share, with standard errors | `"smoothed"`, the default |
# | A linear score that ranks all the rows well | `"gauc"` |
# | The best rule for normal classes | `"lda"`, or `"qda"` if their covariances differ |
# | The best linear rule in this very sample | `"exact"` |
# | A curved boundary, and you have many positives | `"neural"` |
# | Manski's or Horowitz's binary-choice estimator | `"maxscore"`, `"smoothed_maxscore"` |
#
# No method is best everywhere. Two simulated populations show why.

# %%
import os
import textwrap

import numpy as np
import pandas as pd

import tdisc

QUICK = "TDISC_QUICK" in os.environ
METHODS = ["smoothed", "qda"] if QUICK else ["smoothed", "lda", "gauc", "qda", "neural", "auto"]
REPLICATES = 20 if QUICK else None

# %% [markdown]
# ## When the logit is wrong
#
# Here the positives form three clusters on two sides of the negatives. A linear rule aimed at the
# top tenth beats the logit, and a curved one, which can take both sides, beats any linear rule.

# %%
clustered = tdisc.datasets.example1()
fits = {method: tdisc.fit("y ~ x1 + x2", clustered, method=method) for method in METHODS}
tdisc.compare(fits)

# %% [markdown]
# `"auto"` makes this choice itself, and its summary says what it chose.

# %%
chosen = fits[METHODS[-1]]
print(chosen.summary())
tdisc.plots.boundary(chosen)

# %% [markdown]
# ## When the logit is right
#
# Now the logit is the true model, so no rule can beat it in the population. A flexible rule can
# still look better in sample, because it fits the noise.


# %%
def logit_sample(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 6)), columns=[f"x{j}" for j in range(1, 7)])
    return frame.assign(y=frame.x1 + 0.5 * frame.x2 + rng.logistic(size=n) > 2)


small, fresh = logit_sample(1000, seed=0), logit_sample(200_000, seed=1)
precision = {}
for method in ["logit", *METHODS]:
    res = tdisc.fit("y ~ .", small, method=method)
    precision[method] = res.precision, tdisc.precision_at(fresh.y, res.predict(fresh), 0.1)
pd.DataFrame(precision, ["in sample", "on new rows"]).T.round(3)

# %% [markdown]
# So never choose by the precision in sample. `compare` and `summary` cross-validate for you.
#
# ## Standard errors
#
# | `cov_type` | Use it when |
# |---|---|
# | `"robust"` | Rows are independent. It is HC3, and the default wherever a sandwich is valid. |
# | `"cluster"` | Rows share shocks within groups. It is the jackknife, and `groups=` selects it. |
# | `"HC0"`, `"CR1"`, `"nonrobust"` | A referee should be able to repeat the logit's errors. |
# | `"bootstrap"` | You want a check on the sandwich. It resamples rows, or clusters. |
# | `"subsample"` | The criterion is not smooth: `"exact"` and `"maxscore"`. It is their default. |
# | `"cu"` | You use `"gauc"`, and its `diagnostics()` do not reject. |
#
# With independent rows, the sandwich and the bootstrap should agree. The exact rule converges
# more slowly, and its errors are larger. The logit is true here, with coefficients 1 and 0.5, so
# all four estimate the same log odds, and the logit's own errors are the smallest.

# %%
data, formula = logit_sample(4000, seed=2), "y ~ x1 + x2"
kinds = {
    "smoothed": tdisc.fit(formula, data),
    "bootstrapped": tdisc.fit(formula, data, cov_type="bootstrap", replicates=REPLICATES),
    "exact": tdisc.fit(formula, data, method="exact", replicates=REPLICATES),
}
tdisc.table(kinds, cv=None)

# %% [markdown]
# The ordinary bootstrap is not valid for the exact rule, and tdisc refuses it.

# %%
try:
    tdisc.fit(formula, data, method="exact", cov_type="bootstrap")
except tdisc.TdiscError as error:
    print(textwrap.fill(str(error), 90))

# %% [markdown]
# ### Clusters
#
# Customers of one branch share a local shock, and `local` is a trait of the branch that has no
# effect. Errors that ignore the branches are too small for it.

# %%
rng = np.random.default_rng(3)
branch = rng.integers(80, size=4000)
customers = pd.DataFrame(
    {"branch": branch, "own": rng.normal(size=4000), "local": rng.normal(size=80)[branch]}
)
customers["y"] = customers.own + rng.normal(size=80)[branch] + rng.logistic(size=4000) > 2
formula = "y ~ own + local"
both = {
    "independent": tdisc.fit(formula, customers),
    "by branch": tdisc.fit(formula, customers, groups="branch"),
}
tdisc.table(both, logit=False, cv=None)

# %% [markdown]
# ### No signal
#
# A search over directions finds something even if the outcome is noise. tdisc
# therefore tests the rule against chance first, and prints no p-values unless it passes.

# %%
print(tdisc.fit("y ~ x3 + x4", data).summary(cv=None))
