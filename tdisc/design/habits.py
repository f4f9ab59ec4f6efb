"""Stata's and R's ways of writing a formula, each with the spelling that works here."""

import re
from collections.abc import Collection

from tdisc.errors import TdiscError

_NAME = r"(?:`[^`]*`|[^\W\d]\w*)"
_START = r"(?<![\w.`])"
_ARGUMENT = r"\s*((?:[^(),]|\([^()]*\))+?)\s*"
_STATA = rf"(?:(?:c|i|ib?\d+|ibn|b\d+)\.)?{_NAME}"
_CROSSED = rf"{_START}{_STATA}(?:##?{_STATA})+"
_DOTTED = rf"\.(?!e\d)({_NAME})(?![\w.(\[])"  # as in i.g, but not in d.dt.year, c.abs() or 1.e5
_QUOTED = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`""")
_COMMAND = r"^\s*(?:logit|logistic|probit|reg|regress|poisson)\s"
_SHIFTED = "a column of the data, such as df.groupby('id')['{0}'].{1}"

_FUNCTIONS = {
    r"factor|as\.factor|as_factor|ordered|as\.character|categorical": "C({0})",
    r"i": "C({0}); for its slopes, C({0}):x; for a reference level, C({0}, Treatment('a'))",
    r"relevel": "C({0}, Treatment('a')), with the reference level for 'a'",
    r"interaction": "C({0}):C(other)",
    r"as\.numeric|as\.integer|as\.double": "I({0}.astype(float))",
    r"is\.na|missing|mi": "{0}.isna()",
    r"ln": "log({0})",
    r"asinh": "np.arcsinh({0})",
    r"ifelse|if_else|cond": "np.where({0}, a, b)",
    r"pmax": "np.maximum({0}, other)",
    r"pmin": "np.minimum({0}, other)",
    r"inlist": "{0}.isin([1, 2])",
    r"inrange": "{0}.between(1, 2)",
    r"cut": "pd.cut({0}, [0, 1, 2]), with your own edges",
    r"ns|s|rcs|splines::ns": "cr({0}, df=4, constraints='center')",
    r"splines::bs": "bs({0}, df=5)",
    r"offset": "{0} as an ordinary term, since a rule's scale is free and no coefficient can be 1",
    r"cluster": "groups='{0}' as an argument of the fit",
    r"absorb|fe|strata": "C({0})",
    r"l": _SHIFTED.replace("{1}", "shift()"),
    r"d|diff": _SHIFTED.replace("{1}", "diff()"),
}
_HABITS = {
    **{rf"{_START}(?:{name})\({_ARGUMENT}[,)]": hint for name, hint in _FUNCTIONS.items()},
    rf"{_START}i?b\(?(\d+)\)?{_DOTTED}": "C({1}, Treatment({0}))",
    rf"{_START}(?:i|ibn|ib\((?:first|last|freq)\)){_DOTTED}": "C({0})",
    rf"{_START}i?(\d+){_DOTTED}": "I({1} == {0})",
    rf"{_START}[ic]\.\(([^()]*)\)": "each of {0} as a term, with C() around the categories",
    rf"{_START}c{_DOTTED}": "{0}",
    rf"{_START}[Ll](\d*){_DOTTED}": _SHIFTED.format("{1}", "shift({0})"),
    rf"{_START}[Ff]\d*{_DOTTED}": _SHIFTED.format("{0}", "shift(-1)"),
    rf"{_START}[Dd]\d*{_DOTTED}": _SHIFTED.format("{0}", "diff()"),
    rf"({_NAME})\s*%in%\s*c\(([^()]*)\)": "{0}.isin([{1}])",
    rf"(?<=\()({_NAME})\s*%in%\s*([^()]*)": "{0}.isin([...]), with a list of the values",
    rf"{_START}c\(([^()]*)\)": "[{0}]",
    rf"\(\s*1\s*\|\s*({_NAME})\s*\)": "y ~ x | {0} for fixed effects, or groups='{0}' for clusters",
    rf"{_NAME}\$({_NAME})": "{0}",
    rf"{_START}(?:TRUE|FALSE)\b": "True or False",
    r"&&|\|\|": "& or |, with each comparison in brackets: I((x > 0) & (z > 0))",
    rf"!({_NAME})": "~{0}",
    rf"(?<=\s)if\s+{_NAME}\s*[<>=!]=?[^(),]*$": "the condition on the data: df[df.year > 2000]",
    r",\s*(?:robust\b|vce\([^()]*\))": "options as arguments of the fit: cov_type= or groups=",
    r"%%": "%",
    r"%/%": "//",
    rf"{_START}(?:max|min)\({_NAME}\s*,[^()]*\)": "np.maximum(a, b) or np.minimum(a, b)",
}


def check_habits(formula: str, names: Collection[str], context: Collection[str] = ()) -> None:
    """For a formula that failed: if it is written as for Stata or R, say how to write it here.

    `names` are the data's columns, and `context` the caller's own functions and variables.
    """
    outcome, *terms = re.sub(_COMMAND, "", formula).split() or [""]
    if terms and all(word in names for word in (outcome, *terms)):
        raise TdiscError(
            f"Cannot read the formula {formula.strip()!r}. Write '{outcome} ~ {' + '.join(terms)}'."
        )
    quoted = [range(match.start() + 1, match.end()) for match in _QUOTED.finditer(formula)]
    for pattern, hint in {_CROSSED: "", **_HABITS}.items():
        for found in re.finditer(pattern, formula):
            text, (head, bracket, _) = found[0], found[0].partition("(")
            own = any(text in name for name in names) or (bracket and head in context)
            if own or any(found.start() in span for span in quoted):
                continue
            if text.endswith(","):
                text += " ...)"
            spelling = hint.format(*found.groups()) or _interaction(text)
            raise TdiscError(f"{text} is not how a formula is written in tdisc. Write {spelling}.")


def _interaction(written: str) -> str:
    factors = [
        re.sub(r"^c\.", "", re.sub(r"^(?:i|ibn)\.(.*)", r"C(\1)", part))
        for part in re.split("#+", written)
    ]
    factors = [re.sub(r"^i?b(\d+)\.(.*)", r"C(\2, Treatment(\1))", part) for part in factors]
    if len(set(factors)) == 1:
        power = f"I({factors[0]}**{len(factors)})"
        return f"{factors[0]} + {power}" if "##" in written else power
    return (" * " if "##" in written else ":").join(factors)
