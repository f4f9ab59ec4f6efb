"""The design matrix against formulaic's, and the schema's contract."""

import pickle
import subprocess
import sys
import tracemalloc

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdisc import TdiscWarning
from tdisc.design import prepare


def make_frame(n=400):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "y": rng.integers(0, 2, n),
            "x": rng.normal(size=n),
            "z": rng.uniform(1, 2, n),
            "a b": rng.normal(size=n),
            "g": rng.choice(["b", "a", "c"], n),
            "h": rng.choice(["u", "v"], n),
            "k": rng.integers(0, 3, n),
            "flag": rng.random(n) < 0.5,
        }
    )


FRAME = make_frame()
FACTORS = ["x", "z", "g", "h", "C(k)"]


def assert_as_formulaic(formula):
    expected = formulaic.model_matrix(formula, FRAME).rhs.drop(columns="Intercept")
    design = prepare(formula, FRAME)
    assert design.schema.columns == tuple(expected.columns)
    np.testing.assert_allclose(design.sample.x, expected.to_numpy(float), atol=1e-12)
    np.testing.assert_array_equal(design.schema.matrix(FRAME)[0], design.sample.x)


@pytest.mark.parametrize(
    "terms",
    [
        ".",
        ". - g + x:z",
        "g * h + x",
        "g / x",
        "(x + z + g)**2",
        "flag + flag:x + I(z > 1.5)",
        "bs(x, df=5) + poly(z, 2)",
        "bs(x, df=5, include_intercept=True)",
        "cr(x, df=3, constraints='center') + poly(z, 2, raw=True)",
        "center(`a b`) + np.log(z) + scale(x) + {x * z}",
        "Q('a b') + log(z):g",
        "C(g, contr.sum) + C(h, Treatment('v')) + C(k, contr.poly)",
        "C(g, contr.helmert) * C(h, Sum)",
        "C(g, levels=['c', 'a', 'b'])",
        "C(g, {'up': [-1, 0, 1]})",
        "C(k + 1) + C(flag)",
    ],
)
def test_columns_and_names_are_formulaics(terms):
    assert_as_formulaic(f"y ~ {terms}")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.lists(st.sampled_from(FACTORS), min_size=1, max_size=3, unique=True),
        min_size=1,
        max_size=4,
        unique_by=frozenset,
    )
)
def test_any_interactions_are_coded_as_by_formulaic(terms):
    assert_as_formulaic("y ~ " + " + ".join(":".join(term) for term in terms))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 2**32 - 1), st.sampled_from([pl.from_pandas, pa.table, pd.DataFrame]))
def test_any_batch_gets_its_rows_of_the_fitted_matrix(seed, convert):
    rng = np.random.default_rng(seed)
    frame = FRAME.mask(rng.random(FRAME.shape) < 0.02).assign(y=FRAME.y)
    design = prepare("y ~ scale(x) * g + bs(z, df=4) + C(k) + flag", frame)
    batch = rng.integers(0, len(frame), rng.integers(1, 30))
    x, rows, index = design.schema.matrix(convert(frame.iloc[batch].reset_index(drop=True)))
    assert len(index) == len(batch)
    np.testing.assert_array_equal(rows, np.flatnonzero(np.isin(batch, design.rows)))
    np.testing.assert_array_equal(x, design.sample.x[np.searchsorted(design.rows, batch[rows])])


def test_schema_describes_its_columns():
    frame = FRAME.assign(dummy=1.0 * (FRAME.z > 1.5), twin=FRAME.x)
    with pytest.warns(TdiscWarning):
        design = prepare("y ~ x + twin + g + dummy + x:h", frame)
    schema = design.schema
    assert schema.columns == ("x", "g[T.b]", "g[T.c]", "dummy", "x:h[T.v]")
    assert schema.terms == {"x": [0], "g": [1, 2], "dummy": [3], "x:h": [4]}
    assert schema.discrete == (False, True, True, True, False)
    assert (schema.outcome, schema.positive) == ("y", 1)
    assert design.sample.x.flags.f_contiguous
    np.testing.assert_array_equal(schema.matrix(frame)[0], design.sample.x)


def test_held_out_design_is_coded_as_the_fit():
    frame = FRAME.assign(y=FRAME.y.map({0: "no", 1: "yes"}))
    design = prepare("y ~ center(x) + h", frame, weights="z", groups="g")
    again = design.schema.design(pl.from_pandas(FRAME)).sample
    for name in ("x", "y", "w", "groups"):
        np.testing.assert_array_equal(getattr(again, name), getattr(design.sample, name))


@pytest.mark.parametrize("groups", ["g", "k"])
def test_cluster_codes_ignore_row_order(groups):
    forward = prepare("y ~ x", FRAME, groups=groups).sample.groups
    backward = prepare("y ~ x", FRAME[::-1], groups=groups).sample.groups
    np.testing.assert_array_equal(forward, backward[::-1])
    np.testing.assert_array_equal(forward, np.unique(FRAME[groups], return_inverse=True)[1])


def test_schema_holds_no_rows():
    formula = "y ~ bs(x, df=4) + C(k) + g + scale(z)"
    small, large = (pickle.dumps(prepare(formula, make_frame(n)).schema) for n in (100, 20_000))
    assert len(large) < len(small) + 100


def test_schema_with_local_functions_works_in_a_fresh_process():
    shift = 2.0

    def bend(values):
        return np.tanh(values + shift)

    context = {"bend": bend, "twice": lambda values: 2 * values, "numpy": np}
    schema = prepare("y ~ bend(x) + twice(z) + numpy.exp(k)", FRAME, context=context).schema
    script = (
        "import pickle, sys; schema = pickle.load(sys.stdin.buffer); "
        "print(*schema.matrix({'x': -2, 'z': 3, 'k': 0})[0][0])"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(schema), capture_output=True, check=True
    )
    assert run.stdout.split() == [b"0.0", b"6.0", b"1.0"]


@pytest.mark.parametrize("order", ["C", "F"])
def test_intake_makes_one_copy_of_the_matrix(order):
    values = np.random.default_rng(0).normal(size=(100_000, 20))
    values[::100, 3] = np.nan
    frame = pd.DataFrame(values.copy(order), columns=[f"x{j}" for j in range(20)], copy=False)
    frame["y"] = values[:, 0] > 1
    tracemalloc.start()
    try:
        design = prepare("y ~ .", frame)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.6 * design.sample.x.nbytes
