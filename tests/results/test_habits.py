"""What users of Stata, R and statsmodels expect of a fit."""

import numpy as np
import pytest

import tdisc
from tdisc.results.habits import MEMBERS

FRAME = tdisc.datasets.example2(900).assign(g=np.tile(list("abc"), 300))


def logit(terms):
    return tdisc.fit(f"y ~ {terms}", FRAME, method="logit")


def test_another_packages_member_is_answered_with_ours():
    res = logit("x1 + x2")
    for name, advice in MEMBERS.items():
        with pytest.raises(AttributeError) as error:
            getattr(res, name)
        assert advice in str(error.value)
    with pytest.raises(AttributeError, match="'logit' has no bandwidth"):
        _ = res.bandwidth


@pytest.mark.parametrize("option", [{"seed": 1}, {"cov_type": "HC0"}, {"method": "lda"}])
def test_refit_sends_the_fits_own_arguments_back_to_it(option):
    with pytest.raises(tdisc.TdiscError, match=r"call tdisc\.fit again"):
        logit("x1").refit(**option)


def test_a_category_is_tested_under_either_name():
    res = logit("x1 + g")
    assert res.wald_test("C(g)") == res.wald_test("g") == logit("x1 + C(g)").wald_test("g")
    with pytest.raises(tdisc.TdiscError):
        res.wald_test("C(x1)")


@pytest.mark.parametrize(
    ("terms", "shared"),
    [
        ("x1 + x2 + g", None),
        ("x1 + x2 | g", None),
        ("x1 + I(x1**2) + x2", "x1."),
        ("bs(x1, df=4) + x2", "x1."),
        ("x2 * g + x1", "x2 or g."),
    ],
)
def test_marginal_effects_say_when_a_row_is_not_a_variables_effect(terms, shared):
    res = logit(terms)
    for printed in (res.get_margeff(), tdisc.table([res], margeff=True, cv=None)):
        text = " ".join(printed.as_text().split())
        assert f"whole effect of {shared}" in text if shared else "whole effect" not in text


def test_marginal_effects_print_in_every_format():
    effects = logit("x1 + x2").get_margeff()
    assert effects.as_latex() == effects.summary().as_latex()
    assert "<table" in effects._repr_html_()


@pytest.mark.parametrize("chance", [0.01, 0.2])
def test_the_summary_says_when_its_two_tests_against_random_disagree(chance):
    res = tdisc.fit("x2 ~ x1", FRAME.assign(x2=FRAME.x2 + 3 * FRAME.x1), outcome="amount")
    vars(res._coefficients)["chance_pvalue"] = chance
    text = " ".join(res.summary(cv=2).as_text().split())
    assert "does better than selecting at random" in text
    assert ("evidence as weak" in text) == (chance > 0.05)
