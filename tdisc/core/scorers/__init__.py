"""What a fitted rule keeps: a function from design rows to scores."""

from tdisc.core.scorers.additive import Additive, Inputs
from tdisc.core.scorers.base import Scorer
from tdisc.core.scorers.blend import Blend, Clipped, Vote
from tdisc.core.scorers.network import Network
from tdisc.core.scorers.parametric import Linear, Parametric, Quadratic
from tdisc.core.scorers.trees import Boosted, Tree

__all__ = [
    "Additive",
    "Blend",
    "Boosted",
    "Clipped",
    "Inputs",
    "Linear",
    "Network",
    "Parametric",
    "Quadratic",
    "Scorer",
    "Tree",
    "Vote",
]
