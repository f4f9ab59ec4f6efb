"""Any text as LaTeX that pdflatex accepts with no extra package, and the room that it takes."""

import re
import unicodedata
from functools import lru_cache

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
    "⁻": "$^-$",
    **{c: f"$_{digit}$" for digit, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{c: f"$^{digit}$" for digit, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    # LaTeX's default font encoding lacks these.
    **{c: rf"{{\fontencoding{{T1}}\selectfont {c}}}" for c in "ĄąĘęĮįŲųǪǫÐðÞþĐđŊŋ«»‹›„‚˛"},
}
_PLAIN = re.compile("[ -~À-ĥ]|[Ĺ-ľŁ-ňŌ-ťŨ-ž]")

#: Widths in ems of Computer Modern at 8 points, whose letters are the widest for their size.
_STAR = 0.48
_EMS = {
    **dict.fromkeys("il.,:;!'[]|j", 0.3),
    " ": 0.36,
    **dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹", 0.55),
    "−": 0.83,
    **dict.fromkeys("frstI()-_", 0.42),
    **dict.fromkeys("cez", 0.48),
    **dict.fromkeys("0123456789aog*/", 0.532),
    **dict.fromkeys("bdhknpquvxy", 0.59),
    **dict.fromkeys("MW", 1.1),
}
_WIDE, _CODE_POINT = 0.88, 5.0
_BREAK = re.compile(r"(?<=[ _:-])(?=\S)|(?<=\S)(?=[\[(])")


def escape(text: str) -> str:
    if isinstance(text, Numeric):
        return _number(text)
    escaped = "".join(map(_character, unicodedata.normalize("NFC", one_line(text))))
    # Two hyphens would fuse, and the line break of the row above would swallow [ or *.
    return re.sub(r"^\s*([\[*])", r"{\1}", re.sub("-(?=-)", "-{}", escaped))


def width(text: str) -> float:
    """In ems, and seldom too little. A number's stars hang outside it, and do not count."""
    if not isinstance(text, Numeric):
        return _width(text)
    figure = re.sub(r"e([-+]\d+)", lambda power: f"×10{int(power[1])}", text.rstrip("*"))
    return _width(figure.replace("-", "−"))


def hanging(text: str) -> float:
    """The ems that a number's stars take."""
    return _STAR * (len(text) - len(text.rstrip("*"))) if isinstance(text, Numeric) else 0.0


def words(text: str) -> list[str]:
    """The pieces between which a line may break."""
    return _BREAK.split(one_line(text))


def wrapped(text: str, room: float) -> list[str]:
    """The text in lines of at most `room` ems. Only a word that fits no line is cut."""
    lines = [""]
    for word in words(text):
        for piece in [word] if _width(word.strip()) <= room else word:
            if lines[-1] and _width((lines[-1] + piece).rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return lines


@lru_cache(maxsize=4096)
def _width(text: str) -> float:
    return sum(_EMS.get(c, _CODE_POINT if "tdiscchar" in _character(c) else _WIDE) for c in text)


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
