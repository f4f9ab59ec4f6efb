"""What every method promises."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from frames import FORMULA, logit_frame

import tdisc
from tdisc.methods import REGISTRY

pytestmark = pytest.mark.parametrize("method", REGISTRY)
DATA = logit_frame(800)
OPTIONS = {"exact": {"time_limit": 0.01}, "maxscore": {"time_limit": 0.01}}


def fit(method, data=DATA, formula=FORMULA, **options):
    return tdisc.fit(formula, data, tau=0.2, method=method, **OPTIONS.get(method, {}), **options)


fitted = cache(fit)


def test_row_order_changes_nothing(method):
    shuffled = fit(method, DATA.sample(frac=1, random_state=1))
    np.testing.assert_allclose(shuffled.predict(DATA), fitted(method).predict(), atol=1e-4)


def test_units_change_nothing(method):
    moved = DATA.assign(x1=DATA.x1 * 1e9, x2=DATA.x2 * 1e-6, x3=DATA.x3 + 2000)
    scores, plain = fit(method, moved).predict(), fitted(method).predict()
    np.testing.assert_allclose(scores - scores.mean(), plain - plain.mean(), atol=1e-3)


def test_the_scale_of_the_weights_changes_nothing(method):
    small, large = (fit(method, DATA.assign(w=DATA.w * k), weights="w") for k in (1, 1024))
    np.testing.assert_allclose(small.predict(), large.predict(), atol=1e-8)
    assert small.precision == pytest.approx(
        tdisc.precision_at(DATA.y, small.predict(), 0.2, DATA.w)
    )


def test_weights_act_as_repeated_rows(method):
    w = np.where((DATA.x2 > 0) == (DATA.y == 1), 6, 1)  # strong enough to reverse x2's sign
    weighted = fit(method, DATA.assign(w=w), weights="w").predict()
    repeated = fit(method, DATA.loc[DATA.index.repeat(w)]).predict(DATA)
    assert weighted.corr(repeated) > weighted.corr(fitted(method).predict()) + 0.2


def test_a_row_scores_the_same_alone_and_after_pickling(method):
    res = fitted(method)
    copy = pickle.loads(pickle.dumps(res))
    pd.testing.assert_series_equal(copy.predict(DATA), res.predict(), check_exact=True)
    assert [copy.predict(DATA.iloc[[i]]).item() for i in range(9)] == list(res.predict()[:9])
    assert res.select().sum() >= 160 == res.select(DATA, tau=0.2).sum()


def test_a_fit_pickles_after_its_summary(method):
    res = fit(method, **({"replicates": 5} if method in OPTIONS else {}))
    text = str(res.summary(cv=None))
    assert str(pickle.loads(pickle.dumps(res)).summary(cv=None)) == text


def test_it_finds_the_signal_and_leaves_the_callers_state_alone(method):
    before, state = DATA.copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    fresh = logit_frame(20_000, seed=5)
    held_out = fit(method).evaluate(fresh).frame.precision
    assert held_out[method] > 0.93 * held_out["logit"]
    pd.testing.assert_frame_equal(DATA, before)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_one_regressor_gets_its_sign(method):
    data = logit_frame(800, strength=2.5).assign(x1=lambda d: -d.x1)
    assert fit(method, data, "y ~ x1").predict().corr(data.x1, method="spearman") < -0.9


def test_an_unknown_option_is_refused(method):
    with pytest.raises(tdisc.TdiscError, match="Unknown option 'bandwith'"):
        fit(method, bandwith=1)
