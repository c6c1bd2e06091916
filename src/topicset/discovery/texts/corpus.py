"""What the text searches take, and what they give back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from topicset.core.rows import Floats, Integers
from topicset.core.topic_sets import TopicSets, stack_sets


class Corpus(NamedTuple):
    """Some documents of a batch and its reference: one shard's, or those that are searched."""

    positions: Integers  # in the whole batch followed by the whole reference
    present: csr_array  # documents x words
    sets: TopicSets  # empty except for tagged reference documents
    embeddings: Floats  # no columns without an encoder

    @staticmethod
    def joined(parts: Sequence["Corpus"]) -> "Corpus":
        """The documents of one part after another."""
        positions, present, sets, embeddings = zip(*parts, strict=True)
        return Corpus(np.concatenate(positions), vstack(present, format="csr"), stack_sets(sets), np.vstack(embeddings))

    def size(self) -> int:
        """The number of documents."""
        return len(self.positions)

    def take(self, rows: Integers) -> "Corpus":
        """These rows, in this order."""
        return Corpus(self.positions[rows], self.present[rows], self.sets.take(rows), self.embeddings[rows])


class Candidate(NamedTuple):
    """A possible group, before it is described."""

    members: Integers  # best fit first
    score: float
    p_value: float
    surge_in: int | None = None  # the number of the known topic that it lies inside
