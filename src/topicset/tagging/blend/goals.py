"""Turn candidates' probabilities into the set with the best expected value of a goal."""

from typing import Literal, NamedTuple

import numpy as np

from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Flags, Floats, Indices, Integers
from topicset.core.topic_sets import TopicSets
from topicset.tagging.blend.candidates import Candidates
from topicset.tagging.methods.mml.decoding import rank_best

Goal = Literal["example_f1", "micro_f1", "macro_f1", "exact_match"]
GOALS: tuple[Goal, ...] = ("example_f1", "micro_f1", "macro_f1", "exact_match")
EXAMPLE_F1, MICRO_F1, MACRO_F1, EXACT_MATCH = range(4)

_RARITY_SLOPES = np.linspace(0, 0.5, 6)
_TOP_THRESHOLDS = np.linspace(0.15, 0.5, 8)


class Rules(NamedTuple):
    """What each goal needs beyond a document's own probabilities."""

    thresholds: Floats  # goals x topics; example F1 uses none
    missed: float  # true topics of a document that are not among its candidates, on average
    may_be_empty: bool  # whether any training document had no topic


def fit_rules(candidates: Candidates, probabilities: Floats, truth: Flags, sets: TopicSets, uses: Integers) -> Rules:
    """Choose the thresholds on held-out documents. `uses` counts each topic's training documents."""
    thresholds = np.full((len(GOALS), len(uses)), 0.5, np.float32)
    likely = probabilities > 0.005
    topics = candidates[likely]
    probabilities = probabilities[likely]
    hits = truth[likely]

    # The best threshold for an F-measure is half of that measure's best value (Lipton, Elkan and Naryanaswamy, 2014).
    ranked = np.sort(probabilities)[::-1].astype(np.float64)
    thresholds[MICRO_F1] = (np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + len(sets.topics))).max(initial=0.01)

    # A rare topic's F1 is lower, and so is its threshold. It has too few documents to fit one of its own.
    support = np.bincount(sets.topics, minlength=len(uses))
    shares = np.maximum(uses, 1) / uses.max()
    options = [(top * shares**slope).astype(np.float32) for slope in _RARITY_SLOPES for top in _TOP_THRESHOLDS[::-1]]
    thresholds[MACRO_F1] = max(options, key=lambda option: _macro_f1(topics, probabilities, hits, support, option))
    return Rules(thresholds, float(len(sets.topics) - truth.sum()) / len(truth), bool((sets.sizes == 0).any()))


@kernel
def _macro_f1(topics: Indices, probabilities: Floats, hits: Flags, support: Integers, thresholds: Floats) -> float:
    """The sum of the topics' F1, with each threshold softened so that one lucky document cannot decide."""
    right = np.zeros(len(support))
    given = np.zeros(len(support))
    for at in range(len(topics)):
        share = min(max(2 * probabilities[at] / thresholds[topics[at]] - 1.5, 0.0), 1.0)
        right[topics[at]] += share * hits[at]
        given[topics[at]] += share
    total = 0.0
    for topic in range(len(support)):
        total += 2 * right[topic] / max(given[topic] + support[topic], 1.0)
    return total


@kernel
def choose(candidates: Candidates, probabilities: Floats, rules: Rules, goal: int) -> tuple[Integers, Indices, Floats]:
    """The two arrays of `TopicSets`, likeliest topic first, and the chosen topics' probabilities."""
    n_rows, n_places = probabilities.shape
    starts = np.zeros(n_rows + 1, np.int64)
    size = 0
    topics = np.empty(probabilities.size, np.uint32)
    kept = np.empty(probabilities.size, np.float32)
    own = np.empty(n_places, np.float32)
    order = np.empty(n_places, np.uint32)
    for row in range(n_rows):
        for place in range(n_places):
            own[place] = probabilities[row, place]
        rank_best(own, n_places, order)
        sure = (
            _best_for_example_f1(own, order, rules)
            if goal == EXAMPLE_F1
            else goal == EXACT_MATCH and not rules.may_be_empty
        )
        for rank in range(n_places):
            topic = candidates[row, order[rank]]
            probability = own[order[rank]]
            if probability > 0 and (
                rank < sure or (goal != EXAMPLE_F1 and probability >= rules.thresholds[goal, topic])
            ):
                topics[size] = topic
                kept[size] = probability
                size += 1
        starts[row + 1] = size
    return starts, topics[:size], kept[:size]


@inlined
def _best_for_example_f1(probabilities: Floats, order: Indices, rules: Rules) -> int:
    """How many of the likeliest topics to give. Topic k adds 2 p_k / (given + expected true topics if k is one)."""
    expected = np.float32(rules.missed)
    nothing = np.float32(rules.may_be_empty)
    for probability in probabilities:
        expected = expected + probability
        nothing = nothing * (np.float32(1) - probability)
    best_size = 0
    best = nothing
    for size in range(1, len(order) + 1):
        value = np.float32(0)
        for rank in range(size):
            value += (
                np.float32(2)
                * probabilities[order[rank]]
                / (np.float32(size + 1) + expected - probabilities[order[rank]])
            )
        if value > best:
            best_size = size
            best = value
        elif size > 1:
            break
    return best_size
