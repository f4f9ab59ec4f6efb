"""The package's error and warning, and the argument checks that several layers share."""

import numbers
import sys
import warnings
from collections.abc import Collection
from types import FrameType


class TdiscError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class TdiscWarning(UserWarning):
    """The result stands, but something about it needs the user's attention."""


def warn(message: str) -> None:
    """Issue a `TdiscWarning` that points at the user's own line."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("tdisc", "functools"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TdiscWarning, stacklevel=level)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        valid = ", ".join(repr(choice) for choice in choices)
        raise TdiscError(f"Unknown {name} {value!r}. Choose one of {valid}.")


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def check_share(name: str, value: float) -> None:
    if not (_is_number(value) and 0 < value < 1):
        raise TdiscError(
            f"{name} must be a share strictly between 0 and 1, not {value!r}. For 10%, write 0.1."
        )


def check_positive(name: str, value: float) -> None:
    if not (_is_number(value) and 0 < value < float("inf")):
        raise TdiscError(f"{name} must be a positive number, not {value!r}.")


def check_count(name: str, value: int, least: int = 1) -> None:
    if not (_is_number(value) and isinstance(value, numbers.Integral) and value >= least):
        raise TdiscError(f"{name} must be a whole number of at least {least}, not {value!r}.")
