"""Fits in other packages' tables: statsmodels' `summary_col`, maketables and stargazer."""

from collections.abc import Sequence
from typing import Any

from tdisc.results.results import Results
from tdisc.results.views import footer_labels, slopes, statistic


def _for_stargazer(results: Results) -> dict[str, Any]:
    frame = slopes(results).dropna(subset="coef")
    # stargazer prints nothing for None, but three stars for a p-value of NaN.
    cells = frame.astype(object).where(frame.notna(), None)
    return {
        "dependent_variable": results.design.schema.outcome,
        "cov_names": list(frame.index),
        "cov_values": cells["coef"],
        "cov_std_err": cells["error"],
        "p_values": cells["p"],
        "conf_int_low_values": cells["lower"],
        "conf_int_high_values": cells["upper"],
        "nobs": results.nobs,
        "resid_std_err": None,
        "f_statistic": None,
    }


def register_stargazer() -> None:
    """Teach stargazer to read fits, so that `Stargazer([res])` works.

    Examples:
        >>> import tdisc
        >>> tdisc.ecosystem.register_stargazer()
    """
    from stargazer.translators import register_class

    register_class(Results, _for_stargazer)


def stargazer(results: Sequence[Any]) -> Any:
    """A `Stargazer` of these fits, with rows for tau and the precision, or other value.

    Args:
        results: A list of fits. statsmodels results may be among them.

    Returns:
        The `Stargazer`, ready for `render_latex` or `render_html`.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ x1 + x2", tdisc.datasets.example2(), method="lda")
        >>> "Precision, held out" in tdisc.ecosystem.stargazer([res, res.logit]).render_html()
        True
    """
    from stargazer.stargazer import Stargazer

    register_stargazer()
    table = Stargazer(list(results))
    names = (name for model in table.model_data for name in model["cov_names"])
    table.covariate_order(list(dict.fromkeys(names)))
    rows: dict[str, list[Any]] = {}
    for position, fit in enumerate(results):
        for key, label in footer_labels(fit).items() if isinstance(fit, Results) else ():
            rows.setdefault(label, [""] * len(results))[position] = statistic(fit, key)
    for label, cells in rows.items():
        table.add_line(label, cells, "fb")
    return table
