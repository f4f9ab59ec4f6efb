"""The global search: many starts climb the smoothed criterion together on a subsample."""

import numpy as np
from scipy.special import ndtri

from tdisc.methods.smoothing.rows import Problem, Rule
from tdisc.numerics.arrays import Array, gram
from tdisc.numerics.climbers import Climbers
from tdisc.numerics.multistart import distinct
from tdisc.numerics.sphere import unit

# Bandwidth, step in radians, and the share of the starts that go on. A wide window has few
# maxima and lets a start travel far; a narrow one tells near maxima apart.
_STAGES = ((0.45, 0.45, 0.5), (0.33, 0.25, 0.5), (0.25, 0.13, 1.0), (0.25, 0.05, 1.0))
BANDWIDTH = _STAGES[-1][0]
_STEPS = 3  # in each stage
_ROWS, _ROWS_PER_COLUMN = 1000, 30  # of each stratum: enough to rank basins, not to locate them
_MERGED, _SAME_BASIN = 0.98, 0.85  # cosines: of climbers on one path, and of one maximum
_FAR = 6.0  # standard deviations beyond a typical row's length, to which far rows are pulled in
_RANDOM_STARTS, _MOST_ROW_STARTS = 8, 48
_MAXIMA = 3


def search(problem: Problem, seed: int) -> list[Rule]:
    """Distinct local maxima of a whitened problem, best first."""
    rank = problem.basis.shape[1]
    rows = problem.thinned(max(_ROWS, _ROWS_PER_COLUMN * rank)).rows()
    length = np.linalg.norm(rows.z, axis=1)
    z, w = rows.z / np.maximum(length / (np.sqrt(rank) + _FAR), 1)[:, None], rows.w / rows.w.sum()
    # Single precision needs gains of order 1. Under a quota, a constant in them changes nothing.
    gain = rows.gain - (0.0 if problem.tau is None else w @ rows.gain)
    gain /= w @ np.abs(gain) or 1.0
    share = problem.tau or float(np.clip(w @ (gain > 0), 0.05, 0.95))
    a = _starts(z, gain, w, np.random.default_rng(seed))
    b, climbers = np.full(len(a), -ndtri(share)), Climbers(z, w, w * gain, problem.tau)
    for h, angle, survivors in _STAGES:
        for _ in range(_STEPS):
            value, a, b = climbers.step(a, b, h, angle)
        kept = distinct(value, a, _MERGED, max(_MAXIMA + 1, int(survivors * len(a))))
        a, b = a[kept], b[kept]
    for _ in range(2):  # the thresholds settle, and then the values are read
        value, a, b = climbers.step(a, b, BANDWIDTH, 0.0)
    return [Rule(a[i], float(b[i])) for i in distinct(value, a, _SAME_BASIN, _MAXIMA)]


def _starts(z: Array, gain: Array, w: Array, rng: np.random.Generator) -> Array:
    """Fisher's direction, axes along which high gains spread, clusters of them, random ones."""
    rank = z.shape[1]
    if rank <= 2:
        angle = 0.1 + np.arange(12) * np.pi / 6
        return unit(np.column_stack([np.cos(angle), np.sin(angle)])[:, :rank])
    contrast = w * (gain - w @ gain)
    fisher, axes = contrast @ z, np.linalg.eigh(gram(z, contrast))[1][:, -3:].T
    high, excess = z[contrast > 0], contrast[contrast > 0]
    picked = rng.permutation(len(high))[: min(_RANDOM_STARTS + 4 * rank, _MOST_ROW_STARTS)]
    # One mean-shift step averages away the columns in which a cluster is only noise.
    closeness = np.maximum(unit(high[picked]) @ unit(high).T, 0) ** 4
    clusters = closeness @ (high * excess[:, None])
    random = rng.normal(size=(_RANDOM_STARTS, rank))
    return unit(np.vstack([fisher, -fisher, axes, -axes, clusters, random]))
