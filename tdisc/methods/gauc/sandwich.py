"""The direction's sampling error: per-row influence values, and the closed form under (A), (B)."""

from dataclasses import dataclass

import numpy as np

from tdisc.methods.base import Influence
from tdisc.methods.gauc.classes import Classes
from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.efficiency import VarianceTerms
from tdisc.methods.gauc.pairs import Pairs
from tdisc.numerics.arrays import Array

_MAX_LEVERAGE = 0.5


@dataclass(frozen=True, eq=False)
class Linearization:
    """Each row's effect on the direction: share * (lever(s) z + offset(s)), for score s.

    z is the row in coordinates where the curvature along the sphere is the identity.

    Attributes:
        axes: Columns by those coordinates; it is the sandwich's bread too.
        lever, offset: At the nodes; `offset` is nodes by coordinates.
        bend: At the nodes, a row's part in the curvature, per share and squared length.
    """

    axes: Array
    lever: Array
    offset: Array
    bend: Array

    @classmethod
    def at(cls, here: Criterion) -> "Linearization":
        curvatures, axes = here.principal()
        return cls.along(here, axes / np.sqrt(np.maximum(np.abs(curvatures), here.rounding)))

    @classmethod
    def along(cls, here: Criterion, axes: Array) -> "Linearization":
        """The effects on the criterion's slopes along these whitened axes."""
        pairs, m = here.pairs, here.multiplier
        gathered = axes.T @ here.gathered
        sign, score = pairs.by_class(np.array([-1.0, 1.0])), pairs.centered(pairs.nodes)
        # The pairs that the row is in, and its part in S, which turns the direction ...
        lever = sign * here.psi[1] - m * score
        offset = -sign * pairs.against(here.kernels[1], gathered)
        offset += m * score * pairs.by_class(pairs.class_sums(gathered))
        # ... and rescales w; and its part in the density, where U is built on that.
        offset -= np.outer(here.direction @ here.hessian @ axes, score**2 / 2)
        if here.feedback is not None:
            offset += pairs.against(axes.T @ here.feedback[1])
        offset -= pairs.by_class(pairs.class_sums(gathered * lever + offset * pairs.mass))
        whitened = here.classes.moments.basis @ axes
        return cls(whitened, lever, np.ascontiguousarray(offset.T), m - here.psi[2])

    def influence(self, classes: Classes, pairs: Pairs, leverage: bool = True) -> Influence:
        """With `leverage`, each value is the change from leaving the row out, as in HC3."""
        x, center = classes.sample.x, classes.moments.mean

        def scores(rows: slice) -> Array:
            stencil, share = pairs.stencil[rows], classes.share[rows]
            z = (x[rows] - center) @ self.axes
            if leverage:
                own = share * (stencil @ self.bend) * np.vecdot(z, z)
                share = share / (1 - np.clip(own, -_MAX_LEVERAGE, _MAX_LEVERAGE))
            z *= (stencil @ self.lever)[:, None]
            z += stencil @ self.offset
            z *= share[:, None]
            return z

        return Influence(scores, self.axes)


def closed_form(classes: Classes, direction: Array, terms: VarianceTerms) -> Influence:
    """(c_0 G_0 / n_0 + c_1 G_1 / n_1) / D^2, with G_y taken across the direction."""
    noise = terms.noise.ravel() / classes.sizes / terms.bend.item() ** 2
    second = classes.second_moment(classes.share * noise[classes.sample.y.astype(int)])
    second -= noise.sum() * np.outer(classes.gap, classes.gap) / 4
    across = classes.moments.basis @ (np.eye(len(direction)) - np.outer(direction, direction))
    empty = np.zeros((classes.sample.n, 0))
    return Influence(empty.__getitem__, np.zeros((len(across), 0)), across @ second @ across.T)
