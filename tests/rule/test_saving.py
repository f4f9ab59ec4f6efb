import json
import os
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from applicants import applicants, spoiled
from hypothesis import given, settings
from hypothesis import strategies as st

import tdisc
from tdisc.design.terms.operations import OPERATIONS
from tdisc.methods import REGISTRY
from tdisc.rule.files import checksum

pytestmark = pytest.mark.filterwarnings("ignore::tdisc.TdiscWarning")

FRAME, NEW = applicants(), spoiled(applicants(200, seed=1))
STORED = Path(__file__).parent / "format1"
KINDS = {
    "amount": ("loss", {"outcome": "amount"}),
    "cost": ("y", {"cost": "hours"}),
    "treatment": ("y", {"treatment": "mailed", "controls": "x + age"}),
}


def assert_same_after_loading(res, path):
    res.save(path)
    rule = tdisc.load(path)
    calls = ["predict", "select", "contributions"] + ["predict_proba"] * res.design.sample.binary
    for call in calls:
        assert getattr(rule, call)(NEW, errors="nan").equals(getattr(res, call)(NEW, errors="nan"))
    assert rule.select(FRAME).equals(res.select())
    assert (rule.baseline or rule).predict(FRAME).equals(res.baseline_rule.predict())
    pd.testing.assert_frame_equal(rule.evaluate(FRAME).frame, res.evaluate(FRAME).frame)
    first = path.read_bytes()
    rule.save(path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("method", REGISTRY)
def test_every_method_scores_the_same_to_the_bit(method, tmp_path):
    res = tdisc.fit("y ~ x + log(income) + owner", FRAME, method=method)
    assert_same_after_loading(res, tmp_path / "rule.json")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_outcome(kind, tmp_path):
    outcome, options = KINDS[kind]
    res = tdisc.fit(f"{outcome} ~ x + z + g", FRAME, **options)
    assert_same_after_loading(res, tmp_path / "rule.json")
    with pytest.raises(tdisc.TdiscError, match="plain yes or no"):
        res.predict_proba()


def test_neither_the_file_nor_the_rule_grows_with_the_rows(tmp_path):
    res = tdisc.fit("y ~ center(x) + bs(z, df=4) + g", applicants(20_000), method="lda")
    res.save(tmp_path / "rule.json")
    assert (tmp_path / "rule.json").stat().st_size < 12_000
    assert len(pickle.dumps(res.rule)) < 12_000


@pytest.mark.parametrize("path", sorted(STORED.glob("*.json")), ids=lambda path: path.stem)
def test_stored_files_still_open_and_score_as_they_did(path):
    rule, rows = tdisc.load(path), pd.read_csv(STORED / "rows.csv", parse_dates=["since"])
    expected = pd.read_csv(path.with_suffix(".csv"))
    found = rule.contributions(rows, errors="nan").assign(
        score=rule.predict(rows, errors="nan"), selected=rule.select(rows, errors="nan")
    )
    if "probability" in expected:
        found["probability"] = rule.predict_proba(rows, errors="nan")
    pd.testing.assert_frame_equal(found, expected, rtol=1e-8, atol=1e-8)


def test_a_term_outside_the_format_fits_but_is_refused_by_name(tmp_path):
    def own(values):
        return np.cbrt(values) + 1

    res = tdisc.fit("y ~ x + own(z)", FRAME, method="lda")
    with pytest.raises(tdisc.TdiscError, match=r"own\(z\)"):
        res.save(tmp_path / "rule.json")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def path(tmp_path):
    tdisc.fit("y ~ x + g", FRAME, method="lda").save(tmp_path / "rule.json")
    return tmp_path / "rule.json"


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failed_save_leaves_the_file_whole(path, step, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    before = path.read_bytes()
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(OSError, match="disk full"):
        tdisc.fit("y ~ z", FRAME, method="lda").save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_save_keeps_links_and_permissions(path):
    path.chmod(0o640)
    (link := path.with_name("live.json")).symlink_to(path)
    tdisc.fit("y ~ z", FRAME, method="lda").save(link)
    assert (tdisc.load(path).formula, path.stat().st_mode & 0o777) == ("y ~ z", 0o640)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda raw: raw[: len(raw) // 2], "cut short"),
        (lambda raw: b"", "cut short"),
        (lambda raw: b"[" * 100_000, "not JSON"),
        (lambda raw: raw.replace(b'"tau": 0.1', b'"tau": 0.2'), "edited"),
        (lambda raw: raw.replace(b'"tau": 0.1', b'"tau": NaN'), "edited"),
        (lambda raw: raw.replace(b'"checksum"', b'"sum"'), "edited"),
        (lambda raw: raw.replace(b'"format": 1', b'"format": 2'), "newer tdisc"),
        (lambda raw: raw.replace(b'"format": 1', b'"format": true'), "not a saved tdisc rule"),
        (lambda raw: b"[1]", "not a saved tdisc rule"),
        (lambda raw: pickle.dumps({}), "pickle"),
    ],
)
def test_a_damaged_file_gets_a_clear_error(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(tdisc.TdiscError, match=message):
        tdisc.load(path)


def test_layout_is_not_an_edit(path):
    expected = tdisc.load(path).predict(FRAME)
    text = json.dumps(json.loads(path.read_bytes()), indent=4, sort_keys=True)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert tdisc.load(path).predict(FRAME).equals(expected)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(place=st.floats(0, 1), length=st.integers(0, 3), insert=st.binary(max_size=2))
def test_changed_bytes_are_refused_or_mean_the_same(tmp_path_factory, place, length, insert):
    raw, path = (STORED / "terms.json").read_bytes(), tmp_path_factory.getbasetemp() / "bytes.json"
    at = int(place * len(raw))
    path.write_bytes(raw[:at] + insert + raw[at + length :])
    try:
        tdisc.load(path)
    except tdisc.TdiscError:
        return
    assert json.loads(path.read_bytes()) == json.loads(raw)


def places(node):
    """Each value's container and key. A long list is sampled by its first two."""
    for key in list(node) if isinstance(node, dict) else range(min(len(node), 2)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


JUNK = [None, True, -1, 0, 7, 10**30, 0.5, "", "x", "1 / 0", [], {}, [[]], [1, "a"], {"kind": 1}]


@pytest.mark.parametrize("source", sorted(STORED.glob("*.json")), ids=lambda path: path.stem)
def test_a_wrong_structure_under_a_right_checksum_raises_nothing_raw(source, tmp_path):
    rng, path, text = np.random.default_rng(0), tmp_path / "rule.json", source.read_bytes()
    for _ in range(int(os.environ.get("TDISC_FUZZ", 25))):
        document = json.loads(text)
        found = list(places(document))
        node, key = found[rng.integers(len(found))]
        if rng.random() < 0.2:
            del node[key]
        else:
            node[key] = JUNK[rng.integers(len(JUNK))]
        path.write_text(json.dumps(document | {"checksum": checksum(document)}))
        with warnings.catch_warnings(action="ignore"):
            try:
                rule = tdisc.load(path)
                assert len(rule.select(NEW, errors="nan")) == len(NEW)
                assert len(rule.reasons(NEW.head(20), errors="nan")) == 20
            except tdisc.TdiscError:
                pass


def test_the_formats_page_names_every_operation():
    page = (Path(__file__).parents[2] / "docs" / "format.md").read_text("utf-8")
    assert [name for name in OPERATIONS if f"`{name}`" not in page] == []


def test_a_wrong_path(path):
    rule = tdisc.load(path)
    for call in (tdisc.load, rule.save):
        for wrong in (path.parent, path.parent / "no" / "rule.json", 3):
            with pytest.raises(tdisc.TdiscError, match="file"):
                call(wrong)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.json")), ids=lambda path: path.stem)
def test_stored_rules_are_written_as_they_were_read(path, tmp_path):
    tdisc.load(path).save(tmp_path / "rule.json")
    written, read = (json.loads(file.read_bytes()) for file in (tmp_path / "rule.json", path))
    assert (written["rule"], written["baseline"]) == (read["rule"], read["baseline"])
