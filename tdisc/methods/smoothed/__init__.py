"""The smoothed top-tau rule."""

from tdisc.methods.smoothed.method import Smoothed

__all__ = ["Smoothed"]
