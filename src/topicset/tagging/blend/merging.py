"""Fit every scorer, and merge them into one set of weights so that a document is read once."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import in_place, kernel
from topicset.core.progress import Report, step_of
from topicset.core.rows import Doubles, Floats, Rows
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.core.vectors import as_half, padded
from topicset.files.model_file import Contents, require
from topicset.tagging.blend.scorers import SCORERS
from topicset.tagging.blend.views import N_VIEWS, Dimensions, TrainingSet
from topicset.tagging.linear.weights import Weights

N_SCORERS = len(SCORERS)
VIEW_OF = np.array([scorer.view for scorer in SCORERS])

_NEGLIGIBLE = 0.12  # a sparse weight, before its view's scale
_MANY_PAIRS = 300_000  # a model with fewer is quick anyway, and needs its small weights, so less is negligible


class MergedScorers(NamedTuple):
    """Output `s * topics + k` of the weights and the biases is scorer s's, for topic k. Dense weights are halves."""

    weights: Weights
    scales: Floats  # features x views
    biases: Floats

    def store(self, contents: Contents) -> None:
        self.weights.store(contents, "blend")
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
    zeros = Weights.zeros(training.sparsity.is_dense, padded(N_SCORERS * dimensions.topics), dtype=np.uint16)
    least = scales * np.float32(_NEGLIGIBLE * min(len(training.sparsity.pairs.values) / _MANY_PAIRS, 1))
    merged = _merge(tuple(plane.weights for plane in planes), dimensions.topics, least, zeros)
    return MergedScorers(merged, scales, np.concatenate([plane.biases for plane in planes]))


@kernel
def _merge(planes: tuple[Weights, ...], n_topics: int, least: Floats, merged: Weights) -> Weights:
    """Fill in `merged`. A sparse weight is dropped if it is under the `least` for its feature and view."""
    pattern = planes[0]
    outputs = np.empty(N_SCORERS * len(pattern.values), np.uint32)
    values = np.empty(len(outputs), np.float32)
    size = _fill(planes, n_topics, least, Weights(merged.dense_rows, merged.dense, merged.starts, outputs, values))
    return Weights(merged.dense_rows, merged.dense, merged.starts, outputs[:size], values[:size])


@in_place
def _fill(planes: tuple[Weights, ...], n_topics: int, least: Floats, merged: Weights) -> int:
    for scorer in range(N_SCORERS):
        dense = planes[scorer].dense
        for dense_row in range(len(dense)):
            target = merged.dense[dense_row, scorer * n_topics :]
            for topic in range(n_topics):
                target[topic] = as_half(dense[dense_row, topic])
    pattern = planes[0]
    size = 0
    for feature in range(len(least)):
        for scorer in range(N_SCORERS):
            values = planes[scorer].values
            threshold = least[feature, VIEW_OF[scorer]]
            for pair in range(np.uint64(pattern.starts[feature]), np.uint64(pattern.starts[feature + 1])):
                merged.outputs[np.uint64(size)] = scorer * n_topics + pattern.outputs[pair]
                merged.values[np.uint64(size)] = values[pair]
                size += abs(values[pair]) >= threshold
        merged.starts[feature + 1] = size
    return size
