"""Topics that no training document had, or that all had. A method has nothing to tell them apart by."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Floats, Indices
from topicset.core.topic_sets import TopicSets


class ConstantTopics(NamedTuple):
    """The topics that must always be given, and those that must never be."""

    always: Indices
    never: Indices

    @classmethod
    def of(cls, sets: TopicSets, n_topics: int) -> "ConstantTopics":
        """Those that all of the training `sets` have, and those that none has."""
        counts = np.bincount(sets.topics, minlength=n_topics)
        always = np.flatnonzero(counts == max(len(sets.sizes), 1))
        never = np.flatnonzero(counts == 0)
        return cls(always.astype(np.uint32), never.astype(np.uint32))

    def imposed_on(self, sets: TopicSets, scores: Floats) -> tuple[TopicSets, Floats]:
        """Correct a method's answer. A topic that is added scores at least 1, and one that is removed at most -1."""
        if not len(self.always) and not len(self.never):
            return sets, scores
        chosen = sets.to_matrix(scores.shape[1])
        corrected = chosen.copy()
        corrected[:, self.always] = True
        corrected[:, self.never] = False
        scores = np.where(corrected & ~chosen, np.maximum(scores, 1), scores)
        scores = np.where(chosen & ~corrected, np.minimum(scores, -1), scores)
        return TopicSets.ranked(scores, corrected), scores
