"""tdisc's rules as a scikit-learn classifier, and the top-tau precision as a scorer."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tdisc import metrics
from tdisc.core.extras import needs
from tdisc.core.sample import Sample
from tdisc.core.scorers import Linear
from tdisc.errors import TdiscError, check_count, check_share, warn
from tdisc.inference.scales import Scale
from tdisc.methods import make_method
from tdisc.numerics.arrays import Array
from tdisc.rule.lottery import Lottery, is_anonymous, row_keys, tie_share

with needs("scikit-learn", "sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.metrics import make_scorer
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["TopTauClassifier", "top_tau_scorer"]

_NAMED_OPTIONS = ("bandwidth", "kernel", "standardize", "u", "sigma", "alpha", "hidden")
_MOST_COPIES = 10  # of a row, on average
_WON = np.finfo(float).tiny  # the decision function of a tied row that wins the lottery


class TopTauClassifier(ClassifierMixin, BaseEstimator):
    """Predict the positive class for the share `tau` of the rows with the highest scores.

    The positive class is `classes_[1]`, the later of the two labels in sorted order.

    Args:
        tau: The share to select, strictly between 0 and 1.
        method: Any method of `tdisc.fit`.
        bandwidth: The method's option of this name; None leaves its default. So are `kernel`,
            `standardize`, `u`, `sigma`, `alpha` and `hidden`.
        options: Any other options of the method, such as `{"time_limit": 5}`.
        random_state: The seed of the search, a whole number.

    Attributes:
        threshold_: The lowest score that is selected. Scores are log odds.
        tie_share_: The share of the rows tied at the threshold that are selected, by the lottery
            of `Rule.select`. A row's key is its label in a pandas frame, or else its position.
        coef_: The coefficients of a linear rule, with shape (1, n_features).

    Examples:
        >>> import numpy as np
        >>> from tdisc.sklearn import TopTauClassifier
        >>> x = np.random.default_rng(0).normal(size=(500, 2))
        >>> rule = TopTauClassifier(tau=0.2).fit(x, x[:, 0] > 0)
        >>> int(rule.predict(x).sum()), rule.score(x, x[:, 0] > 0)
        (100, 1.0)
    """

    def __init__(
        self,
        tau: float = 0.1,
        method: str = "smoothed",
        *,
        bandwidth: float | None = None,
        kernel: str | None = None,
        standardize: bool | None = None,
        u: Any = None,
        sigma: float | None = None,
        alpha: float | None = None,
        hidden: Any = None,
        options: Mapping[str, Any] | None = None,
        random_state: int = 0,
    ) -> None:
        self.tau = tau
        self.method = method
        self.bandwidth = bandwidth
        self.kernel = kernel
        self.standardize = standardize
        self.u = u
        self.sigma = sigma
        self.alpha = alpha
        self.hidden = hidden
        self.options = options
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rule and its threshold.

        As scikit-learn requires, a whole-number `sample_weight` counts copies of the row.
        Fractional weights, and those that average above 10, are sampling weights as in
        `tdisc.fit`. The two readings differ only in choices that follow the sample's size,
        such as the bandwidth.

        Args:
            X: Rows by columns, all numbers.
            y: Two classes.
            sample_weight: One for each row, none negative.

        Returns:
            The classifier itself.

        Examples:
            >>> from tdisc.sklearn import TopTauClassifier
            >>> x, y = [[0], [1], [2], [3]], ["no", "yes", "no", "yes"]
            >>> rule = TopTauClassifier(tau=0.25, method="lda").fit(x, y)
            >>> rule.coef_.shape
            (1, 1)
        """
        check_share("tau", self.tau)
        seed = 0 if self.random_state is None else self.random_state
        check_count("random_state", seed, least=0)
        named = {name: v for name in _NAMED_OPTIONS if (v := getattr(self, name)) is not None}
        method = make_method(self.method, **{**(self.options or {}), **named})
        sample = self._sample(X, y, sample_weight)
        estimate = method.fit(sample, self.tau, seed)
        if not estimate.converged:
            warn(estimate.doubt or "The search did not converge, so a better rule may exist.")
        self.scorer_ = estimate.scorer
        scores = self.scorer_(sample.x)
        scale = Scale.of("link", None, estimate, sample, self.tau, scores)
        self.scale_, self.intercept_ = scale.factor, np.array([scale.intercept])
        scores = scores * self.scale_ + scale.intercept
        self.threshold_ = metrics.threshold(scores, self.tau, sample.w)
        self.tie_share_ = tie_share(self.tau, scores, self.threshold_, sample.w)
        self._lottery = Lottery(int(seed), self.tie_share_)
        return self

    def _sample(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Sample:
        x, labels = validate_data(self, X, y, dtype=np.float64, order="F")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) > 2:
            raise TdiscError(
                f"Only binary classification is supported, but y has {len(self.classes_)} "
                "classes. Pass a comparison, such as y == 2."
            )
        w = np.ones(len(x)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if w.shape != (len(x),) or not (w.min() >= 0 and 0 < w.sum() < np.inf):
            raise TdiscError(
                "sample_weight must hold one finite weight per row, not negative and not all zero."
            )
        used = np.flatnonzero(w)
        if w.mean() <= _MOST_COPIES and (w % 1 == 0).all():
            used, w = np.repeat(used, w[used].astype(int)), np.ones(len(w))
        if len(np.unique(codes[used])) < 2:
            raise TdiscError("The rows used hold only one class. Both are needed.")
        sample = Sample.of(x[used], codes[used], w[used])
        if not sample.moments.varies.any():
            raise TdiscError("Every column of X is constant, so the rows cannot be ranked.")
        return sample.take(sample.order)  # so that not even rounding depends on the row order

    @property
    def coef_(self) -> Array:
        check_is_fitted(self)
        if not isinstance(self.scorer_, Linear):
            raise AttributeError("coef_ exists only for a linear rule.")
        return self.scorer_.coef[None] * self.scale_

    def decision_function(self, X: ArrayLike) -> Array:
        """The score less the threshold.

        Args:
            X: Rows by columns, all numbers.

        Returns:
            Log odds that are positive exactly for the rows that are selected.

        Examples:
            >>> from tdisc.sklearn import TopTauClassifier
            >>> x, y = [[0], [1], [2], [3]], ["no", "yes", "no", "yes"]
            >>> rule = TopTauClassifier(tau=0.25, method="lda").fit(x, y)
            >>> (rule.decision_function([[2], [4]]) > 0).tolist()
            [False, True]
        """
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float64, order="F", reset=False)
        decision = self.scorer_(x) * self.scale_ + self.intercept_[0] - self.threshold_
        tied = np.flatnonzero(decision == 0)
        draws = self._lottery.draws(row_keys(_index(X, len(x)), tied))
        decision[tied[draws < self.tie_share_]] = _WON
        return decision

    def predict(self, X: ArrayLike) -> Array:
        """The positive class above the fitted threshold, and for `tie_share_` of the rows at it.

        Args:
            X: Rows by columns, all numbers.

        Returns:
            One of `classes_` for each row.

        Examples:
            >>> from tdisc.sklearn import TopTauClassifier
            >>> x, y = [[0], [1], [2], [3]], ["no", "yes", "no", "yes"]
            >>> rule = TopTauClassifier(tau=0.25, method="lda").fit(x, y)
            >>> rule.predict(x).tolist()
            ['no', 'no', 'no', 'yes']
        """
        decision = self.decision_function(X)
        if self.tie_share_ < 1 and is_anonymous(_index(X, len(decision))) and _tied(decision)[0]:
            raise TdiscError(
                "This lone row is tied at the threshold, and has no key of its own for the "
                "lottery. Pass it as a pandas frame whose index identifies it."
            )
        return self.classes_[(decision > 0).astype(int)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The precision in the top tau of these rows. Accuracy would reward selecting nobody.

        Args:
            X: Rows by columns, all numbers.
            y: Their classes.
            sample_weight: Their sampling weights.

        Returns:
            The share of the positive class among the top tau.

        Examples:
            >>> from tdisc.sklearn import TopTauClassifier
            >>> x, y = [[0], [1], [2], [3]], ["no", "yes", "no", "yes"]
            >>> rule = TopTauClassifier(tau=0.25, method="lda").fit(x, y)
            >>> rule.score(x, y)
            1.0
        """
        scores = self.decision_function(X)
        return _precision(y, scores, self.tau, self.classes_[1], sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # the share selected is fixed, whatever the classes
        return tags


def _index(X: ArrayLike, rows: int) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(rows)


def _tied(decision: ArrayLike) -> Array:
    return np.abs(decision) <= _WON


def _precision(
    y: ArrayLike,
    score: ArrayLike,
    tau: float,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    labels = np.ravel(y)
    if pos_label is None:
        classes = np.unique(labels).tolist()
        if len(classes) != 2 and not set(classes) <= {0, 1}:
            raise TdiscError(
                f"These rows have {len(classes)} classes, so the positive one is not known. "
                "Pass pos_label to top_tau_scorer."
            )
        pos_label = classes[1] if len(classes) == 2 else 1
    score = np.where(_tied(score), 0, score)  # tied rows share their places, with no luck in it
    return metrics.precision_at(labels == pos_label, score, tau, sample_weight)


class _OwnResponses:
    """A scorer that asks the classifier itself for its scores.

    Scorers in one `scoring=` dict share their responses, whichever class each one asks about.
    scikit-learn leaves a plain callable out of that sharing.
    """

    def __init__(self, scorer: Any) -> None:
        self._scorer = scorer

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        return self._scorer(estimator, X, y, sample_weight=sample_weight)

    def set_score_request(self, **requests: Any) -> Self:
        self._scorer.set_score_request(**requests)
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_scorer"), name)

    def __repr__(self) -> str:
        return repr(self._scorer)


def top_tau_scorer(tau: float = 0.1, pos_label: Any = None) -> Any:
    """A `scoring=` argument that rates any binary classifier by its precision in the top tau.

    Args:
        tau: The share to select from each set of test rows.
        pos_label: The class to find; by default the later of the two in sorted order.

    Returns:
        A scorer, to be called with a fitted classifier, X and y.

    Examples:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from tdisc.sklearn import top_tau_scorer
        >>> x, y = [[0], [1], [2], [3]], ["no", "yes", "no", "yes"]
        >>> top_tau_scorer(0.5)(LogisticRegression().fit(x, y), x, y)
        0.5
    """
    check_share("tau", tau)
    responses = ("decision_function", "predict_proba")
    scorer = make_scorer(_precision, response_method=responses, tau=tau, pos_label=pos_label)
    return _OwnResponses(scorer)
