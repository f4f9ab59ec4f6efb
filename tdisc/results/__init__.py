"""What `tdisc.fit` returns."""

from tdisc.results.results import Results

__all__ = ["Results"]
