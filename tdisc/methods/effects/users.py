"""A nuisance fit by the user's scikit-learn regressor."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tdisc.core.extras import needs
from tdisc.errors import TdiscError
from tdisc.numerics.arrays import Array


def users_model(x: Array, y: Array, w: Array, learner: Any, seed: int) -> Callable[[Array], Array]:
    """A fitted copy's predictions. It gets the seed if it has none, and any weights if it can."""
    with needs("scikit-learn", "sklearn"):
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

    def guarded(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return call(*arguments, **options)
        except (ValueError, TypeError) as error:
            raise TdiscError(
                f"The learner {type(learner).__name__} failed on {len(y):,} training rows: "
                f"{error} Change its settings, or leave out learner= for the default."
            ) from error

    model = guarded(clone, learner)
    unseeded = (
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    )
    model.set_params(**dict.fromkeys(unseeded, seed % 2**32))
    weighted = w.min() < w.max() and has_fit_parameter(model, "sample_weight")
    guarded(model.fit, x, y, **({"sample_weight": w} if weighted else {}))

    def predict(new: Array) -> Array:
        values = np.asarray(guarded(model.predict, new), dtype=float).ravel()
        if not np.isfinite(values).all():
            raise TdiscError(
                f"The learner {type(learner).__name__} predicts missing or infinite values. "
                "Change its settings, or leave out learner= for the default."
            )
        return values

    return predict
