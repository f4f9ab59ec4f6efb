"""Real frames fit and summarise, and only the package's own warnings reach the user."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf

import tdisc

REAL_SETS = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "real_sets.py")["REAL_SETS"]


@pytest.mark.filterwarnings("ignore::tdisc.TdiscWarning")
@pytest.mark.parametrize("name", REAL_SETS)
def test_the_default_fit_summarises(name):
    formula, frame, positive = REAL_SETS[name]()
    res = tdisc.fit(formula, frame, positive=positive)
    assert res.converged
    assert res.bse.notna().mean() > (0.8 if name == "caravan85" else 0.999)
    assert max(map(len, res.summary().as_text().splitlines())) <= 100
    assert res.cross_validate().lift > 1.2


def test_the_logit_column_on_a_long_tailed_set_is_a_referees():
    formula, frame, _ = REAL_SETS["charity"]()
    peer = smf.logit(formula, frame).fit(disp=False, cov_type="HC0")
    textbook, default = (tdisc.fit(formula, frame, cov_type=kind).logit for kind in ("HC0", None))
    np.testing.assert_allclose(textbook.tvalues, peer.tvalues[1:], rtol=1e-6)
    assert default.tvalues.propresp == pytest.approx(15.9, abs=0.2)


@pytest.mark.parametrize("method", ["smoothed", "gauc"])
def test_intervals_cover_when_a_real_set_is_resampled(method):
    formula, frame, _ = REAL_SETS["charity"]()
    draws = (frame.sample(2000, replace=True, random_state=seed) for seed in range(60))
    fits = [tdisc.fit(formula, draw, method=method) for draw in draws]
    target = np.mean([res.params for res in fits], axis=0)
    limits = np.array([res.conf_int() for res in fits])
    assert np.mean((limits[..., 0] <= target) & (target <= limits[..., 1])) >= 0.92


@pytest.mark.filterwarnings("ignore::tdisc.TdiscWarning")
def test_maximum_score_ranks_a_rare_outcome_about_as_the_logit_does():
    formula, frame, positive = REAL_SETS["caravan17"]()
    res = tdisc.fit(formula, frame, positive=positive, method="smoothed_maxscore")
    assert res.cross_validate(cv=5).precision > 0.85 * res.logit.cross_validate(cv=5).precision
