"""Held-out figures where a fold's training rows lack some levels."""

import numpy as np
import pandas as pd
import pytest

import tdisc

pytestmark = pytest.mark.filterwarnings("ignore:There is no finite estimate")


def panel(firms, n=3000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"firm": rng.integers(firms, size=n), "x": rng.normal(size=n)})
    frame["y"] = frame.x + rng.normal(size=firms)[frame.firm] + rng.logistic(size=n) > 1
    frame.loc[frame.firm == 0, "y"] = False
    return frame


@pytest.mark.parametrize("firms", [12, 200])
@pytest.mark.parametrize("method", ["logit", "lda"])
def test_the_reference_level_does_not_matter(firms, method):
    frame = panel(firms)
    folds = [(*map(np.flatnonzero, (frame.firm % 3 != k, frame.firm % 3 == k)),) for k in range(3)]
    first, last = (
        tdisc.fit("y ~ x | firm", rows, method=method, groups="firm").cross_validate(folds).value
        for rows in (frame, frame.assign(firm=-frame.firm))
    )
    assert first == pytest.approx(last, abs=0.004)
    assert first == pytest.approx(tdisc.precision_at(frame.y, frame.x, 0.1), abs=0.04)


def test_regions_add_nothing_to_their_firms():
    frame = panel(60).assign(region=lambda rows: rows.firm % 4)
    nested, alone = (
        tdisc.fit(f"y ~ x | {effects}", frame, method="logit", groups="firm").cross_validate(3)
        for effects in ("region + firm", "firm")
    )
    assert nested.value == pytest.approx(alone.value)


def test_fixed_effects_go_by_the_name_that_was_written():
    frame = panel(12).assign(half=lambda rows: rows.index % 2, side=lambda rows: rows.index % 3)
    with pytest.warns(tdisc.TdiscWarning, match="of Intercept, some fixed effects of firm: "):
        res = tdisc.fit("y ~ x | firm + half^side", frame, method="logit")
    terms = ["x", "firm", "half:side"]
    assert list(res.contributions(frame)) == list(res.wald_test_terms().index) == terms
    assert set(res.reasons(frame).reason_1.dropna()) == set(res.importance().index) == set(terms)
    assert res.wald_test("half:side").df == 5
