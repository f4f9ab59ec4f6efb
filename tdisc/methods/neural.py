"""The closing proposal of Owczarczuk (2007): the smoothed criterion on a small network."""

from dataclasses import dataclass, replace

from tdisc.core.folds import stratified_labels
from tdisc.core.sample import Sample
from tdisc.core.scorers.network import Network
from tdisc.errors import TdiscError, check_count
from tdisc.methods.base import Estimate, Method
from tdisc.methods.flexible.response import working
from tdisc.methods.flexible.training import FOLDS, ROWS_PER_CLASS, train

MAX_UNITS, MAX_LAYERS = 256, 4


@dataclass(frozen=True, eq=False, kw_only=True)
class NeuralEstimate(Estimate):
    scorer: Network

    def facts(self, sample: Sample, scale: float) -> dict[str, str]:
        widths = ", ".join(str(weight.shape[1]) for weight, _ in self.scorer.layers[:-1])
        return {"Hidden units": f"{widths} (tanh)", "Networks averaged": str(FOLDS)}


@dataclass(frozen=True)
class Neural(Method):
    """Maximise sum g K((f(x) - b) / h) subject to mean K((f(x) - b) / h) = tau over networks f.

    The gain g is the outcome, or a treatment's effect on it. Five networks start from a penalised
    likelihood fit, each on four fifths of the rows, and then climb the criterion. The score is
    their mean.

    Attributes:
        hidden: The number of hidden units, or one number for each hidden layer.

    Examples:
        >>> import tdisc
        >>> res = tdisc.fit("y ~ .", tdisc.datasets.example1(noise_columns=2), method="neural")
        >>> sorted(res.importance().index[:2])
        ['x1', 'x2']
    """

    any_gain = True
    name = "neural"
    effort = 10
    max_columns = 1000  # the inputs are dense, and whitened together
    title = "Neural top-tau rule"
    cov_types = ()
    cov_refusal = "a network's weights are not identified, so it reports importance() instead"

    hidden: int | tuple[int, ...] = 16

    def __post_init__(self) -> None:
        if isinstance(self.hidden, list):
            object.__setattr__(self, "hidden", tuple(self.hidden))
        for units in self.widths:
            check_count("hidden", units)
        if not 0 < len(self.widths) <= MAX_LAYERS or max(self.widths) > MAX_UNITS:
            raise TdiscError(
                f"hidden must give 1 to {MAX_LAYERS} layers of at most {MAX_UNITS} units each, "
                f"such as 16 or (16, 8), not {self.hidden!r}."
            )

    @property
    def widths(self) -> tuple[int, ...]:
        return self.hidden if isinstance(self.hidden, tuple) else (self.hidden,)

    def fit(self, sample: Sample, tau: float, seed: int) -> NeuralEstimate:
        sample, family = working(sample.thinned(ROWS_PER_CLASS))
        if sample.groups is not None and sample.groups.max() + 1 < FOLDS:
            sample = replace(sample, groups=None)  # too few clusters to hold any out
        folds = stratified_labels(sample, FOLDS, seed)
        return NeuralEstimate(scorer=train(sample, family, folds, self.widths, tau, seed)[0])
