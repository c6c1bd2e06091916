"""A linear score for each topic, given if it is positive: the form of both BoosTexter and the one-vs-rest SVM."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Floats, Rows
from topicset.core.topic_sets import TopicSets
from topicset.core.vectors import padded
from topicset.files.model_file import Contents
from topicset.tagging.linear.evidence import linear_evidence
from topicset.tagging.linear.products import multiply_row
from topicset.tagging.linear.weights import Weights


class LinearModel(NamedTuple):
    """Gives each topic whose score, `row @ weights + bias`, is positive."""

    weights: Weights
    biases: Floats

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        scores = _scores(rows, *self)
        return TopicSets.ranked(scores, scores > 0), scores

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        return linear_evidence(rows.take(sets.documents), sets.topics, self.weights)

    def store(self, contents: Contents) -> None:
        self.weights.store(contents, "linear")
        contents.arrays["linear.biases"] = self.biases

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "LinearModel":
        weights = Weights.restore(contents, "linear", shape[0], padded(shape[1]))
        return cls(weights, contents.array("linear.biases", np.float32, shape[1]))


@kernel
def _scores(rows: Rows, weights: Weights, biases: Floats) -> Floats:
    """A row with no features scores 0."""
    scores = np.zeros((len(rows.starts) - 1, len(biases)), np.float32)
    product = np.empty(weights.dense.shape[1], np.float32)
    for row in range(len(scores)):
        multiply_row(rows, row, weights, product)
        for topic in range(len(biases) if rows.starts[row] < rows.starts[row + 1] else 0):
            scores[row, topic] = product[topic] + biases[topic]
    return scores
