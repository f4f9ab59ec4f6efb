"""Rules for amounts beside OLS and LightGBM, by repeated cross-validation on real data.

python benchmarks/amounts.py [--jobs 2] [--repeats 4] [--write]
"""

import warnings

from cross_validation import LEAVES, parse_options, ratio_tables
from pages import write_table
from real_sets import AMOUNT_SETS
from tabulate import tabulate

import tdisc

TAU = 0.1
MODELS = ["ols", "smoothed", "auto", *LEAVES, "poisson", "neural"]


def load(name):
    with warnings.catch_warnings(action="ignore", category=tdisc.TdiscWarning):
        return tdisc.fit(*AMOUNT_SETS[name](), outcome="amount", method="ols").design.sample


def main():
    options = parse_options(__doc__, repeats=4)
    rows = ratio_tables({name: load(name) for name in AMOUNT_SETS}, MODELS, [TAU], options)[TAU]
    print(tabulate(rows, "keys", disable_numparse=True))
    if options.write:
        write_table("real-data.md", "amounts", rows)


if __name__ == "__main__":
    main()
