"""Transforms that learn from the fitted rows. What they learn becomes constants of the tree.

They take formulaic's arguments and give its columns. Every basis is a piecewise polynomial.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from formulaic.transforms import poly as orthogonal_polynomials

from tdisc.design.scope import check_basis
from tdisc.design.terms.tree import Node, call
from tdisc.numerics.arrays import Array

_ROUNDING = 1e-13  # values that agree to this share of their size differ by rounding alone


@dataclass(frozen=True)
class Basis:
    """A node with several columns, which are numbered from `first`."""

    node: Node
    first: int = 1


def scale(
    fitted: Array, data: Node, center: Any = True, scale: Any = True, ddof: float = 1
) -> Node:
    if fitted.std() <= _ROUNDING * np.abs(fitted).max():  # scaling would make noise a signal
        return call("multiply", data, 0)
    if center is not False:
        center = fitted.mean() if center is True else center
        data, fitted = call("subtract", data, center), fitted - center
    if scale is True:
        scale = np.sqrt(np.sum(fitted**2) / (len(fitted) - ddof))
    return data if scale is False else call("divide", data, scale)


def center(fitted: Array, data: Node) -> Node:
    return scale(fitted, data, scale=False)


def standardize(
    fitted: Array, x: Node, center: Any = True, rescale: Any = True, ddof: float = 0
) -> Node:
    return scale(fitted, x, center, rescale, ddof)


def poly(fitted: Array, x: Node, degree: int = 1, raw: bool = False) -> Basis:
    check_basis(degree=degree)
    if raw:
        return Basis(call("spline", x, [0.0], np.eye(degree + 1)[1:, None]), first=0)
    if len(np.unique(fitted[:1000])) <= degree >= (distinct := len(np.unique(fitted))):
        raise ValueError(f"the degree must be below the number of distinct values, {distinct}")
    state: dict[str, Any] = {}
    orthogonal_polynomials(fitted, degree, _state=state)
    means, norms = state["alpha"], np.array([state["norms2"][k] for k in range(degree + 1)])
    powers = np.eye(degree + 1)  # row k: polynomial k, in powers of x less its mean
    for k in range(degree):
        powers[k + 1] = np.roll(powers[k], 1) - (means[k] - means[0]) * powers[k]
        if k:
            powers[k + 1] -= norms[k] / norms[k - 1] * powers[k - 1]
    return Basis(call("spline", x, [means[0]], (powers / np.sqrt(norms)[:, None])[1:, None]))


def bs(
    fitted: Array,
    x: Node,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    extrapolation: str = "clip",
) -> Basis:
    """The first B-spline is left out, since the threshold is an intercept."""
    from scipy.interpolate import BSpline

    check_basis(df, knots, degree)
    low, high, inside = _range(fitted, lower_bound, upper_bound, df, knots)
    if df is not None:
        if (count := df - degree - include_intercept) < 0:
            raise ValueError(f"df must be at least {df - count}")
        basis = fitted if extrapolation == "extend" else inside
        knots = np.quantile(basis, np.linspace(0, 1, count + 2))[1:-1].clip(low, high)
    breaks = np.array([low, *sorted(() if knots is None else knots), high])
    splines = BSpline(np.pad(breaks, degree, "edge"), np.eye(len(breaks) + degree - 1), degree)
    starts = np.unique(breaks)[:-1]
    powers = np.array([splines(starts, nu=k) / math.factorial(k) for k in range(degree + 1)])
    return _beyond(x, starts, powers.T[1:], low, high, extrapolation)


def cubic(
    fitted: Array,
    x: Node,
    df: int | None = None,
    knots: Any = None,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    constraints: Any = None,
    cyclic: bool = False,
    extrapolation: str = "extend",
) -> Basis:
    """Natural or cyclic cubic splines, each 1 at its own knot and 0 at the others."""
    from scipy.interpolate import CubicSpline

    check_basis(df, knots)
    low, high, inside = _range(fitted, lower_bound, upper_bound, df, knots)
    centred = isinstance(constraints, str) and constraints == "center"
    if df is not None:
        taken = 0 if constraints is None else len(np.atleast_2d(constraints))
        if (count := df - 2 + taken + cyclic) < 0:
            raise ValueError(f"df must be at least {df - count}")
        knots = np.quantile(np.unique(inside), np.linspace(0, 1, count + 2))[1:-1]
    elif knots is None:
        raise ValueError("give df= or knots=")
    breaks = np.unique([low, *knots, high])
    values = np.eye(len(breaks) - cyclic)[np.arange(len(breaks)) % (len(breaks) - cyclic)]
    splines = CubicSpline(breaks, values, bc_type="periodic" if cyclic else "natural")
    starts, powers = breaks[:-1], splines.c[::-1]
    if not cyclic:  # straight lines beyond the ends
        below, above = np.zeros((2, 4, 1, len(breaks)))
        below[:2, 0] = values[0] - (high - low) * splines(low, 1), splines(low, 1)
        above[:2, 0] = values[-1], splines(high, 1)
        starts, powers = np.array([2 * low - high, *breaks]), np.hstack([below, powers, above])
        splines = type(splines).construct_fast(powers[::-1].copy(), np.append(starts, np.inf))
    elif extrapolation == "extend":
        periods = call("floor", call("divide", call("subtract", x, low), high - low))
        x = call("subtract", x, call("multiply", periods, high - low))
    if constraints is not None:
        held = fitted.clip(low, high) if extrapolation == "clip" else fitted
        sums = np.atleast_2d(splines(held).mean(axis=0) if centred else constraints)
        powers = powers @ np.linalg.qr(sums.T, mode="complete")[0][:, len(sums) :]
    return _beyond(x, starts, powers.T, low, high, extrapolation)


def _range(fitted: Array, low: Any, high: Any, df: Any, knots: Any) -> tuple[float, float, Array]:
    """A spline's bounds, and the fitted values between them."""
    low = float(fitted.min() if low is None else low)
    high = float(fitted.max() if high is None else high)
    inside = fitted[(low <= fitted) & (fitted <= high)]
    if df is not None and knots is not None:
        raise ValueError("give df= or knots=, not both")
    if not (low < high and len(inside)):
        raise ValueError(f"it needs values that vary between its bounds, {low:g} and {high:g}")
    if knots is not None and not all(low <= knot <= high for knot in knots):
        raise ValueError(f"its knots must lie between its bounds, {low:g} and {high:g}")
    return low, high, inside


def _beyond(x: Node, starts: Array, powers: Array, low: float, high: float, how: str) -> Basis:
    """The spline, with the chosen behaviour outside its bounds."""
    outside = call("or", call("less", x, low), call("greater", x, high))
    if how == "clip":  # a constant piece at each end
        keep = (low <= starts) & (starts < high)
        starts, powers = starts[keep], powers[:, keep]
        ends = np.zeros((2, len(powers), 1, powers.shape[2]))
        ends[0, :, 0, 0] = powers[:, 0, 0]
        ends[1, :, 0, 0] = powers[:, -1] @ (high - starts[-1]) ** np.arange(powers.shape[2])
        starts = np.array([2 * low - high, *starts, high])
        powers = np.hstack([ends[0], powers, ends[1]])
    elif how in ("na", "raise"):
        x = call("where", outside, None, x)
    elif how == "zero":
        far = high + 2 * (high - low)
        starts, powers = np.append(starts, far), np.pad(powers, ((0, 0), (0, 1), (0, 0)))
        x = call("where", outside, 2 * far - high, x)
    elif how != "extend":
        raise ValueError("extrapolation must be 'clip', 'extend', 'zero', 'na' or 'raise'")
    return Basis(call("spline", x, starts.tolist(), powers))
