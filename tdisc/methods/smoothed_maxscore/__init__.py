"""Horowitz's smoothed maximum score estimator."""

from tdisc.methods.smoothed_maxscore.method import SmoothedMaxScore

__all__ = ["SmoothedMaxScore"]
