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
import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from tdisc.errors import TdiscError, check_count

# No data supports a wider basis, and its cost grows with the square of its width.
MAX_BASIS = 200
MAX_DEGREE = 20


@dataclass(frozen=True, eq=False)
class Categories:
    """What `C(data, contrasts, levels=...)` evaluates to."""

    data: Any
    contrasts: Any = None
    levels: Any = None


def check_basis(df: Any = None, knots: Any = None, degree: Any = 3) -> None:
    """Refuse a basis that is too wide before any of it is computed."""
    check_count("degree", degree, least=0)
    if df is not None:
        check_count("df", df)
    width = df or (0 if knots is None else len(knots) + degree)
    if width > MAX_BASIS or degree > MAX_DEGREE:
        raise TdiscError(
            f"a basis may have at most {MAX_BASIS} columns and degree {MAX_DEGREE}, and this makes "
            f"too many columns: {max(width, degree):,}. A df of 4 to 10, or degree 3, usually does"
        )


def _bs(
    x: Any, df: Any = None, knots: Any = None, degree: Any = 3, *more: Any, **options: Any
) -> Any:
    """Held at its end values outside the fitted range, where formulaic's would raise."""
    check_basis(df, knots, degree)
    knots = None if knots is None else sorted(knots)
    return TRANSFORMS["bs"](x, df, knots, degree, *more, **{"extrapolation": "clip", **options})


def _cr(x: Any, df: Any = None, knots: Any = None, *more: Any, **options: Any) -> Any:
    check_basis(df, knots)
    return TRANSFORMS["cr"](x, df, knots, *more, **options)


def _cc(x: Any, *args: Any, **options: Any) -> Any:
    return _cr(x, *args, cyclic=True, **options)


def _poly(x: Any, degree: Any = 1, *more: Any, **options: Any) -> Any:
    check_basis(degree=degree)
    return TRANSFORMS["poly"](x, degree, *more, **options)


def _exp10(x: Any) -> Any:
    """10 to the power x. formulaic's is x to the power 10."""
    return np.power(10.0, x)


_BASES = {"bs": _bs, "cr": _cr, "cs": _cr, "cc": _cc, "poly": _poly}
LIBRARY: dict[str, Any] = {**vars(builtins), **TRANSFORMS, **_BASES}
LIBRARY |= {"C": Categories, "exp10": _exp10, "pd": pd}


def is_stateful(function: Any) -> bool:
    """Whether the function learns from the fitted rows and keeps that in `_state`."""
    marked = getattr(function, "__is_stateful_transform__", False) is True
    return marked or any(function is basis for basis in _BASES.values())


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
