"""The functions and variables, other than columns, that a formula's code may use."""

import builtins
import contextlib
import sys
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import cloudpickle
from formulaic.transforms import TRANSFORMS, basis_spline


@dataclass(frozen=True, eq=False)
class Categories:
    """What `C(data, contrasts, levels=...)` evaluates to."""

    data: Any
    contrasts: Any = None
    levels: Any = None


def _spline(x: Any, *args: Any, extrapolation: str = "clip", **options: Any) -> Any:
    """`bs`, held at its end values outside the fitted range instead of raising."""
    return basis_spline(x, *args, extrapolation=extrapolation, **options)


LIBRARY: dict[str, Any] = {**vars(builtins), **TRANSFORMS, "C": Categories, "bs": _spline}


def is_stateful(function: Any) -> bool:
    """Whether the function learns from the fitted rows and keeps that in `_state`."""
    return function is _spline or getattr(function, "__is_stateful_transform__", False) is True


def caller_context(depth: int = 1) -> Mapping[str, Any]:
    """The variables in scope `depth` calls above the function that calls this one."""
    frame = sys._getframe(depth + 1)
    return ChainMap(frame.f_locals, frame.f_globals)


class Snapshot(dict[str, Any]):
    """The caller's variables as they were at the fit. Lambdas and modules among them pickle."""

    def keep(self, name: str, value: Any) -> None:
        # What cannot be copied, such as a connection, still serves in this process.
        with contextlib.suppress(Exception):
            value = cloudpickle.loads(cloudpickle.dumps(value))
        self[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(_restore, cloudpickle.dumps(dict(self))), ()


def _restore(pickled: bytes) -> Snapshot:
    return Snapshot(cloudpickle.loads(pickled))
