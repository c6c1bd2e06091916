"""Turn candidates' probabilities into the set with the best expected value of a goal."""

from typing import Literal, NamedTuple

import numpy as np

from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Flags, Floats, Indices, Integers
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents
from topicset.tagging.blend.candidates import Candidates
from topicset.tagging.blend.inputs import Float
from topicset.tagging.methods.mml.decoding import rank_best

Goal = Literal["example_f1", "micro_f1", "macro_f1", "exact_match"]
GOALS: tuple[Goal, ...] = ("example_f1", "micro_f1", "macro_f1", "exact_match")
EXAMPLE_F1, MICRO_F1, MACRO_F1, EXACT_MATCH = range(4)

_NEGLIGIBLE = 0.005  # a probability below every threshold
_RARITY_SLOPES = np.linspace(0, 0.5, 6)
_TOP_THRESHOLDS = np.linspace(0.15, 0.5, 8)[::-1]


class DecisionRule(NamedTuple):
    """What each goal needs beyond a document's own probabilities."""

    thresholds: Floats  # goals x topics; example F1 uses none
    missed: float  # true topics of a document that are not among its candidates, on average
    may_be_empty: bool  # whether any training document had no topic
    at_most_one: bool = False  # whether none had several

    def store(self, contents: Contents) -> None:
        contents.arrays["blend.thresholds"] = self.thresholds
        contents.values["missed"] = self.missed
        contents.values["may_be_empty"] = self.may_be_empty
        contents.values["at_most_one"] = self.at_most_one

    @classmethod
    def restore(cls, contents: Contents, n_topics: int) -> "DecisionRule":
        thresholds = contents.array("blend.thresholds", np.float32, len(GOALS), n_topics)
        missed = contents.value("missed", float)
        return cls(thresholds, missed, contents.value("may_be_empty", bool), contents.value("at_most_one", bool))


def fit_rule(
    candidates: Candidates, probabilities: Floats, truth: Flags, sets: TopicSets, uses: Integers
) -> DecisionRule:
    """Choose the thresholds on held-out documents. `uses` counts each topic's training documents."""
    thresholds = np.full((len(GOALS), len(uses)), 0.5, np.float32)
    possible = probabilities > _NEGLIGIBLE
    topics = candidates[possible]
    probabilities = probabilities[possible]
    hits = truth[possible]

    # The best threshold for an F-measure is half of that measure's best value (Lipton, Elkan and Naryanaswamy, 2014).
    expected_hits = np.cumsum(np.sort(probabilities)[::-1].astype(np.float64))
    n_given = np.arange(1, len(expected_hits) + 1)
    thresholds[MICRO_F1] = (expected_hits / (n_given + len(sets.topics))).max(initial=0.01)

    # A rare topic's F1 is lower, and so is its threshold. It has too few documents to fit one of its own.
    support = np.bincount(sets.topics, minlength=len(uses))
    shares = np.maximum(uses, 1) / uses.max()
    options = [(top * shares**slope).astype(np.float32) for slope in _RARITY_SLOPES for top in _TOP_THRESHOLDS]
    thresholds[MACRO_F1] = max(options, key=lambda option: _macro_f1(topics, probabilities, hits, support, option))

    missed = float(len(sets.topics) - truth.sum()) / len(truth)
    return DecisionRule(thresholds, missed, may_be_empty=bool((sets.sizes == 0).any()))


@kernel
def _macro_f1(topics: Indices, probabilities: Floats, hits: Flags, support: Integers, thresholds: Floats) -> float:
    """The sum of the topics' F1, with each threshold softened so that one lucky document cannot decide."""
    right = np.zeros(len(support))
    given = np.zeros(len(support))
    for tag in range(len(topics)):
        topic = topics[tag]
        share = min(max(2 * probabilities[tag] / thresholds[topic] - 1.5, 0.0), 1.0)
        right[topic] += share * hits[tag]
        given[topic] += share
    total = 0.0
    for topic in range(len(support)):
        total += 2 * right[topic] / max(given[topic] + support[topic], 1.0)
    return total


@kernel
def choose(
    candidates: Candidates, probabilities: Floats, rule: DecisionRule, goal: int
) -> tuple[Integers, Indices, Floats]:
    """The two arrays of `TopicSets`, likeliest topic first, and the chosen topics' probabilities."""
    n_rows, n_candidates = probabilities.shape
    starts = np.zeros(n_rows + 1, np.int64)
    topics = np.empty(probabilities.size, np.uint32)
    kept = np.empty(probabilities.size, np.float32)
    current = np.empty(n_candidates, np.float32)  # a copy, since a view of each row would count references
    order = np.empty(n_candidates, np.uint32)
    size = 0
    for row in range(n_rows):
        for rank in range(n_candidates):
            current[rank] = probabilities[row, rank]
        rank_best(current, n_candidates, order)
        if goal == EXAMPLE_F1:
            n_given_anyway = _best_size_for_example_f1(current, order, rule)
        else:
            n_given_anyway = int(goal == EXACT_MATCH and not rule.may_be_empty)
        for rank in range(n_candidates):
            topic = candidates[row, order[rank]]
            probability = current[order[rank]]
            passes = goal != EXAMPLE_F1 and probability >= rule.thresholds[goal, topic]
            if probability > 0 and (rank < n_given_anyway or passes):
                topics[size] = topic
                kept[size] = probability
                size += 1
                if rule.at_most_one:
                    break
        starts[row + 1] = size
    return starts, topics[:size], kept[:size]


@inlined
def _best_size_for_example_f1(probabilities: Floats, order: Indices, rule: DecisionRule) -> int:
    """How many of the likeliest topics to give. Topic k adds 2 p_k / (given + expected true topics if k is one)."""
    expected_size = Float(rule.missed)
    best_f1 = Float(rule.may_be_empty)  # that of giving nothing is the probability that there is no topic
    for probability in probabilities:
        expected_size += probability
        best_f1 *= Float(1) - probability
    best_size = 0
    for size in range(1, len(order) + 1):
        f1 = Float(0)
        for rank in range(size):
            probability = probabilities[order[rank]]
            f1 += Float(2) * probability / (Float(size + 1) + expected_size - probability)
        if f1 > best_f1:
            best_size = size
            best_f1 = f1
        elif size > 1:
            break
    return best_size
