"""Give only a few rare topics, such as discovered groups, so that having none is the usual answer.

The rare topics come first. Any others stand for what the ordinary documents are about, and are never given: a small
topic is learnt much better against many rivals than against one mass of everything else.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Floats, Rows
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents
from topicset.tagging.blend.candidates import Candidates
from topicset.tagging.blend.goals import MICRO_F1
from topicset.tagging.labeler import Labeler, Labels, Nearest

GOAL = MICRO_F1  # any goal that goes by the topics' thresholds alone
_NEVER = 2.0
_THRESHOLDS = np.linspace(0.1, 0.9, 33)
_CLOSE = 0.01


class Rarity(NamedTuple):
    """How many topics are rare, and the probability from which a document gets one."""

    n_rare: int
    threshold: float | None  # None to choose each topic's on held-out documents

    def thresholds(
        self, n_topics: int, candidates: Candidates, probabilities: Floats, is_true: Flags, weights: Doubles
    ) -> Floats:
        """One for each topic, from the held-out documents' candidates."""
        thresholds = np.full(n_topics, _NEVER, np.float32)
        for topic in range(self.n_rare):
            documents, ranks = np.nonzero(candidates == topic)
            held_out = probabilities[documents, ranks], is_true[documents, ranks], weights[documents]
            thresholds[topic] = self.threshold or _best_threshold(*held_out)
        return thresholds


class RareTopics(NamedTuple):
    """A `Labeler` that shows only the first topics of a blend, whose thresholds are from a `Rarity`."""

    blend: Labeler
    n_rare: int
    n_others: int

    def sets(self, rows: Rows, goal: int) -> TopicSets:
        return self.label(rows, goal)[0].sets

    def label(self, rows: Rows, goal: int) -> tuple[Labels, Nearest]:
        labels, nearest = self.blend.label(rows, GOAL)
        return labels.keep(labels.sets.topics < self.n_rare), nearest

    def candidates(self, rows: Rows) -> tuple[Labels, Nearest]:
        candidates, nearest = self.blend.candidates(rows)
        return candidates.keep(candidates.sets.topics < self.n_rare), nearest

    def probabilities(self, rows: Rows) -> tuple[Floats, Nearest]:
        probabilities, nearest = self.blend.probabilities(rows)
        return np.ascontiguousarray(probabilities[:, : self.n_rare]), nearest

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        return self.blend.evidence(rows, sets)

    def store(self, contents: Contents) -> None:
        self.blend.store(contents)
        contents.values["other_topics"] = self.n_others


def _best_threshold(probabilities: Floats, is_true: Flags, weights: Doubles) -> float:
    """The middle of the thresholds whose F1 is close to the best, so that a clean gap is cut in half."""
    is_given = probabilities >= _THRESHOLDS[:, None]
    f1 = 2 * ((is_given & is_true) @ weights) / np.maximum(is_given @ weights + is_true @ weights, 1e-9)
    return float(np.median(_THRESHOLDS[f1 >= f1.max() - _CLOSE]))
