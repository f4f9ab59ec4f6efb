"""The rows and clusters that several designs share."""

import pytest
from design.term_cases import make_frame
from numpy.testing import assert_array_equal

from tdisc import TdiscError
from tdisc.design import prepare
from tdisc.design.alignment import common_rows

FRAME = make_frame()


def test_one_models_clusters_serve_all():
    gappy = prepare("y ~ xm", FRAME)
    rows, samples = common_rows([gappy, prepare("y ~ z", FRAME, groups="k")])
    assert_array_equal(rows, gappy.rows)
    for sample in samples:
        assert_array_equal(sample.groups, FRAME.k[rows])


@pytest.mark.parametrize(
    ("other", "groups", "message"),
    [
        (FRAME[200:], None, "no rows in common"),
        (FRAME.set_index("u"), None, "cannot be matched"),
        (FRAME, "g", "different clusters"),
    ],
)
def test_refusals(other, groups, message):
    designs = [prepare("y ~ x", FRAME[:200], groups="k"), prepare("y ~ z", other, groups=groups)]
    with pytest.raises(TdiscError, match=message):
        common_rows(designs)
