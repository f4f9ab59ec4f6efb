"""The choices that, with a design, decide a fit."""

from dataclasses import dataclass

from tdisc.core.parallel import Workers
from tdisc.core.sample import Sample
from tdisc.errors import TdiscError, check_choice, check_share
from tdisc.methods import make_method
from tdisc.methods.base import Method

BASELINES = ("logit", "probit", "ols", "poisson")


@dataclass(frozen=True)
class Settings:
    """The arguments of `tdisc.fit` that do not describe the data."""

    method: Method
    baseline: Method
    tau: float
    seed: int
    normalize: str
    cov_type: str | None
    replicates: int | None
    workers: Workers

    def check(self, sample: Sample) -> None:
        check_share("tau", self.tau)
        if min(self.tau, 1 - self.tau) * sample.n < 1 - 1e-9:
            raise TdiscError(
                f"tau={self.tau:g} of {sample.n:,} rows leaves less than one row on one side of "
                f"the threshold. Choose tau between {1 / sample.n:.3g} and {1 - 1 / sample.n:.6g}."
            )
        for role, method, remedy in (
            ("method", self.method, "'smoothed', 'exact', 'neural', 'auto' or 'ols'"),
            ("baseline", self.baseline, "'ols'"),
        ):
            if not (sample.binary or method.any_gain):
                raise TdiscError(
                    f"{role}={method.name!r} needs a plain yes or no, and cannot take an amount, "
                    f"a cost or a treatment. Use {role}={remedy}."
                )


def choose_baseline(name: str | None, sample: Sample) -> Method:
    """The method that a fit to this sample is compared with."""
    if name is None:
        name = "logit" if sample.binary else "ols"
    check_choice("baseline", name, BASELINES)
    return make_method(name)
