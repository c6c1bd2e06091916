"""A linear map from features to scores that stays small with thousands of topics.

Common features have a weight for every output. A rare one has weights only for the topics that it has occurred with,
which loses little: elsewhere it could only learn a slight "no" from a document or two.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.compiled import inlined, kernel
from topicset.files.model_file import Contents, require
from topicset.rows import Doubles, Flags, Floats, Indices, Integers, Rows, starts_of
from topicset.topic_sets import TopicSets
from topicset.vectors import LANES, add_scaled, aligned_zeros

_MANY_TOPICS = 400

_FEWEST_DENSE, _WIDEST = 12, 48  # dense features with many topics; topics that a sparse feature has weights for
_DENSE_PAIRS = 300_000  # of a feature and a topic, at most
_SCATTER_COST = 10  # of one sparse weight, in dense ones


class Weights(NamedTuple):
    """Feature f's weights are `dense[places[f]]`; or, if that place is -1, row f of the sparse matrix that follows."""

    places: NDArray[np.int32]
    dense: Floats
    starts: Integers
    outputs: Indices
    values: Floats

    @classmethod
    def zeros(cls, is_dense: Flags, width: int, pattern: Rows | None = None) -> "Weights":
        """`pattern` has an entry for each weight of the other features."""
        places = np.where(is_dense, np.cumsum(is_dense) - 1, -1).astype(np.int32)
        starts, outputs = (
            (np.zeros(len(places) + 1, np.int64), np.zeros(0, np.uint32)) if pattern is None else pattern[:2]
        )
        return cls(
            places, aligned_zeros(int(is_dense.sum()), width), starts, outputs, np.zeros(len(outputs), np.float32)
        )

    def at(self, features: Indices, outputs: NDArray[np.integer[Any]]) -> Floats:
        """The block of weights of shape (features, outputs)."""
        return _block(self, features, outputs.astype(np.int64))

    def store(self, contents: Contents, name: str, precision: type[np.floating[Any]] = np.float32) -> None:
        contents.arrays |= {
            f"{name}.is_dense": self.places >= 0,
            f"{name}.dense": self.dense.astype(precision),
            f"{name}.lengths": np.diff(self.starts).astype(_index_type(self.dense.shape[1])),
            f"{name}.outputs": self.outputs.astype(_index_type(self.dense.shape[1])),
            f"{name}.values": self.values.astype(precision),
        }

    @classmethod
    def restore(
        cls, contents: Contents, name: str, n_features: int, width: int, precision: type[np.floating[Any]] = np.float32
    ) -> "Weights":
        is_dense = contents.array(f"{name}.is_dense", np.bool_, n_features).view(np.uint8) != 0
        dense = contents.array(f"{name}.dense", precision, int(is_dense.sum()), width)
        starts = starts_of(contents.array(f"{name}.lengths", _index_type(width), n_features))
        outputs = contents.array(f"{name}.outputs", _index_type(width), int(starts[-1])).astype(np.uint32)
        require((outputs < width).all(), f"{name}.outputs is out of range")
        values = contents.array(f"{name}.values", precision, len(outputs)).astype(np.float32)
        weights = cls.zeros(is_dense, width, Rows(starts, outputs, values))
        weights.dense[:], weights.values[:] = dense, values
        return weights


def sparse_zeros(pairs: Rows, is_dense: Flags, n_topics: int, planes: int, width: int) -> Weights:
    """Weights for the (feature, topic) `pairs`, once in each run of `n_topics` outputs."""
    lengths = np.where(is_dense, 0, np.diff(pairs.starts))
    topics = pairs.columns[np.repeat(~is_dense, np.diff(pairs.starts))]
    outputs = (topics[:, None] + n_topics * np.arange(planes, dtype=np.uint32)).ravel()
    return Weights.zeros(is_dense, width, Rows(planes * starts_of(lengths), outputs, pairs.values))


def _worth_a_dense_row(pairs: Rows, n_topics: int) -> Flags:
    """The features that occur with the most topics, while a vectorised row is the quicker and they are few."""
    lengths = np.diff(pairs.starts)
    wide = np.flatnonzero(_SCATTER_COST * lengths >= n_topics)
    most = _FEWEST_DENSE if n_topics >= _MANY_TOPICS else _DENSE_PAIRS // n_topics
    flags = np.zeros(len(lengths), np.bool_)
    flags[wide[np.argsort(-lengths[wide], kind="stable")[:most]]] = True
    return flags


@kernel
def _strongest(pairs: Rows, is_dense: Flags, lengths: Doubles) -> Rows:
    """Each topic's totals divided by its length; of a sparse feature's, only the largest few. Overwrites `pairs`."""
    size = begin = 0
    for feature in range(len(is_dense)):
        end, least = pairs.starts[feature + 1], np.float32(0)
        for at in range(begin, end):
            pairs.values[at] /= lengths[pairs.columns[at]]
        while not is_dense[feature] and end - begin > _WIDEST and _count_from(pairs.values[begin:end], least) > _WIDEST:
            least = max(np.float32(1.25) * least, np.float32(0.005))
        for at in range(begin, end):
            pairs.columns[size], pairs.values[size] = pairs.columns[at], pairs.values[at]
            size += abs(pairs.values[at]) >= least
        begin, pairs.starts[feature + 1] = end, size
    return Rows(pairs.starts, pairs.columns[:size], pairs.values[:size])


