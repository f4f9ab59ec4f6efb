"""A design whose dummies are stored as codes gives the results of the full array."""

import pickle
import warnings
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.model_selection import KFold

import tdisc
from tdisc.design import filling, prepare
from tdisc.numerics.arrays import cross_products, row_sums, take_rows
from tdisc.numerics.bands import Banded
from tdisc.numerics.matrix import Dense

SIDES = [
    "x + g",
    "g + x + h + z",
    "g",
    "x + z | g + h",
    "g * x + z",
    "z + poly(x, 2):h + few",
    "x + h:few + C(few, Sum):z",
    "x + nest + g",
    "x + C(g, Treatment('g03')) + h:x:z",
]


def panel(seed=0, n=2500, firms=25):
    rng = np.random.default_rng(seed)
    g, h, (x, z) = rng.integers(firms, size=n), rng.integers(10, size=n), rng.normal(size=(2, n))
    index = x - z / 2 + rng.normal(size=firms)[g] / 3 + h / 10 - 1
    labels = {"g": g, "h": h, "nest": g // 2, "few": rng.integers(3, size=n)}
    return pd.DataFrame({k: [f"{k}{v:02}" for v in codes] for k, codes in labels.items()}).assign(
        x=x,
        z=z + 20,
        y=(rng.random(n) < expit(index)).astype(int),
        count=rng.poisson(np.exp(index / 2)),
        w=rng.uniform(0.5, 2, n),
        home=np.arange(n) // 5,
        arm=rng.integers(2, size=n),
    )


@contextmanager
def stored(banded):
    """Every wide category as codes, or none."""
    least = 1 if banded else 10**6
    quietly = warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning)
    with mock.patch.multiple(filling, _BANDED_COLUMNS=least, _MANY_COLUMNS=least), quietly:
        yield


