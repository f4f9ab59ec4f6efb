"""Standard errors against simulation and against each other."""

import joblib
import numpy as np
import pandas as pd
import pytest
from frames import FORMULA, logit_frame
from scipy.stats import norm

import tdisc
from tdisc.core.parallel import Workers
from tdisc.inference.resampling import resample
from tdisc.inference.threshold import without_coefficients

DATA = logit_frame(3000)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "lda"},
        {"method": "lda", "normalize": "pooled", "weights": "w"},
        {"method": "qda", "normalize": "unit"},
        {"method": "qda", "weights": "w"},
        {"method": "logit", "normalize": "x1"},
        {"method": "smoothed", "weights": "w"},
        {"method": "smoothed", "bandwidth": 1, "correct_bias": False},
        {"method": "smoothed", "bandwidth": 1, "standardize": False, "kernel": "logistic"},
    ],
    ids=str,
)
def test_errors_match_the_spread_over_samples(options):
    fits = [
        tdisc.fit(FORMULA, logit_frame(2500, seed, 2), tau=0.2, **options) for seed in range(150)
    ]
    free = ~fits[0].fixed.to_numpy()
    spread = np.std([np.append(res.params[free], res.threshold) for res in fits], axis=0)
    errors = [
        np.append(res.bse[free], np.ptp(res.threshold_conf_int()) / 3.92) for res in fits[:30]
    ]
    # The spread of 150 draws is itself uncertain by 6%.
    np.testing.assert_allclose(np.mean(errors, axis=0), spread, rtol=0.2)


@pytest.mark.parametrize("method", ["smoothed", "lda", "logit", "qda"])
@pytest.mark.parametrize("kind", ["bootstrap", "subsample"])
def test_resampling_agrees_with_the_sandwich(method, kind):
    resampled = tdisc.fit(FORMULA, DATA, tau=0.2, method=method, cov_type=kind, replicates=200)
    sandwich = tdisc.fit(FORMULA, DATA, tau=0.2, method=method)
    np.testing.assert_allclose(resampled.bse, sandwich.bse, rtol=0.3)
    widths = [np.ptp(res.threshold_conf_int()) for res in (resampled, sandwich)]
    assert widths[0] == pytest.approx(widths[1], rel=0.3)


@pytest.mark.parametrize("kind", ["cluster", "bootstrap", "subsample"])
def test_copies_of_a_row_in_one_cluster_add_no_information(kind):
    single = DATA[:1000].assign(g=np.arange(1000))
    clustered = tdisc.fit(FORMULA, pd.concat([single] * 4), method="lda", groups="g", cov_type=kind)
    np.testing.assert_allclose(
        clustered.bse, tdisc.fit(FORMULA, single, method="lda").bse, rtol=0.15
    )


def bootstrap(data=DATA, **options):
    return tdisc.fit(FORMULA, data[:600], cov_type="bootstrap", replicates=60, **options).bse


def test_replicates_depend_on_the_seed_alone():
    serial = bootstrap()
    np.testing.assert_allclose(bootstrap(n_jobs=2), serial, rtol=1e-12)
    np.testing.assert_allclose(bootstrap(DATA[:600][::-1]), serial, rtol=1e-6)
    assert not np.allclose(bootstrap(seed=1), serial)


def test_resampling_runs_unchanged_on_a_dask_cluster():
    from dask.distributed import Client, LocalCluster

    res = tdisc.fit(FORMULA, DATA[:600])
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Without a dashboard, the scheduler still serves HTTP on a fixed public port.
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            errors, comparison = bootstrap(), tdisc.compare(res)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    np.testing.assert_allclose(errors, bootstrap(), rtol=1e-12)
    pd.testing.assert_frame_equal(comparison.frame, tdisc.compare(res).frame)


def test_failed_replicates_are_counted_and_reported():
    nearly = DATA[:60].assign(y=lambda f: (f.x1 > 0) ^ (f.x1.abs().rank() == 9))
    res = tdisc.fit("y ~ x1", nearly, method="logit", cov_type="bootstrap", replicates=60)
    with pytest.warns(tdisc.TdiscWarning, match="of 60 replicates failed"):
        assert 3 < res.failed_replicates < 40
    assert f"{res.failed_replicates} failed" in " ".join(res.notes)


def test_the_bootstrap_of_a_mean_has_the_textbook_variance():
    sample = tdisc.fit(FORMULA, DATA, method="lda").design.sample
    for kind in ("bootstrap", "subsample"):
        drawn = resample(
            lambda resampled, rows: np.array([resampled.rate]),
            np.array([sample.rate]),
            sample,
            kind,
            1000,
            0.5,
            0,
            Workers(),
        )
        assert drawn.cov[0, 0] == pytest.approx(sample.y.var() / sample.n, rel=0.15)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cov_type": "HC9"}, "Choose one of"),
        ({"cov_type": "cu"}, "not valid for method 'smoothed'"),
        ({"cov_type": "cluster"}, "needs groups"),
        ({"cov_type": "robust", "groups": "g"}, "independent"),
        ({"cov_type": "CR1"}, "needs groups"),
        ({"cov_type": "nonrobust"}, "not valid for method 'smoothed'"),
        ({"cov_type": "nonrobust", "method": "logit", "weights": "w"}, "likelihood"),
        ({"replicates": 99}, "only to"),
        ({"normalize": "x9"}, "'x1'"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"method": "tobit"}, "'lda'"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(tdisc.TdiscError, match=cause):
        tdisc.fit(FORMULA, DATA[:200], **options)


@pytest.mark.parametrize("standardize", [True, False])
def test_the_plain_maximisers_bootstrap_agrees_with_its_sandwich(standardize):
    options = {"bandwidth": 1, "correct_bias": False, "standardize": standardize, "tau": 0.2}
    drawn = tdisc.fit(FORMULA, DATA, cov_type="bootstrap", replicates=150, **options)
    np.testing.assert_allclose(drawn.bse, tdisc.fit(FORMULA, DATA, **options).bse, rtol=0.25)


def test_a_threshold_without_coefficients_has_a_quantiles_variance():
    score = np.random.default_rng(0).normal(size=200_000)
    textbook = 0.1 * 0.9 / len(score) / norm.pdf(norm.isf(0.1)) ** 2
    found = without_coefficients(score, 0.1, np.ones(len(score)), None)
    assert np.sqrt(found) == pytest.approx(np.sqrt(textbook), rel=0.15)
    pairs = np.arange(len(score)).repeat(2)
    doubled = without_coefficients(score.repeat(2), 0.1, np.ones(len(pairs)), pairs)
    assert np.sqrt(doubled) == pytest.approx(np.sqrt(textbook), rel=0.15)
