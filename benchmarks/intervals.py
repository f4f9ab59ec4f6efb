"""What the coverage studies share: one fit's intervals, and their coverage over many samples."""

import argparse
import warnings

import numpy as np
import pandas as pd

import tdisc

THRESHOLD = "(threshold)"


def arguments(doc, methods):
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("--methods", nargs="+", default=list(methods), choices=list(methods))
    parser.add_argument("--share", type=float, default=1.0, help="of the usual replications")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--print-only", action="store_true")
    return parser.parse_args()


def quiet_fit(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        return tdisc.fit(*arguments, **options)


def intervals(res):
    """Each coefficient's estimate and 95% limits, then the threshold's."""
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        rows = np.column_stack([res.params, res.conf_int()])
        last = [res.threshold, *res.threshold_conf_int()]
    return pd.DataFrame(np.vstack([rows, last]), [*res.params.index, THRESHOLD])


def coverage(draws, truth=None):
    """Percentages over the intervals that were printed. The default target is their mean estimate.

    `width` is the median interval over what the estimates' spread needs, averaged over the
    coefficients. `none` is the share of intervals that were withheld or infinite.
    """
    names = max(draws, key=len).index
    estimate, lower, upper = np.transpose([draw.reindex(names) for draw in draws], (2, 0, 1))
    printed = np.isfinite(upper - lower)
    figures = {"none": f"{100 - 100 * printed.mean():.1f}"}
    judged = printed.mean(axis=0) >= 0.25  # otherwise there are too few intervals to count
    if not judged[:-1].any():
        return dict.fromkeys(("mean", "worst", "width", "threshold"), "") | figures
    estimate, lower, upper = (np.ma.array(x, mask=~printed) for x in (estimate, lower, upper))
    truth = estimate.mean(axis=0) if truth is None else truth
    covered = 100 * ((lower <= truth) & (truth <= upper)).mean(axis=0)
    width = np.ma.median(upper - lower, axis=0) / (2 * 1.96 * estimate.std(axis=0))
    judged[-1] = False
    return {
        "mean": f"{covered[judged].mean():.1f}",
        "worst": f"{covered[judged].min():.1f}",
        "width": f"{width[judged].mean():.2f}",
        "threshold": f"{covered[-1]:.1f}",
    } | figures
