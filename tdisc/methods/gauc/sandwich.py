"""The direction's estimating equations, and their variance's closed form under (A) and (B)."""

import numpy as np

from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.efficiency import VarianceTerms
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations, Regression, without_intercept


def linearized(here: Criterion) -> Equations:
    """A row's score is share * (slope(s) x + offset(s)), for its own score s."""
    classes, pairs, m = here.classes, here.pairs, here.multiplier
    moments, x = classes.moments, classes.sample.x
    to_columns = moments.cov @ moments.basis
    gathered = to_columns @ here.gathered
    sign, score = pairs.sign, pairs.centered(pairs.nodes)
    # The pairs that the row is in, and its part in S, which turns the direction ...
    slope = sign * here.psi[1] - m * score
    offset = -sign * pairs.against(here.kernels[1], gathered)
    offset += m * score * pairs.by_class(pairs.class_sums(gathered))
    # ... and rescales w; and its part in the density, where U is built on that.
    offset -= np.outer(to_columns @ here.hessian @ here.direction, score**2 / 2)
    if here.feedback is not None:
        offset += pairs.against(to_columns @ here.feedback[1])
    offset -= pairs.by_class(pairs.class_sums(gathered * slope + offset * pairs.mass))
    offset = np.vstack([np.zeros(len(slope)), offset]).T.copy()
    residual = classes.share * (pairs.stencil @ slope)

    def scores(rows: slice) -> Array:
        values = pairs.stencil[rows] @ offset
        values *= classes.share[rows, None]
        values[:, 1:] += (x[rows] - moments.mean) * residual[rows, None]
        return values

    curvatures, axes = here.principal
    axes = moments.basis @ axes / np.sqrt(np.maximum(np.abs(curvatures), here.rounding))
    regression = _working_regression(here, residual)
    mean = regression.matrix.sums(regression.curvature / regression.curvature.sum())
    bread = axes @ axes.T @ np.column_stack([-mean[1:], np.eye(len(mean) - 1)])
    return Equations(without_intercept(bread), scores, regression)


def _working_regression(here: Criterion, residual: Array) -> Regression:
    """Leverage as in a regression that weights each row by the mean of U' over its pairs."""
    classes, pairs, say = here.classes, here.pairs, np.abs(here.psi[1])
    sample = classes.sample
    curvature = classes.share * (np.abs(pairs.stencil @ say) + 1e-6 * say.max() + 1e-100)
    pull = np.zeros(len(say))  # a row that changed class would lose one pull and gain the other
    for side, rows in zip(pairs.sides, classes.members, strict=True):
        order, total = np.argsort(pairs.nodes[side]), sample.tame_w[rows].sum()
        pull += np.interp(pairs.nodes, pairs.nodes[side][order], say[side][order]) / total
    lever = sample.tame_w * (pairs.stencil @ pull)
    inverse = sample.matrix.invert(sample.matrix.gram(curvature))
    return Regression(sample.matrix, residual, curvature, inverse, lever)


def closed_form(here: Criterion, terms: VarianceTerms) -> Equations:
    """(c_0 G_0 / n_0 + c_1 G_1 / n_1) / D^2, with G_y taken across the direction."""
    classes, direction = here.classes, here.direction
    noise = terms.noise.ravel() / classes.sizes / terms.bend.item() ** 2
    second = classes.second_moment(classes.share * noise[classes.sample.y.astype(int)])
    second -= noise.sum() * np.outer(classes.gap, classes.gap) / 4
    across = classes.moments.basis @ (np.eye(len(direction)) - np.outer(direction, direction))
    return Equations(without_intercept(across), known=second)
