"""Hypotheses such as "x1 = 2 * x2, g[T.b] = 0" as a matrix and a vector."""

import re
from collections.abc import Sequence

import numpy as np

from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


def parse_restrictions(
    hypothesis: str | Sequence[str], names: Sequence[str]
) -> tuple[Array, Array]:
    from formulaic.errors import FormulaicError
    from formulaic.utils.constraints import LinearConstraints

    aliases = {name: f"b{i}_" for i, name in enumerate(names)}
    # Names hold brackets and operators, so they are swapped out before the parser sees them.
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"`?(?<![\w.])({longest_first})(?![\w.])`?")
    try:
        text = hypothesis if isinstance(hypothesis, str) else ", ".join(hypothesis)
        text = pattern.sub(lambda match: aliases[match[1]], text)
        # The parser reads "= -" as one operator.
        parsed = LinearConstraints.from_spec(re.sub(r"=\s*-", "= 0 -", text), [*aliases.values()])
    except (FormulaicError, KeyError, RuntimeError, TypeError, ValueError):
        parsed = None
    if parsed is None or not np.size(parsed.constraint_matrix):
        raise TdiscError(
            f"Cannot read the hypothesis {hypothesis!r}. Write linear equations in the "
            f"coefficients, separated by commas. They are: {', '.join(names[:30])}."
        )
    return np.asarray(parsed.constraint_matrix, float), np.asarray(parsed.constraint_values, float)
