"""A loaded rule's speed against statsmodels' formula `predict`.

python benchmarks/scoring.py
"""

import tempfile
from pathlib import Path

import numpy as np  # noqa: F401  (the formulas use it)
import statsmodels.formula.api as smf
from tabulate import tabulate
from timing import frame_of, seconds, shown

import tdisc

TARGET = 0.5  # of statsmodels' time
FITTED_ROWS = 20_000
TERMS = (
    "y ~ np.log(x0) + I(x1**2) + center(x2) + x3:x4 + I(x5 > 1)"
    " + bs(np.tanh(x6), df=5, lower_bound=0, upper_bound=1)"
)
CASES = {
    "2 numbers": (2, "numeric", None, "smoothed"),
    "20 numbers": (20, "numeric", None, "smoothed"),
    "4 texts, 4 numbers": (20, "categorical", None, "smoothed"),
    "transforms and a spline": (7, "skewed", TERMS, "smoothed"),
    "20 numbers, qda": (20, "numeric", None, "qda"),
    "20 numbers, neural": (20, "numeric", None, "neural"),
}


def rows(folder):
    for name, (p, kind, terms, method) in CASES.items():
        formula, frame = frame_of(1_000_000, p, kind)
        formula, train = terms or formula, frame.head(FITTED_ROWS)
        tdisc.fit(formula, train, method=method).save(folder / "rule.json")
        rule, peer = tdisc.load(folder / "rule.json"), smf.logit(formula, train).fit(disp=False)
        for batch in (frame, frame.head(1)):
            own, other = seconds(rule.predict, batch), seconds(peer.predict, batch)
            yield name, f"{len(batch):,}", shown(own), shown(other), f"{own / other:.2f}", TARGET


if __name__ == "__main__":
    header = ["case", "rows", "loaded rule", "statsmodels", "ratio", "target"]
    with tempfile.TemporaryDirectory() as folder:
        print(tabulate(rows(Path(folder)), header, "github", disable_numparse=True))
