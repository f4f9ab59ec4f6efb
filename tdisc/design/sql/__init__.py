"""A schema's design columns as SQL expressions, which need sqlglot."""

from tdisc.core.extras import needs

with needs("sqlglot", "sql"):
    from tdisc.design.sql.design import column_expressions
    from tdisc.design.sql.dialect import number

__all__ = ["column_expressions", "number"]
