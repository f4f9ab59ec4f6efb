"""Members that users of statsmodels, R and Stata look for on a fit, and tdisc's way to each."""

_ADVICE = {
    "fit": "tdisc.fit has already fitted the rule, so go on to summary()",
    "coef coefs coef_ coefficients": "Use params, and intercept",
    "se std_errors": "Use bse",
    "vcov cov": "Use cov_params()",
    "confint": "Use conf_int(alpha=0.05)",
    "summary2 summary_frame": "Use summary(), or tidy() for a frame",
    "t_test f_test test lincom": "Use wald_test('x + z = 0'); cov_params() has the covariance",
    "margins margeff": "Use get_margeff()",
    "odds_ratios": "Use np.exp(res.params) and np.exp(res.conf_int())",
    "fittedvalues": "Use predict() for the scores, or predict_proba()",
    "df_resid": "Use dof: each coefficient has its own degrees of freedom",
    "llf llnull aic bic prsquared rsquared resid": (
        "A rule is judged by cross_validate(). For the regression's figures, use res.baseline, "
        "which is a statsmodels result"
    ),
    "plot": "Use tdisc.plots, as in tdisc.plots.coefficients(res)",
}
MEMBERS = {name: advice for names, advice in _ADVICE.items() for name in names.split()}
