import inspect
import pickle

import pytest

import tdisc

CALLS = [tdisc.fit, tdisc.load] + [
    call
    for kind in (tdisc.Results, tdisc.Rule)
    for name, call in inspect.getmembers(kind, inspect.isfunction)
    if not name.startswith("_")
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__qualname__)
def test_every_public_call_documents_its_arguments_and_result(call):
    signature = inspect.signature(call)
    wanted = [f"{name}:" for name in signature.parameters if name != "self"] + [">>>"]
    wanted += ["Returns:"] * (signature.return_annotation is not None)
    assert [text for text in wanted if text not in call.__doc__] == []


def test_a_fit_and_its_rule_pickle():
    df = tdisc.datasets.example2(500)
    res = tdisc.fit("y ~ x1 + x2", df)
    for copy in pickle.loads(pickle.dumps((res.rule, res))):
        assert copy.predict_proba(df).equals(res.predict_proba())
