"""Coefficients as tables and figures show them: which ones, under what names, in what units."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tdisc.errors import TdiscError
from tdisc.results.results import Results

Names = str | Iterable[str] | None


def arrange(fits: Sequence[Results], keep: Names, drop: Names, order: Names) -> list[str]:
    """The coefficients to show. A name picks a column or a whole term, or else is a pattern."""
    names = list(dict.fromkeys(name for fit in fits if fit.cov_type for name in fit.params.index))
    terms: dict[str, list[str]] = {}
    for fit in fits:
        schema = fit.design.schema
        for term, positions in schema.terms.items():
            terms.setdefault(term, []).extend(schema.columns[j] for j in positions)

    def picked(argument: str, wanted: Names) -> list[str]:
        found: list[str] = []
        for one in [wanted] if isinstance(wanted, str) else () if wanted is None else wanted:
            exact = [name for name in names if name == one or name in terms.get(one, ())]
            if not (matches := exact or _matching(one, names)):
                raise TdiscError(
                    f"{argument}={one!r} matches no coefficient. They are {', '.join(names[:20])}"
                    + (", ..." if len(names) > 20 else ".")
                )
            found += matches
        return found

    kept = names if keep is None else picked("keep", keep)
    shown = set(kept) - set(picked("drop", drop))
    return [name for name in dict.fromkeys(picked("order", order) + kept) if name in shown]


def _matching(pattern: str, names: Sequence[str]) -> list[str]:
    try:
        return [name for name in names if re.search(pattern, name)]
    except (re.error, TypeError):
        return []


def label(name: str, labels: Mapping[str, str] | None) -> str:
    """The user's label for a column. A variable's label carries to its dummies and products."""
    if not labels or name in labels:
        return str(labels[name]) if labels else name
    factors = re.findall(r"(?:\[[^\]]*\]|\([^)]*\)|[^:])+", name)
    if len(factors) > 1:
        labelled = [label(factor, labels) for factor in factors]
        return name if labelled == factors else " × ".join(labelled)
    if dummy := re.fullmatch(r"(C\((.+?)(?:,.*)?\)|.+?)\[(?:T\.)?(.*)\]", name):
        for variable in filter(labels.__contains__, dummy.group(1, 2)):
            return f"{labels[variable]}: {dummy[3]}"
    if name.endswith("^2") and name[:-2] in labels:
        return f"{labels[name[:-2]]}²"
    return name
