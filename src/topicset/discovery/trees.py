"""The branches of Ward's tree, which the searches of texts and of tables take as candidates."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import ward

from topicset.core.rows import Doubles, Floats, Integers


class Branch(NamedTuple):
    """A cluster in the tree."""

    rows: Integers
    separation: float  # the log of the height at which it joins another, over its own height


def branches(leaves: Doubles | Floats, rows_of_leaves: list[Integers], smallest: int, largest: float) -> list[Branch]:
    """Every branch whose number of rows is within these bounds. Each comes after its parts."""
    tree = ward(leaves)
    children = tree[:, :2].astype(int)
    log_heights = np.log(np.r_[np.zeros(len(leaves)), tree[:, 2]] + 1e-3 * tree[-1, 2] + 1e-9)
    separations = np.zeros(len(log_heights))
    separations[children] = log_heights[len(leaves) :, None] - log_heights[children]
    nodes = list(rows_of_leaves)
    for left, right in children.tolist():
        nodes.append(np.concatenate([nodes[left], nodes[right]]))
    return [branch for branch in map(Branch, nodes, separations) if smallest <= len(branch.rows) <= largest]
