"""The one test for a second maximum: is a quite different rule about as good as the best?"""

import numpy as np

from tdisc.numerics.arrays import Array

APART = 0.5  # the cosine below which two directions are different answers, not one with noise


def lead(differences: Array, groups: Array | None = None) -> float:
    """One rule's lead over another in standard errors, from each row's part in that lead."""
    sums = differences if groups is None else np.bincount(groups, differences)
    return float(sums.sum() / (np.linalg.norm(sums) + 1e-100))


def is_rival(cosine: float | Array, differences: Array, groups: Array | None = None) -> bool:
    """Whether a rule at this cosine from the best trails it by less than a standard error."""
    return bool(cosine < APART and lead(differences, groups) < 1)
