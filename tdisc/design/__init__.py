"""Intake: a formula and a frame become arrays, and a schema that reads new frames alike."""

from tdisc.design.prepare import prepare
from tdisc.design.schema import Design, Schema
from tdisc.design.scope import caller_context

__all__ = ["Design", "Schema", "caller_context", "prepare"]
