"""Several fits side by side, for a paper."""

from tdisc.tables.layout import table

__all__ = ["table"]
