"""The texts that take part in guessing, and what is known of them before any tag is looked at."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Flags, Floats, Integers, Rows, unit_rows
from topicset.core.run import Run
from topicset.core.topic_sets import TopicSets
from topicset.features.featurizer import Featurizer
from topicset.features.neighbours import nearest_neighbours
from topicset.features.text.tokenizer import WORDLESS
from topicset.features.weighting import inverse_document_frequencies
from topicset.tagging.blend.views import Dimensions
from topicset.tagging.guessing import settings


class GuessingPool(NamedTuple):
    """The tagged texts, then the untagged ones, and then the topics' names and descriptions."""

    rows: Rows
    sets: TopicSets  # an untagged text's is empty
    is_tagged: Flags
    is_name: Flags
    dimensions: Dimensions
    name_shares: Rows  # as the blend takes them
    graph: csr_array  # each row holds weights for a text's neighbours, which add up to 1
    coverage: Floats  # texts x topics: the share of the topic's name that the text has, by IDF
    vectors: Floats | None  # a teacher's, centred and of unit length
    name_cosines: Floats | None  # texts x topics: the teacher's cosine to each topic's name and description
    has_telling_name: Flags  # the topics whose name or description a teacher reads, or has a word that the texts have

    @classmethod
    def of(
        cls,
        rows: Rows,
        sets: TopicSets,
        counts: tuple[int, int],
        featurizer: Featurizer,
        name_shares: Rows,
        n_topics: int,
        embeddings: Floats | None,
        run: Run,
    ) -> "GuessingPool":
        """`counts` has the numbers of tagged and of untagged texts."""
        is_tagged = np.arange(rows.n_rows) < counts[0]
        is_name = np.arange(rows.n_rows) >= sum(counts)
        words = rows.to_scipy(featurizer.n_features)[:, : featurizer.n_words]
        frequencies = np.bincount(words.indices, minlength=featurizer.n_words)
        idf = inverse_document_frequencies(frequencies.astype(np.float64), rows.n_rows).astype(np.float32)
        vectors = None if embeddings is None else unit_rows(embeddings - embeddings[~is_name].mean(axis=0))
        graph = _graph(words * (np.sqrt(idf) * (frequencies > 1)), vectors, run)

        assert featurizer.vocabulary is not None
        is_word_or_stem = featurizer.vocabulary.hashes & WORDLESS == 0
        coverage = _coverage(words, name_shares, idf * is_word_or_stem * (frequencies > 1), n_topics)
        dimensions = Dimensions(featurizer.n_words, featurizer.n_features, n_topics)

        names = np.flatnonzero(is_name)
        is_shared = featurizer.is_word[: featurizer.n_words] & (words[: sum(counts)].sum(axis=0) > 0)
        is_telling = np.logical_or(vectors is not None, words[names] @ is_shared > 0)
        has_telling_name = np.isin(np.arange(n_topics), sets.take(names).topics[is_telling])
        cosines = None if vectors is None else _cosines_to_names(vectors, names, sets.take(names).to_matrix(n_topics))
        return cls(
            rows, sets, is_tagged, is_name, dimensions, name_shares, graph, coverage, vectors, cosines, has_telling_name
        )

    def seeded_topics(self, is_given: Flags) -> Flags:
        """The topics that there is any sign of, if the tags of these texts are given."""
        tags = self.sets.take(np.flatnonzero(is_given & self.is_tagged)).topics
        return self.has_telling_name | (np.bincount(tags, minlength=self.dimensions.topics) > 0)

    @property
    def is_untagged(self) -> Flags:
        return ~self.is_tagged & ~self.is_name


def _graph(words: csr_array, vectors: Floats | None, run: Run) -> csr_array:
    """Two texts are linked if either is among the other's nearest."""
    lengths = np.sqrt((words * words).sum(axis=1) + 1e-12)
    share = 1.0 if vectors is None else settings.WORD_SIMILARITY
    words = csr_array(words * (np.sqrt(share) / lengths[:, None]), dtype=np.float32)
    links = nearest_neighbours(words, vectors, settings.NEIGHBOURS, settings.BLOCK, run)
    links = links + links.T
    return csr_array(links / np.maximum(links.sum(axis=1), 1e-9)[:, None], dtype=np.float32)


def _cosines_to_names(vectors: Floats, names: Integers, is_about: Flags) -> Floats:
    """`names` are the rows that hold names and descriptions, and `is_about` is those x topics."""
    cosines: Floats = vectors @ unit_rows(is_about.T.astype(np.float32) @ vectors[names]).T
    return cosines


def _coverage(words: csr_array, name_shares: Rows, idf: Floats, n_topics: int) -> Floats:
    in_name = name_shares.to_scipy(2 * n_topics)[: len(idf)]
    in_name = (in_name[:, :n_topics] + in_name[:, n_topics:]) > 0
    weights = csr_array(in_name * idf[:, None])
    coverage: Floats = ((words > 0) @ weights).toarray() / (weights.sum(axis=0) + 1e-9)
    return coverage
