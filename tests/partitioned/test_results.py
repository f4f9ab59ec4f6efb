"""What a user does with a fit to a Dask DataFrame, on a laptop and on a cluster."""

import subprocess
import sys
import threading
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from large_frames import FORMULA, assert_agree, customers, partitioned, split

import tdisc

DATA = customers(20_000)
LAZY = partitioned(DATA)


def unreadable(part):
    raise AssertionError("A partition was read.")


UNREAD = LAZY.map_partitions(unreadable, meta=LAZY._meta)


def test_the_summary_and_table_count_all_the_rows_and_say_what_is_sampled():
    frame = DATA.assign(x1=DATA.x1.mask(DATA.index < 7))
    res = tdisc.fit(FORMULA, partitioned(frame), groups="firm")
    text = " ".join(res.summary(cv=2).as_text().split())
    positives = int(frame.dropna().y.sum())
    for expected in (
        "Rows used: 19,993",
        "7 (missing values)",
        f"Positives: {positives:,}",
        "firm (60)",
        f"Passes over the data: {res.passes}",
        "(CR3) with sampled leverage",
        f"random sample, {res.cross_validate(2).nobs:,} of the 19,993 rows",
        "Verdict",
    ):
        assert expected in text
    table = str(tdisc.table([res, res.logit], cv=2))
    assert "19,993" in table and "sampled leverage" in table
    held, whole = res.cross_validate(2), tdisc.fit(FORMULA, frame, groups="firm").cross_validate(2)
    assert held.lower < whole.value < held.upper


def test_the_passes_reported_are_those_made(tmp_path):
    reads = []
    counted = LAZY.map_partitions(lambda part: reads.append(1) or part, meta=LAZY._meta)
    res = tdisc.fit(FORMULA, counted)
    res.summary(cv=2), res.save(tmp_path / "rule.json")
    assert len(reads) == LAZY.npartitions * res.passes == 4 * int(res.facts["Passes over the data"])


def test_a_small_frame_is_collected_and_fitted_exactly():
    res, eager = (tdisc.fit(FORMULA, rows) for rows in (partitioned(DATA[:900]), DATA[:900]))
    pd.testing.assert_frame_equal(res.tidy(), eager.tidy())
    assert res.passes == 2 and res.share_selected == eager.share_selected
    pd.testing.assert_series_equal(res.select().compute(), eager.select())
    assert res.refit(tau=0.2).passes == 2 and len(res.contributions()) == 900


@pytest.mark.parametrize("fitted_on", [LAZY, DATA], ids=["dask", "pandas"])
def test_scoring_is_lazy_and_equals_scoring_in_memory(fitted_on, tmp_path):
    res = tdisc.fit(FORMULA, fitted_on, method="logit")
    res.save(tmp_path / "rule.json")
    new = customers(3_000, seed=1).assign(x1=lambda f: f.x1.mask(f.index < 5))
    lazy = split(new[:1_000], new[:0], new[1_000:])
    for model in (res, tdisc.load(tmp_path / "rule.json")):
        for call in (model.predict, model.select, model.predict_proba):
            assert isinstance(call(UNREAD), dd.Series)
            pd.testing.assert_series_equal(call(lazy).compute(), call(lazy.compute()))
    assert res.select(LAZY).sum().compute() == 2_000
    assert len(LAZY[res.select(LAZY)].compute()) == 2_000


def test_ties_are_drawn_by_key_and_bad_rows_can_be_left_out():
    res, frame = tdisc.fit("y ~ g", DATA, method="logit"), DATA.assign(id=DATA.index * 7)
    chosen = res.select(partitioned(frame), key="id").compute()
    pd.testing.assert_series_equal(chosen, res.select(frame, key="id"))
    strange = partitioned(frame.assign(g=frame.g.mask(frame.index == 3, "new")))
    with pytest.raises(tdisc.TdiscError, match="not seen"):
        res.predict(strange).compute()
    with pytest.warns(tdisc.TdiscWarning, match="cannot be scored"):
        assert res.predict(strange, errors="nan").isna().sum().compute() == 1
    with pytest.raises(tdisc.TdiscError, match="no column 'g'"):
        res.predict(UNREAD[["x1"]])


@pytest.mark.parametrize("quota", [{"n": 77}, {"tau": 0.3, "by": "firm"}, {"budget": 50}], ids=str)
def test_a_quota_is_met_across_the_partitions(quota):
    res = tdisc.fit("spend ~ g", DATA, outcome="amount", cost="w", method="ols")
    assert isinstance(res.select(UNREAD, **quota), dd.Series)
    with pytest.raises(tdisc.TdiscError, match="Pass key="):
        res.select(split(DATA[:900], DATA[:900]), **quota).compute()
    frame, quota = DATA.assign(id=DATA.index), quota | {"key": "id"}
    parts = [frame[:900], frame[:0], frame[900:2_000].reset_index(drop=True)]  # labels repeat
    lazy = split(*parts)
    expected = res.select(pd.concat(parts), **quota)
    pd.testing.assert_series_equal(res.select(lazy, **quota).compute(), expected)
    assert len(lazy[res.select(lazy, **quota)].compute()) == expected.sum()
    last = res.select(lazy, **quota).partitions[2].compute()
    pd.testing.assert_series_equal(last, expected.iloc[900:])


