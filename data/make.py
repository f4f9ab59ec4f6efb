"""Rebuild the files in this folder: python data/make.py"""

from pathlib import Path

from statsmodels.datasets import randhie

from tdisc.datasets import example1, example2


def main() -> None:
    health = randhie.load_pandas().data
    health.insert(0, "frequent", (health.mdvis >= 10).astype(int))
    frames = {"example1": example1().round(6), "example2": example2().round(6), "randhie": health}
    for name, frame in frames.items():
        frame.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
