# %% [markdown]
# # Getting started
#
# A care programme has room for a tenth of an insured population, and wants the people who will
# see a doctor most often. That is the problem tdisc solves: select a share `tau` of the rows, with
# as many positives among them as possible.
#
# The data are from the RAND Health Insurance Experiment and ship with tdisc. `frequent` marks ten
# or more visits in a year. We set a quarter of the rows aside to play the part of new people.
# A row is one person in one year, and this extract does not say which rows are the same person's.
# With such a column we would pass it as `groups=`; without it, the intervals here are too narrow.

# %%
import tdisc

people = tdisc.datasets.load_randhie()
new = people.sample(frac=0.25, random_state=0)
known = people.drop(new.index)
known.head()

# %% [markdown]
# ## Fit and summarise
#
# The formula is the one you would give to statsmodels.

# %%
formula = "frequent ~ lncoins + idp + lpi + physlm + disea + hlthf + hlthp"
res = tdisc.fit(formula, known, tau=0.1)
print(res.summary())

# %% [markdown]
# Read it from the bottom up.
#
# - **The verdict** compares the rule with a logit on rows that neither has seen. *Precision* is
#   the share of positives among the selected rows. In sample it can flatter a rule, so judge by
#   the cross-validated column and the interval for the difference. *Lift* is the precision over
#   the share of positives among all rows. Here a logit will do: the interval rules out any gain
#   worth having.
# - **The coefficients** define a score, and rows above the threshold are selected. They are in
#   log odds, for people near that boundary. The logit's, for everybody, are much the same.
# - **The test against chance** asks whether the columns say anything about the outcome. If they
#   do not, the summary prints no p-values.
#
# `res.params`, `res.bse`, `res.conf_int()` and `res.wald_test()` work as in statsmodels, and
# `res.baseline` is the statsmodels logit itself.

# %%
res.wald_test("hlthf = hlthp")

# %%
tdisc.plots.coefficients(res)

# %% [markdown]
# ## Select
#
# `select` applies the fitted threshold to each row, and a seeded lottery to those tied at it.
# With `tau`, it fills exactly that share of the batch.

# %%
print(res.predict(new).head(3))
print(f"By the threshold: {res.select(new).sum()} of {len(new)}")
print(f"Exactly a tenth:  {res.select(new, tau=0.1).sum()} of {len(new)}")

# %% [markdown]
# ## Check on held-out data

# %%
res.evaluate(new)

# %%
tdisc.plots.lift(res, new)

# %% [markdown]
# ## Write it up
#
# `as_latex()`, `as_html()` and `as_markdown()` give the same table in other formats.

# %%
fisher = tdisc.fit(formula, known, tau=0.1, method="lda")
labels = {"physlm": "Physical limitation", "disea": "Chronic diseases", "hlthp": "Poor health"}
tdisc.table([res, fisher], keep=list(labels), labels=labels, stars=True)

# %% [markdown]
# Next: [choosing a method and its standard errors](choosing_a_method.md), or
# [a case where the rule beats the logit clearly](working_paper.md).