@pytest.mark.parametrize("quota", [{}, {"n": 500}], ids=str)
def test_a_selection_lines_up_with_parquet_files_whose_labels_repeat(quota, tmp_path):
    LAZY.to_parquet(tmp_path, write_index=False)
    data, res = dd.read_parquet(tmp_path), tdisc.fit("y ~ x1", DATA, method="logit")
    expected = DATA.w[res.select(DATA, **quota)]
    np.testing.assert_array_equal(data[res.select(data, **quota)].w.compute(), expected)
    marked = data.assign(chosen=res.select(data, **quota)).compute()
    np.testing.assert_array_equal(marked.w[marked.chosen], expected)


@pytest.mark.parametrize(
    "options",
    [{"method": name} for name in ("exact", "qda", "gauc", "auto", "neural", "maxscore")]
    + [{name: "w"} for name in ("cost", "freq_weights", "treatment")]
    + [{"cov_type": "bootstrap"}, {"groups": ["firm", "g"]}, {"correct_bias": False}],
    ids=str,
)
def test_what_is_not_supported_is_refused_before_any_row_is_read(options):
    with pytest.raises(tdisc.TdiscError, match=r"not available.*ddf\.sample\(frac"):
        tdisc.fit(FORMULA, UNREAD, **options)


def last_row(**values):
    return partitioned(pd.concat([DATA, DATA[:1].assign(**values)]))


@pytest.mark.parametrize(
    ("formula", "data", "options", "message"),
    [
        ("y ~ x9", UNREAD, {}, "no column 'x9'"),
        (FORMULA, UNREAD, {"weights": "v"}, "no column 'v'"),
        (FORMULA, last_row(y=2), {}, "3 values"),
        (FORMULA, last_row(x1=np.inf), {}, "infinite"),
        (FORMULA, last_row(w=-1.0), {"weights": "w"}, "negative"),
        (
            "spend ~ x1",
            last_row(spend=-0.1),
            {"outcome": "amount", "method": "poisson"},
            "negative",
        ),
        (FORMULA, LAZY.assign(x1=np.nan), {}, "Every row is dropped"),
        (FORMULA, LAZY[LAZY.x1 > 99], {}, "no rows"),
        ("y ~ I(x1 - x1.mean())", LAZY, {}, "other rows"),
        ("I(spend > spend.median()) ~ x1", LAZY, {}, "other rows"),
        ("y ~ np.i0(scale(x1))", LAZY, {}, "must learn from all the rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_wherever_it_lies(formula, data, options, message):
    with pytest.raises(tdisc.TdiscError, match=message):
        tdisc.fit(formula, data, **options)


def test_what_needs_the_rows_in_memory_says_so():
    res = tdisc.fit(FORMULA, LAZY, method="logit")
    for call in (res.gains, res.contributions, lambda: res.baseline, lambda: res.summary(DATA.y)):
        with pytest.raises(tdisc.TdiscError, match="needs the rows in memory"):
            call()
    with pytest.raises(tdisc.TdiscError, match="Only fit, predict"):
        res.evaluate(UNREAD)
    assert_agree(res.refit(tau=0.3), tdisc.fit(FORMULA, DATA, method="logit", tau=0.3))


def test_the_progress_bar_names_the_pass(capsys, monkeypatch):
    import tqdm

    bar = tqdm.tqdm
    monkeypatch.setattr(tqdm, "tqdm", lambda **x: bar(**x | {"delay": 0, "mininterval": 0}))
    res = tdisc.fit(FORMULA, LAZY, method="logit", progress=True)
    shown = capsys.readouterr().err
    assert f"Pass {res.passes}, standard errors" in shown and "1/4" in shown


def test_a_fit_in_memory_does_not_import_dask():
    code = "import sys, tdisc; d = tdisc.datasets.example1(); tdisc.fit('y ~ x1', d).select(d)"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'dask' not in sys.modules"], check=True)


def test_a_cluster_gives_the_same_fit_although_it_loses_a_worker(tmp_path):
    from dask.distributed import Client, LocalCluster

    LAZY.to_parquet(tmp_path)
    data, options = dd.read_parquet(tmp_path), {"weights": "w", "groups": "firm"}
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    local |= {"processes": False, "protocol": "tcp://"}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster):
        victim = cluster.workers[0].address

        def close_when_busy():
            while (
                cluster.scheduler.n_tasks < 100 or not cluster.scheduler.workers[victim].processing
            ):
                time.sleep(0.002)
            cluster.sync(cluster.workers[0].close)  # its results are not handed over

        closer = threading.Thread(target=close_when_busy, daemon=True)
        closer.start()
        res = tdisc.fit(FORMULA, data, **options)
        assert victim not in cluster.scheduler.workers
        chosen = res.select().compute()
    alone = tdisc.fit(FORMULA, data, **options)
    pd.testing.assert_frame_equal(res.tidy(), alone.tidy(), rtol=1e-9)
    assert (chosen == alone.select().compute()).all()
