"""Give only a few rare topics, such as discovered groups, so that having none is the usual answer.

The rare topics come first. Any others stand for what the ordinary documents are about, and are never given: a small
topic is learnt much better against many rivals than against one mass of everything else.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Floats, Rows
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents
from topicset.tagging.blend.goals import MICRO_F1
from topicset.tagging.labeler import Labeler, Labels, Nearest

GOAL = MICRO_F1  # any goal that goes by the topics' thresholds alone
_NEVER = 2.0


class Rarity(NamedTuple):
    """How many topics are rare, and the probability from which a document gets one."""

    n_rare: int
    threshold: float

    def thresholds(self, n_topics: int) -> Floats:
        """One for each topic."""
        return np.where(np.arange(n_topics) < self.n_rare, self.threshold, _NEVER).astype(np.float32)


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

    def probabilities(self, rows: Rows) -> tuple[Floats, Nearest]:
        probabilities, nearest = self.blend.probabilities(rows)
        return np.ascontiguousarray(probabilities[:, : self.n_rare]), nearest

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        return self.blend.evidence(rows, sets)

    def store(self, contents: Contents) -> None:
        self.blend.store(contents)
        contents.values["other_topics"] = self.n_others
