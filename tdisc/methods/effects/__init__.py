"""A treatment's effect as each row's gain: cross-fitted doubly robust scores."""

from tdisc.methods.effects.scores import (
    ASSUMPTION,
    doubly_robust,
    rescored,
    with_effects,
    with_propensity,
)

__all__ = ["ASSUMPTION", "doubly_robust", "rescored", "with_effects", "with_propensity"]
