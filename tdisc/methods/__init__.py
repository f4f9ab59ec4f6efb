"""Estimators: arrays in, an estimate out. Adding one takes a file and a line here."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from tdisc.errors import TdiscError, check_choice
from tdisc.methods.base import Method

# Each module is imported on first use.
REGISTRY = {
    "smoothed": "smoothed.Smoothed",
    "lda": "lda.Lda",
    "qda": "qda.Qda",
    "logit": "logit.Logit",
    "probit": "regressions.Probit",
    "ols": "regressions.Ols",
    "poisson": "regressions.Poisson",
    "gauc": "gauc.Gauc",
    "exact": "exact.Exact",
    "maxscore": "maxscore.MaxScore",
    "smoothed_maxscore": "smoothed_maxscore.SmoothedMaxScore",
    "neural": "neural.Neural",
    "auto": "auto.Auto",
}


def _kind(name: str) -> Any:
    check_choice("method", name, REGISTRY)
    module, _, attribute = REGISTRY[name].rpartition(".")
    return getattr(import_module(f"{__name__}.{module}"), attribute)


def method_options(name: str) -> list[str]:
    return [field.name for field in fields(_kind(name))]


def make_method(name: str, **options: Any) -> Method:
    valid = method_options(name)
    for option in options:
        if option not in valid:
            listed = f"Its options are {', '.join(valid)}." if valid else "It has no options."
            raise TdiscError(f"Unknown option {option!r} for method {name!r}. {listed}")
    return _kind(name)(**options)
