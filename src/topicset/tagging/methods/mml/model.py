"""A Maximal Margin Labeling model."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Floats, Rows
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents, require
from topicset.tagging.linear.evidence import linear_evidence
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.decoding import decode
from topicset.tagging.methods.mml.embedding import width_of


class MarginModel(NamedTuple):
    """The linear map W, and the embedding of topic sets that it maps into."""

    weights: Weights  # W: features x embedding coordinates
    size_vectors: Floats  # h(n): set sizes from 0 x components

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """Each row's best set, best topic first, and its score for every topic."""
        starts, topics, scores = decode(*rows, *self)
        return TopicSets(starts, topics), scores

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        tag_rows = rows.take(sets.documents)
        sizes = np.repeat(sets.sizes, sets.sizes)
        n_topics = len(self.size_vectors) - 1
        total = np.zeros_like(tag_rows.values)
        for component, factors in enumerate(self.size_vectors[sizes].T * np.sqrt(sizes)):
            terms = linear_evidence(tag_rows, sets.topics + component * n_topics, self.weights).values
            total += terms * np.repeat(factors, np.diff(tag_rows.starts))
        return tag_rows._replace(values=total)

    def store(self, contents: Contents) -> None:
        self.weights.store(contents, "mml")
        contents.arrays["mml.size_vectors"] = self.size_vectors

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "MarginModel":
        n_features, n_topics = shape
        vectors = contents.array("mml.size_vectors", np.float32, n_topics + 1, None)
        require(vectors.size, "mml.size_vectors is empty")
        return cls(Weights.restore(contents, "mml", n_features, width_of(n_topics, vectors.shape[1])), vectors)
