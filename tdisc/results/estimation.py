"""From a design and settings to the fitted coefficients, and the warnings that they call for."""

from dataclasses import replace

from tdisc.core.scorers import Parametric
from tdisc.design import Design
from tdisc.errors import warn
from tdisc.inference.cov_types import resolve_cov_type
from tdisc.inference.scales import Scale
from tdisc.methods.base import SANDWICHES, Candidate, Method
from tdisc.methods.separation import COMPLETE
from tdisc.results.coefficients import Coefficients
from tdisc.results.settings import Settings


def estimated(design: Design, settings: Settings) -> Coefficients:
    settings.check(design.sample.n)
    sample, method, tau = design.sample.per_unit_cost(), settings.method, settings.tau
    cov_type = resolve_cov_type(method, settings.cov_type, sample, settings.replicates)
    estimate = method.fit(sample, tau, settings.seed)
    scorer = estimate.scorer
    names = (
        scorer.names(design.schema.columns) if isinstance(scorer, Parametric) and cov_type else []
    )
    position, scores = Scale.locate(settings.normalize, names), scorer(sample.x)
    scale = Scale.of(settings.normalize, position, estimate, sample, tau, scores)
    return Coefficients(
        Candidate(method, sample, tau, settings.seed),
        design.schema,
        estimate,
        scale,
        scores * scale.factor + scale.intercept,
        cov_type,
        settings.replicates,
        settings.workers,
    )


def beside(fit: Coefficients, settings: Settings, method: Method) -> Settings:
    """For a regression beside this fit: its scale and kind of errors, where they carry over."""
    position = fit.scale.position  # past the columns lie a quadratic rule's products
    linear = position is None or position < fit.candidate.sample.p
    return replace(
        settings,
        method=method,
        normalize=settings.normalize if linear else "link",
        cov_type=fit.cov_type if fit.cov_type in (*SANDWICHES, "nonrobust") else None,
        replicates=None,
    )


def warn_of_doubts(fit: Coefficients) -> None:
    method, estimate = fit.candidate.method, fit.estimate
    if doubt := estimate.doubt:
        # Separation is a regression's failure, but for a rule it is a perfect selection.
        if method.family or doubt != COMPLETE:
            warn(doubt)
    elif not estimate.converged:
        warn(f"The {method.name} fit did not converge. Treat its results with care.")
    elif method.family and (unbounded := estimate.unbounded(fit.candidate.sample)).any():
        warn(
            f"There is no finite estimate of {fit.listed(unbounded)}: some rows' outcomes are "
            "predicted perfectly (separation). The other coefficients stand."
        )
