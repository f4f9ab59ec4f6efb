import pytest

import tdisc

FRAME = tdisc.datasets.example2(300).assign(firm=range(300))


@pytest.mark.parametrize(
    ("habit", "spelling"),
    [
        ({"cluster": "firm"}, "groups='firm'"),
        ({"vce": "cluster firm"}, "groups='firm'"),
        ({"vcov": {"CRV1": "firm"}}, "groups='firm'"),
        ({"vcov": "HC1"}, "cov_type=.*groups='column'"),
        ({"cov_type": "cluster", "cov_kwds": {"groups": FRAME.firm}}, "groups='firm'"),
        ({"robust": True}, "cov_type='robust'"),
        ({"random_state": 4}, "seed=4"),
        ({"subset": FRAME.x1 > 0}, r"df\[df"),
        ({"family": "binomial"}, "method='logit'"),
        ({"sample_weight": FRAME.firm.to_numpy()}, "weights='column'"),
        ({"fweights": "n"}, "freq_weights='n'"),
        ({"absorb": "firm"}, r"y ~ x \| firm.*C\(firm\)"),
        ({"cov_type": "CR3", "groups": "firm"}, "cov_type='cluster'"),
        ({"cov_type": "CRV1", "groups": "firm"}, "cov_type='CR1'"),
        ({"cov_type": "hc1"}, "cov_type='HC1'"),
        ({"groups": "~firm + x1"}, r"groups=\['firm', 'x1'\]"),
        ({"groups": FRAME.firm}, "groups='firm'"),
        ({"alpha": 0.1}, r"conf_int\(alpha"),
        ({"weights": FRAME.firm}, "weights='w'"),
        ({"groups": FRAME.firm.to_numpy()}, "groups='"),
        ({"bandwith": 0.3}, "bandwidth="),
        ({"normalise": "sd"}, "normalize="),
    ],
)
def test_another_packages_spelling_is_answered_with_ours(habit, spelling):
    with pytest.raises(tdisc.TdiscError, match=spelling):
        tdisc.fit("y ~ x1 + x2", FRAME, **habit)


@pytest.mark.parametrize("command", ["y x1 x2", "logit y x1 x2"])
def test_a_stata_command_is_answered_with_its_formula(command):
    with pytest.raises(tdisc.TdiscError, match=r"Write 'y ~ x1 \+ x2'"):
        tdisc.fit(command, FRAME)


def test_a_file_name_is_not_the_data():
    with pytest.raises(tdisc.TdiscError, match="read_stata"):
        tdisc.fit("y ~ x1", "people.dta")


def test_the_frame_under_another_name_or_none():
    for arguments in ({"df": FRAME}, {}):
        with pytest.raises(tdisc.TdiscError, match="data=df"):
            tdisc.fit("y ~ x1", **arguments)


@pytest.mark.parametrize("kind", [{"outcome": "amount"}, {"cost": "hours"}, {"treatment": "d"}])
@pytest.mark.parametrize("method", ["lda", "qda", "logit", "gauc", "maxscore"])
def test_a_method_for_a_yes_or_no_says_what_to_use_for_other_gains(method, kind):
    frame = FRAME.assign(hours=1 + FRAME.firm, d=FRAME.firm % 2)
    with pytest.raises(tdisc.TdiscError, match="Use method='smoothed'"):
        tdisc.fit("y ~ x1 + x2", frame, method=method, **kind)


@pytest.mark.parametrize("name", ["probit", "ols", "poisson"])
def test_the_baseline_is_a_parameter(name):
    res = tdisc.fit("y ~ x1 + x2", FRAME, method="lda", baseline=name)
    assert res.baseline_rule.params.equals(tdisc.fit("y ~ x1 + x2", FRAME, method=name).params)
    assert (res.rule.baseline.method, res.logit.method.name) == (name, "logit")


def test_an_amount_has_a_value_and_neither_a_precision_nor_a_logit():
    res = tdisc.fit("x2 ~ x1", FRAME, outcome="amount")
    assert res.value == pytest.approx(FRAME.x2[res.select()].mean())
    assert res.baseline_rule.method.name == "ols"
    assert not hasattr(res, "precision") and not hasattr(res, "logit")
    with pytest.raises(tdisc.TdiscError, match="baseline='ols'"):
        tdisc.fit("x2 ~ x1", FRAME, outcome="amount", baseline="logit")
