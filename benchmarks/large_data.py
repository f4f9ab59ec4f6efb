"""Time, peak memory and passes of a fit to Parquet files: `python benchmarks/large_data.py`."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from pages import write_table

SIZES, COLUMNS, ROWS_PER_FILE = (5_000_000, 20_000_000), 10, 250_000
NAMES = [f"x{j}" for j in range(COLUMNS)]


def write(folder, start, stop):
    for number in range(start // ROWS_PER_FILE, stop // ROWS_PER_FILE):
        rng = np.random.default_rng(number)
        frame = pd.DataFrame(rng.normal(size=(ROWS_PER_FILE, COLUMNS)), columns=NAMES)
        index = frame.to_numpy() @ np.linspace(0.8, -0.4, COLUMNS) + 0.3 * frame.x0 * frame.x1 - 2
        frame["y"] = (rng.logistic(size=ROWS_PER_FILE) < index).astype(np.int8)
        frame.to_parquet(Path(folder) / f"part.{number}.parquet")


def measure(folder, method):
    """It runs in a process of its own, whose peak is then the fit's."""
    import dask.dataframe as dd

    import tdisc

    start, busy = time.perf_counter(), time.process_time()
    res = tdisc.fit("y ~ " + " + ".join(NAMES), dd.read_parquet(folder), method=method)
    res.summary()
    return {
        "Rows": f"{res.nobs:,}",
        "Method": method,
        "Passes": res.passes,
        "Seconds": f"{time.perf_counter() - start:.0f}",
        "Processor seconds": f"{time.process_time() - busy:.0f}",
        "Peak memory, GB": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f}",
    }


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for start, stop in zip((0, *SIZES), SIZES, strict=False):
            write(folder, start, stop)
            for method in ("smoothed", "logit"):
                printed = subprocess.check_output([sys.executable, __file__, folder, method])
                rows.append(json.loads(printed))
                print(rows[-1], flush=True)
    write_table("large-data.md", "large", rows)


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:]))) if sys.argv[1:] else main()
