"""Does a rule beat the baseline on rows that it has not seen?"""

from collections.abc import Mapping, Sequence
from typing import Any

from tdisc.comparison import words
from tdisc.comparison.comparison import Comparison, comparison_of
from tdisc.comparison.crossval import CrossValidation
from tdisc.comparison.holdout import on_test_set, unused, with_baseline
from tdisc.comparison.protocols import Fit, FittedRule, rule_of
from tdisc.comparison.splits import AUTO
from tdisc.core.parallel import Workers
from tdisc.design.alignment import common_rows
from tdisc.errors import TdiscError, check_count, check_share
from tdisc.methods.base import Candidate

Model = Fit | FittedRule


def compare(
    results: Model | Sequence[Model] | Mapping[str, Model],
    cv: Any = AUTO,
    *,
    test: Any = None,
    alpha: float = 0.05,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Compare models with the baseline on the same held-out rows.

    Without `test`, each model is refitted on the same folds. The search, the bandwidth and every
    other choice that looks at the outcome is made again in each. The intervals allow for the
    estimated threshold, ties, weights, clusters and the folds' shared training rows.

    Args:
        results: Fits to one frame with one outcome and tau; a dict names them. The reference is
            the first one's baseline: a fit by that method among them, or else one on the first
            model's columns.
        cv: A number of stratified folds, which keep clusters whole and are drawn several times
            on a small sample; "auto", for five, or two on a very large sample; a fold label for
            each row of the frame; (train, test) pairs of row positions; or a scikit-learn
            splitter.
        test: A frame on which to judge the rules as they were fitted, in place of folds. Rules
            from `tdisc.load` can take part too.
        alpha: One minus the intervals' level.
        seed: Draws the folds. By default it is the first fit's, like `n_jobs` and `progress`.
        n_jobs: joblib's workers. It changes no number.
        progress: Whether long work shows a bar.

    Returns:
        A `Comparison`, with a row of `.frame` for each model and the baseline.

    Examples:
        >>> import tdisc
        >>> df = tdisc.datasets.example1()
        >>> fits = [tdisc.fit("y ~ x1 + x2", df, method=m) for m in ("smoothed", "qda")]
        >>> list(tdisc.compare(fits).frame.index)
        ['smoothed', 'qda', 'logit']
        >>> tdisc.compare(fits, test=tdisc.datasets.example1(seed=1)).folds is None
        True
    """
    check_share("alpha", alpha)
    models = _named(results)
    first = next(iter(models.values()))
    if any(model.tau != first.tau for model in models.values()):
        raise TdiscError("The models have different values of tau. Fit them with the same one.")
    if test is not None:
        if not (isinstance(cv, str) and cv == AUTO):
            raise TdiscError("Pass cv= for folds or test= for a test set, not both.")
        rules = {name: rule_of(model) for name, model in models.items()}
        return on_test_set(*with_baseline(rules), test, alpha)
    if not all(hasattr(model, "design") for model in models.values()):
        raise TdiscError("A loaded rule has no rows to cross-validate. Pass a frame as test=.")
    workers = Workers(
        first._workers.n_jobs if n_jobs is None else n_jobs,
        first._workers.progress if progress is None else progress,
    )
    validation, reference = cross_validation(models, cv, seed, workers)
    found, repeats = validation.settle(reference, first.tau)
    notes = []
    if any(model.design.sample.n > validation.folds.sample.n for model in models.values()):
        notes.append(words.common_rows(validation.folds.sample.n))
    if first.nobs > first.design.sample.n:
        sampled = f"{validation.folds.sample.n:,} of the {first.nobs:,} rows"
        notes.append(f"The held-out figures rest on a random sample, {sampled}.")
    baseline = words.baseline(first._baseline.name)
    if reference not in models and len({m.design.schema.columns for m in models.values()}) > 1:
        notes.append(f"{words.opening(baseline)} uses the first model's columns.")
    return comparison_of(
        found,
        validation.judge,
        first.design.schema,
        reference,
        alpha,
        notes,
        tau=first.tau,
        folds=validation.folds.count,
        baseline=baseline,
        repeats=repeats,
        procedure=validation.description(repeats),
    )


def cross_validation(
    fits: Mapping[str, Fit], cv: Any, seed: int | None = None, workers: Workers | None = None
) -> tuple[CrossValidation, str]:
    """The fits and their baseline on their common rows, and the baseline's name."""
    first = next(iter(fits.values()))
    seed = first.seed if seed is None else seed
    check_count("seed", seed, least=0)
    rows, samples = common_rows([fit.design for fit in fits.values()])
    candidates = {
        name: Candidate(fit.method, sample, fit.tau, fit.seed)
        for (name, fit), sample in zip(fits.items(), samples, strict=True)
    }
    reference = next((name for name, fit in fits.items() if fit.method == first._baseline), None)
    if reference is None:
        reference = unused(first._baseline.name, fits)
        candidates[reference] = Candidate(first._baseline, samples[0], first.tau, first.seed)
    total, workers = len(first.design.index), workers or first._workers
    return CrossValidation.of(candidates, cv, rows, total, seed, workers), reference


def _named(results: Any) -> dict[str, Any]:
    if isinstance(results, Mapping):
        fits, labels = list(results.values()), [str(label) for label in results]
    else:
        fits, labels = list(results) if isinstance(results, list | tuple) else [results], []
    if not fits or not all(hasattr(type(fit), "select") and hasattr(fit, "tau") for fit in fits):
        raise TdiscError("compare takes results of tdisc.fit: one, a list or a dict of them.")
    named: dict[str, Any] = {}
    for i, fit in enumerate(fits):
        name = labels[i] if labels else getattr(fit.method, "name", fit.method)
        named[unused(name, named)] = fit
    return named
