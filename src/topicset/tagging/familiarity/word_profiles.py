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
from topicset.core.topic_sets import TopicSets
from topicset.features.featurizer import Featurizer
from topicset.features.text.function_words import are_function_words
from topicset.files.model_file import Contents, require
from topicset.tagging.linear.sparsity import topic_totals
from topicset.tagging.linear.weights import index_type
from topicset.tagging.methods.mml.training import topic_uses

_SMOOTHING = 0.5  # s, in documents
_COMMON_FEATURES = 5000  # among which the function words are
_STEPS = 12  # in which one nat is stored


class WordProfiles(NamedTuple):
    """Feature f occurred with the topics `topics[starts[f]:starts[f + 1]]`, in rising order."""

    is_word: Flags  # of each feature; stems, pairs and an embedding's coordinates are not
    is_content: Flags  # a word, and not a function word
    starts: Integers
    topics: Indices
    gains: NDArray[np.uint8]  # of each pair's log lift over its topic's floor, in `_STEPS`
    floors: Floats  # each topic's log lift for a word that it never had

    @classmethod
    def fit(
        cls, words: Shards[Rows], sets: Shards[TopicSets], chosen: Shards[Flags], featurizer: Featurizer, n_topics: int
    ) -> "WordProfiles":
        """Count the chosen documents' words. `words` has no other features."""
        is_word = featurizer.is_word
        is_content = is_word.copy()
        if featurizer.vocabulary is not None:
            commonest = featurizer.vocabulary.hashes[:_COMMON_FEATURES]
            is_content[: len(commonest)] &= ~are_function_words(commonest, np.array([0, len(commonest)]))
        totals, counts = topic_totals(words, sets, chosen.map(np.asarray, np.float64), (len(is_word), n_topics))
        rates = (words.total(column_totals, chosen, len(is_word))[:, 0] + 0.5) / chosen.total(np.sum)
        expected = np.repeat((_SMOOTHING * rates).astype(np.float32), np.diff(totals.starts))
        gains = np.rint(_STEPS * np.log1p(counts / expected)).clip(1, 255).astype(np.uint8)
        floors = np.log(_SMOOTHING / (sets.total(topic_uses, chosen, n_topics) + _SMOOTHING))
        return cls(is_word, is_content, totals.starts, totals.columns, gains, floors.astype(np.float32))

    def store(self, contents: Contents) -> None:
        kind = index_type(len(self.floors))
        contents.arrays["profiles.function_words"] = np.flatnonzero(self.is_word & ~self.is_content)
        contents.arrays["profiles.lengths"] = np.diff(self.starts).astype(kind)
        contents.arrays["profiles.topics"] = self.topics.astype(kind)
        contents.arrays["profiles.gains"] = self.gains
        contents.arrays["profiles.floors"] = self.floors

    @classmethod
    def restore(cls, contents: Contents, is_word: Flags, n_topics: int) -> "WordProfiles":
        starts = starts_of(contents.array("profiles.lengths", index_type(n_topics), len(is_word)))
        topics = contents.array("profiles.topics", index_type(n_topics), int(starts[-1])).astype(np.uint32)
        require((topics < n_topics).all(), "profiles.topics is out of range")
        gains = contents.array("profiles.gains", np.uint8, len(topics))
        floors = contents.array("profiles.floors", np.float32, n_topics)
        is_content = is_word & ~np.isin(
            np.arange(len(is_word)), contents.array("profiles.function_words", np.int64, None)
        )
        return cls(is_word, is_content, starts, topics, gains, floors)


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
    n_listed = np.uint64(0)
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        words[n_listed] = rows.columns[entry]
        n_listed += np.uint64(profiles.is_word[rows.columns[entry]])

    gain = n_known = 0
    n_content = np.int64(n_unknown)
    for position in range(n_listed):
        word = words[position]
        pair = np.uint64(profiles.starts[word])
        length = np.uint64(profiles.starts[word + np.uint32(1)]) - pair
        n_content += profiles.is_content[word]
        if not length:
            continue
        while length > 1:  # a binary search whose comparisons need no branch
            half = length >> np.uint64(1)
            pair += half * np.uint64(profiles.topics[pair + half] <= topic)
            length -= half
        gain += profiles.gains[pair] * (profiles.topics[pair] == topic)
        n_known += profiles.is_content[word]
    n_words = max(int(np.int64(n_listed)) + n_unknown, 1)
    return profiles.floors[topic] + gain / _STEPS / n_words, n_known / n_content if n_content else 1.0
