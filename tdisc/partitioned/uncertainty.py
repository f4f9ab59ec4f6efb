"""The sandwich and the test against chance, with their sums over all the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from tdisc import metrics
from tdisc.core.sample import Sample
from tdisc.inference import chance
from tdisc.inference.sandwich import cluster_sums, over_cluster_sums, sandwich
from tdisc.inference.satterthwaite import Noise
from tdisc.inference.scales import Calibrated
from tdisc.inference.threshold import quantile_terms
from tdisc.inference.uncertainty import Uncertainty
from tdisc.methods.base import LEAVE_OUT
from tdisc.numerics.arrays import Array
from tdisc.numerics.equations import Equations
from tdisc.numerics.families import GAUSSIAN
from tdisc.numerics.glm import Point
from tdisc.partitioned import leverage
from tdisc.partitioned.estimates import Solved
from tdisc.partitioned.points import on_partition
from tdisc.partitioned.source import Part, Source, by_cluster, pinned
from tdisc.partitioned.threshold import Cut

_PLAIN = 1e-9  # a pilot with this p-value leaves nothing for the other rows to show

#: Makes blocks of equations on a partition's rows. Their breads are not used.
Blocks = Callable[[Sample], list[Equations]]


@dataclass(frozen=True, eq=False)
class WholeUncertainty(Uncertainty):
    """The candidate's sample is the pilot. It gives the breads, and the partitions the scores."""

    estimate: Solved
    source: Source
    cut: Cut
    score: Callable[[Array], Array]

    def _sandwich(self, threshold: bool) -> Array:
        size = len(self.fixed) + threshold
        return self._whole[:size, :size]

    @cached_property
    def _whole(self) -> Array:
        source, parts, blocks = self.source, self._with_threshold, self._blocks()
        n, k, kind = source.n, len(source.standing.matrix.free), self.cov_type
        if (groups := source.pilot.groups) is not None:
            leave_out = kind in LEAVE_OUT
            large = leverage.largest(source) if leave_out else {}
            found, grams = source.total(partial(_by_cluster, blocks, large), "standard errors")
            ends = np.cumsum([part.bread.shape[1] for part in parts])[:-1]
            sums = np.split(source.in_order(found), ends, axis=1)
            if leave_out:
                parts = [*map(partial(leverage.apply, groups), parts, sums, grams)]
            cov = over_cluster_sums(parts, sums, groups, leave_out)
            return cov if leave_out else cov * (n - 1) / (n - k)
        breads = [None if part.known is not None else part.bread for part in parts]
        task = partial(_by_row, blocks, breads, "HC3" if kind in LEAVE_OUT else "HC0")
        cov = source.total(task, "standard errors") * (n / (n - k) if kind == "HC1" else 1)
        if kind == "nonrobust":
            point = self.estimate.point
            noise = point.dispersion * n / (n - k) if point.glm.family is GAUSSIAN else 1
            cov += noise * parts[0].bread @ point.information @ parts[0].bread.T
        return cov

    def _blocks(self) -> list[Blocks]:
        """Those of `_with_threshold`, in its order: the method's, the scale's, the threshold's."""
        own, pilot, tau = self._equations[0].regression, self.source.pilot, self.candidate.tau
        blocks = [_of_point(self.estimate.point, None if own is None else own.inverse)]
        if isinstance(self.scale, Calibrated):
            blocks.append(_of_point(self.scale.point))
        elif self.scale.kind == "sd":
            mean = float(self.score(self.source.design.sample.moments.mean[None])[0])
            blocks.append(partial(_of_size, self.score, mean, self.source.n))
        # The scores' density at the threshold is the pilot's.
        lean = pilot.w * (metrics.selection(self.scores, tau, pilot.w) - tau) / pilot.n
        effects = quantile_terms(self.scores, tau, pilot.w)[0]
        sparsity = float(effects @ lean / (lean @ lean + 1e-200))
        return [*blocks, partial(_of_cut, self.score, self.cut, tau, sparsity / self.source.n)]

    @property
    def nominal_dof(self) -> float:
        clusters = self.source.clusters
        return np.inf if clusters is None or self.cov_type == "CR1" else len(clusters) - 1.0

    @cached_property
    def _noise(self) -> Noise:
        """A pilot's row weighs as all its copies do, but their noise is independent."""
        noise, copies = super()._noise, self.source.copies
        cumulant = (noise.cumulant + 2 * (1 - copies) * noise.variance**2) / copies**3
        return Noise(noise.variance / copies, cumulant)


def _of_point(point: Point, inverse: Array | None = None) -> Blocks:
    local, names = on_partition(point), ("inverse", "stepper")
    whole = {x: getattr(point, x) for x in names if x in vars(point)}
    whole["inverse"] = point.inverse if inverse is None else inverse
    return lambda part: pinned(local(part), **whole).equations()


def _of_size(score: Callable[[Array], Array], mean: float, n: int, part: Sample) -> list[Equations]:
    return [Equations.single(np.ones(1), part.w * ((score(part.x) - mean) ** 2 - 1) / (2 * n))]


def _of_cut(
    score: Callable[[Array], Array], cut: Cut, tau: float, effect: float, part: Sample
) -> list[Equations]:
    return [Equations.single(np.ones(1), effect * part.w * (cut.selection(score(part.x)) - tau))]


def _by_row(blocks: list[Blocks], breads: list[Array | None], kind: str, part: Part) -> Array:
    pairs = zip((e for block in blocks for e in block(part)), breads, strict=True)
    return sandwich(
        [replace(e, bread=bread) for e, bread in pairs if bread is not None], part, kind
    )


def _by_cluster(blocks: list[Blocks], large: dict[Any, int], part: Part) -> Any:
    assert part.groups is not None
    equations = [e for block in blocks for e in block(part)]
    sums = np.hstack([cluster_sums(e, part.groups) for e in equations])
    return by_cluster(part, sums), tuple(leverage.grams(e, part, large) for e in equations)


def score_test(source: Source, pilot: Sample) -> float:
    """A signal that is too weak to show in the pilot may still be plain in all the rows."""
    if (pvalue := chance.score_test(pilot)) < _PLAIN:
        return pvalue
    score, squares, spread = source.total(_score_terms, "test against chance")
    spread = spread if source.clusters is None else source.in_order(spread)
    assert source.reader.whole is not None
    squares *= source.standing.tame_w.sum() / source.reader.whole.weight  # on the pilot's weight
    return chance.score_pvalue(source.standing, source.n, score, squares, spread)


def _score_terms(part: Part) -> tuple[Any, ...]:
    score, squares, spread = chance.score_terms(part, part.rate)
    return score, squares, spread if part.groups is None else by_cluster(part, spread)
