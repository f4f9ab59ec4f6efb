"""A fit by partitions is the fit in memory, however the rows are laid out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from large_frames import FORMULA, both, customers, partitioned, split

import tdisc
from tdisc.partitioned import leverage

DATA = customers()
SORTED = partitioned(DATA.sort_values(["y", "g"]))
AMOUNT = {"formula": "spend ~ x1 + x2 + g", "outcome": "amount"}


@pytest.mark.parametrize(
    "design", [{}, {"weights": "w", "groups": "firm"}], ids=["plain", "survey"]
)
@pytest.mark.parametrize(
    "options",
    [{"method": name} for name in ("smoothed", "logit", "lda", "probit")]
    + [{"method": name, **AMOUNT} for name in ("smoothed", "ols", "poisson")],
    ids=lambda options: options["method"] + options.get("outcome", ""),
)
def test_each_method_on_partitions_sorted_by_outcome(options, design):
    lazy, eager = both(data=SORTED, **{"formula": FORMULA, **options, **design})
    np.testing.assert_allclose(lazy.dof, eager.dof, rtol=0.35)
    widths = [np.ptp(fit.threshold_conf_int()) for fit in (lazy, eager)]
    assert widths[0] == pytest.approx(widths[1], rel=0.1)
    assert lazy.df_inference == eager.df_inference
    assert lazy.facts.get("Bandwidth") == eager.facts.get("Bandwidth")


@pytest.mark.parametrize(
    "options",
    [
        {"normalize": "sd"},
        {"tau": 1e-4, "method": "logit"},
        {"normalize": "x1", "method": "lda"},
        {"normalize": "unit", "method": "logit"},
        {"bandwidth": 0.5, "kernel": "logistic", "tau": 0.3},
        {"method": "ols", "cov_type": "nonrobust"},
    ],
    ids=str,
)
def test_options(options):
    both(FORMULA, SORTED, **options)


@pytest.mark.parametrize("kind", ["HC0", "nonrobust", "CR1"])
def test_the_logit_equals_statsmodels(kind):
    groups = {"groups": "firm"} if kind == "CR1" else {}
    res = tdisc.fit(FORMULA, SORTED, method="logit", cov_type=kind, **groups)
    cluster = {"cov_type": "cluster", "cov_kwds": {"groups": DATA.firm}}
    other = smf.logit(FORMULA, DATA).fit(disp=0, **(cluster if groups else {"cov_type": kind}))
    names = res.params.index
    assert ((res.params - other.params[names]).abs() < 0.01 * res.bse).all()
    np.testing.assert_allclose(res.bse, other.bse[names], rtol=1e-3)
    effects = other.get_margeff().summary_frame().loc[names]
    np.testing.assert_allclose(res.get_margeff().margeff, effects["dy/dx"], atol=5e-5)
    np.testing.assert_allclose(res.get_margeff().margeff_se, effects["Std. Err."], rtol=0.03)


@pytest.mark.parametrize("method", ["smoothed", "logit"])
def test_what_occurs_in_one_partition_only(method):
    rare = customers(40, seed=1).assign(g="a", dummy=0.0)  # it is the reference level, too
    flagged = customers(30, seed=2).assign(dummy=1.0)
    rest = DATA.assign(dummy=0.0)
    gaps, unweighted = rest[:500].assign(x1=np.nan), rest[:200].assign(w=0.0)
    some_gaps = rest[:900].assign(firm=lambda f: f.firm.where(f.x1 > 0))
    parts = rest[:0], rest[rest.y == 0], rare, gaps, rest[:0], unweighted, rest[rest.y == 1]
    data = split(*(x.astype({"firm": float}) for x in (*parts, flagged, some_gaps, rest[:1])))
    lazy, _ = both(FORMULA + " + dummy", data, method=method, weights="w", groups="firm")
    assert lazy.design.dropped["zero weight"] == 200
    assert "g[T.b]" in lazy.params


def test_transforms_and_computed_levels_learn_from_all_the_rows():
    data = partitioned(DATA.sort_values("x1"))
    formula = "y ~ scale(x1) + bs(x2, df=4) + C(firm // 20) + center(w):g"
    lazy, eager = both(formula, data, method="logit")
    matrices = (fit.design.schema.matrix(DATA[:50])[0] for fit in (lazy, eager))
    np.testing.assert_allclose(*matrices, atol=1e-12)


def test_columns_are_redundant_only_if_they_are_in_the_whole_frame():
    frame = DATA.assign(twice=2 * DATA.x1, one=1.0, same="a", nearly=DATA.x2)
    frame.loc[:2, "nearly"] += [1.0, -1.0, 2.0]
    with pytest.warns(tdisc.TdiscWarning, match="Dropped"):
        formula = "spend ~ x1 + x2 + twice + one + same + nearly"
        lazy, eager = both(formula, partitioned(frame), method="ols", outcome="amount")
    assert lazy.design.dropped_columns == eager.design.dropped_columns == ("same", "one", "twice")


@pytest.mark.parametrize("method", ["smoothed", "logit"])
def test_a_level_with_no_positives(method):
    frame = DATA.assign(g=DATA.g.mask((DATA.y == 0) & (DATA.index < 300), "z"))
    with pytest.warns(match="no finite estimate") if method == "logit" else np.errstate():
        lazy, _ = both(FORMULA, partitioned(frame), method=method)
    assert lazy.bse.isna().tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("method", ["smoothed", "logit"])
def test_a_far_row(method):
    frame = DATA.copy()
    frame.loc[7, ["x1", "y"]] = 31_415.0, 0
    both(FORMULA, partitioned(frame), method=method)


def test_fixed_effects():
    both("y ~ x1 + x2 | firm", partitioned(DATA.sort_values("firm")), groups="firm")


@pytest.mark.parametrize("method", ["smoothed", "logit"])
def test_rows_tied_at_the_threshold(method):
    lazy, eager = both("y ~ g + I(x1 > 0)", SORTED, method=method)
    assert lazy.tie_share == pytest.approx(eager.tie_share) and lazy.tie_share < 1
    assert lazy.select().mean().compute() == pytest.approx(0.1, abs=0.004)


@pytest.mark.parametrize("groups", [None, "firm"])
def test_a_signal_too_weak_for_the_sample_is_found_in_all_the_rows(groups):
    rng = np.random.default_rng(0)
    frame = DATA.assign(y=rng.logistic(size=len(DATA)) < 0.05 * DATA.x1)
    lazy, eager = both("y ~ x1 + x2", partitioned(frame), method="lda", groups=groups)
    assert lazy.chance_pvalue == pytest.approx(eager.chance_pvalue, rel=0.02)
    assert lazy.chance_pvalue < 1e-3


def test_labels_and_categories_that_differ_between_partitions():
    frame = DATA.assign(y=np.where(DATA.y, "bad", "good"), firm="f" + DATA.firm.astype(str))
    data = partitioned(frame.sort_values("g", ascending=False)).astype({"g": "category"})
    lazy, eager = both("y ~ . - spend - w", data, positive="bad", groups="firm", method="logit")
    pd.testing.assert_frame_equal(lazy.wald_test_terms(), eager.wald_test_terms(), rtol=0.1)


@pytest.mark.parametrize(("effects", "exact"), [("firm", 0), ("firm", 3), ("region^g", 50)])
def test_fixed_effects_within_large_clusters(effects, exact, monkeypatch):
    """A cluster's leverage is 1 in its own effect, and nearly so in a region that it dominates."""
    monkeypatch.setattr(leverage, "_CLUSTERS", exact)
    frame = DATA.assign(firm=np.minimum(DATA.firm // 4, 10))
    frame.loc[frame.index % 150 == 0, "firm"] = 11
    frame["region"] = frame.firm // 2
    lazy, eager = (
        tdisc.fit(f"y ~ x1 + x2 | {effects}", rows, method="logit", groups="firm").bse[["x1", "x2"]]
        for rows in (partitioned(frame), frame)
    )
    np.testing.assert_allclose(lazy, eager, rtol=0.001 if exact == 50 else 0.03)
