"""Fit every scorer, and merge them into one set of weights so that a document is read once."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.progress import Report, step_of
from topicset.core.rows import Doubles, Floats, Rows
from topicset.core.shards import Shards
from topicset.core.simd import padded
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents, require
from topicset.tagging.blend.scorers import SCORERS
from topicset.tagging.blend.views import N_VIEWS, Dimensions, TrainingSet
from topicset.tagging.linear.weights import Weights

N_SCORERS = len(SCORERS)
VIEW_OF = np.array([scorer.view for scorer in SCORERS])

_NEGLIGIBLE = 0.04  # a sparse weight, before its view's scale


class MergedScorers(NamedTuple):
    """Output `s * topics + k` of the weights and the biases is scorer s's, for topic k."""

    weights: Weights
    scales: Floats  # features x views
    biases: Floats

    def store(self, contents: Contents) -> None:
        self.weights.store(contents, "blend", np.float16)
        contents.values["scorers"] = [scorer.name for scorer in SCORERS]
        contents.arrays["blend.scales"] = self.scales
        contents.arrays["blend.biases"] = self.biases

    @classmethod
    def restore(cls, contents: Contents, n_features: int, n_topics: int) -> "MergedScorers":
        """A scorer that is newer than the model gets weights of 0."""
        names = contents.value("scorers", list)
        require(names and names == [scorer.name for scorer in SCORERS[: len(names)]], "its scorers are unknown")
        n_stored = len(names) * n_topics
        n_outputs = N_SCORERS * n_topics
        weights = Weights.restore(contents, "blend", n_features, padded(n_stored), np.float16)
        biases = contents.array("blend.biases", np.float32, n_stored)
        return cls(
            weights.widened(padded(n_outputs)),
            contents.array("blend.scales", np.float32, n_features, N_VIEWS),
            np.pad(biases, (0, n_outputs - n_stored)),
        )


def fit_scorers(
    rows: Shards[Rows],
    sets: Shards[TopicSets],
    weights: Shards[Doubles],
    dimensions: Dimensions,
    random: np.random.Generator,
    report: Report,
) -> MergedScorers:
    """Fit on the documents that have weight."""
    training = TrainingSet.of(rows, sets, weights, dimensions)
    planes = [scorer.fit(training, random, step_of(report, step, N_SCORERS)) for step, scorer in enumerate(SCORERS)]
    scales = np.column_stack([view.scales for view in training.views])
    zeros = Weights.zeros(training.sparsity.is_dense, padded(N_SCORERS * dimensions.topics))
    merged = _merge(tuple(plane.weights for plane in planes), dimensions.topics, scales, zeros)
    return MergedScorers(merged, scales, np.concatenate([plane.biases for plane in planes]))


@kernel
def _merge(planes: tuple[Weights, ...], n_topics: int, scales: Floats, merged: Weights) -> Weights:
    """Fill in `merged`. Sparse weights too small to matter are dropped."""
    pattern = planes[0]
    values_of = np.empty((N_SCORERS, len(pattern.values)), np.float32)
    for scorer in range(N_SCORERS):
        plane = planes[scorer]
        for pair in range(len(plane.values)):
            values_of[scorer, pair] = plane.values[pair]
        for dense_row in range(len(plane.dense)):
            for topic in range(n_topics):
                merged.dense[dense_row, scorer * n_topics + topic] = plane.dense[dense_row, topic]

    outputs = np.empty(values_of.size, np.uint32)
    values = np.empty(values_of.size, np.float32)
    size = 0
    for feature in range(len(scales)):
        for pair in range(pattern.starts[feature], pattern.starts[feature + 1]):
            for scorer in range(N_SCORERS):
                outputs[size] = scorer * n_topics + pattern.outputs[pair]
                values[size] = values_of[scorer, pair]
                size += int(abs(values[size]) >= _NEGLIGIBLE * scales[feature, VIEW_OF[scorer]])
        merged.starts[feature + 1] = size
    return Weights(merged.dense_rows, merged.dense, merged.starts, outputs[:size].copy(), values[:size].copy())
