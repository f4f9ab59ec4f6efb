"""The score of a few small tanh networks, averaged."""

from dataclasses import dataclass

import numpy as np

from tdisc.core.scorers.additive import BLOCK_WIDTH, Inputs
from tdisc.core.scorers.base import Scorer, steady
from tdisc.numerics.arrays import Array, blocks

#: Weights (networks, units, inputs) and biases (networks, units, 1).
Layer = tuple[Array, Array]


def forward(layers: list[Layer], z: Array) -> list[Array]:
    """Each layer's output as (networks, units, rows), for z as rows by inputs.

    The last layer has one unit and is linear.
    """
    outputs: list[Array] = []
    for weight, bias in layers:
        if outputs:
            out = weight @ np.tanh(outputs[-1], out=outputs[-1])
        else:  # the networks share their inputs, so one product serves all
            out = (weight.reshape(-1, z.shape[1]) @ z.T).reshape(*bias.shape[:2], -1)
        out += bias
        outputs.append(out)
    return outputs


def member_scores(layers: list[Layer], z: Array) -> Array:
    """Networks by rows."""
    scores = np.empty((len(layers[0][0]), len(z)))
    for block in blocks(len(z), layers[0][1].size):
        scores[:, block] = forward(layers, z[block])[-1][:, 0]
    return scores


@dataclass(frozen=True, eq=False)
class Network(Scorer):
    inputs: Inputs
    layers: list[Layer]

    def __post_init__(self) -> None:
        # BLAS rounds by memory layout, and a saved rule must score as the fit did.
        layers = [tuple(np.ascontiguousarray(x, float) for x in layer) for layer in self.layers]
        object.__setattr__(self, "layers", layers)

    def __call__(self, x: Array) -> Array:
        score = np.empty(len(x))
        for block in blocks(len(x), BLOCK_WIDTH):
            score[block] = member_scores(self.layers, self.inputs(x[block])).mean(axis=0)
        return steady(score)
