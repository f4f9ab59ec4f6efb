"""The coefficients and uncertainty of a fit to all the partitions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

from tdisc.core.scorers import Scorer
from tdisc.inference.chance import chance_pvalue
from tdisc.inference.cov_types import resolve_cov_type
from tdisc.inference.scales import Scale
from tdisc.methods.base import Candidate
from tdisc.numerics.arrays import Array
from tdisc.partitioned.estimates import Solved, solve, whole_scale
from tdisc.partitioned.source import Source
from tdisc.partitioned.threshold import Cut
from tdisc.partitioned.uncertainty import WholeUncertainty, score_test
from tdisc.results.coefficients import Coefficients, Totals
from tdisc.results.settings import Settings
from tdisc.rule.lottery import by_lot


@dataclass(frozen=True, eq=False, repr=False)
class WholeCoefficients(Coefficients):
    """The candidate's sample, and so `scores`, are the pilot's."""

    estimate: Solved
    source: Source

    @classmethod
    def fitted(cls, source: Source, settings: Settings) -> "WholeCoefficients":
        method, tau, sample = settings.method, settings.tau, source.design.sample
        settings.check(source.n)
        schema, normalize = source.design.schema, settings.normalize
        cov_type = resolve_cov_type(method, settings.cov_type, sample, settings.replicates)
        position = Scale.locate(normalize, list(schema.columns))
        estimate = solve(source, method, tau, settings.seed)
        raw = estimate.scorer(source.pilot.x)
        scale = whole_scale(source, normalize, position, estimate, tau, raw)
        candidate = Candidate(method, source.pilot, tau, settings.seed)
        scored = estimate, scale, raw * scale.factor + scale.intercept
        return cls(candidate, schema, *scored, cov_type, None, settings.workers, source)

    @property
    def score(self) -> Callable[[Array], Array]:
        return partial(_score, self.estimate.scorer, self.scale.factor, self.scale.intercept)

    @cached_property
    def cut(self) -> Cut:
        score = self.score
        return Cut.of(self.source, lambda rows: (score(rows.x), rows.w), self.candidate.tau)

    @cached_property
    def threshold(self) -> float:
        return self.cut.threshold

    @cached_property
    def tie_share(self) -> float:
        return by_lot(self.cut.share, self.cut.tied)

    @cached_property
    def totals(self) -> Totals:
        source = self.source
        clusters = () if source.clusters is None else (len(source.clusters),)
        return Totals(source.outcome[0] * source.n, clusters, self.cut.tied)

    @cached_property
    def on_link(self) -> Coefficients:
        if self.scale.kind == "link" or self.scale.note:
            return self
        raw = self.estimate.scorer(self.source.pilot.x)
        scale = whole_scale(self.source, "link", None, self.estimate, self.candidate.tau, raw)
        return replace(self, scale=scale, scores=raw * scale.factor + scale.intercept)

    def average(self, function: Callable[[Array], Array]) -> float:
        score = self.score
        total = self.source.total(lambda part: part.w @ function(score(part.x)), "averaging")
        return total / self.source.n

    @cached_property
    def uncertainty(self) -> WholeUncertainty:
        fit = self.candidate, self.estimate, self.scale, self.scores, str(self.cov_type)
        whole = self.source, self.cut, self.score
        return WholeUncertainty(*fit, None, self.workers, self.schema.columns, *whole)

    @property
    def formula(self) -> str:
        if self.cov_type == "cluster":
            return "cluster jackknife (CR3) with sampled leverage, Satterthwaite df"
        return super().formula

    @cached_property
    def chance_pvalue(self) -> float:
        return chance_pvalue(self.candidate, partial(score_test, self.source))


def _score(scorer: Scorer, factor: float, intercept: float, x: Array) -> Array:
    return scorer(x) * factor + intercept
