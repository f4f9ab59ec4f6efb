"""The outcome, regressors and controls of a fit as expressions on the data's columns."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tdisc.design.binding import bind
from tdisc.design.columns import listed
from tdisc.design.expressions import Expression
from tdisc.design.formula import Piece, parse, unquoted
from tdisc.design.habits import check_habits
from tdisc.design.roles import Roles
from tdisc.design.tables import Table, unknown_column
from tdisc.errors import TdiscError

Terms = list[list[Expression]]


@dataclass(frozen=True)
class Sides:
    """
    Attributes:
        absorbed: The names of the regressors' terms that stood right of "|".
    """

    outcome: Expression
    regressors: Terms
    controls: Terms
    absorbed: tuple[str, ...]

    @classmethod
    def of(
        cls,
        formula: str,
        controls: str | None,
        table: Table,
        roles: Roles,
        context: Mapping[str, Any],
    ) -> "Sides":
        try:
            parsed = parse(formula)
            outcome = bind(_resolved(parsed.outcome, table.names), table.names, context)
            roles.check_outcome(outcome.inputs)
            regressors = _terms(formula, "regressors", outcome, table, roles, context)
            if len(regressors) == len(parsed.absorbed):
                raise TdiscError(
                    f"The formula {formula!r} has no regressors. Add some right of '~'."
                )
            text = f"`{outcome.inputs[0]}` ~ {(controls or '1').strip().removeprefix('~')}"
            confounders = _terms(text, "controls", outcome, table, roles, context)
        except TdiscError:
            check_habits(f"{formula} {controls or ''}", table.names, context)
            raise
        absorbed = tuple(":".join(piece.name for piece in term) for term in parsed.absorbed)
        return cls(outcome, regressors, confounders, absorbed)

    @property
    def expressions(self) -> list[Expression]:
        terms = self.regressors + self.controls
        return list(dict.fromkeys([self.outcome, *(x for term in terms for x in term)]))

    def mapped(self, change: Callable[[Expression], Expression]) -> "Sides":
        new = {expression: change(expression) for expression in self.expressions}
        return replace(
            self,
            outcome=new[self.outcome],
            regressors=[[new[x] for x in term] for term in self.regressors],
            controls=[[new[x] for x in term] for term in self.controls],
        )


def _resolved(piece: Piece, names: Collection[str]) -> Piece:
    """A name such as d.dt.year is code, unless it is a column's."""
    if piece.is_code or piece.text in names:
        return piece
    parts = piece.text.split(".")
    subject = unquoted(parts[0])
    if subject in names and parts[1:2] in (["dt"], ["cat"]) and all(map(str.isidentifier, parts)):
        return Piece(piece.text, is_code=True)
    raise unknown_column(piece.text if subject == parts[0] else subject, names)


def _terms(
    text: str,
    side: str,
    outcome: Expression,
    table: Table,
    roles: Roles,
    context: Mapping[str, Any],
) -> Terms:
    parsed = parse(text)
    for name in parsed.mentioned:
        _resolved(Piece(name, is_code=False), table.names)
    terms = parsed.terms
    if parsed.has_dot:
        effects = [bind(piece, table.names, context) for term in parsed.absorbed for piece in term]
        taken = {*roles.outside_dot, *(name for x in (outcome, *effects) for name in x.inputs)}
        others = tuple(name for name in table.data_names if name not in taken)
        terms = parse(text, others).terms if others else parsed.absorbed
    pieces = dict.fromkeys(piece for term in terms for piece in term)
    bound = {x: bind(_resolved(x, table.names), table.names, context) for x in pieces}
    inputs = {name for x in bound.values() for name in x.inputs}
    if set(outcome.inputs) <= inputs:
        where = "on both sides of the formula" if side == "regressors" else "among the controls"
        raise TdiscError(
            f"The outcome's {listed(outcome.inputs)} is {where}, so the rule would see the answer. "
            f"Remove it from the {side}."
        )
    if roles.treatment in inputs:
        raise TdiscError(
            f"The treatment {roles.treatment!r} is among the {side}, which must be known before "
            "anyone is treated. Remove it: treatment= already lets its effect vary with every "
            "regressor."
        )
    return [[bound[piece] for piece in term] for term in terms]
