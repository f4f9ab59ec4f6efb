"""Full binary trees, added to another score."""

from dataclasses import dataclass

import numpy as np

from tdisc.core.scorers.base import Scorer
from tdisc.numerics.arrays import Array, blocks


@dataclass(frozen=True, eq=False)
class Tree:
    """Node i sends a row to 2i + 1 if `x[column[i]] > cut[i]`, else to 2i. The root is 1."""

    column: Array
    cut: Array

    def __call__(self, x: Array) -> Array:
        """Each row's leaf. Making every comparison is quicker than gathering the needed ones."""
        node = np.ones(len(x), dtype=np.uint8)
        for width in (2**depth for depth in range(len(self.cut).bit_length() - 1)):
            right = np.zeros(len(x), dtype=bool)
            for i in range(width, 2 * width):
                right |= (node == i) & (x[:, self.column[i]] > self.cut[i])
            node += node + right
        return node - len(self.cut)


@dataclass(frozen=True, eq=False)
class Boosted(Scorer):
    base: Scorer
    trees: tuple[tuple[Tree, Array], ...]  # each with its leaves' log odds

    def __call__(self, x: Array) -> Array:
        score = self.base(x)
        for block in blocks(len(x), 2):
            part = np.asfortranarray(x[block])
            for tree, leaves in self.trees:
                score[block] += leaves.take(tree(part))
        return score
