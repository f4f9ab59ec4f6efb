"""Fits to a Dask DataFrame.

Every estimating equation is a sum over rows. So the search runs on a random sample in memory,
the pilot, and its solution is carried to that of all the rows by a few Newton passes over the
partitions. Each partition goes through the code of an in-memory fit, and only sums come back.
"""

from tdisc.partitioned.fit import fit_partitioned

__all__ = ["fit_partitioned"]
