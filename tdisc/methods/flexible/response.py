"""The gain as the flexible rules learn it: on a scale like log odds, whatever its kind."""

from dataclasses import replace

import numpy as np

from tdisc.core.sample import Sample
from tdisc.numerics.arrays import Array
from tdisc.numerics.families import GAUSSIAN, POISSON, Family

_SPREAD = 2.0  # the noise in one row's log odds when its chance is a half
_SKEWED = 0.5  # the coefficient of variation above which a log link differs from a line
_CAPPED_PER_ROOT = 0.6  # times the root of the rows: about 1% of a few thousand
_MOST_CAPPED = 0.1  # of the rows with the rarer outcome
_LEAST_NOISE = 0.01  # of the gain's variance; a perfect fit must not switch every penalty off


def working(sample: Sample, judging: bool = False) -> tuple[Sample, Family]:
    """The sample with its gain in standard units, and the likelihood that suits that gain.

    A skewed gain that is never negative gets the Poisson pseudo-likelihood, whose log link lets
    the noise grow with the mean. Any other number gets least squares.

    The most extreme values at each end are pulled in, and their share vanishes as the sample
    grows. Rules learn better with a good many pulled in. For `judging` them it is only log(n), so
    that no one row decides, and yet a rare tail that holds the money still counts.
    """
    if sample.binary:
        return sample, sample.family
    few = np.log(sample.n) if judging else _CAPPED_PER_ROOT * np.sqrt(sample.n)
    few = int(min(few, _MOST_CAPPED * rarer_rows(sample.gain)))
    limits = np.partition(sample.gain, [few, -1 - few])[[few, -1 - few]]
    gain, w = np.clip(sample.gain, *limits), sample.w
    mean = np.average(gain, weights=w)
    sd = np.sqrt(np.average((gain - mean) ** 2, weights=w)) or 1.0
    if gain.min() >= 0 and sd > _SKEWED * mean > 0:
        return replace(sample, gain=gain / mean), POISSON
    return replace(sample, gain=(gain - mean) * (_SPREAD / sd)), GAUSSIAN


def rarer_rows(gain: Array) -> int:
    """How many rows have the rarer outcome: those off the median, and at most half of all."""
    return min(int(np.count_nonzero(gain != np.median(gain))), len(gain) // 2)


def evidence_weights(sample: Sample, family: Family, index: Array | None = None) -> Array:
    """The weights, scaled so that a log likelihood's curvature matches its slope's variance.

    A penalty then weighs the same against the data whatever the weights, the thinning or the
    gain's noise. That noise is measured around `index`; a chance's follows from its mean.
    """
    w, flat = sample.w, np.full(sample.n, family.link(sample.rate))
    residual, curvature = family.derivatives(sample.gain, flat)
    noise = (w * residual) @ (w * residual) or 1.0
    if index is not None and not family.binary:
        residual = w * family.derivatives(sample.gain, index)[0]
        noise = np.clip(residual @ residual, _LEAST_NOISE * noise, noise)
    return w * (w @ curvature / noise)
