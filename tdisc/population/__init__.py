"""Optimal rules for known distributions: normal mixtures whose components carry a class.

>>> best = EXAMPLE1.best_half_space(tau=0.1)
>>> round(best.angle, 1), round(best.threshold, 3), round(best.precision, 4)
(19.1, 9.564, 0.255)
>>> round(EXAMPLE1.best_set(tau=0.1).precision, 3)
0.346
"""

from tdisc.population.mixture import BestSet, HalfSpace, NormalMixture

__all__ = ["EXAMPLE1", "EXAMPLE2", "BestSet", "HalfSpace", "NormalMixture"]

#: Example 1 of Owczarczuk (2007): three clusters of positives around a cloud of negatives.
EXAMPLE1 = NormalMixture(
    shares=[110, 90, 100, 5700],
    means=[[-1, -1], [9, 9], [10, 4], [4, 4]],
    covs=[3, 3, 3, 10],
    labels=[1, 1, 1, 0],
)

#: Example 2 of Owczarczuk (2007): one normal per class, with unequal variances.
EXAMPLE2 = NormalMixture(shares=[300, 5700], means=[[1, 7], [4, 2]], covs=[3, 10], labels=[1, 0])
