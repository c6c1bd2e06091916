"""Turn candidates' probabilities into the set with the best expected value of a goal."""

from typing import Literal, NamedTuple

import numpy as np

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Flags, Floats, Indices, Integers, Rows
from topicset.core.simd import either
from topicset.core.topic_sets import TopicSets
from topicset.core.vectors import larger
from topicset.files.model_file import Contents
from topicset.tagging.blend.candidates import Candidates
from topicset.tagging.blend.inputs import Float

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
    starts = np.empty(len(probabilities) + 1, np.int64)
    topics = np.empty(probabilities.size, np.uint32)
    kept = np.empty(probabilities.size, np.float32)
    _choose(
        candidates, probabilities, rule, goal, Rows(starts, topics, kept), np.empty(candidates.shape[1], np.float32)
    )
    return starts, topics[: starts[-1]], kept[: starts[-1]]


@in_place
def _choose(
    candidates: Candidates, probabilities: Floats, rule: DecisionRule, goal: int, chosen: Rows, remaining: Floats
) -> None:
    """Topics are taken from the likeliest down, only as far as they are given."""
    size = chosen.starts[0] = 0
    for row in range(len(candidates)):
        first = size
        expected_size = Float(rule.missed)
        best_f1 = Float(rule.may_be_empty)  # that of giving nothing is the probability that there is no topic
        for rank in range(len(remaining)):
            remaining[rank] = probabilities[row, rank]
            expected_size += remaining[rank]
            best_f1 *= Float(1) - remaining[rank]
        end = first
        for place in range(len(remaining)):
            rank = _likeliest(remaining)
            probability = remaining[rank]
            if not probability > 0:
                break
            remaining[rank] = 0
            chosen.columns[size] = candidates[row, rank]
            chosen.values[size] = probability
            if goal == EXAMPLE_F1:
                size += 1
                f1 = _expected_f1(chosen.values, first, size, expected_size)
                if f1 > best_f1:
                    best_f1 = f1
                    end = size
                elif place:
                    break
            else:
                is_given_anyway = place == 0 and goal == EXACT_MATCH and not rule.may_be_empty
                size += is_given_anyway or probability >= rule.thresholds[goal, candidates[row, rank]]
                end = size
        size = first + 1 if rule.at_most_one and end > first else end
        chosen.starts[row + 1] = size


@inlined
def _likeliest(probabilities: Floats) -> int:
    best = 0
    highest = probabilities[0]
    for rank in range(len(probabilities)):
        best = either(probabilities[rank] > highest, rank, best)
        highest = larger(highest, probabilities[rank])
    return best


@inlined
def _expected_f1(probabilities: Floats, first: int, end: int, expected_size: Float) -> Float:
    """Of giving these topics. Topic k adds 2 p_k / (given + expected true topics if k is one)."""
    f1 = Float(0)
    for tag in range(np.uint64(first), np.uint64(end)):
        f1 += Float(2) * probabilities[tag] / (Float(end - first + 1) + expected_size - probabilities[tag])
    return f1
