"""A loaded rule's speed against statsmodels' formula `predict`. Rewrites a table of docs/speed.md.

python benchmarks/scoring.py
"""

import tempfile
from pathlib import Path

import numpy as np  # noqa: F401  (the formulas use it)
import statsmodels.formula.api as smf
from pages import write_table
from timing import frame_of, seconds, shown

import tdisc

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
        row = {"rule": name}
        for label, batch in (("a million rows", frame), ("one row", frame.head(1))):
            own, other = seconds(rule.predict, batch), seconds(peer.predict, batch)
            row[label] = f"{own / other:.2f} ({shown(own)})"
        print(*row.values(), sep="\t", flush=True)
        yield row


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_table("speed.md", "scoring", list(rows(Path(folder))))
