"""When a table would mislead: separation, no curvature, a drifted direction, a close rival."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from tdisc.methods.gauc.criterion import Criterion
from tdisc.methods.gauc.density import Density, LogDensity
from tdisc.methods.gauc.log_odds import LogOddsStep
from tdisc.methods.gauc.utilities import SmoothStep
from tdisc.metrics import auc
from tdisc.numerics.arrays import Array
from tdisc.numerics.rivals import is_rival

_DRIFT_LEVEL = 1e-3
_AUC_LOSS = 0.002  # less than this is not worth a word
_ATOMS = 0.4
_FAINT = 2.0  # standard errors of a curvature
_INEFFICIENT = 0.2
_WITHHELD = "No standard errors are given."


@dataclass(frozen=True)
class Verdict:
    """`doubt` withholds the standard errors; `notes` only accompany them."""

    doubt: str | None = None
    notes: tuple[str, ...] = ()


def judge(here: Criterion, efficiency: float) -> Verdict:
    """`efficiency` is relative to Fisher's rule, and zero where D is."""
    if len(here.direction) < 2:
        return Verdict()
    score = here.classes.scores(here.direction)
    negatives, positives = (score[rows] for rows in here.classes.members)
    fixed_by_margin = isinstance(here.utility, SmoothStep | LogOddsStep) or here.pairs.rho > 1e3
    if fixed_by_margin and negatives.max() < positives.min():
        return Verdict(
            "The score separates the classes perfectly, so the criterion has no curvature and "
            f"many directions do as well. {_WITHHELD}"
        )
    verdict = _drift(here) if isinstance(here.utility, LogDensity) else Verdict()
    if verdict.doubt:
        return verdict
    if isinstance(here.utility, LogDensity) and _collapsed(here, here.utility.bandwidth):
        return Verdict(
            "This U has drifted to a score that takes a few values only, which is what a "
            f"density-based U favours among discrete columns. {_WITHHELD} Use u='auc'."
        )
    flattest = here.principal[0][0]
    if flattest <= 1e3 * here.rounding or efficiency == 0:
        return Verdict(
            "The criterion has no curvature in some direction, so it does not identify the "
            f"coefficients. {_WITHHELD} Try u='linear', or fewer columns."
        )
    rows = here.classes.share * (here.pairs.stencil @ here.pairs.centered(here.psi[2]))
    if flattest < _FAINT * np.linalg.norm(rows) or efficiency < _INEFFICIENT:
        note = (
            "The criterion has almost no curvature in some direction: quite different "
            "coefficients do about as well, and their standard errors are only a rough guide."
        )
        return Verdict(notes=(*verdict.notes, note))
    return verdict


def has_rival(here: Criterion, others: tuple[Array, ...]) -> bool:
    classes, groups = here.classes, here.classes.sample.groups
    maxima = (here.turned(classes.direction(coef)) for coef in others)
    return any(is_rival(x.direction @ here.direction, here.parts - x.parts, groups) for x in maxima)


def _collapsed(here: Criterion, bandwidth: float) -> bool:
    """Whether the peaks of w's density are about as sharp as the kernel itself."""
    return Density(here.pairs, bandwidth).information * bandwidth**2 > _ATOMS


def _drift(here: Criterion) -> Verdict:
    """Under (A) the class means differ along the direction alone, up to sampling error."""
    classes = here.classes
    own, fisher = (
        auc(classes.sample.y, classes.scores(direction), classes.share)
        for direction in (here.direction, classes.fisher)
    )
    if own > fisher - _AUC_LOSS:
        return Verdict()
    across = classes.gap @ here.tangents
    variance = here.tangents.T @ classes.second_moment(classes.share**2) @ here.tangents
    statistic = across @ np.linalg.lstsq(variance, across)[0]
    useless = own - 0.5 < 1 / np.sqrt(12 * classes.size)  # the AUC's standard error by chance
    compared = f"separates the classes worse than Fisher's (AUC {own:.3f} against {fisher:.3f})"
    if useless or chdtrc(len(across), statistic) < _DRIFT_LEVEL:
        return Verdict(
            f"This U has drifted to a direction that {compared}. A density-based U favours a "
            f"peaked score where assumption (A) fails; see diagnostics(). {_WITHHELD} "
            "Use u='auc'."
        )
    return Verdict(notes=(f"In sample this direction {compared}, by no more than chance allows.",))
