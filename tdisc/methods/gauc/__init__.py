"""The generalized AUC of Komori (2015)."""

from tdisc.methods.gauc.method import Gauc

__all__ = ["Gauc"]
