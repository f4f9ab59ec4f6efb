import numpy as np
import pandas as pd
import pytest

from tdisc import TdiscWarning
from tdisc.design import prepare


@pytest.mark.parametrize("youngest", [15, 18])
@pytest.mark.parametrize("term", ["np.tanh(age)", "center(np.tanh(age))", "scale(np.tanh(age))"])
def test_a_column_that_varies_in_its_last_digits_is_constant(term, youngest):
    rows = np.arange(600)
    frame = pd.DataFrame({"age": youngest + rows % 60, "x": np.sin(rows), "y": rows % 7 == 0})
    with pytest.warns(TdiscWarning, match="constant"):
        assert prepare(f"y ~ x + {term}", frame).schema.columns == ("x",)
