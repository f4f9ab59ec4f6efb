import hashlib
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdisc
from tdisc.rule.lottery import Lottery, key_text
from tdisc.rule.selection import Request, _best_within


def tied_frame(n=3000, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.random((2, n)) < [[0.7], [0.8]]
    return pd.DataFrame(
        {
            "y": (rng.random(n) < 0.1 + 0.2 * a + 0.1 * b) * 1,
            "a": a * 1,
            "b": b * 1,
            "id": rng.permutation(n) + 10**6,
            "w": rng.uniform(0.2, 3, n),
            "copies": rng.integers(0, 4, n),
            "branch": rng.choice(list("pqr"), n),
        }
    )


FRAME = tied_frame()
RES = tdisc.fit("y ~ a + b", FRAME, method="logit")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "reshape",
    [
        lambda df: df,
        lambda df: df.set_axis(np.arange(len(df)) % 7),
        lambda df: df.set_axis([f"row {i}" for i in df.id]),
        lambda df: df.set_index(["branch", "id"]),
        lambda df: df.set_axis(pd.date_range("2020", periods=len(df), freq="h", tz="CET")),
        lambda df: df.assign(a=df.a.where(df.index >= 500)),
        lambda df: pl.DataFrame(df[["y", "a", "b"]].to_dict("list")),
    ],
)
def test_the_fitted_frame_meets_tau_to_the_row(reshape, seed):
    frame = reshape(FRAME)
    res = tdisc.fit("y ~ a + b", frame, method="lda", seed=seed)
    assert res.select().sum() == res.nobs / 10
    assert res.share_selected == pytest.approx(0.1)
    pd.testing.assert_series_equal(res.select(), res.rule.select(frame))
    pd.testing.assert_series_equal(res.select(), res.select(frame, tau=0.1))


@pytest.mark.parametrize("role", [{"weights": "w"}, {"freq_weights": "copies"}])
def test_the_weighted_share_meets_tau(role):
    res = tdisc.fit("y ~ a + b", FRAME, method="logit", **role)
    w = FRAME[next(iter(role.values()))]
    assert abs(w[res.select()].sum() - 0.1 * w.sum()) <= w.max() / 2


def test_new_rows_win_at_the_tie_share():
    top = FRAME.a & FRAME.b
    assert RES.tie_share == pytest.approx(0.1 / top.mean())
    new = pd.DataFrame({"a": 1, "b": 1}, range(10**5, 10**5 + 40_000))
    assert RES.select(new).mean() == pytest.approx(RES.tie_share, abs=0.006)
    assert RES.select(FRAME, ties="all").equals(top.astype(bool).rename("selected"))


def test_a_row_fares_the_same_in_any_batch_and_with_any_type_of_key():
    whole = RES.select(FRAME, key="id")
    pieces = [FRAME.iloc[i::3].iloc[::-1] for i in range(3)]
    assert pd.concat(RES.select(x, key="id") for x in pieces).sort_index().equals(whole)
    assert pd.concat(RES.select(x) for x in pieces).sort_index().equals(RES.select(FRAME))
    frames = [FRAME.astype({"id": t}) for t in ("int32", "float64", "Int64", "str", "category")]
    for frame in [*frames, pl.DataFrame(FRAME.to_dict("list"))]:
        assert RES.select(frame, key="id").equals(whole)
    np.testing.assert_array_equal(RES.select(FRAME.set_index("id")), whole)


def test_the_draw_is_the_documented_hash():
    by_hand = int(hashlib.md5(b"3:A-17").hexdigest()[:13], 16) / 16**13
    assert Lottery(3, 0.5, 0.25).draws(["A-17"])[0] == (by_hand - 0.25) % 1
    assert {key_text(key) for key in (7, 7.0, np.float32(7), " 7", Decimal("7.00"))} == {"7"}
    day = pd.Timestamp("2024-03-01")
    assert {key_text(key) for key in (day, day.date(), day.to_datetime64())} == {"2024-03-01"}
    assert key_text(("a", 2.0, 2**62 + 1)) == "a|2|4611686018427387905"


def test_a_lone_tied_row_needs_a_key():
    row = {"a": 1, "b": 1, "id": 5}
    for lone in (row, pd.DataFrame([row]), pl.DataFrame([row])):
        with pytest.raises(tdisc.TdiscError, match="key="):
            RES.select(lone)
        assert RES.select(lone, key="id").item() == RES.select(pd.DataFrame([row], [5])).item()
    assert not RES.select({"a": 0, "b": 0}).item()


def test_one_row_at_the_threshold_is_no_tie():
    df = tdisc.datasets.example2(995)
    res = tdisc.fit("y ~ x1 + x2", df, method="lda")
    assert res.tie_share == 1
    assert res.select(df[res.predict() == res.threshold].reset_index()).item()