def both(job):
    found = []
    for banded in (True, False):
        with stored(banded):
            found.append(job())
    return found


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.sampled_from(SIDES), st.integers(0, 100))
def test_products_equal_those_of_the_array(side, seed):
    frame, rng = panel(seed, 400), np.random.default_rng(seed)
    ours, full = both(lambda: prepare(f"y ~ {side}", frame, weights="w", sparse=True).sample)
    assert isinstance(ours.x, Banded)
    assert_array_equal(np.asarray(ours.x), full.x)
    theta, w, rows = rng.normal(size=ours.p + 1), rng.normal(size=ours.n), rng.integers(400, size=9)
    assert_array_equal(row_sums(ours.x, theta[1:]), row_sums(full.x, theta[1:]))
    assert_array_equal(np.asarray(take_rows(ours.x, rows)), full.x[rows])
    assert_array_equal(ours.order, full.order)
    groups, form = np.arange(ours.n) % 7, rng.normal(size=(ours.p + 1,) * 2)
    for read in (
        lambda s: s.moments.mean,
        lambda s: s.moments.cov,
        lambda s: s.leverage,
        lambda s: s.tame_w,
        lambda s: [s.x.max(axis=0), s.x.min(axis=0)],
        lambda s: cross_products(s.x, w, theta[1:]),
        lambda s: s.take(rows).moments.independent,
    ):
        assert_allclose(read(ours), read(full), rtol=1e-6, atol=1e-10)
    plain = Dense(full.x, ours.matrix.center, ours.matrix.free)
    for product in (
        lambda m: m @ theta,
        lambda m: m[rows] @ form,
        lambda m: m.sums(np.array([w, w**2])),
        lambda m: m[10:50].gram(w[10:50]),
        lambda m: m.quadratic(form),
        lambda m: m.group_sums(w, groups),
        lambda m: m.group_products(form[:7], groups),
        lambda m: m.invert(m.gram(w**2)),
        lambda m: np.matmul(*(np.eye(part.shape[0]) @ part for part in m[rows].local())),
    ):
        assert_allclose(product(ours.matrix), product(plain), rtol=1e-6, atol=1e-8)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(SIDES),
    st.sampled_from(["logit", "probit", "lda", "smoothed", "ols", "poisson"]),
    st.sampled_from([None, "w"]),
    st.sampled_from([None, "g", "home", ["g", "h"]]),
    st.integers(0, 100),
)
def test_fits_equal_those_of_the_array(side, method, weights, groups, seed):
    frame, amount = panel(seed), method in ("ols", "poisson")
    options = {"method": method, "weights": weights, "groups": groups}

    def figures():
        formula = f"{'count' if amount else 'y'} ~ {side}"
        res = tdisc.fit(formula, frame, outcome="amount" if amount else "binary", **options)
        return res.params, res.bse, res.pvalues, res.predict(frame[:50]), res.threshold

    for ours, full in zip(*both(figures), strict=True):
        assert_allclose(ours, full, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("method", ["logit", "lda", "smoothed"])
def test_what_follows_a_fit_equals_that_of_the_array(method, tmp_path):
    frame, new = panel(), panel(1, 500)

    def figures():
        res = tdisc.fit("y ~ x + z + h:x + g", frame, method=method)
        res.save(tmp_path / "rule.json")
        loaded = tdisc.load(tmp_path / "rule.json")
        assert_array_equal(loaded.predict(frame), res.predict())
        assert_array_equal(pickle.loads(pickle.dumps(res)).predict(new[:1]), res.predict(new)[:1])
        return (
            loaded.select(new).astype(float),
            loaded.contributions(new),
            res.contributions(),
            res.predict_proba(new),
            res.importance(),
            res.cross_validate(KFold(3)).value,
            res.evaluate(new).value,
            res.logit.params,
        )

    for ours, full in zip(*both(figures), strict=True):
        assert_allclose(ours, full, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("method", ["logit", "probit", "poisson", "lda", "smoothed"])
@pytest.mark.parametrize("groups", [None, "g"])
def test_levels_with_one_outcome_or_one_row(method, groups):
    frame = panel()
    frame.loc[frame.g.isin(["g07", "g08"]) | (frame.h == "h00"), "y"] = 0
    frame.loc[(frame.g == "g09") & (frame.h != "h00"), "y"] = 1
    frame.loc[:1, "g"] = ["lone", "single"]

    def figures():
        res = tdisc.fit("y ~ x + z | g + h", frame, method=method, groups=groups)
        assert res.converged and np.isfinite(res.cross_validate(3).value)
        return res.params[["x", "z"]], res.bse, res.pvalues

    for ours, full in zip(*both(figures), strict=True):
        assert_allclose(ours, full, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("groups", [None, "g", "home"])
def test_a_summary_never_writes_the_dummies_out(groups, monkeypatch):
    frame, written = panel(n=6000, firms=260), Banded.__array__

    def guarded(x, *args, **kwargs):
        assert len(x) < 100 or x.shape[1] == 1
        return written(x, *args, **kwargs)

    monkeypatch.setattr(Banded, "__array__", guarded)
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        res = tdisc.fit("y ~ x + z | g + h", frame, groups=groups)
        assert "Verdict" in res.summary(cv=2).as_text()
    assert res.select(frame).sum() == 600
    assert res.contributions(frame).shape == (6000, 4)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "qda"},
        {"method": "gauc"},
        {"correct_bias": False},
        {"treatment": "arm", "propensity": 0.5},
        {"method": "logit", "cov_type": "bootstrap", "replicates": 20},
    ],
)
def test_other_methods_and_options_get_the_same_rows(options):
    frame = panel(n=1200, firms=10)

    def figures():
        res = tdisc.fit("y ~ x + g + nest", frame, **options)
        assert_array_equal(res.predict(frame), res.predict())
        return res.predict(frame), res.contributions(frame), res.evaluate(panel(1, 300, 10)).value

    for ours, full in zip(*both(figures), strict=True):
        assert_allclose(ours, full, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("method", ["logit", "smoothed"])
def test_small_clusters_keep_their_sums_sparse(method):
    frame = panel(n=3000, firms=130)
    frame.loc[:6, "g"] = "small"  # its clusters have so much leverage that each is solved alone
    frame.loc[:6, "y"] = [0, 1, 0, 1, 0, 1, 1]

    def figures():
        res = tdisc.fit("y ~ x + g + h", frame, method=method, groups="home")
        return res.bse, res.pvalues, np.log(res._coefficients.chance_pvalue)

    for ours, full in zip(*both(figures), strict=True):
        assert_allclose(ours, full, rtol=1e-4, atol=1e-6)
    with stored(True):
        sample = prepare("y ~ x + g + h", frame, groups="home", sparse=True).sample
    sums = sample.matrix.compact_sums(sample.y, sample.groups)
    assert_allclose(sums.toarray(), sample.matrix.group_sums(sample.y, sample.groups))


def test_new_rows_that_cannot_be_scored():
    frame = panel()
    new = frame[:20].copy()
    new.loc[0, "g"], new.loc[1, "z"], new.loc[2, "h"] = "unseen", -1, None

    def scores():
        res = tdisc.fit("y ~ x + g + h:np.log(z)", frame, method="logit")
        with pytest.raises(tdisc.TdiscError, match="has not seen"):
            res.predict(new)
        return res.predict(new, errors="nan")

    ours, full = both(scores)
    assert ours.isna().tolist() == [True] * 3 + [False] * 17
    assert_allclose(ours, full, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        *(({"method": m}, "method='smoothed'") for m in ("gauc", "qda", "exact", "neural", "auto")),
        ({"correct_bias": False}, "Leave out"),
        ({"treatment": "arm"}, "controls="),
    ],
)
def test_what_needs_the_full_array_refuses_a_wide_design(options, remedy):
    with pytest.raises(tdisc.TdiscError, match=remedy):
        tdisc.fit("y ~ x | g", panel(n=6000, firms=1100), **options)


def test_a_vast_plain_array_is_refused(monkeypatch):
    frame = panel(n=6000, firms=1100)
    monkeypatch.setattr("tdisc.design.layout._PLAIN_CELLS", 10**6)
    with pytest.raises(tdisc.TdiscError, match="plain dummies"):
        tdisc.fit("y ~ x + C(g, Sum)", frame)
    res = tdisc.fit("count ~ x | g", frame, outcome="amount", method="ols")
    with pytest.raises(tdisc.TdiscError, match="baseline_rule"):
        _ = res.baseline


def test_the_slopes_of_rare_levels_are_not_far_rows():
    sample = prepare("y ~ g * x", panel(n=20_000, firms=200), sparse=True).sample
    assert sample.tame_w.sum() > sample.n - 5


@pytest.mark.parametrize("banded", [True, False])
def test_a_small_level_does_not_stall_newtons_method(banded):
    frame = panel(n=20_000, firms=10)
    frame["y"] *= np.arange(20_000) % 40 == 0
    frame.loc[:1, ["g", "y"]] = [["pair", 0], ["pair", 1]]
    with stored(banded):
        res = tdisc.fit("y ~ x + g", frame, method="logit")
    assert res.converged
    assert expit(res.predict()[:2]).sum() == pytest.approx(1)  # the level's own equation
