"""The schema as JSON: what it holds, what it refuses to hold, and damaged copies."""

import copy
import json

import numpy as np
import pandas as pd
import pytest
from design.term_cases import make_frame, reloaded
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tdisc import TdiscError
from tdisc.design import prepare
from tdisc.design.storage import schema_from_json, schema_to_json

FRAME = make_frame(200).assign(band=lambda frame: pd.cut(frame.z, [0, 2, 4]))
DESIGN = prepare(
    "I(x > 0) ~ bs(z, df=4) + C(k, Sum) * r + gm.fillna('none') + band + I(d.dt.year) + code",
    FRAME,
    weights="z",
    groups=["day", "size"],
    cost="z",
    treatment="u",
    propensity=0.5,
    controls="np.minimum(z / k, 9) + kc",
)
STORED = schema_to_json(DESIGN.schema)


def test_a_loaded_schema_makes_the_same_sample():
    schema = reloaded(DESIGN.schema)
    sample = schema.design(FRAME).sample
    for field in ("x", "y", "w", "groups", "second_groups", "cost"):
        assert_array_equal(getattr(sample, field), getattr(DESIGN.sample, field))
    for field in ("treated", "controls", "propensity"):
        expected = getattr(DESIGN.sample.assignment, field)
        assert_array_equal(getattr(sample.assignment, field), expected)
    assert schema_to_json(schema) == STORED
    assert schema.keys == DESIGN.schema.keys


@pytest.mark.parametrize(
    "formula", ["y ~ z + f(x)", "y ~ z + g.str.contains('r.h')", "I(x > x.median()) ~ z"]
)
def test_python_code_fits_but_is_not_saved(formula):
    schema = prepare(formula, FRAME, context={"f": lambda x: x**2}).schema
    with pytest.raises(
        TdiscError, match=r"^(f\(x\)|g.str.contains\('r.h'\)|I\(x > x.med).* is not"
    ):
        schema_to_json(schema)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_identifiers_are_not_stored(dtype):
    ids = pd.Series([f"0{k % 2}{7000 + k}" for k in range(len(FRAME))], dtype=dtype)
    mails = pd.Series([f"user{k}@{'ab'[k % 3 > 0]}.org" for k in range(len(FRAME))], dtype=dtype)
    design = prepare(
        "y ~ id.str[:2] + mail.str.endswith('a.org')", FRAME.assign(id=ids, mail=mails)
    )
    text = json.dumps(schema_to_json(design.schema))
    assert "7001" not in text
    assert "user" not in text
    as_numbers = FRAME.assign(id=ids.astype(int), mail=mails)
    assert_array_equal(reloaded(design.schema).matrix(as_numbers)[0], design.sample.x)


def paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 8)):
            yield from paths(value[key], (*path, key))


JUNK = [None, True, -1, 0, 10**400, 1.5, np.nan, "", "x", "date", [], [[]], ["x"], {}, ...]
JUNK += [{"column": ["g"]}, {"column": ["d"]}, {"eval": ["1"]}, {"lower": [1]}, {"add": [1, 2]}]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.sampled_from(list(paths(STORED))[1:]), st.sampled_from(JUNK))
@pytest.mark.filterwarnings("ignore::tdisc.TdiscWarning")
def test_a_damaged_schema_works_or_is_refused(path, junk):
    parent = damaged = copy.deepcopy(STORED)
    for key in path[:-1]:
        parent = parent[key]
    if junk is ...:
        del parent[path[-1]]
    else:
        parent[path[-1]] = junk
    try:
        schema = schema_from_json(damaged)
        x = schema.design(FRAME).sample.x
    except TdiscError:
        return
    assert np.isfinite(x).all()
    assert x.shape[1] == len(schema.columns)


@pytest.mark.parametrize(
    "grow", [lambda tree: {"abs": [tree]}, lambda tree: [tree], lambda tree: {"add": [tree, 1]}]
)
def test_deep_trees_are_refused(grow):
    damaged = copy.deepcopy(STORED)
    for _ in range(5000):
        damaged["outcome"]["tree"] = grow(damaged["outcome"]["tree"])
    with pytest.raises(TdiscError, match="nested too deeply"):
        schema_from_json(damaged)
