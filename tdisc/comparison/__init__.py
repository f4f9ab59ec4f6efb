"""Rules judged on rows that they have not seen."""

from tdisc.comparison.contest import Comparison, compare

__all__ = ["Comparison", "compare"]
