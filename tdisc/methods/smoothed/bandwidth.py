"""The smoothed rule's default bandwidth, in standard deviations of the score.

The sandwich is honest when the direction's error is small beside h, and the bias is small
when h is. At bandwidth h the squared angular error is about e / h, where e is proportional
to the number of coefficients over the information near the boundary. The rule takes
h ~ e^(1/4), so that the bias vanishes faster than the standard error, but never less than
a multiple of the error itself. Thin data widen it further, which leans towards the logit.
"""

import numpy as np

from tdisc.methods.smoothed.boundary import Boundary
from tdisc.numerics.kernels import on_grid

WIDEST = 4.0  # wider windows are flat over the data
_RATE_CONSTANT = 1.5
_ERRORS_PER_BANDWIDTH = 3.1
_THIN_DATA_CONSTANT = 4.5
_EVENTS_PER_COEFFICIENT = 6.0


def suggest(state: Boundary) -> float:
    """The bandwidth that this fit calls for."""
    h, w, free = state.point.h, state.point.rows.w, max(len(state.curve.a) - 1, 1)
    information = state.weight * state.variance
    noise = information @ (state.weight / w)
    events = state.prior.size / w.sum() * information.sum() ** 2 / (noise + 1e-100) + 1e-100
    # The fitted slope's square includes the noise of every coefficient.
    signal = max(state.curve.slope**2 - free / events, 0.1 * state.curve.slope**2)
    error = h * free / (events * signal)
    wanted = max(
        _RATE_CONSTANT * (error / free) ** (1 / 4),
        # With few coefficients the realised error strays further from its mean.
        (_ERRORS_PER_BANDWIDTH**2 * error * (1 + 2 / free)) ** (1 / 3),
        _THIN_DATA_CONSTANT * error ** (1 / 2),
        h * min(2.0, np.sqrt(_EVENTS_PER_COEFFICIENT * free / events)),
    )
    return on_grid(min(wanted, WIDEST))
