import pytest

from tdisc.partitioned import pilot

pytest.register_assert_rewrite("large_frames")


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """Frames of a few thousand rows then take the path of those that do not fit in memory."""
    monkeypatch.setattr(pilot, "SAMPLE_ROWS", 5_000)
