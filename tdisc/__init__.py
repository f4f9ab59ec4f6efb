"""Find the rule that selects a share tau of the rows with the most positives in it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tdisc.errors import TdiscError, TdiscWarning

if TYPE_CHECKING:
    from tdisc import datasets, ecosystem, plots, population, sklearn  # noqa: F401
    from tdisc.comparison import Comparison, compare, effect_at
    from tdisc.fitting import fit
    from tdisc.metrics import precision_at, value_at
    from tdisc.results.results import Results
    from tdisc.rule import Rule, load
    from tdisc.tables.exhibit import table

__version__ = "0.2.0"

# `plots` and `sklearn` need extras, so a star import leaves them out.
__all__ = [
    "Comparison",
    "Results",
    "Rule",
    "TdiscError",
    "TdiscWarning",
    "compare",
    "datasets",
    "effect_at",
    "fit",
    "load",
    "population",
    "precision_at",
    "table",
    "value_at",
]

_SUBMODULES = ("datasets", "ecosystem", "plots", "population", "sklearn")
_HOMES = {
    "Comparison": "comparison",
    "Results": "results",
    "Rule": "rule",
    "compare": "comparison",
    "effect_at": "comparison",
    "fit": "fitting",
    "load": "rule",
    "precision_at": "metrics",
    "table": "tables",
    "value_at": "metrics",
}


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps `import tdisc` instant."""
    if name in _SUBMODULES:
        return import_module(f"tdisc.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'tdisc' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"tdisc.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*__all__, *_SUBMODULES, "__version__"})
