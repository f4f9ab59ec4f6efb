"""Format 1: a rule's parts as JSON values, and back. See docs/format.md.

The names here are the format's, and stay whatever the classes come to be called. Reading checks
every type and shape, and raises ValueError, KeyError or TypeError for a wrong one.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tdisc.core import scorers
from tdisc.core.scorers import Scorer
from tdisc.design import Schema
from tdisc.design.storage import schema_from_json, schema_to_json
from tdisc.errors import check_choice, check_count, check_positive, check_share
from tdisc.numerics.arrays import Array
from tdisc.rule.calibration import LINKS, Calibration
from tdisc.rule.contributions import Reference
from tdisc.rule.lottery import Lottery

Json = dict[str, Any]

_MOST_NODES = 128  # a tree numbers its nodes and leaves with one byte


def to_json(rule: Mapping[str, Any]) -> Json:
    """From the fields of a `Rule`."""
    schema, baseline = rule["schema"], rule["baseline"]
    return {
        "rule": _rule_to_json(rule),
        "baseline": baseline and _rule_to_json(vars(baseline)),
        "design": schema_to_json(schema),
    }


def from_json(document: Json) -> tuple[Json, Json | None]:
    """The fields of the rule, and those of its baseline."""
    schema, baseline = schema_from_json(document["design"]), document["baseline"]
    rule = _rule_from_json(document["rule"], schema)
    return rule, None if baseline is None else _rule_from_json(baseline, schema)


def _rule_to_json(parts: Mapping[str, Any]) -> Json:
    lottery, reference, curve = parts["_lottery"], parts["_reference"], parts["_calibration"]
    return {
        "method": parts["method"],
        "tau": parts["tau"],
        "threshold": parts["threshold"],
        "lottery": {"seed": lottery.seed, "share": lottery.share, "offset": lottery.offset},
        "scale": float(parts["scale"]),
        "intercept": float(parts["intercept"]),
        "score": _scorer_to_json(parts["scorer"], parts["schema"].columns),
        "average": {"columns": reference.center.tolist(), "parts": reference.mean_parts.tolist()},
        "calibration": curve
        and {"link": curve.link, "knots": curve.knots.tolist(), "values": curve.values.tolist()},
    }


def _rule_from_json(node: Json, schema: Schema) -> Json:
    p, ties, curve = len(schema.columns), node["lottery"], node["calibration"]
    lottery = Lottery(ties["seed"], _number(ties["share"]), _number(ties["offset"]))
    check_share("tau", node["tau"])
    check_positive("scale", node["scale"])
    check_count("seed", lottery.seed, least=0)
    _require(0 <= lottery.share <= 1 and 0 <= lottery.offset <= 1, "the lottery is out of range")
    _require(isinstance(node["method"], str), "the method is not a name")
    if curve is not None:
        check_choice("link", curve["link"], LINKS)
        curve = Calibration(*_curve(curve), curve["link"])
        rising = len(curve.knots) > 1 and np.diff(curve.values).min() >= 0
        _require(rising, "the calibration does not rise")
    average = node["average"]
    return {
        "schema": schema,
        "method": node["method"],
        "tau": node["tau"],
        "threshold": _number(node["threshold"]),
        "scale": _number(node["scale"]),
        "intercept": _number(node["intercept"]),
        "scorer": _scorer_from_json(node["score"], schema.columns),
        "_lottery": lottery,
        "_reference": Reference(
            _array(average["columns"], p), _array(average["parts"], len(schema.terms))
        ),
        "_calibration": curve,
    }


def _scorer_to_json(scorer: Scorer, names: Sequence[str]) -> Json:
    match scorer:
        case scorers.Linear(coef):
            return {"kind": "linear", "coefficients": dict(zip(names, coef.tolist(), strict=True))}
        case scorers.Quadratic(_, center, slope, curvature):
            return {"kind": "quadratic"} | _lists(center=center, slope=slope, curvature=curvature)
        case scorers.Additive(curves):
            return {"kind": "additive", "curves": _curves_to_json(curves)}
        case scorers.Network(inputs, layers):
            listed = [_lists(weights=weights, biases=biases[..., 0]) for weights, biases in layers]
            return {"kind": "network", "curves": _curves_to_json(inputs), "layers": listed}
        case scorers.Boosted(base, trees):
            listed = [_lists(columns=t.column[1:], cuts=t.cut[1:], leaves=v) for t, v in trees]
            return {"kind": "boosted", "base": _scorer_to_json(base, names), "trees": listed}
        case scorers.Clipped(inner, low, high):
            return {
                "kind": "clipped",
                **_lists(low=low, high=high),
                "of": _scorer_to_json(inner, names),
            }
        case scorers.Vote(inner, threshold):
            return {
                "kind": "vote",
                "threshold": float(threshold),
                "of": _scorer_to_json(inner, names),
            }
        case scorers.Blend(parts):
            listed = [{"weight": float(w), "of": _scorer_to_json(part, names)} for w, part in parts]
            return {"kind": "blend", "parts": listed}
    raise NotImplementedError(type(scorer).__name__)


def _scorer_from_json(node: Json, names: Sequence[str]) -> Scorer:
    p = len(names)
    match node["kind"]:
        case "linear":
            return scorers.Linear(_array([node["coefficients"][name] for name in names], p))
        case "quadratic":
            center, slope = _array(node["center"], p), _array(node["slope"], p)
            return scorers.Quadratic.around(center, slope, _array(node["curvature"], p, p))
        case "additive":
            return scorers.Additive(_curves_from_json(node["curves"], p))
        case "network":
            inputs = _curves_from_json(node["curves"], p)
            return scorers.Network(inputs, _layers(node["layers"], len(inputs.columns)))
        case "boosted":
            trees = tuple(_tree(tree, p) for tree in node["trees"])
            return scorers.Boosted(_scorer_from_json(node["base"], names), trees)
        case "clipped":
            low, high = _array(node["low"], p), _array(node["high"], p)
            return scorers.Clipped(_scorer_from_json(node["of"], names), low, high)
        case "vote":
            return scorers.Vote(_scorer_from_json(node["of"], names), _number(node["threshold"]))
        case "blend":
            parts = (
                (_number(x["weight"]), _scorer_from_json(x["of"], names)) for x in node["parts"]
            )
            return scorers.Blend(tuple(parts))
    raise ValueError(f"no score is of the kind {node['kind']!r}")


def _curves_to_json(curves: scorers.Inputs) -> list[Json]:
    triples = zip(curves.columns.tolist(), curves.knots, curves.values, strict=True)
    return [{"column": j} | _lists(knots=knots, values=values) for j, knots, values in triples]


def _curves_from_json(nodes: list[Json], p: int) -> scorers.Inputs:
    knots, values = zip(*map(_curve, nodes), strict=True)
    return scorers.Inputs(_columns([node["column"] for node in nodes], p), knots, values)


def _curve(node: Json) -> tuple[Array, Array]:
    knots = _array(node["knots"], None)
    _require((np.diff(knots) > 0).all(), "knots are out of order")
    return knots, _array(node["values"], len(knots))


def _layers(nodes: list[Json], width: int) -> list[tuple[Array, Array]]:
    layers, networks = [], None
    for node in nodes:
        weights = _array(node["weights"], networks, None, width)
        networks, width = weights.shape[:2]
        layers.append((weights, _array(node["biases"], networks, width)[..., None]))
    _require(bool(layers) and width == 1, "a network does not end in one unit")
    return layers


def _tree(node: Json, p: int) -> tuple[scorers.Tree, Array]:
    leaves = _array(node["leaves"], None)
    count = len(leaves)
    _require(count.bit_count() == 1 and count <= _MOST_NODES, "a tree is not full")
    columns, cuts = _columns(node["columns"], p), _array(node["cuts"], count - 1)
    _require(len(columns) == len(cuts), "a tree has a cut with no column")
    return scorers.Tree(np.r_[0, columns], np.r_[0.0, cuts]), leaves


def _lists(**arrays: Array) -> Json:
    return {name: array.tolist() for name, array in arrays.items()}


def _array(values: Any, *shape: int | None) -> Array:
    """Numbers in this shape, where None stands for any length but zero."""
    array = np.array(values)
    _require(array.dtype.kind in "if" and array.size > 0, "a number is expected")
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    _require(fits, "a list of numbers has the wrong length")
    return array.astype(float)


def _number(value: Any) -> float:
    return float(_array(value))


def _columns(values: Any, p: int) -> Array:
    _require(all(type(j) is int and 0 <= j < p for j in values), "a column is out of range")
    return np.array(values, dtype=np.intp)


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
