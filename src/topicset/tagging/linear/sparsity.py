"""Choose which (feature, topic) pairs get a weight, from how they occur together."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Doubles, Flags, Floats, Indices, Integers, Rows, column_totals, starts_of
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.tagging.linear.weights import Weights

_MANY_TOPICS = 400
_FEWEST_DENSE = 12  # dense features with many topics; topics that a sparse feature has weights for
_WIDEST = 48
_DENSE_PAIRS = 300_000  # of a feature and a topic, at most
_SCATTER_COST = 10  # of one sparse weight, in dense ones
_NO_TOPIC = np.uint32(2**32 - 1)


class Sparsity(NamedTuple):
    """The features that have a weight for every topic, and the (feature, topic) pairs that have one among the rest."""

    is_dense: Flags
    pairs: Rows  # their values are the topics' centroids, of unit length before any were dropped

    @classmethod
    def of(cls, totals: Rows, n_topics: int, always_dense: int = 0) -> "Sparsity":
        """From `topic_totals`, which it overwrites. The last `always_dense` features get a dense row."""
        is_dense = _worth_a_dense_row(totals, n_topics)
        is_dense[len(is_dense) - always_dense :] = True
        squares = column_totals(totals, np.ones(totals.n_rows, np.bool_), n_topics)[:, 1]
        starts, topics, centroids = _strongest(totals, is_dense, np.sqrt(squares) + 1e-9)
        return cls(is_dense, Rows(starts, topics.copy(), centroids.copy()))

    def zeros(self, n_topics: int, planes: int, width: int) -> Weights:
        """With a weight for each pair in each run of `n_topics` outputs."""
        lengths = np.diff(self.pairs.starts)
        topics = self.pairs.columns[np.repeat(~self.is_dense, lengths)]
        outputs = (topics[:, None] + n_topics * np.arange(planes, dtype=np.uint32)).ravel()
        pattern = Rows(planes * starts_of(np.where(self.is_dense, 0, lengths)), outputs, self.pairs.values)
        return Weights.zeros(self.is_dense, width, pattern)


def topic_totals(
    rows: Shards[Rows], sets: Shards[TopicSets], weights: Shards[Doubles], shape: tuple[int, int]
) -> tuple[Rows, Floats]:
    """Each feature's weighted sum in each topic (features x topics), and the count of its terms that have weight."""
    return rows.map(_shard_totals, sets, weights, *shape).merged(_added).values()[0]


def _shard_totals(rows: Rows, sets: TopicSets, weights: Doubles, n_features: int, n_topics: int) -> tuple[Rows, Floats]:
    owners = sets.documents
    entries = np.flatnonzero(weights[owners] > 0)
    topics = sets.topics[entries]
    documents = owners[entries[np.argsort(topics, kind="stable")]]
    return _totals(rows, starts_of(np.bincount(topics, minlength=n_topics)), documents, weights, n_features)


def _added(parts: list[tuple[Rows, Floats]]) -> tuple[Rows, Floats]:
    """SciPy would need three times the memory, and drop a pair whose sum comes to zero."""
    (left, left_counts), (right, right_counts) = parts
    room = len(left_counts) + len(right_counts)
    sums = Rows(np.zeros_like(left.starts), np.empty(room, np.uint32), np.empty(room, np.float32))
    counts = np.empty(room, np.float32)
    _add_totals(left, left_counts, right, right_counts, sums, counts)
    return sums.part(slice(0, sums.n_rows)), counts[: sums.starts[-1]]


@in_place
def _add_totals(left: Rows, left_counts: Floats, right: Rows, right_counts: Floats, sums: Rows, counts: Floats) -> None:
    """Fill in `sums` and `counts`, by merging each feature's two lists of topics, which are in rising order."""
    size = 0
    for feature in range(len(left.starts) - 1):
        at_left = left.starts[feature]
        at_right = right.starts[feature]
        while at_left < left.starts[feature + 1] or at_right < right.starts[feature + 1]:
            left_topic = left.columns[at_left] if at_left < left.starts[feature + 1] else _NO_TOPIC
            right_topic = right.columns[at_right] if at_right < right.starts[feature + 1] else _NO_TOPIC
            sums.columns[size] = min(left_topic, right_topic)
            sums.values[size] = counts[size] = 0
            if left_topic <= right_topic:
                sums.values[size] += left.values[at_left]
                counts[size] += left_counts[at_left]
                at_left += 1
            if right_topic <= left_topic:
                sums.values[size] += right.values[at_right]
                counts[size] += right_counts[at_right]
                at_right += 1
            size += 1
        sums.starts[feature + 1] = size


@kernel
def _totals(
    rows: Rows, topic_starts: Integers, documents: Integers, weights: Doubles, n_features: int
) -> tuple[Rows, Floats]:
    """`documents` lists each topic's own, one topic after another. A first pass only counts each feature's topics."""
    in_topic = np.zeros((n_features, 2), np.float32)
    met = np.empty(n_features + 1, np.uint32)
    starts = np.zeros(n_features + 2, np.int64)
    n_topics = len(topic_starts) - 1
    for topic in range(n_topics):
        n_met = _add_up(rows, documents[topic_starts[topic] : topic_starts[topic + 1]], weights, in_topic, met)
        for feature in met[:n_met]:
            starts[feature + 2] += 1
            in_topic[feature, 0] = in_topic[feature, 1] = 0
    for feature in range(n_features):
        starts[feature + 2] += starts[feature + 1]
    size = starts[-1]
    topics = np.empty(size, np.uint32)
    sums = np.empty(size, np.float32)
    counts = np.empty(size, np.float32)
    for topic in range(n_topics):
        n_met = _add_up(rows, documents[topic_starts[topic] : topic_starts[topic + 1]], weights, in_topic, met)
        for feature in met[:n_met]:
            pair = starts[feature + 1]
            topics[pair] = topic
            sums[pair] = in_topic[feature, 0]
            counts[pair] = in_topic[feature, 1]
            starts[feature + 1] = pair + 1
            in_topic[feature, 0] = in_topic[feature, 1] = 0
    return Rows(starts[:-1], topics, sums), counts


@in_place
def _add_up(rows: Rows, documents: Integers, weights: Doubles, totals: Floats, met: Indices) -> int:
    """Add to each feature's sum and count. Lists in `met` those whose count was zero, and returns how many."""
    size = np.uint64(0)
    for document in documents:
        weight = np.float32(weights[document])
        for entry in range(np.uint64(rows.starts[document]), np.uint64(rows.starts[document + 1])):
            met[size] = feature = rows.columns[entry]
            size += np.uint64(totals[feature, 1] == 0)
            totals[feature, 0] += weight * rows.values[entry]
            totals[feature, 1] += 1
    return int(np.int64(size))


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
        end = pairs.starts[feature + 1]
        least = np.float32(0)
        for pair in range(begin, end):
            pairs.values[pair] /= lengths[pairs.columns[pair]]
        while not is_dense[feature] and end - begin > _WIDEST and _count_from(pairs.values[begin:end], least) > _WIDEST:
            least = max(np.float32(1.25) * least, np.float32(0.005))
        for pair in range(begin, end):
            pairs.columns[size] = pairs.columns[pair]
            pairs.values[size] = pairs.values[pair]
            size += abs(pairs.values[pair]) >= least
        begin = end
        pairs.starts[feature + 1] = size
    return Rows(pairs.starts, pairs.columns[:size], pairs.values[:size])


@inlined
def _count_from(values: Floats, least: np.float32) -> int:
    count = 0
    for pair in range(len(values)):
        count += abs(values[pair]) >= least
    return count
