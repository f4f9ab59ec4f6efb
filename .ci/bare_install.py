"""What an installation with no extras must do. `.ci/installs` runs this."""

import importlib
import importlib.util
import sys
import tempfile
from pathlib import Path

import tdisc
from tdisc.methods import REGISTRY

package = Path(tdisc.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists()
for extra in ("matplotlib", "sklearn", "dask", "polars", "pyarrow"):
    assert importlib.util.find_spec(extra) is None, f"{extra} is installed"

health = tdisc.fit("frequent ~ . - mdvis", tdisc.datasets.load_randhie())
assert "20,190" in str(health.summary())
assert len(tdisc.datasets.load_example1()) == len(tdisc.datasets.load_example2()) == 6000

example = tdisc.population.NormalMixture([2, 1], [[0, 0], [1, 1]], [1, 1], [0, 1]).sample(2000)
fits = [tdisc.fit("y ~ x1 + x2", example, method=method) for method in REGISTRY]
assert all(fit.precision > 0.7 for fit in fits)
for report in (health.summary(), tdisc.table(fits[:2])):
    assert "logit" in report.as_text().lower()
    assert r"\toprule" in report.as_latex()
    assert "<table" in report.as_html()
    assert "|" in report.as_markdown()

with tempfile.TemporaryDirectory() as folder:
    fits[0].save(f"{folder}/rule.json")
    assert tdisc.load(f"{folder}/rule.json").predict(example).equals(fits[0].predict())

for module, extra in (
    ("plots", "tdisc[plot]"),
    ("sklearn", "tdisc[sklearn]"),
    ("rule.sql", "tdisc[sql]"),
):
    try:
        importlib.import_module(f"tdisc.{module}")
    except ImportError as error:
        assert extra in str(error), error
    else:
        raise AssertionError(f"tdisc.{module} imported without {extra}")
