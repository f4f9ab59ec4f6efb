"""The generalized AUC at one direction, with its derivatives."""

from functools import cached_property

import numpy as np

from tdisc.methods.gauc.classes import Classes
from tdisc.methods.gauc.utilities import Utility
from tdisc.numerics import sphere
from tdisc.numerics.arrays import Array


class Criterion:
    """L = mean U(a'd) over the pairs' whitened differences d, at the unit vector a.

    Attributes:
        kernels: U, U' and U'' at the pairs' differences.
        psi: Their means against the other class, at each node.
    """

    def __init__(self, classes: Classes, utility: Utility, direction: Array):
        self.classes, self.utility, self.direction = classes, utility, direction
        self.pairs = classes.pairs(direction, utility.step)
        self.kernels = utility.kernels(self.pairs)
        self.psi = self.pairs.against(self.kernels)
        self.value = float(self.pairs.mean(self.psi[0]))

    def turned(self, direction: Array) -> "Criterion":
        return Criterion(self.classes, self.utility, direction)

    @property
    def coef(self) -> Array:
        """The coefficients, with beta'S beta = 1."""
        return self.classes.moments.basis @ self.direction

    @property
    def parts(self) -> Array:
        """Each row's part in the value: its own deviation, and its share of the mean."""
        deviation = self.pairs.stencil @ self.pairs.centered(self.psi[0])
        return self.classes.share * (deviation + self.value / 2)

    @cached_property
    def gradient(self) -> Array:
        """The mean of U'(w) d."""
        return self.classes.total(self.classes.signed_share * (self.pairs.stencil @ self.psi[1]))

    @cached_property
    def multiplier(self) -> float:
        """m, the mean of U'(w) w: the Lagrange multiplier of the normalisation."""
        return float(self.gradient @ self.direction)

    @cached_property
    def ascent(self) -> Array:
        """The gradient along the unit sphere."""
        return self.gradient - self.multiplier * self.direction

    @cached_property
    def rounding(self) -> float:
        """A slope or curvature below this is rounding error."""
        value, slope = np.abs(self.kernels[:2, : len(self.pairs.lags)]).max(axis=1)
        return float(1e-13 * value / self.pairs.step + 1e-12 * slope + 1e-100)

    @cached_property
    def gathered(self) -> Array:
        return self.classes.gathered(self.pairs)

    @cached_property
    def feedback(self) -> tuple[Array, Array] | None:
        return self.utility.feedback(self.pairs, self.kernels, self.gathered)

    @cached_property
    def hessian(self) -> Array:
        """The derivative of `gradient`: the mean of U''(w) d d', and U's own response."""
        own = self.classes.second_moment(self.classes.share * (self.pairs.stencil @ self.psi[2]))
        others = self.pairs.against(self.kernels[2], self.gathered)
        hessian = own - self.gathered @ others.T
        return hessian if self.feedback is None else hessian + self.feedback[0]

    @cached_property
    def tangents(self) -> Array:
        return sphere.tangent_basis(self.direction)

    @cached_property
    def curvature(self) -> Array:
        """m I less the Hessian. At a maximum it is positive definite across the direction."""
        return self.multiplier * np.eye(len(self.direction)) - self.hessian

    @cached_property
    def principal(self) -> tuple[Array, Array]:
        """The curvatures along the sphere, smallest first, and their axes."""
        return sphere.principal(self.direction, self.curvature)
