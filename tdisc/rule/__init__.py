"""A fitted rule at work: scoring and selecting, with no training rows."""

from tdisc.rule.rule import Rule, load

__all__ = ["Rule", "load"]
