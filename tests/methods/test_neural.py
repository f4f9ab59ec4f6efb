import pickle

import numpy as np
import pandas as pd
import pytest

import tdisc
from tdisc import metrics
from tdisc.core.folds import stratified_labels
from tdisc.core.sample import Sample
from tdisc.core.scorers.network import forward, member_scores
from tdisc.methods import make_method
from tdisc.methods.flexible import training
from tdisc.methods.flexible.adam import Weights
from tdisc.methods.flexible.inputs import fit_inputs
from tdisc.methods.flexible.response import evidence_weights
from tdisc.numerics.families import LOGISTIC
from tdisc.population import EXAMPLE1

BENDING = pytest.mark.parametrize("method", ["neural", "auto"])


def ring(n=900, seed=0):
    """Positives lie far from the centre, where no linear rule can gather them."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    frame["y"] = rng.random(n) < 1 / (1 + np.exp(3 - frame.a**2 - frame.b**2))
    return frame


@BENDING
@pytest.mark.parametrize(("noise", "target"), [(0, 0.335), (8, 0.325)])
def test_example_1(method, noise, target):
    population = EXAMPLE1.with_noise(noise, rotate=noise > 0)
    fits = [tdisc.fit("y ~ .", population.sample(6000, s), method=method) for s in (0, 1)]
    fresh = population.sample(60_000, seed=9)
    chance = population.probability(fresh.drop(columns="y").to_numpy())
    assert np.mean([chance[res.select(fresh, tau=0.1)].mean() for res in fits]) > target


@BENDING
def test_row_order_units_and_the_weights_scale_do_not_matter(method):
    frame = ring().assign(w=np.random.default_rng(1).uniform(0.5, 2, 900))
    changed = frame.assign(a=frame.a * 1e9, b=frame.b * 1e-6, c=frame.c + 2000, w=frame.w * 37)
    first, second = (
        tdisc.fit("y ~ a + b + c", data, weights="w", method=method).predict().sort_index()
        for data in (frame, changed.sample(frac=1, random_state=0))
    )
    np.testing.assert_allclose(first, second, atol=1e-4)


@BENDING
def test_scores_pickle_and_ignore_the_batch(method):
    frame = ring()
    res = pickle.loads(pickle.dumps(tdisc.fit("y ~ .", frame, method=method)))
    scores = res.predict(frame)
    assert scores.equals(res.predict())
    assert all(res.predict(frame.iloc[[i]]).item() == scores[i] for i in range(20))
    far = res.predict(frame.head(2).assign(a=[1e12, -1e12]))
    assert far.between(res.threshold, 10 * scores.abs().max()).all()


@BENDING
def test_one_wild_row_barely_moves_the_rule(method):
    frame, fresh = ring(), ring(5000, seed=1)
    wild = frame.assign(a=frame.a.mask(frame.index == 0, 1e6))
    clean, spoilt = (tdisc.fit("y ~ .", data, method=method) for data in (frame, wild))
    assert spoilt.evaluate(fresh).precision > clean.evaluate(fresh).precision - 0.03
    assert spoilt.evaluate(fresh).difference > 0.2


@BENDING
def test_weights_decide_between_two_populations(method):
    frame = ring(1200).assign(w=np.tile([1.0, 0.02], 600))
    frame["y"] = np.where(frame.w == 1, frame.a.abs() > 1.5, frame.b.abs() > 1.0)
    res = tdisc.fit("y ~ a + b", frame, weights="w", method=method)
    assert (frame.a[res.select()].abs() > 1.4).mean() > 0.9


@BENDING
@pytest.mark.parametrize("n", [10, 60])
def test_tiny_separated_samples_with_redundant_columns(method, n):
    a = np.linspace(-1, 1, n)
    sample = Sample.of(np.column_stack([a, 2 * a, np.ones(n)]), a > 0.3)
    score = make_method(method).fit(sample, 0.2, 0).scorer(sample.x)
    assert metrics.precision(sample.y, score, 0.2, sample.w) == 1


@BENDING
def test_there_are_no_standard_errors(method):
    with pytest.raises(tdisc.TdiscError, match=method):
        tdisc.fit("y ~ .", ring(), method=method, cov_type="bootstrap")


def test_summary_shows_importance():
    res = tdisc.fit("y ~ .", ring(), method="neural", hidden=[8, 4])
    text = res.summary(cv=None).as_text()
    assert "importance" in text and "8, 4 (tanh)" in text
    assert res.importance().index[-1] == "c"


@pytest.mark.parametrize("hidden", [0, 2.5, "8", (), (8, -1), True, 10_000, None])
def test_bad_hidden_is_refused(hidden):
    with pytest.raises(tdisc.TdiscError, match="hidden"):
        tdisc.fit("y ~ .", ring(), method="neural", hidden=hidden)


@pytest.mark.parametrize("hidden", [[3], [3, 2]])
def test_backpropagation_against_finite_differences(hidden):
    rng = np.random.default_rng(0)
    z, pull = rng.normal(size=(7, 2)), rng.normal(size=(training.FOLDS, 7))
    weights = Weights(training.FOLDS, [2, *hidden, 1], 0.3, rng)
    weights.backward(z, forward(weights.layers, z), pull)
    for i, value in enumerate(weights.values.copy()):
        ends = []
        for weights.values[i] in (value + 1e-3, value - 1e-3, value):
            ends.append((pull * member_scores(weights.layers, z)).sum())
        assert weights.gradient[i] == pytest.approx((ends[0] - ends[1]) / 2e-3, abs=2e-3)


def test_the_last_steps_climb_the_criterion(monkeypatch):
    frame = tdisc.datasets.example1(n=3000)
    sample = Sample.of(frame[["x1", "x2"]].to_numpy(), frame.y).thinned(3000)
    folds = stratified_labels(sample, training.FOLDS, 0)

    def criterion():
        # One unit makes the rule a half-space, where the likelihood aims elsewhere.
        score = training.train(sample, LOGISTIC, folds, (1,), 0.03, 0)[0](sample.x)
        u = score / (0.5 * score.std())
        share = (1 + np.tanh(u - np.linspace(u.min(), u.max() + 3, 2000)[:, None])) / 2
        return np.interp(-0.03, -share.mean(axis=1), share @ sample.y / share.sum(axis=1))

    climbed = criterion()
    monkeypatch.setattr(training, "_CRITERION_RATE", 0.0)
    assert climbed > criterion()


def test_inputs_standardise_a_normal_column_and_keep_a_rare_dummy():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(5, 3, 20_000), np.arange(20_000) < 3])
    t = fit_inputs(Sample.of(x, rng.random(20_000) < 0.5))(x)
    inside = np.abs(x[:, 0] - 5) < 7
    np.testing.assert_allclose(t[inside, 0], (x[inside, 0] - 5) / 3, atol=0.07)
    assert t[0, 1] - t[-1, 1] == pytest.approx(8)


def test_thinning_the_common_class_keeps_most_of_the_evidence():
    rng = np.random.default_rng(0)
    sample = Sample.of(rng.normal(size=(20_000, 1)), np.arange(20_000) < 200)
    assert evidence_weights(sample, LOGISTIC).sum() == pytest.approx(20_000)
    # A difference of two means has variance 1 / 200 + 1 / (the negatives kept).
    expected = 20_000 * (1 / 200 + 1 / 19_800) / (1 / 200 + 1 / 1000)
    assert evidence_weights(sample.thinned(1000), LOGISTIC).sum() == pytest.approx(
        expected, rel=0.01
    )


def test_too_few_clusters_to_hold_out_are_ignored():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2))
    sample = Sample.of(x, np.abs(x[:, 0]) > 1, groups=np.arange(300) % 3)
    score = make_method("neural").fit(sample, 0.2, 0).scorer(x)
    assert tdisc.precision_at(sample.y, score, 0.2) > 0.95
