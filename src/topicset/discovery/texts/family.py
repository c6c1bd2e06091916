"""The multinomial family: a member takes a share of its words from the group, and the rest from the background."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Floats, Integers
from topicset.discovery.texts.bags import Bags

_FACTORS = np.uint64(24)  # ratios that can be multiplied within the range of a double


class Topic(NamedTuple):
    theta: Floats  # the group's word distribution
    share: float


def fit(bags: Bags, members: Integers, prior: Doubles, share: float, steps: int) -> tuple[Topic, Doubles]:
    """Fit the group. Also gives each member's log ratio under a fit to the other members."""
    theta, left_out = _fit(bags, members, prior, share, steps)
    return Topic(theta, share), left_out


@kernel
def log_ratios(bags: Bags, topic: Topic) -> Doubles:
    """log P(row | the group) - log P(row | the background): eq. 6's distortion, with its sign turned."""
    ratios, rest = np.zeros(len(bags.starts) - 1), max(1 - topic.share, 0.0)
    for row in range(len(ratios)):
        end = np.uint64(bags.starts[row + 1])
        for first in range(np.uint64(bags.starts[row]), end, _FACTORS):
            product = 1.0
            for entry in range(first, min(first + _FACTORS, end)):
                ratio = rest + topic.share * topic.theta[bags.words[entry]] * bags.rarities[entry]
                if bags.counts[entry] == 1:
                    product *= ratio
                else:
                    ratios[row] += bags.counts[entry] * np.log(ratio)
            ratios[row] += np.log(product)
    return ratios


@kernel
def _fit(bags: Bags, members: Integers, prior: Doubles, share: float, steps: int) -> tuple[Floats, Doubles]:
    """PMM1's EM for the one new topic, from crediting it with every word."""
    totals, n_entries = np.zeros(len(prior)), 0
    for row in members:
        n_entries += bags.starts[row + 1] - bags.starts[row]
    credits, at = np.empty(n_entries), 0
    for row in members:
        for entry in range(bags.starts[row], bags.starts[row + 1]):
            totals[bags.words[entry]] += bags.counts[entry]
            credits[at], at = bags.counts[entry], at + 1
    ratios, total = np.zeros(len(members)), 0.0
    for steps_left in range(steps if len(members) > 1 else 0, -1, -1):
        total, recounted, at = totals.sum() + prior.sum(), np.zeros(len(prior)), 0
        for member in range(len(members)):
            begin, end = bags.starts[members[member]], bags.starts[members[member] + 1]
            scale = share / (total - credits[at : at + end - begin].sum())
            for entry in range(begin, end):
                word = bags.words[entry]
                lift = scale * (max(totals[word] - credits[at], 0.0) + prior[word]) * bags.rarities[entry]
                credits[at], at = bags.counts[entry] * lift / (1 - share + lift), at + 1
                recounted[word] += credits[at - 1]
                if not steps_left:
                    ratios[member] += bags.counts[entry] * np.log(1 - share + lift)
        if steps_left:
            totals = recounted
    theta = np.empty(len(prior), np.float32)
    for word in range(len(prior)):
        theta[word] = (totals[word] + prior[word]) / total
    return theta, ratios
