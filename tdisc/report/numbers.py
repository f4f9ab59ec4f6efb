"""Numbers as they are printed."""

import math
from collections.abc import Sequence

from tdisc.report.blocks import Numeric

STAR_LEVELS = (0.1, 0.05, 0.01)
_MOST_DECIMALS = 6  # beyond this an exponent is easier to read than a run of zeros
_SMALLEST_POWER, _LARGEST = -4, 1e6


def fixed(value: float, decimals: int = 4, sign: str = "") -> Numeric:
    """A set number of decimals; blank for NaN."""
    return Numeric("" if math.isnan(value) else f"{value:{sign}z.{decimals}f}")


def count(value: float) -> Numeric:
    return Numeric(f"{round(value):,}")


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def p_value(value: float) -> str:
    """A p-value as it stands in a sentence."""
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def stars(pvalue: float, levels: Sequence[float] = STAR_LEVELS) -> str:
    return "*" * sum(bool(pvalue < level) for level in levels)


def alike(values: Sequence[float], digits: int = 4, significant: int = 3) -> list[Numeric]:
    """An estimate, its standard error and any limits, in one format that suits their size.

    They get `digits` decimals, unless the larger of the first two would then show fewer than
    `significant` digits, or the standard error none.

    Examples:
        >>> alike([0.0003, 0.04]), alike([0.00123, 0.0004]), alike([2.5e-9, 1e-10])
        (['0.0003', '0.0400'], ['0.00123', '0.00040'], ['2.50e-09', '1.00e-10'])
    """
    sizes = [abs(value) for value in values[:2] if 0 < abs(value) < math.inf] or [1.0]
    largest, error = _exponent(max(sizes)), _exponent(sizes[-1])
    decimals = max(digits, significant - 1 - largest)
    # An error that is negligible beside its estimate gets an exponent and leaves the rest alone.
    if -error <= max(digits, _MOST_DECIMALS):
        decimals = max(decimals, -error)
    tiny = largest < _SMALLEST_POWER and decimals > digits
    if tiny or decimals > max(digits, _MOST_DECIMALS) or max(sizes) >= _LARGEST:
        return [_scientific(value, max(significant, digits - 1, 3)) for value in values]
    if largest >= 3:
        decimals = max(decimals - largest, -error, 0)
    cells = [fixed(value, decimals) for value in values]
    if len(sizes) == 2 and -error > decimals:
        cells[1] = _scientific(values[1], 2)
    return cells


def number(value: float) -> Numeric:
    return alike([value])[0]


def _exponent(size: float) -> int:
    return math.floor(math.log10(size))


def _scientific(value: float, significant: int) -> Numeric:
    return Numeric(f"{value:.{significant - 1}e}") if 0 < abs(value) < math.inf else fixed(value, 0)
