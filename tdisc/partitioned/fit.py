"""From a Dask DataFrame to its results."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from tdisc.design import prepare
from tdisc.design.prepare import check_outcome
from tdisc.design.roles import Roles
from tdisc.design.sides import Sides
from tdisc.design.tables import Table
from tdisc.design.treatment import check_treatment
from tdisc.partitioned.learning import learn
from tdisc.partitioned.passes import Partitions
from tdisc.partitioned.pilot import Census, Survey
from tdisc.partitioned.results import DaskResults, PartitionedResults, check_supported, unsupported
from tdisc.results.estimation import estimated
from tdisc.results.results import Results
from tdisc.results.settings import Settings


def fit_partitioned(
    data: Any, arguments: Mapping[str, Any], choose: Callable[[bool], Settings]
) -> Results:
    """`arguments` are those of `prepare`, and `choose` takes whether the gain is a yes or no."""
    survey = _survey(data, arguments)
    settings = choose(not survey.amount)
    check_supported(settings)
    names = survey.names  # and those that the formula only takes away from "."
    used = [x for x in data.columns if str(x) in names or str(x) in arguments["formula"]]
    partitions = Partitions(data[used], settings.workers)
    with partitions.progress():
        census = Census.of(partitions, survey)
        if census.total <= census.sample_size:
            design = prepare(data=partitions.collect(), **arguments)
            return DaskResults(design, settings, estimated(design, settings), data, partitions)
        source = learn(partitions, survey, census, settings.seed, arguments)
        results = PartitionedResults.fitted(source, settings, data)
        _ = results.baseline_rule
    return results


def _survey(data: Any, arguments: Mapping[str, Any]) -> Survey:
    """Whatever can be refused without reading a row is refused here."""
    formula, outcome = arguments["formula"], arguments["outcome"]
    check_outcome(formula, outcome, arguments["positive"])
    for name in ("treatment", "cost", "freq_weights"):
        if arguments[name] is not None:
            raise unsupported(f"{name}=", "Leave it out")
    check_treatment(None, *(arguments[x] for x in ("treated", "propensity", "controls", "learner")))
    roles = Roles.checked(arguments["groups"], None, weights=arguments["weights"])
    if len(roles.groups) > 1:
        raise unsupported("Two-way clustering", "Name one column in groups=")
    table = Table(pd.DataFrame(columns=data.columns))
    survey = Survey(Sides.of(formula, None, table, roles, arguments["context"]), roles, False)
    for name in survey.names:
        table.column(name)
    return replace(survey, amount=outcome == "amount")
