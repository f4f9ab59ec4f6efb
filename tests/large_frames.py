"""Frames to fit both in memory and by partitions, and the check that the two fits agree."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import tdisc
from tdisc.partitioned.results import PartitionedResults

FORMULA = "y ~ x1 + x2 + g"


def customers(n=40_000, seed=0):
    """No model is true here, so that the smoothed rule depends on its bandwidth."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x1": rng.normal(size=n), "x2": rng.exponential(size=n)})
    frame["g"] = rng.choice(list("bcd"), n)
    frame["firm"] = rng.integers(0, 60, n)
    frame["w"] = rng.lognormal(0, 0.5, n) * (1 + (frame.g == "b"))
    index = -2 + frame.x1 + 0.5 * frame.x2 + 0.3 * frame.x1 * frame.x2 + 0.4 * (frame.g == "b")
    index += 0.3 * rng.normal(size=60)[frame.firm]
    frame["y"] = (rng.logistic(size=n) < index).astype(int)
    frame["spend"] = 1.5 * rng.poisson(np.exp(np.minimum(index, 4) / 2))
    return frame


def split(*parts):
    """A Dask DataFrame with exactly these partitions."""
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=parts[0][:0])


def partitioned(frame, count=4):
    return dd.from_pandas(frame.reset_index(drop=True), npartitions=count)


def assert_agree(lazy, eager):
    assert isinstance(lazy, PartitionedResults)
    assert (lazy.nobs, lazy.design.dropped) == (eager.nobs, eager.design.dropped)
    assert list(lazy.params.index) == list(eager.params.index)
    assert lazy.converged == eager.converged
    known = eager.bse.notna()
    assert (lazy.bse.notna() == known).all()
    assert (((lazy.params - eager.params) / eager.bse)[known].abs() < 0.05).all()
    np.testing.assert_allclose(lazy.bse, eager.bse, rtol=0.03)
    assert lazy.value == pytest.approx(eager.value, rel=2e-3)
    lower, upper = eager.threshold_conf_int()
    assert abs(lazy.threshold - eager.threshold) <= 0.025 * (upper - lower)


def both(formula, data, **options):
    """The fits to a Dask DataFrame and to the same rows in memory, which must agree."""
    lazy, eager = (tdisc.fit(formula, rows, **options) for rows in (data, data.compute()))
    assert_agree(lazy, eager)
    return lazy, eager
