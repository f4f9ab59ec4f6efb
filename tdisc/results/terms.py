"""Which coefficients are shown, in what order and under what names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tdisc.core.scorers import Parametric
from tdisc.design import Schema
from tdisc.errors import TdiscError
from tdisc.results.protocol import Fitted

Names = str | Iterable[str] | None

INTERCEPT = "Intercept"
_INTERCEPT_KEY = ""  # no column has it, not even one named Intercept
_LISTED = 20


def keys(fit: Fitted) -> list[str]:
    """For the intercept and each coefficient, text that equal terms of other fits share."""
    schema, scorer = fit.design.schema, fit.estimate.scorer
    own = scorer.names(schema.keys) if isinstance(scorer, Parametric) else schema.keys
    seen: Counter[str] = Counter()
    found = [_INTERCEPT_KEY]
    for key in map(_unordered, own):
        found.append(key + "'" * seen[key])  # a quadratic rule may repeat a product of the formula
        seen[key] += 1
    return found


def reported(schema: Schema, count: int) -> list[int]:
    """Among `count` coefficients, the positions of those that are not fixed effects."""
    hidden = {j for term in schema.absorbed for j in schema.terms.get(term, ())}
    return [j for j in range(count) if j not in hidden]


@dataclass(frozen=True)
class Terms:
    """The coefficients of several fits, by key.

    Attributes:
        names: What the first fit that has each calls it.
        members: The keys behind each name of a column or of a term, in any fit's spelling.
        shown: Those that a table has by default: estimated, and not a fixed effect.
    """

    names: dict[str, str]
    members: dict[str, list[str]]
    shown: list[str]

    @classmethod
    def of(cls, fits: Sequence[Fitted], intercept: bool = False) -> "Terms":
        names: dict[str, str] = {}
        members: dict[str, list[str]] = {}
        shown = [_INTERCEPT_KEY] * intercept
        for fit in fits:
            schema, own = fit.design.schema, keys(fit)
            spelt = [INTERCEPT, *(fit._coefficients.names if fit.cov_type else schema.columns)]
            for key, name in zip(own, spelt, strict=False):
                names.setdefault(key, name)
                members.setdefault(name, []).append(key)
            for term, positions in schema.terms.items():
                members.setdefault(plain(term), []).extend(own[j + 1] for j in positions)
            if fit.cov_type:
                shown += [own[j + 1] for j in reported(schema, len(own) - 1)]
        # Dummies of one name that compare with different reference levels show what they compare.
        uses = Counter(names.values())
        names = {key: name if uses[name] == 1 else key or name for key, name in names.items()}
        return cls(names, members, list(dict.fromkeys(shown)))

    def pick(self, argument: str, wanted: Names) -> list[str]:
        """The keys behind each entry: a column, a whole term, or else a regular expression."""
        if wanted is None:
            return []
        listed = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        entries = map(str, wanted) if listed else [str(wanted)]
        return [key for one in entries for key in self._matching(argument, one)]

    def _matching(self, argument: str, entry: str) -> list[str]:
        if exact := self.members.get(entry) or self.members.get(plain(entry)):
            return exact
        try:
            found = [key for key in self.shown if re.search(entry, self.names[key])]
        except re.error:
            found = []
        if not found:
            names = [name for key, name in self.names.items() if key]
            raise TdiscError(
                f"{argument}={entry!r} matches no coefficient. They are "
                + ", ".join(names[:_LISTED])
                + (", ..." if len(names) > _LISTED else ".")
            )
        return found

    def arrange(self, keep: Names = None, drop: Names = None, order: Names = None) -> list[str]:
        """The keys to show."""
        kept = self.shown if keep is None else self.pick("keep", keep)
        shown = set(kept) - set(self.pick("drop", drop))
        return [key for key in dict.fromkeys(self.pick("order", order) + kept) if key in shown]


def _unordered(product: str) -> str:
    return ":".join(sorted(product.split(":")))


def plain(term: str) -> str:
    """The same text for g and C(g), and for x:z and z:x."""
    return _unordered(re.sub(r"(?<![^:])C\(([^,():]+)(,[^:]*)?\)(?![^:])", r"\1", term))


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
