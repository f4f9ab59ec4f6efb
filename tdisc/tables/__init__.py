"""Several fits side by side, for a paper."""

from tdisc.tables.exhibit import table

__all__ = ["table"]
