"""The data sets that ship with the package."""

from pathlib import Path

import pandas as pd

_PACKAGE = Path(__file__).resolve().parents[1]


def _read(name: str) -> pd.DataFrame:
    # A wheel holds data/ inside the package; a checkout has it beside the package.
    folder = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"
    return pd.read_csv(folder / f"{name}.csv")


def load_example1() -> pd.DataFrame:
    """The stored draw `example1(n=6000, seed=0)`, to six decimals.

    Returns:
        A frame with the columns y, x1 and x2.

    Examples:
        >>> import tdisc
        >>> tdisc.datasets.load_example1().shape
        (6000, 3)
    """
    return _read("example1")


def load_example2() -> pd.DataFrame:
    """The stored draw `example2(n=6000, seed=0)`, to six decimals.

    Returns:
        A frame with the columns y, x1 and x2.

    Examples:
        >>> import tdisc
        >>> int(tdisc.datasets.load_example2().y.sum())
        300
    """
    return _read("example2")


def load_randhie() -> pd.DataFrame:
    """The RAND Health Insurance Experiment: 20,190 person-years, in the public domain.

    The outcome `frequent` is 1 for ten or more visits to a doctor. It is made from `mdvis`, so
    a formula with every regressor is `frequent ~ . - mdvis`.

    | Column | Meaning |
    |---|---|
    | `frequent` | 1 if `mdvis` >= 10 |
    | `mdvis` | Outpatient visits to a doctor |
    | `lncoins` | log(1 + coinsurance rate in percent) |
    | `idp` | 1 on the plan with an individual deductible |
    | `lpi` | Log of the yearly payment for taking part, at least 0 |
    | `fmde` | Log of the spending cap over the coinsurance rate; 0 if `idp` is 1 |
    | `physlm` | 1 with a physical limitation; a few values lie between 0 and 1 |
    | `disea` | Chronic diseases |
    | `hlthg`, `hlthf`, `hlthp` | Self-rated health is good, fair or poor, against excellent |

    Returns:
        A frame with these columns.

    Examples:
        >>> import tdisc
        >>> frame = tdisc.datasets.load_randhie()
        >>> len(frame), bool((frame.frequent == (frame.mdvis >= 10)).all())
        (20190, True)
    """
    return _read("randhie")
