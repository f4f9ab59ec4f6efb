"""Rules judged on rows that they have not seen."""

from tdisc.comparison.best_tau import BestTau
from tdisc.comparison.comparison import Comparison
from tdisc.comparison.contest import compare
from tdisc.comparison.experiment import Effect, effect_at

__all__ = ["BestTau", "Comparison", "Effect", "compare", "effect_at"]
