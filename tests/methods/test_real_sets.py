"""Real frames fit and summarise, and only the package's own warnings reach the user."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import tdisc

REAL_SETS = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "real_sets.py")["REAL_SETS"]


@pytest.mark.filterwarnings("ignore::tdisc.TdiscWarning")
@pytest.mark.parametrize("name", REAL_SETS)
def test_the_default_fit_summarises(name):
    formula, frame, positive = REAL_SETS[name]()
    res = tdisc.fit(formula, frame, positive=positive)
    assert res.converged
    assert np.isfinite(res.bse).all()
    assert max(map(len, res.summary().as_text().splitlines())) <= 100
    assert res.cross_validate().lift > 1.2


def test_intervals_on_clumped_columns_reach_an_equally_good_solution():
    formula = "respond ~ resplast + weekslast + propresp + mailsyear + log(avggift)"
    res = tdisc.fit(formula, REAL_SETS["charity"]()[1], tau=0.2)
    other = res.refit(bandwidth=1.2 * res.bandwidth)
    assert abs(other.params.resplast - res.params.resplast) > 1
    assert abs(other.precision - res.precision) < 0.005
    assert ((other.params - res.params).abs() < 2.2 * res.bse).all()


@pytest.mark.filterwarnings("ignore::tdisc.TdiscWarning")
def test_maximum_score_ranks_a_rare_outcome_about_as_the_logit_does():
    formula, frame, positive = REAL_SETS["caravan17"]()
    res = tdisc.fit(formula, frame, positive=positive, method="smoothed_maxscore")
    assert res.cross_validate(cv=5).precision > 0.85 * res.logit.cross_validate(cv=5).precision
