"""A formula's text becomes its outcome and terms. The grammar is formulaic's."""

import ast
import keyword
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor, Token

from tdisc.errors import TdiscError

_STRING_OR_QUOTED = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`([^`]*)`""")
_ALIAS = re.compile(r"_quoted_([0-9a-f]*)_")
_CHAIN = re.compile(r"_chain_([0-9a-f]*)_\(\)")
_TOKEN = re.compile(rf"{_STRING_OR_QUOTED.pattern}|[\w.]+|.", re.S)
_PARSER = DefaultFormulaParser()
_MOST_TERMS = 5000  # far more than a design may have columns; expanding them would take long


@dataclass(frozen=True)
class Piece:
    """One factor of a term: a column's name, or Python code with aliases for quoted names."""

    text: str
    is_code: bool

    @property
    def name(self) -> str:
        return _with_backticks(self.text) if self.is_code else self.text


@dataclass(frozen=True)
class Formula:
    """
    Attributes:
        terms: Products of pieces, main effects first, with no intercept.
        mentioned: Every column named outside code, even if only to remove it.
        absorbed: Those of the terms that are fixed effects, right of "|".
    """

    outcome: Piece
    terms: tuple[tuple[Piece, ...], ...]
    mentioned: tuple[str, ...]
    has_dot: bool
    absorbed: tuple[tuple[Piece, ...], ...] = ()


def unquoted(identifier: str) -> str:
    """The name in backticks that an alias stands for. Other identifiers stay as they are."""
    match = _ALIAS.fullmatch(identifier)
    return bytes.fromhex(match[1]).decode() if match else identifier


def _alias(name: str) -> str:
    # formulaic's own aliases can collide, and it then draws from the global random state.
    return f"_quoted_{name.encode().hex()}_"


def _with_backticks(text: str) -> str:
    text = _CHAIN.sub(lambda match: bytes.fromhex(match[1]).decode(), text)
    return _ALIAS.sub(lambda match: f"`{unquoted(match[0])}`", text)


def _groups(text: str) -> list[str]:
    """The tokens, with each outermost bracket as one."""
    groups: list[str] = []
    depth = 0
    for token in (match[0] for match in _TOKEN.finditer(text)):
        if depth:
            groups[-1] += token
        else:
            groups.append(token)
        depth += (token in "([{") - (token in ")]}")
    return groups


def _hide_chains(text: str) -> str:
    """Spell `log(x).clip(0)` or `(a - b).dt.days` as one call, which the grammar can read."""
    groups = _groups(text)
    for start, group in enumerate(groups):
        if not re.match(r"[\w(]", group):
            continue
        stop = start + 1
        while stop < len(groups) and re.match(r"[(\[]|\.[^\W\d]", groups[stop]):
            stop += 1
        if any(link[0] == "." for link in groups[start + 1 : stop]):
            code = ast.unparse(ast.parse("".join(groups[start:stop])))
            groups[start:stop] = [f"_chain_{code.encode().hex()}_()"]
        elif group[0] == "(" and not (start and re.search(r"[\w)\]]$", groups[start - 1])):
            groups[start] = f"({_hide_chains(group[1:-1])}{group[1:][-1:]}"
    return "".join(groups)


@lru_cache(maxsize=256)
def parse(formula: str, others: tuple[str, ...] = ()) -> Formula:
    """Parse `formula`, in which "." stands for the columns `others`."""
    groups = _groups(formula)
    if "|" not in groups:
        return _parse_part(formula, others)
    bar = groups.index("|")
    main, effects = _parse_part("".join(groups[:bar]), others), groups[bar + 1 :]
    if {"|", "~"} & set(effects) or any(group[0] == "[" for group in effects):
        raise TdiscError(
            f"Right of '|', the formula {formula!r} may have only fixed effects, as in "
            "'y ~ x | firm + year'. For slopes by firm, add the term C(firm):x. There are no "
            "instruments. For a logical or, write I(a | b)."
        )
    crossed = "".join(":" if group == "^" else group for group in effects)
    fixed = _parse_part(f"y ~ {crossed}", ())
    marked = (tuple(dict.fromkeys(map(_as_categories, term))) for term in fixed.terms)
    repeats = {frozenset(term): term for term in marked}  # firm and C(firm) are one term
    absorbed = tuple(repeats.values())
    kept = [term for term in main.terms if frozenset(term) not in repeats]
    terms = tuple(sorted([*kept, *absorbed], key=len))
    return Formula(
        main.outcome, terms, main.mentioned + fixed.mentioned[1:], main.has_dot, absorbed
    )


def _as_categories(piece: Piece) -> Piece:
    if piece.is_code:
        return piece if piece.text.startswith("C(") else Piece(f"C({piece.text})", True)
    plain = all(x.isidentifier() and not keyword.iskeyword(x) for x in piece.text.split("."))
    return Piece(f"C({piece.text if plain else _alias(piece.text)})", True)


def _parse_part(formula: str, others: tuple[str, ...]) -> Formula:
    text = _STRING_OR_QUOTED.sub(lambda match: match[1] or _alias(match[2]), formula)
    context = {"__formulaic_variables_available__": ["_no_column_"]}
    try:
        text = _hide_chains(text)
        tree: Any = _PARSER.get_ast(text, context=context)
        nodes = list(_walk(tree))
        _check_operators(formula, tree, nodes)
        if _most_terms(nodes, len(others)) > _MOST_TERMS:
            raise TdiscError(
                f"The formula makes too many columns: it has over {_MOST_TERMS:,} terms. Use fewer "
                "columns or interactions."
            )
        has_dot = any(isinstance(node, ASTNode) and node.operator.symbol == "." for node in nodes)
        if others:
            context = {"__formulaic_variables_available__": [_alias(name) for name in others]}
            text = _alias_names(text, nodes)
        sides: Any = _PARSER.get_terms(text, context=context)
    except TdiscError:
        raise
    except (FormulaicError, SyntaxError, ValueError, TypeError, StopIteration) as error:
        reason = _with_backticks(str(error).partition("\n")[0]).rstrip(".")
        raise TdiscError(
            f"Cannot read the formula {formula!r}: {reason}. Write it as 'y ~ x1 + x2', with "
            "computations inside I() and unusual column names in backticks."
        ) from error
    outcomes = [_pieces(term) for term in sides.lhs]
    if len(outcomes) != 1 or len(outcomes[0]) != 1:
        raise TdiscError(
            f"The formula {formula!r} must have one outcome left of '~'. To compute it from "
            "several columns, write I(...)."
        )
    terms = sorted(filter(None, map(_pieces, sides.rhs)), key=len)
    names = [x.token for x in nodes if isinstance(x, Token) and x.kind is Token.Kind.NAME]
    mentioned = tuple(unquoted(name) for name in names)
    return Formula(outcomes[0][0], tuple(dict.fromkeys(terms)), mentioned, has_dot)


def _alias_names(text: str, nodes: list[Any]) -> str:
    """Spell every column as an alias, so that `. - x` finds x among the dot's columns."""
    names = [x for x in nodes if isinstance(x, Token) and x.kind is Token.Kind.NAME]
    for token in sorted(names, key=lambda token: token.source_start or 0, reverse=True):
        start = token.source_start or 0
        if not _ALIAS.fullmatch(token.token):
            text = text[:start] + _alias(token.token) + text[start + len(token.token) :]
    return text


def _walk(tree: Any) -> Iterator[Any]:
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ASTNode):
            pending.extend(reversed(list(node.args)))


def _most_terms(nodes: list[Any], dot: int) -> int:
    """A bound on the number of terms, without expanding them. Parents precede children."""
    counts: dict[int, int] = {}
    for node in reversed(nodes):
        symbol = node.operator.symbol if isinstance(node, ASTNode) else None
        sides = [counts[id(side)] for side in node.args] if symbol else [1]
        count = dot if symbol == "." else sum(sides)
        if symbol in ("*", ":"):
            count = math.prod(sides) + (count if symbol == "*" else 0)
        elif symbol in ("**", "^") and str(node.args[1]).isdigit():
            degree = min(int(str(node.args[1])), sides[0])
            count = sum(math.comb(sides[0], size + 1) for size in range(degree))
        counts[id(node)] = count
    return counts[id(nodes[0])]


def _pieces(term: Any) -> tuple[Piece, ...]:
    pieces = []
    for factor in term.factors:
        if factor.eval_method is Factor.EvalMethod.PYTHON:
            chain = _CHAIN.fullmatch(factor.expr)
            pieces.append(Piece(bytes.fromhex(chain[1]).decode() if chain else factor.expr, True))
        elif factor.eval_method is Factor.EvalMethod.LOOKUP:
            pieces.append(Piece(unquoted(factor.expr), False))
        elif factor.expr != "1":
            raise TdiscError(
                f"The term {_with_backticks(str(term))} multiplies by a number. Write arithmetic "
                "inside I(), as in I(2 * x)."
            )
    return tuple(pieces)


def _check_operators(formula: str, tree: Any, nodes: list[Any]) -> None:
    """Refuse what the grammar accepts but does not read as the user means it."""
    if not (isinstance(tree, ASTNode) and tree.operator.symbol == "~" and tree.operator.arity == 2):
        raise TdiscError(f"The formula {formula!r} has no outcome. Write it as 'y ~ x1 + x2'.")
    for node in nodes:
        if not isinstance(node, ASTNode) or node.operator.arity != 2:
            continue
        symbol, (left, right) = node.operator.symbol, node.args
        if not isinstance(left, Token) or not isinstance(right, Token):
            continue
        if symbol in ("**", "^") or (symbol in ("*", ":") and left.token == right.token):
            base = _with_backticks(left.token)
            power = right.token if symbol in ("**", "^") else 2
            raise TdiscError(
                f"In a formula, {base}{symbol}{_with_backticks(right.token)} crosses {base} with "
                f"itself, which is just {base}. For the power, write I({base}**{power})."
            )
