"""Texts as the vectors that topics are found in: TF-IDF of their words, and their embeddings if there are any."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Floats, Integers, rows_from_matrix, unit_rows
from topicset.discovery.texts import clusters
from topicset.discovery.texts.words import frequencies
from topicset.features.neighbours import all_similarities
from topicset.features.text.tokenizer import DERIVED
from topicset.features.text.vocabulary import Vocabulary
from topicset.features.weighting import Weighting

STEM_WEIGHT = 0.5  # a word has up to three stems, which would otherwise outweigh it
WORD_WEIGHT = 0.2  # of the words' cosine, beside the embeddings'


class TextVectors(NamedTuple):
    """The two parts of some texts' vectors. The similarity of two texts is the sum of both parts' products."""

    words: csr_array
    embeddings: Floats  # no columns without an encoder

    def take(self, rows: Integers | slice) -> "TextVectors":
        """These rows, in this order."""
        return TextVectors(self.words[rows], self.embeddings[rows])

    def with_embeddings(self, embeddings: Floats) -> "TextVectors":
        """Add the texts' embeddings, centred and of unit length, and give the words their lesser weight."""
        return TextVectors(self.words * WORD_WEIGHT**0.5, unit_rows(embeddings - embeddings.mean(axis=0)))

    def similarities(self) -> Floats:
        """The similarity of each pair of texts."""
        return all_similarities(self.words, self.embeddings)


class Centroids(NamedTuple):
    """Each topic's direction from the mean text, as the weights and the bias of a linear classifier."""

    words: csr_array  # words x topics
    embeddings: Floats  # dimensions x topics
    shares: Floats  # of the texts, by which the topics' means give the mean text
    offsets: Floats
    lengths: Floats

    @classmethod
    def fit(cls, vectors: TextVectors, labels: Integers) -> "Centroids":
        """The mean text is never subtracted from the words' centroids, so that they stay sparse."""
        sizes = np.bincount(labels).astype(np.float32)
        words = csr_array(clusters.sums_by_label(vectors.words, labels).T / sizes)
        embeddings = clusters.sums_by_label(vectors.embeddings, labels).T / sizes
        shares = sizes / sizes.sum()
        products = (words.T @ words).toarray() + embeddings.T @ embeddings
        with_mean = products @ shares
        offsets = with_mean - with_mean @ shares
        lengths = np.sqrt((products.diagonal() - with_mean - offsets).clip(1e-9))
        return cls(words, embeddings, shares, offsets, lengths)

    def scores(self, vectors: TextVectors) -> Floats:
        """How far each text lies from the mean text in each topic's direction: texts x topics."""
        products = (vectors.words @ self.words).toarray() + vectors.embeddings @ self.embeddings
        return np.asarray((products - (products @ self.shares)[:, None] - self.offsets) / self.lengths)


def word_vectors(counts: csr_array, vocabulary: Vocabulary, sample: Integers) -> TextVectors:
    """Rows of unit length, with the weights of the `sample`. A word that under two of those texts have is left out."""
    uses = frequencies(counts[sample])
    shared = np.flatnonzero(uses > 1)
    weighting = Weighting.fit("log-tfidf", uses[shared].astype(np.float64), len(sample) + 1)
    weighting.scales[vocabulary.hashes[shared] >= DERIVED] *= STEM_WEIGHT
    rows = weighting.apply(rows_from_matrix(counts[:, shared]))
    return TextVectors(rows.to_scipy(len(shared)), np.empty((rows.n_rows, 0), np.float32))
