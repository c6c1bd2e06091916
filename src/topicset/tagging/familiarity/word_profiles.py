"""Which words each topic's documents have, to tell how typical of a topic a document's words are.

A word's *lift* in a topic is the share of the topic's documents that have it, over the share of all documents:

    lift = (count in the topic + s · rate) / (documents of the topic + s) / rate

So a word that the topic never had has the lift s / (documents + s), whether the model knows the word or not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Flags, Floats, Indices, Integers, Rows, column_totals, starts_of
from topicset.core.shards import Shards
from topicset.core.simd import either, prefetch
from topicset.core.topic_sets import TopicSets
from topicset.features.featurizer import Featurizer
from topicset.features.text.function_words import are_function_words
from topicset.files.model_file import Contents, require
from topicset.tagging.linear.sparsity import topic_totals
from topicset.tagging.linear.weights import index_type
from topicset.tagging.methods.mml.training import topic_uses

Bytes = NDArray[np.uint8]

_SMOOTHING = 0.5  # s, in documents
_COMMON_FEATURES = 5000  # among which the function words are
_COMMON_PAIRS = 1_000_000
_WORD, _CONTENT, _KNOWN = range(3)  # a word; one that is no function word; such a one that some topic had
_STEPS = 12  # in which one nat is stored


class WordProfiles(NamedTuple):
    """Feature f occurred with the topics `topics[starts[f]:starts[f + 1]]`, in rising order."""

    kinds: Bytes  # of each feature, as bits. Stems, pairs and coordinates have none
    starts: Integers
    topics: Indices
    gains: Bytes  # of each pair's log lift over its topic's floor, in `_STEPS`
    floors: Floats  # each topic's log lift for a word that it never had
    common_gains: Bytes  # those of the first features again, to be found sooner: topics x features, and a last 0

    @classmethod
    def of(cls, is_word: Flags, function_words: Integers, gains: Rows, floors: Floats) -> "WordProfiles":
        """`gains` is features x topics."""
        is_content = is_word & ~np.isin(np.arange(len(is_word)), function_words)
        is_known = is_content & (np.diff(gains.starts) > 0)
        kinds = (is_word << _WORD | is_content << _CONTENT | is_known << _KNOWN).astype(np.uint8)
        common = gains.part(slice(0, min(_COMMON_PAIRS // len(floors), len(is_word))))
        common_gains = np.zeros((len(floors), common.n_rows + 1), np.uint8)
        common_gains[common.columns, common.entry_rows] = common.values
        return cls(kinds, gains.starts, gains.columns, gains.values.astype(np.uint8), floors, common_gains)

    @classmethod
    def fit(
        cls, words: Shards[Rows], sets: Shards[TopicSets], chosen: Shards[Flags], featurizer: Featurizer, n_topics: int
    ) -> "WordProfiles":
        """Count the chosen documents' words. `words` has no other features."""
        n_features = featurizer.n_features
        totals, counts = topic_totals(words, sets, chosen.map(np.asarray, np.float64), (n_features, n_topics))
        rates = (words.total(column_totals, chosen, n_features)[:, 0] + 0.5) / chosen.total(np.sum)
        expected = np.repeat((_SMOOTHING * rates).astype(np.float32), np.diff(totals.starts))
        gains = totals._replace(values=np.rint(_STEPS * np.log1p(counts / expected)).clip(1, 255))
        floors = np.log(_SMOOTHING / (sets.total(topic_uses, chosen, n_topics) + _SMOOTHING))
        vocabulary = featurizer.vocabulary
        commonest = np.empty(0, np.uint64) if vocabulary is None else vocabulary.hashes[:_COMMON_FEATURES]
        function_words = np.flatnonzero(are_function_words(commonest, np.array([0, len(commonest)])))
        return cls.of(featurizer.is_word, function_words, gains, floors.astype(np.float32))

    def store(self, contents: Contents) -> None:
        kind = index_type(len(self.floors))
        contents.arrays["profiles.function_words"] = np.flatnonzero(self.kinds == 1 << _WORD)
        contents.arrays["profiles.lengths"] = np.diff(self.starts).astype(kind)
        contents.arrays["profiles.topics"] = self.topics.astype(kind)
        contents.arrays["profiles.gains"] = self.gains
        contents.arrays["profiles.floors"] = self.floors

    @classmethod
    def restore(cls, contents: Contents, is_word: Flags, n_topics: int) -> "WordProfiles":
        starts = starts_of(contents.array("profiles.lengths", index_type(n_topics), len(is_word)))
        topics = contents.array("profiles.topics", index_type(n_topics), int(starts[-1])).astype(np.uint32)
        require((topics < n_topics).all(), "profiles.topics is out of range")
        gains = Rows(starts, topics, contents.array("profiles.gains", np.uint8, len(topics)).astype(np.float32))
        function_words = contents.array("profiles.function_words", np.int64, None)
        return cls.of(is_word, function_words, gains, contents.array("profiles.floors", np.float32, n_topics))


@kernel
def only_words(rows: Rows, is_word: Flags) -> Rows:
    """The rows without their other features."""
    starts = np.zeros(len(rows.starts), np.int64)
    columns = np.empty(len(rows.columns) + 1, np.uint32)
    size = np.uint64(0)
    for row in range(len(starts) - 1):
        for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
            columns[size] = rows.columns[entry]
            size += np.uint64(is_word[rows.columns[entry]])
        starts[row + 1] = size
    return Rows(starts, columns[:size], np.ones(size, np.float32))


@inlined
def typicality(
    profiles: WordProfiles, rows: Rows, row: int, n_unknown: int, topic: int, words: Indices
) -> tuple[float, float]:
    """The mean log lift of a document's different words in a topic, and the share of its content words that are known.

    `words` is scratch space.
    """
    n_found = 0
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        words[np.uint64(n_found)] = rows.columns[entry]
        n_found += profiles.kinds[rows.columns[entry]] > 0

    n_common = np.uint32(profiles.common_gains.shape[1] - 1)
    gain = n_known = n_rare = 0
    n_content = np.int64(n_unknown)
    for position in range(n_found):
        word = words[position]
        gain += profiles.common_gains[topic, either(word < n_common, word, n_common)]
        n_content += np.int64(profiles.kinds[word]) >> _CONTENT & 1
        n_known += int(np.int64(profiles.kinds[word])) >> _KNOWN & 1
        words[np.uint64(n_rare)] = word
        n_rare += word >= n_common
    for position in range(n_rare):
        prefetch(profiles.topics, profiles.starts[words[position]])
        prefetch(profiles.gains, profiles.starts[words[position]])
    for position in range(n_rare):
        gain += _gain(profiles, words[position], topic)
    n_words = n_found + n_unknown
    return profiles.floors[topic] + gain / _STEPS / (n_words or 1), n_known / n_content if n_content else 1.0


@inlined
def _gain(profiles: WordProfiles, word: np.uint32, topic: int) -> int:
    pair = np.uint64(profiles.starts[word])
    length = np.uint64(profiles.starts[word + np.uint32(1)]) - pair
    span = len(profiles.floors)
    while span and length:  # a binary search without branches, and as long for every word, so that several overlap
        span >>= 1
        half = length >> np.uint64(1)
        pair = either(profiles.topics[pair + half] <= topic, pair + half, pair)
        length -= half
    return profiles.gains[pair] * (profiles.topics[pair] == topic) if length else 0
