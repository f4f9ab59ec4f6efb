"""The nearest maximum of the generalized AUC."""

from dataclasses import dataclass

from tdisc.methods.gauc.classes import Classes
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.utilities import Utility
from tdisc.numerics import sphere
from tdisc.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Position:
    """Where an ascent starts or ends, in the columns' own units, so it suits any sample."""

    coef: Array
    curvature: Array | None = None
    converged: bool = True
    value: float = -float("inf")


def climb(classes: Classes, utility: Utility, start: Position, tolerance: float) -> Position:
    """Ascend to a local maximum, until the next step is below `tolerance` radians."""
    basis = classes.moments.basis
    here, curvature, top = sphere.ascend(
        Criterion(classes, utility, classes.direction(start.coef)),
        lambda _, direction: Criterion(classes, utility, direction),
        tolerance,
        curvature=None if start.curvature is None else basis.T @ start.curvature @ basis,
        resolution=utility.step,
    )
    coef, dual = here.coef if top is None else basis @ top, classes.moments.cov @ basis
    return Position(coef, dual @ curvature @ dual.T, top is not None, here.value)