@inlined
def _count_from(values: Floats, least: np.float32) -> int:
    count = 0
    for at in range(len(values)):
        count += abs(values[at]) >= least
    return count


class Sparsity(NamedTuple):
    """The features that have a weight for every topic, and the (feature, topic) pairs that have one among the rest."""

    is_dense: Flags
    pairs: Rows  # their values are the topics' centroids, of unit length before any were dropped

    @classmethod
    def of(cls, totals: Rows, n_topics: int, always_dense: int = 0) -> "Sparsity":
        """From `topic_totals`, which it overwrites. The last `always_dense` features are."""
        is_dense = _worth_a_dense_row(totals, n_topics)
        is_dense[len(is_dense) - always_dense :] = True
        lengths = np.sqrt(np.bincount(totals.columns, np.square(totals.values), n_topics)) + 1e-9
        return cls(is_dense, _strongest(totals, is_dense, lengths))


@kernel
def topic_totals(rows: Rows, sets: TopicSets, chosen: Flags, n_features: int, n_topics: int) -> tuple[Rows, Floats]:
    """Over the chosen documents, each feature's sum in each topic (features x topics), and the count of its terms."""
    topic_starts, documents = _by_topic(sets, chosen, n_topics)
    latest, ends = np.full(n_features, -1, np.int32), np.zeros(n_features + 1, np.int64)
    for topic in range(n_topics):
        for document in documents[topic_starts[topic] : topic_starts[topic + 1]]:
            for feature in rows.columns[rows.starts[document] : rows.starts[document + 1]]:
                ends[feature + 1] += latest[feature] != topic
                latest[feature] = topic
    starts = np.zeros(n_features + 1, np.int64)
    for feature in range(n_features):
        starts[feature + 1] = starts[feature] + ends[feature + 1]
        ends[feature], latest[feature] = starts[feature] - 1, -1
    topics, sums, counts = (
        np.empty(starts[-1], np.uint32),
        np.zeros(starts[-1], np.float32),
        np.zeros(starts[-1], np.float32),
    )
    for topic in range(n_topics):
        for document in documents[topic_starts[topic] : topic_starts[topic + 1]]:
            for entry in range(rows.starts[document], rows.starts[document + 1]):
                feature = rows.columns[entry]
                ends[feature] += latest[feature] != topic
                latest[feature], at = topic, np.uint64(ends[feature])
                topics[at] = topic
                sums[at] += rows.values[entry]
                counts[at] += 1
    return Rows(starts, topics, sums), counts


@kernel
def _by_topic(sets: TopicSets, chosen: Flags, n_topics: int) -> tuple[Integers, Integers]:
    starts, documents = np.zeros(n_topics + 2, np.int64), np.empty(len(sets.topics), np.int64)
    for document in range(len(chosen)):
        for entry in range(sets.starts[document], sets.starts[document + 1]):
            starts[sets.topics[entry] + 2] += chosen[document]
    for topic in range(n_topics):
        starts[topic + 2] += starts[topic + 1]
    for document in range(len(chosen)):
        for entry in range(sets.starts[document], sets.starts[document + 1] if chosen[document] else 0):
            documents[starts[sets.topics[entry] + 1]] = document
            starts[sets.topics[entry] + 1] += 1
    return starts, documents


@inlined
def multiply_row(rows: Rows, row: int, weights: Weights, product: Floats) -> None:
    """product = rows[row] @ weights."""
    width = len(product)
    for output in range(width):
        product[output] = 0
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        feature, value = rows.columns[entry], rows.values[entry]
        place = weights.places[feature]
        if place >= 0:
            for vector in range(width // LANES):
                add_scaled(product, vector * LANES, weights.dense, place * width + vector * LANES, value)
        else:
            for at in range(np.uint64(weights.starts[feature]), np.uint64(weights.starts[feature + 1])):
                product[weights.outputs[at]] += value * weights.values[at]


@inlined
def add_outer_product(rows: Rows, row: int, step: Floats, weights: Weights) -> None:
    """weights += rows[row] ⊗ step, wherever there is a weight."""
    width = len(step)
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        feature, value = rows.columns[entry], rows.values[entry]
        place = weights.places[feature]
        if place >= 0:
            for vector in range(width // LANES):
                add_scaled(weights.dense, place * width + vector * LANES, step, vector * LANES, value)
        else:
            for at in range(np.uint64(weights.starts[feature]), np.uint64(weights.starts[feature + 1])):
                weights.values[at] += value * step[weights.outputs[at]]


@kernel
def _block(weights: Weights, features: Indices, outputs: Integers) -> Floats:
    block, product = np.empty((len(features), len(outputs)), np.float32), np.empty(weights.dense.shape[1], np.float32)
    unit_rows = Rows(np.arange(len(features) + 1), features, np.ones(len(features), np.float32))
    for row in range(len(features)):
        multiply_row(unit_rows, row, weights, product)
        for column in range(len(outputs)):
            block[row, column] = product[outputs[column]]
    return block


def _index_type(width: int) -> type[np.unsignedinteger[Any]]:
    return np.uint16 if width < 2**16 else np.uint32
