"""The choices that, with a design, decide a fit."""

from dataclasses import dataclass, fields, replace
from typing import Any

from tdisc.core.parallel import Workers
from tdisc.errors import TdiscError, check_choice, check_share
from tdisc.methods import make_method
from tdisc.methods.base import Method

BASELINES = ("logit", "probit", "ols", "poisson")
_SET_BY_FIT = {
    "formula",
    "data",
    "method",
    "baseline",
    "seed",
    "normalize",
    "cov_type",
    "replicates",
    "groups",
    "weights",
}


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

    def changed(self, tau: float, options: dict[str, Any]) -> "Settings":
        """With this share, and these of the method's options."""
        check_share("tau", tau)
        if fixed := [name for name in options if name in _SET_BY_FIT]:
            raise TdiscError(
                f"refit changes only tau and the method's own options. For another {fixed[0]}=, "
                "call tdisc.fit again."
            )
        current = {field.name: getattr(self.method, field.name) for field in fields(self.method)}
        return replace(
            self, method=make_method(self.method.name, **current | options), tau=float(tau)
        )

    def check(self, rows: int) -> None:
        if min(self.tau, 1 - self.tau) * rows < 1 - 1e-9:
            raise TdiscError(
                f"tau={self.tau:g} of {rows:,} rows leaves less than one row on one side of "
                f"the threshold. Choose tau between {1 / rows:.3g} and {1 - 1 / rows:.6g}."
            )


def choose_baseline(name: str | None, method: Method, binary: bool) -> Method:
    """What `method` is compared with. Both must suit the gain, which may be `binary`."""
    _check_gain("method", method, binary, "'smoothed', 'exact', 'neural', 'auto' or 'ols'")
    if name is None:
        name = "logit" if binary else "ols"
    check_choice("baseline", name, BASELINES)
    baseline = make_method(name)
    _check_gain("baseline", baseline, binary, "'ols'")
    return baseline


def _check_gain(argument: str, method: Method, binary: bool, remedy: str) -> None:
    if not (binary or method.any_gain):
        raise TdiscError(
            f"{argument}={method.name!r} needs a plain yes or no, and cannot take an amount, a "
            f"cost or a treatment. Use {argument}={remedy}."
        )
