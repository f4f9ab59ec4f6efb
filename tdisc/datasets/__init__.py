"""Simulators for the published examples, a stored draw of each, and one real data set."""

from tdisc.datasets.examples import example1, example2
from tdisc.datasets.files import load_example1, load_example2, load_randhie
from tdisc.datasets.poster import poster_beta, poster_mixture, poster_semiparametric

__all__ = [
    "example1",
    "example2",
    "load_example1",
    "load_example2",
    "load_randhie",
    "poster_beta",
    "poster_mixture",
    "poster_semiparametric",
]
