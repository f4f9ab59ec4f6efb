import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from frames import BETA, FORMULA, logit_frame

import tdisc

DATA = logit_frame(3000)


@pytest.mark.parametrize("method", ["lda", "qda", "gauc", "logit", "neural"])
def test_a_logit_of_the_outcome_on_a_rankings_score_has_slope_one(method):
    score = tdisc.fit(FORMULA, DATA, method=method).predict()
    line = sm.Logit(DATA.y, sm.add_constant(score)).fit(disp=False)
    np.testing.assert_allclose(line.params, [0, 1], atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [{}, {"correct_bias": False}, {"method": "gauc"}, {"method": "smoothed_maxscore"}],
    ids=str,
)
def test_a_true_logit_gives_its_own_log_odds(options):
    res = tdisc.fit(FORMULA, logit_frame(80_000), **options)
    assert (abs(res.params - res.logit.params) < 3 * res.bse).all()
    np.testing.assert_allclose(res.params, 1.2 * BETA, atol=0.15)
    assert res.bse.max() < 0.06
    assert res.intercept == pytest.approx(-1.5, abs=0.1)


def test_the_score_is_the_intercept_and_the_coefficients():
    res = tdisc.fit(FORMULA, DATA, method="lda")
    np.testing.assert_allclose(res.predict(), res.intercept + DATA[res.params.index] @ res.params)


def test_each_normalisation_has_its_scale():
    def scaled(normalize):
        return tdisc.fit(FORMULA, DATA, method="lda", normalize=normalize)

    assert (scaled("sd").predict().std(ddof=0), scaled("sd").intercept) == (pytest.approx(1), 0)
    assert np.linalg.norm(scaled("unit").params) == pytest.approx(1)
    assert scaled("pooled").predict().groupby(DATA.y).var(ddof=0).sum() == pytest.approx(1)
    fixed = scaled("x2")
    assert fixed.params.x2 == -1
    assert list(fixed.bse.isna()) == list(fixed.fixed) == [False, True, False]


@pytest.mark.parametrize("method", ["smoothed", "lda", "gauc"])
@pytest.mark.filterwarnings("ignore:The score separates")
def test_under_separation_there_are_no_log_odds_and_the_summary_names_the_scale(method):
    res = tdisc.fit(FORMULA, DATA.assign(y=DATA.x1 + DATA.x2 > 1), method=method)
    assert (res.normalize, res.precision) == ("sd", 1)
    assert "no finite log odds" in " ".join(res.notes)
    assert "standard deviation 1" in " ".join(res.notes)


@pytest.mark.parametrize("method", ["logit", "probit", "poisson"])
def test_marginal_effects_equal_statsmodels(method):
    peer = getattr(smf, method)(FORMULA, DATA).fit(disp=False, cov_type="HC0").get_margeff()
    ours = tdisc.fit(FORMULA, DATA, method=method, cov_type="HC0", normalize="sd").get_margeff()
    np.testing.assert_allclose(ours.margeff, peer.margeff)
    np.testing.assert_allclose(ours.margeff_se, peer.margeff_se, rtol=1e-6)


def test_a_rules_marginal_effects_are_at_its_boundary_and_match_their_spread():
    fits = [tdisc.fit(FORMULA, logit_frame(1500, seed)) for seed in range(60)]
    effects, chance = [res.get_margeff() for res in fits], 1 / (1 + np.exp(-fits[0].threshold))
    np.testing.assert_allclose(effects[0].margeff, chance * (1 - chance) * fits[0].params)
    spread = np.std([effect.margeff for effect in effects], axis=0)
    np.testing.assert_allclose(np.mean([e.margeff_se for e in effects], axis=0), spread, rtol=0.25)


def test_a_coefficient_that_fixes_the_scale_is_exactly_one():
    for unit in np.linspace(0.3, 9, 25):
        frame = DATA.head(200).assign(x1=DATA.x1 * unit)
        for formula, normalize in ((FORMULA, "x1"), ("y ~ x1", "unit")):
            assert abs(tdisc.fit(formula, frame, method="lda", normalize=normalize).params.x1) == 1
