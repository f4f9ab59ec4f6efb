# %% [markdown]
# # The working paper's examples and theorems
#
# Owczarczuk (2007), *On modified discriminant analysis* (Warsaw School of Economics, Department
# of Applied Econometrics Working Paper 6-07), asks for the tenth of a population with the most
# positives. It compares a smoothed linear rule with a logit on one draw of each of two normal
# mixtures, with 6,000 rows and 5% positives. We repeat both examples over many draws, reading the
# 3 and the 10 of its equations (43) and (44) as variances.

# %%
import os

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import tdisc
from tdisc.population import EXAMPLE1, EXAMPLE2, NormalMixture

DRAWS = 4 if "TDISC_QUICK" in os.environ else 200
FORMULA = "y ~ x1 + x2"
EXAMPLES = {"Example 1": EXAMPLE1, "Example 2": EXAMPLE2}
# The paper's own problem: h = 1 in the data's units, and coefficients of length 1.
LITERAL = {"bandwidth": 1, "standardize": False, "normalize": "unit"}

# %% [markdown]
# ## Figures 1 and 2
#
# In Example 1 the positives form three clusters. The one at the lower left pulls the logit away
# from the other two, whereas the smoothed rule looks only at the rows near its boundary.

# %%
first = tdisc.fit(FORMULA, tdisc.datasets.load_example1(), **LITERAL)
tdisc.plots.boundary(first).set_title("Figure 1: Example 1")

# %% [markdown]
# In Example 2 each class is normal, and the two rules all but coincide.

# %%
second = tdisc.fit(FORMULA, tdisc.datasets.load_example2(), **LITERAL)
tdisc.plots.boundary(second).set_title("Figure 2: Example 2")

# %% [markdown]
# ## Which of the paper's numbers reproduce
#
# The paper reports precision in sample. We say that a number reproduces if it lies within the
# central 95% of our draws.

# %%
records = []
for example, population in EXAMPLES.items():
    for seed in range(DRAWS):
        draw = population.sample(6000, seed)
        literal = tdisc.fit(FORMULA, draw, **LITERAL)
        rules = {"logit": literal.logit, "literal": literal, "default": tdisc.fit(FORMULA, draw)}
        for rule, res in rules.items():
            records.append((example, rule, res.precision, population.precision(res.params)))
study = pd.DataFrame(records, columns=["example", "rule", "in sample", "population"])
by_rule = study.groupby(["example", "rule"], sort=False)

# %%
paper = {
    ("Example 1", "logit"): 0.0883,
    ("Example 1", "literal"): 0.223,
    ("Example 2", "logit"): 0.3789,
    ("Example 2", "literal"): 0.3719,
}
ours = by_rule["in sample"].describe(percentiles=[0.025, 0.975]).loc[list(paper)]
ours.insert(0, "paper", list(paper.values()))
ours["reproduces"] = np.where(ours["paper"].between(ours["2.5%"], ours["97.5%"]), "yes", "no")
print(f"{DRAWS} draws")
ours[["paper", "mean", "std", "min", "2.5%", "97.5%", "reproduces"]].round(4)

# %% [markdown]
# **Example 2 reproduces. Example 1 does not**, although its conclusion holds. The paper's figure
# for the logit is below our lowest draw, so it overstates the logit's failure. Its figure for the
# smoothed rule is also below what the global optimum gives.
#
# What matters to a user is the precision on new rows. It is known in closed form here, and so is
# the best that any half-plane can do. "default" is tdisc's own choice of bandwidth.

# %%
achieved = by_rule["population"].mean().unstack()
achieved["best half-plane"] = [p.best_half_space(0.1).precision for p in EXAMPLES.values()]
achieved["best set"] = [p.best_set(0.1).precision for p in EXAMPLES.values()]
achieved.round(4)

# %% [markdown]
# The criterion of Example 1 has a second peak, towards the third cluster. A search that only
# climbs can end there, so tdisc starts from many directions.

# %%
for peak in EXAMPLE1.local_half_spaces(0.1):
    print(f"angle {peak.angle:6.1f} degrees, population precision {peak.precision:.4f}")
tdisc.plots.criterion(first)

# %% [markdown]
# ## Theorem 3.1: with equal covariances, Fisher's direction is best
#
# For normal classes with one covariance matrix S, the best set is a half-space with direction
# S⁻¹(m₁ - m₀), whatever the share. The search below knows nothing of that formula.

# %%
cov, shift = np.array([[2.0, 0.9], [0.9, 1.0]]), np.array([1.0, 1.0])
equal = NormalMixture([95, 5], means=[[0, 0], shift], covs=[cov, cov], labels=[0, 1])
fisher = np.linalg.solve(cov, shift)
pd.DataFrame(
    {
        "tau": tau,
        "best angle": equal.best_half_space(tau).angle,
        "Fisher's angle": equal.half_space(fisher, tau).angle,
        "Fisher's precision": equal.precision(fisher, tau),
        "best set": equal.best_set(tau).precision,
    }
    for tau in (0.02, 0.1, 0.3)
).set_index("tau").round(3)

# %% [markdown]
# ## Theorem 3.2: with unequal covariances, the best set is quadratic
#
# Example 2 is such a case. The fitted quadratic rule comes close to the best set of any shape,
# which no half-plane can.

# %%
quadratic = tdisc.fit(FORMULA, tdisc.datasets.load_example2(), method="qda")
print(f"best half-plane {EXAMPLE2.best_half_space(0.1).precision:.4f}")
print(f"fitted QDA      {EXAMPLE2.precision(quadratic.predict):.4f}")
print(f"best set        {EXAMPLE2.best_set(0.1).precision:.4f}")
tdisc.plots.boundary(quadratic)

# %% [markdown]
# ## Theorem 3.3: the smoothed rule is consistent
#
# As the sample of Example 1 grows, the default fit closes in on the best half-plane. The logit
# settles on another direction, which more data do not mend.

# %%
best = EXAMPLE1.best_half_space(0.1)
records = []
for n in (2000, 6000, 20_000, 60_000):
    for seed in range(max(DRAWS // 8, 1)):
        res = tdisc.fit(FORMULA, EXAMPLE1.sample(n, seed))
        for rule, fit in {"smoothed": res, "logit": res.logit}.items():
            found = EXAMPLE1.half_space(fit.params, 0.1)
            error = abs((found.angle - best.angle + 180) % 360 - 180)
            records.append((n, rule, error, best.precision - found.precision))
errors = pd.DataFrame(records, columns=["n", "rule", "error in degrees", "precision lost"])
medians = errors.groupby(["n", "rule"]).median().unstack()
medians.round(4)

# %%
_, ax = plt.subplots(figsize=(6.4, 3.6))
medians["error in degrees"].plot(ax=ax, loglog=True, style=["s--", "o-"], color=["0.45", "black"])
ax.minorticks_off()
ax.set_xticks(medians.index, [f"{n:,}" for n in medians.index])
ax.set_yticks([0.3, 1, 3, 10, 30], ["0.3", "1", "3", "10", "30"])
ax.set_xlabel("Rows")
ax.set_ylabel("Median error of the angle, degrees")

# %% [markdown]
# A fixed bandwidth is not enough for this: it keeps a small bias however large the sample. The
# default bandwidth shrinks as the sample grows.
