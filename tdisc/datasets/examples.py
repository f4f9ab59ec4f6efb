"""Draws from the two examples of Owczarczuk (2007)."""

import pandas as pd

from tdisc.population import EXAMPLE1, EXAMPLE2


def example1(
    n: int = 6000, seed: int = 0, noise_columns: int = 0, rotate: bool = False
) -> pd.DataFrame:
    """Three clusters of positives around the negatives, where the logit does badly.

    Of 6,000 rows, 110, 90 and 100 positives are N((-1, -1), 3I), N((9, 9), 3I) and
    N((10, 4), 3I), and 5,700 negatives are N((4, 4), 10I). Other sizes keep these proportions.

    Args:
        n: The number of rows, which come in random order.
        seed: The same seed gives the same frame.
        noise_columns: Independent standard normal columns to add as x3, x4, ...
        rotate: Mix all the columns by a rotation that is the same for every seed. The
            population is `tdisc.population.EXAMPLE1.with_noise(noise_columns, rotate)`.

    Returns:
        A frame with the outcome y and the columns x1, x2, ...

    Examples:
        >>> import tdisc
        >>> frame = tdisc.datasets.example1(noise_columns=1)
        >>> list(frame), int(frame.y.sum())
        (['y', 'x1', 'x2', 'x3'], 300)
    """
    return EXAMPLE1.with_noise(noise_columns, rotate).sample(n, seed)


def example2(
    n: int = 6000, seed: int = 0, noise_columns: int = 0, rotate: bool = False
) -> pd.DataFrame:
    """One normal per class, where the logit is as good as any linear rule.

    Of 6,000 rows, 300 positives are N((1, 7), 3I) and 5,700 negatives are N((4, 2), 10I).

    Args:
        n: The number of rows, which come in random order.
        seed: The same seed gives the same frame.
        noise_columns: Independent standard normal columns to add as x3, x4, ...
        rotate: Mix all the columns by a rotation that is the same for every seed.

    Returns:
        A frame with the outcome y and the columns x1, x2, ...

    Examples:
        >>> import tdisc
        >>> float(tdisc.datasets.example2(n=1000).y.mean())
        0.05
    """
    return EXAMPLE2.with_noise(noise_columns, rotate).sample(n, seed)
