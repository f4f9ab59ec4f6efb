import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import tdisc
from tdisc.sklearn import TopTauClassifier, top_tau_scorer

FRAME = tdisc.datasets.example1(3000)
X, Y = FRAME[["x1", "x2"]], FRAME.y


# The checks' tiny samples are separable, which tdisc rightly warns of.
@pytest.mark.filterwarnings("ignore::tdisc.TdiscWarning")
@pytest.mark.parametrize("method", ["smoothed", "lda", "logit"])
def test_check_estimator(method):
    checks = check_estimator(TopTauClassifier(method=method), on_skip=None, on_fail=None)
    assert [check["check_name"] for check in checks if check["status"] == "failed"] == []


@pytest.mark.parametrize("method", ["smoothed", "logit"])
def test_it_is_the_rule_that_fit_finds(method):
    w = np.random.default_rng(0).uniform(0.5, 2, len(Y))
    res = tdisc.fit("y ~ x1 + x2", FRAME.assign(w=w), method=method, weights="w")
    rule = TopTauClassifier(method=method).fit(X, Y.map({0: "no", 1: "yes"}), sample_weight=w)
    np.testing.assert_allclose(rule.coef_[0], res.params, rtol=1e-4)
    np.testing.assert_array_equal(rule.predict(X) == "yes", res.select())


def test_grid_search_in_a_pipeline_ranks_by_precision():
    pipeline = make_pipeline(StandardScaler(), TopTauClassifier())
    grid = [
        {"toptauclassifier__method": ["logit"]},
        {"toptauclassifier__bandwidth": [0.3]},
    ]
    own = GridSearchCV(pipeline, grid, cv=3).fit(X, Y)
    scored = GridSearchCV(pipeline, grid, cv=3, scoring=top_tau_scorer(0.1)).fit(X, Y)
    assert own.best_params_ == {"toptauclassifier__bandwidth": 0.3}
    assert own.best_score_ == scored.best_score_


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize("positive", [None, 0, 1])
def test_the_scorer_rates_any_classifier(model, positive):
    label = 1 if positive is None else positive
    probability = model.fit(X, Y).predict_proba(X)[:, label]
    expected = (Y.to_numpy()[np.argsort(-probability)[:600]] == label).mean()
    assert top_tau_scorer(0.2, positive)(model, X, Y) == pytest.approx(expected)


def test_the_scorer_takes_text_labels():
    scoring, model = top_tau_scorer(0.1), LogisticRegression()
    text = cross_val_score(model, X, Y.map({0: "no", 1: "yes"}), scoring=scoring, cv=2)
    np.testing.assert_array_equal(text, cross_val_score(model, X, Y, scoring=scoring, cv=2))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"tau": 10}, "share"), ({"method": "lda", "bandwidth": 1}, "Unknown option")],
)
def test_refusals(options, message):
    with pytest.raises(tdisc.TdiscError, match=message):
        TopTauClassifier(**options).fit(X, Y)


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
def test_the_scorer_is_not_misled_by_another_scorer_in_the_same_dict(model):
    labels, top = Y.map({1: "bad", 0: "good"}), top_tau_scorer(0.1, "bad")
    scoring = {"auc": "roc_auc", "loss": "neg_log_loss", "top": top, "other": top_tau_scorer(0.1)}
    for order in (scoring, dict(reversed(scoring.items()))):
        both = cross_validate(model, X, labels, scoring=pickle.loads(pickle.dumps(order)), cv=2)
        for name, alone in scoring.items():
            expected = cross_val_score(model, X, labels, scoring=alone, cv=2)
            np.testing.assert_allclose(both[f"test_{name}"], expected)


def test_the_scorer_takes_weights_with_and_without_routing():
    w, grid = np.random.default_rng(0).uniform(0.1, 3, len(Y)), {"fit_intercept": [True]}
    search = GridSearchCV(LogisticRegression(), grid, scoring=top_tau_scorer(), cv=2)
    plain = search.fit(X, Y, sample_weight=w).best_score_
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        scoring = top_tau_scorer().set_score_request(sample_weight=True)
        routed = GridSearchCV(model, grid, scoring=scoring, cv=2).fit(X, Y, sample_weight=w)
    assert routed.best_score_ == plain != search.fit(X, Y).best_score_


def test_tied_rows_meet_the_budget():
    x = (X.median() < X) * 1
    rule = TopTauClassifier(method="logit").fit(x, Y)
    selected = rule.predict(x)
    assert selected.mean() == pytest.approx(0.1, abs=0.015)
    np.testing.assert_array_equal(selected, rule.decision_function(x) > 0)
    np.testing.assert_array_equal(rule.predict(x[::-1]), selected[::-1])
    assert rule.score(x, Y) == pytest.approx(tdisc.precision_at(Y, x @ rule.coef_[0], 0.1))
    assert not hasattr(rule, "predict_proba")
    with pytest.raises(tdisc.TdiscError, match="lone row"):
        rule.predict(x[selected == 1].head(1).reset_index(drop=True))


def test_what_cannot_be_ranked_or_scored_is_refused():
    with pytest.raises(tdisc.TdiscError, match="constant"):
        TopTauClassifier().fit(X * 0, Y)
    with pytest.raises(AttributeError, match="linear rule"):
        _ = TopTauClassifier(method="qda").fit(X, Y).coef_
    model = LogisticRegression().fit(X, Y + 1)
    with pytest.raises(tdisc.TdiscError, match="Pass pos_label"):
        top_tau_scorer()(model, X[Y == 1], Y[Y == 1] + 1)
