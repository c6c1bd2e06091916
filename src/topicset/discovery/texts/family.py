"""A new topic beside the known ones: a member takes a share of its words from it, and the rest from those.

Documents come as `rarities`: for each of their words, 1 / P(word | the known topics).
"""

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Floats, Rows

_EM_STEPS = 2
_FACTORS = np.uint64(24)  # ratios that can be multiplied within the range of a double


@kernel
def log_ratios(rarities: Rows, theta: Floats, share: float) -> Doubles:
    """log P(document | with the new topic `theta`) - log P(document | without): minus eq. 6's distortion."""
    ratios = np.zeros(len(rarities.starts) - 1)
    for row in range(len(ratios)):
        end = np.uint64(rarities.starts[row + 1])
        for first in range(np.uint64(rarities.starts[row]), end, _FACTORS):
            product = 1.0
            for entry in range(first, min(first + _FACTORS, end)):
                product *= 1 - share + share * theta[rarities.columns[entry]] * rarities.values[entry]
            ratios[row] += np.log(product)
    return ratios


@kernel
def fit_topic(members: Rows, prior: Doubles, share: float) -> tuple[Floats, Doubles]:
    """The new topic's word distribution, and each member's log ratio under a fit to the other members.

    This is PMM1's EM for the one topic, from crediting it with every word.
    """
    n_members = len(members.starts) - 1
    credits = np.ones(len(members.columns))  # the probability that each word of each member is the topic's
    counts = np.empty(len(prior))
    ratios = np.zeros(n_members)
    total = 0.0
    for _ in range(1 + _EM_STEPS if n_members > 1 else 1):
        counts[:] = prior
        for entry in range(len(credits)):
            counts[members.columns[entry]] += credits[entry]
        total = counts.sum()
        for member in range(n_members):
            begin = members.starts[member]
            end = members.starts[member + 1]
            scale = share / (total - credits[begin:end].sum())
            ratios[member] = 0
            for entry in range(begin, end):
                lift = scale * (counts[members.columns[entry]] - credits[entry]) * members.values[entry]
                credits[entry] = lift / (1 - share + lift)
                ratios[member] += np.log(1 - share + lift)
    theta = np.empty(len(prior), np.float32)
    for word in range(len(prior)):
        theta[word] = counts[word] / total
    return theta, ratios
