"""Any text as LaTeX that pdflatex accepts with no extra package."""

import re
import unicodedata

from tdisc.report.blocks import Numeric, one_line

#: Prints a character if the engine or the preamble knows it, and its code point otherwise.
FALLBACK = (
    r"\providecommand{\tdiscchar}[2]{\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\allowbreak\fi\fi}"
)

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi "
    "Omega epsilon phi vartheta mu"
)
_SYMBOLS = "leq geq neq approx infty times pm cdot to in surd partial sum"
_COMMANDS = {
    **{c: f"\\{c}" for c in "_%&$#{}"},
    "\\": r"\textbackslash{}",
    "~": r"$\sim$",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "−": "$-$",
    **{
        c: f"$\\{name}$"
        for c, name in zip(
            "αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩϵϕϑµ≤≥≠≈∞×±·→∈√∂∑",
            f"{_GREEK} {_SYMBOLS}".split(),
            strict=True,
        )
    },
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)),
    "ο": "$o$",
    **{c: f"$_{digit}$" for digit, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{c: f"$^{digit}$" for digit, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    # LaTeX's default font encoding lacks these.
    **{c: rf"{{\fontencoding{{T1}}\selectfont {c}}}" for c in "ĄąĘęĮįŲųǪǫÐðÞþĐđŊŋ«»‹›„‚˛"},
}
_PLAIN = re.compile("[ -~À-ĥ]|[Ĺ-ľŁ-ňŌ-ťŨ-ž]")


def escape(text: str) -> str:
    if isinstance(text, Numeric):
        return _number(text)
    escaped = "".join(map(_character, unicodedata.normalize("NFC", one_line(text))))
    # Two hyphens would fuse, and the line break of the row above would swallow [ or *.
    return re.sub(r"^\s*([\[*])", r"{\1}", re.sub("-(?=-)", "-{}", escaped))


def _character(c: str) -> str:
    if c in _COMMANDS:
        return _COMMANDS[c]
    if _PLAIN.match(c):
        return c
    base = unicodedata.normalize("NFD", c)[0]
    if base.isalpha() and base in _COMMANDS:  # a Greek letter with an accent
        return _COMMANDS[base]
    return rf"\tdiscchar{{{c}}}{{{ord(c):04X}}}"


def _number(text: str) -> str:
    """Real minus signs, powers of ten and raised stars."""
    if not re.search(r"[-*]|e\+|inf", text):
        return str(text)
    figure = text.rstrip("*")
    stars = rf"\rlap{{$^{{{text[len(figure) :]}}}$}}" if figure != text else ""
    figure = re.sub(r"e([-+]\d+)", lambda power: rf"{{\times}}10^{{{int(power[1])}}}", figure)
    return "$" + figure.replace("inf", r"\infty") + "$" + stars
