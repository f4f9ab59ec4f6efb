import pytest
from maketables import ETable
from stargazer.stargazer import Stargazer
from statsmodels.iolib.summary2 import summary_col

import tdisc


@pytest.fixture(scope="module")
def res():
    return tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")


def test_summary_col(res):
    text = str(summary_col([res, res.baseline], stars=True, info_dict={"N": lambda r: str(r.nobs)}))
    assert f"{res.params.x2:.4f}***" in text
    assert f"({res.bse.x2:.4f})" in text
    assert "6000" in text


def test_maketables_reads_a_fit_and_shows_more_of_its_view(res):
    plain = ETable([res, res.baseline]).make("tex")
    full = ETable([res.view(), res.logit.view()]).make("tex")
    for latex in (plain, full):
        assert f"{res.params.x2:.3f}" in latex
        assert f"({res.bse.x2:.3f})" in latex
    assert "Precision, held out" in full
    assert f"{res.cross_validate().precision:.3f}" in full


def test_stargazer(res):
    tdisc.ecosystem.register_stargazer()
    assert f"{res.params.x2:.3f}$^{{***}}$" in Stargazer([res, res.baseline]).render_latex()
    page = tdisc.ecosystem.stargazer([res, res.baseline]).render_html()
    assert f"({res.bse.x2:.3f})" in page
    assert f"Precision, in sample</td><td>{res.precision:.3f}" in page


def test_stargazer_gives_a_fixed_coefficient_no_stars():
    res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda", normalize="x2")
    latex = tdisc.ecosystem.stargazer([res]).render_latex()
    assert "1.000$^{}$" in latex
    assert "nan" not in latex
