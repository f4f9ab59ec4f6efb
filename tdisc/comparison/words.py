"""Words that suit the outcome and the baseline."""

from tdisc.design import Schema

_BASELINES = {
    "logit": "the logit",
    "probit": "the probit",
    "ols": "OLS",
    "poisson": "the Poisson regression",
}


def measure(schema: Schema) -> str:
    """What a rule's value is called."""
    if schema.treatment is not None:
        return "mean effect" if schema.cost is None else "effect per unit of cost"
    if schema.cost is not None:
        return f"{'amount' if schema.kind == 'amount' else 'positives'} per unit of cost"
    return "mean amount" if schema.kind == "amount" else "precision"


def baseline(method: str) -> str:
    """A method as it stands in a sentence."""
    return _BASELINES.get(method, method)


def common_rows(count: int) -> str:
    return f"The models use different rows: all are compared on the {count:,} common rows."


def opening(text: str) -> str:
    """The text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]
