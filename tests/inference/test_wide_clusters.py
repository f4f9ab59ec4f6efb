import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tdisc
from tdisc.inference.wide_clusters import WideClusters


def short_panel(seed, firms=300, years=6):
    """Firms stay for one to six years, so some rest on one year and some have a single outcome."""
    rng = np.random.default_rng(seed)
    stay = np.arange(years) < rng.integers(1, years + 1, size=(firms, 1))
    firm, year = np.repeat(np.nonzero(rng.permuted(stay, axis=1)), 3, axis=1)
    x, z = rng.normal(size=(2, len(firm)))
    index = x + rng.normal(size=firms)[firm] / 2 - 1
    frame = pd.DataFrame({"firm": firm, "year": year, "x": x, "z": z, "once": z * (year == 2)})
    return frame.assign(y=1 * (rng.random(len(x)) < expit(index)), amount=index + z * x)


@pytest.mark.parametrize("groups", ["year", ["firm", "year"]], ids=str)
@pytest.mark.parametrize("method", ["ols", "logit", "smoothed"])
@pytest.mark.filterwarnings("ignore:There is no finite estimate")
def test_the_errors_are_those_of_the_decomposed_hat_matrix(method, groups, monkeypatch):
    frame, found = short_panel(0), []
    left, outcome = ("amount", {"outcome": "amount"}) if method == "ols" else ("y", {})
    formula = f"{left} ~ x + once + I(x**2) | firm + year"
    for wide in (True, False):
        monkeypatch.setattr(
            WideClusters, "includes", lambda _, rows, wide=wide: wide * len(rows) > 99
        )
        found.append(tdisc.fit(formula, frame, method=method, groups=groups, **outcome).bse)
    slopes = ["x", "I(x ** 2)"]
    np.testing.assert_allclose(found[0][slopes], found[1][slopes], rtol=1e-4)
    assert np.isnan(found[0]["once"])
    pd.testing.assert_series_equal(found[0].isna(), found[1].isna())


def test_a_year_is_wide_and_a_firm_is_not():
    frame = short_panel(0, firms=600)
    sample = tdisc.fit("y ~ x | firm", frame, method="lda").design.sample
    wide = WideClusters(sample.matrix, sample.w)
    assert wide.includes(np.flatnonzero(frame.year == 0))
    assert not wide.includes(np.flatnonzero(frame.firm == 0))
