"""Every method beside the logit and LightGBM, by repeated cross-validation on real data.

python benchmarks/real_data.py [--jobs 2] [--repeats 2] [--write]
"""

import warnings

from cross_validation import LEAVES, parse_options, ratio_tables
from pages import write_table
from real_sets import REAL_SETS
from tabulate import tabulate

import tdisc

TAUS = (0.05, 0.1, 0.2)
MODELS = [
    "logit",
    "auto",
    *LEAVES,
    "smoothed",
    "lda",
    "qda",
    "gauc",
    "exact",
    "maxscore",
    "smoothed_maxscore",
    "neural",
]


def load(name):
    formula, frame, positive = REAL_SETS[name]()
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        return tdisc.fit(formula, frame, positive=positive, method="lda").design.sample


def main():
    options = parse_options(__doc__, repeats=2)
    samples = {name: load(name) for name in REAL_SETS}
    for tau, rows in ratio_tables(samples, MODELS, TAUS, options).items():
        print(f"\ntau = {tau}\n{tabulate(rows, 'keys', disable_numparse=True)}")
        if options.write:
            write_table("real-data.md", f"tau {tau}", rows)


if __name__ == "__main__":
    main()
