import pytest
from maketables import ETable
from stargazer.stargazer import Stargazer
from statsmodels.iolib.summary2 import summary_col

import tdisc
from tests.kinds import KINDS, fit_of, outcomes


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


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_fit_is_read(kind):
    res = fit_of(kind)
    fits = [res, res.baseline_rule]
    pages = [
        str(summary_col(fits, float_format="%.3f")),
        ETable([fit.view() for fit in fits]).make("tex"),
        tdisc.ecosystem.stargazer([*fits, res.baseline]).render_latex(),
    ]
    assert all(f"({res.bse.x1:.3f})" in page for page in pages)
    assert all(f"{res.cross_validate().value:.3f}" in page for page in pages[1:])
    assert ("Precision" in pages[2]) == (kind in ("binary", "probit"))


def test_stargazer_leaves_out_what_cannot_be_estimated():
    df = outcomes().assign(never=lambda d: (d.y == 0) & (d.x2 > 1.5))
    with pytest.warns(tdisc.TdiscWarning, match="separation"):
        res = tdisc.fit("y ~ x1 + never", df, method="logit")
    latex = tdisc.ecosystem.stargazer([res]).render_latex()
    assert f"{res.params.x1:.3f}" in latex
    assert "never" not in latex
