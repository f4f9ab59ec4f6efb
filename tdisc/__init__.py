"""Find the rule that selects a share tau of the rows with the most positives in it."""

from tdisc.errors import TdiscError, TdiscWarning

__all__ = ["TdiscError", "TdiscWarning"]
