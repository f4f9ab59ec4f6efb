"""Amounts, costs, treatments, frequency weights and two-way clusters."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tdisc.design import prepare
from tdisc.design.alignment import common_rows
from tdisc.errors import TdiscError, TdiscWarning

RNG = np.random.default_rng(0)
N = 300
DF = pd.DataFrame(
    {
        "y": RNG.integers(2, size=N),
        "loss": RNG.exponential(size=N),
        "x": RNG.normal(size=N),
        "z": RNG.normal(size=N),
        "g": RNG.choice(list("abc"), N),
        "n": RNG.integers(4, size=N),
        "w": RNG.uniform(1, 2, N),
        "hours": RNG.uniform(1, 5, N),
        "arm": RNG.choice(["mail", "none"], N),
        "d": RNG.integers(2, size=N),
        "e": RNG.uniform(0.2, 0.8, N),
        "firm": RNG.integers(30, size=N),
        "year": RNG.integers(5, size=N),
    }
)


def test_frequency_weights_equal_the_repeated_frame():
    formula = "y ~ scale(x) + bs(z, df=5) + g"
    options = {"weights": "w", "groups": "firm", "cost": "hours", "treatment": "d"}
    design = prepare(formula, DF, freq_weights="n", **options)
    repeated = prepare(formula, DF.loc[DF.index.repeat(DF.n)], **options).sample
    for sample in (design.sample, design.schema.design(DF).sample):
        for field in ("x", "y", "w", "groups", "cost", "stratum"):
            assert_array_equal(getattr(sample, field), getattr(repeated, field))
    assert_array_equal(design.rows, np.repeat(np.arange(N), DF.n))
    assert design.dropped == {"zero weight": (DF.n == 0).sum()}


def test_common_rows_keep_every_copy():
    frame = DF.assign(z=DF.z.where(DF.x > 0))
    one = prepare("y ~ x", frame, freq_weights="n")
    other = prepare("y ~ x + z", frame[frame.x > -0.3].iloc[::-1], freq_weights="n")
    rows, samples = common_rows([one, other])
    assert_array_equal(rows, np.repeat(np.arange(N), DF.n * (DF.x > 0)))
    for sample in samples:
        assert_array_equal(sample.x[:, 0], DF.x.to_numpy()[rows])


@pytest.mark.parametrize("option", [{"freq_weights": "n"}, {"cost": "hours"}, {"treatment": "d"}])
def test_models_with_different_targets_have_no_common_sample(option):
    with pytest.raises(TdiscError, match="The models differ"):
        common_rows([prepare("y ~ x", DF), prepare("y ~ x", DF, **option)])


def test_two_way_clusters_put_the_coarser_first():
    design = prepare("y ~ x", DF, groups=["firm", "year"])
    assert design.schema.groups == ("year", "firm")
    assert_array_equal(design.sample.groups, DF.year)
    assert_array_equal(design.sample.second_groups, DF.firm)
    one_year = design.schema.design(DF[DF.year == 1]).sample
    assert one_year.second_groups is None
    assert one_year.groups.max() + 1 == DF.firm[DF.year == 1].nunique()


def test_nested_clusters_are_one_way():
    design = prepare("y ~ x", DF.assign(state=DF.firm // 5), groups=["firm", "state"])
    assert design.schema.groups == ("state",)
    assert design.sample.second_groups is None
    assert "nested" in design.notes[0]


def test_new_rows_may_form_one_cluster():
    schema = prepare("y ~ x", DF, groups="year").schema
    assert not schema.design(DF[DF.year == 1]).sample.groups.any()


def test_amount_cost_and_treatment_are_read_alike_from_new_rows():
    frame = DF.assign(hours=DF.hours.mask(DF.index < 2), arm=DF.arm.mask(DF.index == 5))
    options = {"treatment": "arm", "treated": "mail", "propensity": "e", "controls": "z + g"}
    design = prepare("loss ~ x", frame, outcome="amount", cost="hours", **options)
    schema, used = design.schema, frame.dropna()
    assert (schema.kind, schema.treated, schema.positive) == ("amount", "mail", None)
    assert design.dropped == {"missing values": 3}
    for sample in (design.sample, schema.design(pl.from_pandas(frame)).sample):
        assert not sample.binary
        assert_array_equal(sample.y, used.loss)
        assert_array_equal(sample.cost, used.hours)
        assert_array_equal(sample.assignment.treated, used.arm == "mail")
        assert_array_equal(sample.assignment.propensity, used.e)
        assert_allclose(sample.assignment.controls.T, [used.z, used.g == "b", used.g == "c"])
    assert schema.matrix({"x": 1.0})[0].tolist() == [[1.0]]


def test_controls_default_to_the_kept_regressors():
    with pytest.warns(TdiscWarning, match="collinear"):
        sample = prepare("y ~ x + I(2 * x) + z", DF, treatment="d", propensity=0.5).sample
    assert_array_equal(sample.assignment.controls, DF[["x", "z"]])
    assert (sample.assignment.propensity == 0.5).all()
    none = prepare("y ~ x", DF, treatment="d", controls="1").sample.assignment
    assert none.controls.shape == (N, 0)
    assert none.propensity is None


def test_the_dot_keeps_the_cost_and_leaves_out_the_other_roles():
    frame = DF[["y", "x", "hours", "d", "e", "w", "n", "firm", "year"]]
    options = {"weights": "w", "freq_weights": "n", "groups": ("firm", "year"), "cost": "hours"}
    schema = prepare("y ~ .", frame, treatment="d", propensity="e", **options).schema
    assert schema.columns == ("x", "hours")


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("loss ~ x", {}, 'outcome="amount"'),
        ("loss ~ x", {"outcome": "money"}, "'binary', 'amount'"),
        ("loss ~ x", {"outcome": "amount", "positive": 1}, "Leave one out"),
        ("g ~ x", {"outcome": "amount"}, "'g' are not numbers"),
        ("I(loss * 0) ~ x", {"outcome": "amount"}, "only one value"),
        ("log(n) ~ x", {"outcome": "amount"}, "infinite"),
        ("y ~ x", {"cost": "n"}, "costs 'n' are zero"),
        ("loss ~ x", {"outcome": "amount", "cost": "loss"}, "also the outcome"),
        ("y ~ x", {"freq_weights": "w"}, "not whole"),
        ("y ~ x", {"freq_weights": "huge"}, "the limit is"),
        ("y ~ x", {"groups": ["firm", "year", "g"]}, "two-way"),
        ("y ~ x", {"groups": ["firm", "one"]}, "single cluster"),
        ("y ~ x", {"treatment": "one"}, "both arms"),
        ("y ~ x", {"treatment": "arm"}, "treated='none'"),
        ("y ~ x", {"treatment": "g"}, "two arms"),
        ("y ~ x", {"treatment": "y"}, "also in the outcome"),
        ("y ~ x:d", {"treatment": "d"}, "among the regressors"),
        ("y ~ x", {"treatment": "d", "controls": "I(d * z)"}, "'d' is among the controls"),
        ("y ~ x", {"treatment": "d", "controls": "z + y"}, "'y' is among the controls"),
        ("y ~ x", {"treatment": "d", "controls": ["z"]}, "right-hand side"),
        ("y ~ x", {"treatment": "d", "propensity": 50}, "between 0 and 1"),
        ("y ~ x", {"treatment": "d", "propensity": "w"}, "between 0 and 1"),
        ("y ~ x", {"treatment": "d", "propensity": DF.e}, "name of one column"),
        ("y ~ x", {"treatment": "d", "groups": "d"}, "also given"),
        ("y ~ x", {"treatment": "d", "learner": "forest"}, "scikit-learn"),
        ("y ~ x", {"propensity": 0.5}, "treatment="),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(TdiscError, match=message):
        prepare(formula, DF.assign(one=1, huge=10**9), **options)
