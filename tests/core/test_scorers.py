import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tdisc.core.scorers import Inputs


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.sampled_from([1, 2, 3, 19, 63, 300]), min_size=1, max_size=4), st.sampled_from("CF")
)
def test_the_curves_are_those_of_numpys_interp(counts, order):
    rng = np.random.default_rng(counts)
    knots = tuple(2000 + np.sort(rng.normal(size=count)) for count in counts)
    values = tuple(rng.normal(size=count) for count in counts)
    columns = rng.integers(0, 3, len(counts))
    points = np.concatenate([*knots, rng.normal(2000, 2, 3000), [-1e300, 1e300]])
    x = np.array(rng.permuted(np.tile(points, (3, 1)), axis=1).T, order=order)
    expected = list(map(np.interp, x.T[columns], knots, values))
    np.testing.assert_allclose(Inputs(columns, knots, values)(x).T, expected, rtol=0, atol=1e-14)
