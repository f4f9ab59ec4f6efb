"""Every known term in PostgreSQL, which raises on overflow where other databases do not."""

import numpy as np
import pytest
from design.term_cases import CONTEXT, TERMS, TRANSFORMS, awkward, make_frame

from tdisc.design import prepare
from tdisc.design.sql import column_expressions

FRAME, NEW = make_frame(200), awkward()


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
@pytest.mark.parametrize("terms", TERMS + TRANSFORMS)
def test_every_known_term(terms, database):
    schema = prepare(f"y ~ {terms}", FRAME, context=CONTEXT).schema
    columns, scorable = column_expressions(schema, "postgres")
    values = ", ".join(x.sql("postgres") for x in columns)
    found = database(f"ARRAY[CAST({scorable.sql('postgres')} AS INT), {values}]", NEW)
    x, rows, _ = schema.matrix(NEW, errors="nan")
    np.testing.assert_array_equal(np.flatnonzero(found[:, 0]), rows)
    np.testing.assert_allclose(found[rows, 1:], x, rtol=1e-9, atol=1e-9)
