import numpy as np
import pytest
from frames import BETA, FORMULA, logit_frame
from scipy.special import expit

import tdisc

LOGIT = tdisc.fit(FORMULA, logit_frame(3000), method="logit")


def test_it_finds_the_rows_whose_expected_benefit_exceeds_their_cost():
    fresh = logit_frame(200_000, seed=1)
    net = 10 * expit(1.2 * fresh[["x1", "x2", "x3"]] @ BETA - 1.5) - 4
    best = LOGIT.best_tau(benefit=10, unit_cost=4)
    assert best.tau == best.curve.gain.idxmax()
    assert net[LOGIT.select(fresh, tau=best.tau)].sum() > 0.9 * net.clip(0).sum()
    assert best.lower < net.clip(0).mean() < best.upper
    assert f"top {best.tau:.0%}" in best.as_text()


def test_nobody_and_everybody_are_answers():
    nobody, everybody = LOGIT.best_tau(1, 2, cv=2), LOGIT.best_tau(1, 0, cv=2)
    assert (nobody.tau, nobody.gain) == (0, 0) and "nobody" in nobody.as_text()
    assert everybody.tau == 1
    assert everybody.gain == pytest.approx(LOGIT.design.sample.rate, abs=0.005)


def test_the_gain_is_free_of_the_peaks_optimism():
    found = []
    for seed in range(60):
        res = tdisc.fit(FORMULA, logit_frame(200, seed, strength=0), method="logit")
        best = res.best_tau(1, expit(-1.5), cv=np.arange(200) % 2)
        found.append((best.gain, best.curve.gain.max()))
    mean, error = np.mean(found, axis=0), np.std(found, axis=0) / np.sqrt(60)
    assert abs(mean[0]) < 2.5 * error[0] < mean[1]


@pytest.mark.parametrize(("benefit", "cost"), [(0, 1), ("x1", 1), (1, -1), (1, np.nan)])
def test_prices_must_be_numbers(benefit, cost):
    with pytest.raises(tdisc.TdiscError, match="one number"):
        LOGIT.best_tau(benefit, cost)
