"""The kinds of covariance: which are valid for a fit, and what each is called in print."""

from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, check_choice, check_count
from tdisc.inference.resampling import DEFAULT_REPLICATES
from tdisc.methods.base import Method

FORMULAS = {
    "robust": "HC3 sandwich, Satterthwaite df",
    "cluster": "cluster jackknife (CR3), Satterthwaite df",
    "HC0": "HC0 sandwich",
    "HC1": "HC1 sandwich",
    "HC3": "HC3 sandwich",
    "CR1": "CR1 cluster sandwich",
    "nonrobust": "inverse information",
    "cu": "Komori's c_U formula",
    "bootstrap": "bootstrap",
    "subsample": "subsampling",
}
_CLUSTERED = ("cluster", "CR1")


def resolve_cov_type(
    method: Method, asked: str | None, sample: Sample, replicates: int | None
) -> str | None:
    """The user's kind of covariance if it is valid, or else the method's default."""
    valid, clustered = method.cov_types, sample.groups is not None
    if asked is None:
        asked = "cluster" if clustered and "cluster" in valid else next(iter(valid), None)
    else:
        check_choice("cov_type", asked, FORMULAS)
        if asked not in valid:
            remedy = f"Use one of {', '.join(map(repr, valid))}." if valid else "Leave it out."
            raise TdiscError(
                f"cov_type={asked!r} is not valid for method {method.name!r}: "
                f"{method.cov_refusal.rstrip('.')}. {remedy}"
            )
    if asked in _CLUSTERED and not clustered:
        raise TdiscError(f"cov_type={asked!r} needs groups=, the name of the clusters' column.")
    if clustered and asked not in (*_CLUSTERED, *DEFAULT_REPLICATES, None):
        raise TdiscError(
            f"cov_type={asked!r} treats the rows as independent, but groups= is given. "
            "Use cov_type='cluster' or 'CR1', or leave groups out."
        )
    if asked == "nonrobust" and sample.w.min() < sample.w.max():
        raise TdiscError(
            "cov_type='nonrobust' needs a likelihood, and with sampling weights or costs there "
            "is none. Use cov_type='HC0', or freq_weights= if the weights count rows."
        )
    if asked in DEFAULT_REPLICATES and sample.second_groups is not None:
        raise TdiscError(
            f"cov_type={asked!r} draws whole clusters, so it takes one column of groups. Give "
            "one" + (", or use cov_type='cluster'." if "cluster" in valid else ".")
        )
    if replicates is not None:
        check_count("replicates", replicates, least=2)
        if asked not in DEFAULT_REPLICATES:
            raise TdiscError("replicates applies only to cov_type 'bootstrap' and 'subsample'.")
    return asked