def test_counts_and_groups():
    assert [RES.select(FRAME, n=n).sum() for n in (0, 1, 500, 3000)] == [0, 1, 500, 3000]
    assert not (RES.select(FRAME, n=100) & ~RES.select(FRAME, n=101)).any()
    frame = FRAME.assign(branch=FRAME.branch.where(FRAME.index > 99))
    groups = frame.branch.fillna("none")
    taken = RES.select(frame, by="branch").groupby(groups).sum()
    assert taken.tolist() == np.floor(groups.value_counts().sort_index() / 10 + 0.5).tolist()
    assert RES.select(frame, n=2, by=["branch", "a"]).sum() == 16
    assert RES.select(FRAME.iloc[:0], tau=0.1, by="branch").empty


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from([0, 1, 2, np.nan]), st.integers(0, 2), st.integers(1, 4)),
        min_size=1,
        max_size=14,
    ),
    budget=st.integers(0, 12),
    grouped=st.booleans(),
    priced=st.booleans(),
)
def test_the_best_rows_are_those_that_a_queue_takes(rows, budget, grouped, priced):
    scores, groups, costs = np.array(rows, dtype=float).T
    groups, costs = (groups * grouped).astype(int), costs**priced
    draws = np.random.default_rng(0).random(len(rows))
    expected, spent = np.zeros(len(rows), bool), np.zeros(3)
    for i in sorted(np.flatnonzero(scores >= 0), key=lambda i: (-scores[i], draws[i])):
        spent[groups[i]] += costs[i]
        expected[i] = spent[groups[i]] <= budget
    request = Request(budget=budget) if priced else Request(n=min(budget, int(sum(scores >= 0))))
    given = (groups if grouped else None, costs if priced else None)
    chosen = _best_within(scores, request, *given, draws.take)
    np.testing.assert_array_equal(chosen, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 5, "tau": 0.1}, "tau and n"),
        ({"tau": 10}, "from 0 to 1"),
        ({"tau": True}, "from 0 to 1"),
        ({"tau": [0.1]}, "from 0 to 1"),
        ({"n": 2.5}, "whole number"),
        ({"n": 3001}, "more than the 3,000"),
        ({"budget": 10}, "cost="),
        ({"ties": "first"}, "'lottery', 'all'"),
        ({"key": "ID"}, "Did you mean 'id'"),
        ({"key": "gap"}, "'gap' is missing"),
        ({"by": FRAME.branch}, "name of a column"),
        ({"errors": "ignore"}, "'nan'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(tdisc.TdiscError, match=message):
        RES.select(FRAME.assign(gap=np.nan), **options)


def test_the_fitted_frames_columns_are_not_kept():
    with pytest.raises(tdisc.TdiscError, match=r"select\(df, by='branch'\)"):
        RES.select(by="branch")


def test_a_rule_with_costs_spends_its_share_or_its_budget():
    res = tdisc.fit("y ~ a + b", FRAME, method="ols", cost="w")
    total, dearest = FRAME.w.sum(), FRAME.w.max()
    assert abs(FRAME.w[res.select()].sum() - 0.1 * total) <= dearest / 2
    for options, limit in (({"tau": 0.3}, 0.3 * total), ({"budget": 200}, 200)):
        chosen = res.select(FRAME, **options)
        assert limit - dearest < FRAME.w[chosen].sum() <= limit
        assert chosen.equals(res.select(**options))
    assert res.select(FRAME.drop(columns="w"), n=9).sum() == 9
    with pytest.raises(tdisc.TdiscError, match="'w' is missing in 2 "):
        res.select(FRAME.assign(w=FRAME.w.where(FRAME.index > 1)), budget=200)


def test_bad_rows_are_passed_over_with_one_warning():
    res = tdisc.fit("y ~ a + branch", FRAME, method="ols", cost="w")
    new = FRAME.head(50).astype({"a": float})
    new.loc[0, "branch"], new.loc[1, "a"], new.loc[2, "a"], new.loc[3, "w"] = "s", np.inf, None, 0
    with pytest.raises(tdisc.TdiscError):
        res.select(new)
    with pytest.warns(tdisc.TdiscWarning, match="4 of 50 rows.*'branch'.*cost 'w'") as caught:
        chosen = res.select(new, budget=1e6, errors="nan")
    assert (len(caught), chosen.tolist()) == (1, [False] * 4 + [True] * 46)
    with pytest.warns(tdisc.TdiscWarning, match="3 of 50 rows"):
        assert res.predict(new, errors="nan").dropna().equals(res.predict(new[3:]))


@pytest.mark.parametrize("role", [{}, {"cost": "w"}], ids=str)
@pytest.mark.parametrize(("unit_cost", "share"), [(100, 0), (0, 1)])
def test_the_best_share_can_be_selected_when_it_is_nobody_or_everybody(role, unit_cost, share):
    res = tdisc.fit("y ~ a + b", FRAME, method="ols", **role)
    best = res.best_tau(benefit=1, unit_cost=unit_cost, cv=2)
    assert best.tau == share
    new = FRAME.assign(a=FRAME.a.where(FRAME.index > 0))
    for options in ({}, {"by": "branch"}, {"ties": "all"}):
        assert res.select(new, tau=best.tau, **options).equals(new.a.notna() & bool(share))


def test_a_share_of_one_takes_every_row_however_their_costs_round():
    scores, costs = np.arange(300_000.0), np.full(300_000, 0.3)
    assert _best_within(scores, Request(tau=1), None, costs, None).all()


def test_several_columns_make_a_key_as_the_levels_of_an_index_do():
    indexed = RES.select(FRAME.set_index(["branch", "id"]))
    assert RES.select(FRAME, key=["branch", "id"]).tolist() == indexed.tolist()
    assert key_text(b" p") == key_text("p")
