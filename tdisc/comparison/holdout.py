"""Fitted rules on a test set, as a whole and by group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tdisc.comparison import words
from tdisc.comparison.comparison import Comparison, comparison_of
from tdisc.comparison.figures import Judge, columns, standings
from tdisc.comparison.intervals import Clusters
from tdisc.comparison.protocols import FittedRule
from tdisc.comparison.ranks import HeldOut, Ranks
from tdisc.core.sample import Sample
from tdisc.design import Schema
from tdisc.design.alignment import common_rows
from tdisc.design.tables import Table
from tdisc.errors import TdiscError, check_share
from tdisc.methods.effects import with_effects
from tdisc.numerics.arrays import Array


def judged_sample(schema: Schema, newdata: Any, seed: int) -> Sample:
    """New rows with their gains. A treatment's effects are scored from these rows alone."""
    return with_effects(schema.design(newdata).sample, seed)


def evaluate(rule: FittedRule, newdata: Any, alpha: float = 0.05, by: Any = None) -> Comparison:
    """One rule beside its baseline."""
    rules, reference = with_baseline({rule.method: rule})
    return on_test_set(rules, reference, newdata, alpha, by)


def with_baseline(rules: Mapping[str, FittedRule]) -> tuple[dict[str, FittedRule], str]:
    """The rules, with the first one's baseline unless such a rule is among them, and its name."""
    first = next(iter(rules.values()))
    baseline = first.baseline or first
    for name, rule in rules.items():
        if rule.method == baseline.method:
            return dict(rules), name
    name = unused(baseline.method, rules)
    return {**rules, name: baseline}, name


def unused(name: str, taken: Mapping[str, Any]) -> str:
    numbered = (name if i == 1 else f"{name} ({i})" for i in range(1, len(taken) + 2))
    return next(label for label in numbered if label not in taken)


def on_test_set(
    rules: Mapping[str, FittedRule], reference: str, newdata: Any, alpha: float, by: Any = None
) -> Comparison:
    check_share("alpha", alpha)
    first = next(iter(rules.values()))
    schemas = list(dict.fromkeys(rule.schema for rule in rules.values()))
    designs = [schema.design(newdata) for schema in schemas]
    rows, samples = common_rows(designs)
    if first.tau * len(rows) < 1 - 1e-9:
        raise TdiscError(
            f"The top {first.tau:g} of {len(rows)} test rows is less than one row. Use more rows."
        )
    notes = [f"{count:,} test rows dropped: {why}." for why, count in designs[0].dropped.items()]
    if any(design.sample.n > len(rows) for design in designs):
        notes.append(words.common_rows(len(rows)))
    judge = Judge.of(with_effects(samples[0], first.seed))
    scores = {k: rule._score(samples[schemas.index(rule.schema)].x) for k, rule in rules.items()}
    held = ranked(scores, judge)
    found = comparison_of(
        standings(judge, held, reference, first.tau),
        judge,
        first.schema,
        reference,
        alpha,
        notes,
        tau=first.tau,
        folds=None,
        baseline=words.baseline(rules[reference].method),
    )
    selected = [_at_threshold(rule, scores[name], judge, alpha) for name, rule in rules.items()]
    models = found.models.join(pd.DataFrame(selected, found.models.index))
    if by is None:
        return replace(found, models=models)
    codes, labels = _groups(newdata, by)
    everyone, figures = _members(codes[rows], len(labels)), []
    # Where each group lies within one cluster, its figures are about that cluster alone.
    ways = [way for way in judge.clusters.ways if any(len(set(way[m])) > 1 for m in everyone)]
    judge = replace(judge, clusters=Clusters(tuple(ways)))
    for members in everyone:
        own = {name: values[members] for name, values in scores.items()}
        figures.append(_group(first, own, reference, judge, members, alpha))
    leading = ["nobs", *selected[0]]
    groups = pd.DataFrame(figures, labels, [*leading, *found.models.columns])
    if groups[["lower", "value_selected_lower"]].isna().any(axis=None):
        notes = ["A blank stands where a group has too few rows or clusters for that figure."]
        found = replace(found, notes=(*found.notes, *notes))
    return replace(found, models=models, groups=groups)


def ranked(scores: Mapping[str, Array], judge: Judge) -> dict[str, HeldOut]:
    return {name: HeldOut(Ranks.of(values, judge.w)) for name, values in scores.items()}


def _at_threshold(rule: FittedRule, scores: Array, judge: Judge, alpha: float) -> dict[str, float]:
    """The share that the fitted threshold selects and its value, tied rows counting in part."""
    selection = (scores > rule.threshold) + rule.tie_share * (scores == rule.threshold)
    figures = {"share": replace(judge, gain=selection, binary=True).overall}
    figures |= dict.fromkeys(["precision"] * judge.binary + ["value"], judge.mean(selection))
    return {
        f"{name}_selected{end}": number
        for name, figure in figures.items()
        for end, number in zip(
            ("", "_lower", "_upper"), (figure.value, *figure.interval(alpha)), strict=True
        )
    }


def _group(
    rule: FittedRule,
    scores: Mapping[str, Array],
    reference: str,
    judge: Judge,
    members: Array,
    alpha: float,
) -> dict[str, float]:
    row: dict[str, float] = {"nobs": len(members)}
    if not len(members):
        return row
    judge, name = judge.take(members), next(iter(scores))
    row |= _at_threshold(rule, scores[name], judge, alpha)
    if rule.tau * len(members) >= 1 - 1e-9:
        row |= columns(
            standings(judge, ranked(scores, judge), reference, rule.tau)[name], judge, alpha
        )
    return row


def _groups(newdata: Any, by: Any) -> tuple[Array, pd.Index]:
    """Each row's group and the groups' labels, sorted. A missing label is a group, the last."""
    names = [by] if isinstance(by, str) else by
    if not (isinstance(names, Sequence) and names and all(isinstance(n, str) for n in names)):
        raise TdiscError(
            f"by must be a column's name or a list of names, not a {type(by).__name__}. "
            "Add the groups to the frame as a column, and pass its name."
        )
    table, keys = Table(newdata), {}
    for name in names:
        column = table.column(name).labelled()
        labels = pd.Categorical.from_codes(column.values, pd.Index(column.levels))
        if column.kind != "category":
            labels = labels.reorder_categories(pd.factorize(labels.categories, sort=True)[1])
        keys[name] = labels
    grouped = pd.DataFrame(keys).groupby(list(keys), dropna=False, observed=True)
    found = (
        grouped.size().index.to_frame().apply(lambda level: level.astype(object).infer_objects())
    )
    index = pd.MultiIndex.from_frame(found)
    return grouped.ngroup().to_numpy(), index if len(keys) > 1 else index.get_level_values(0)


def _members(codes: Array, count: int) -> list[Array]:
    ends = np.cumsum(np.bincount(codes, minlength=count))
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])
