"""The smoothed top-tau rule."""

from tdisc.methods.smoothed.estimate import SmoothedEstimate
from tdisc.methods.smoothed.method import Smoothed

__all__ = ["Smoothed", "SmoothedEstimate"]
