"""The training documents as the scorers see them.

A *view* is a weighting of the rows: a scale for each feature, then unit length. `BY_IDF` is TF-IDF. `BY_RELEVANCE` also
favours the features that say most about the topics.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Floats, Rows, column_totals
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.features.weighting import inverse_document_frequencies
from topicset.tagging.linear.sparsity import Sparsity, topic_totals
from topicset.tagging.methods.mml.training import Examples, View, topic_uses

BY_RELEVANCE, BY_IDF = range(2)
N_VIEWS = 2

_EMBEDDING_LENGTH = 0.7, 2.0  # against the words', in each view
_LEAST_IDF = 0.5  # so that a word that every document has still counts
_LEAST_DIVERGENCE = 0.05


class Dimensions(NamedTuple):
    """The size of a training problem."""

    words: int
    features: int  # the words, then the coordinates of an embedding or of a table's numbers
    topics: int


class TrainingSet(NamedTuple):
    """What a scorer is fitted on."""

    examples: Examples
    dimensions: Dimensions
    n_documents: int  # with those of the fold that is held out
    views: tuple[View, ...]
    sparsity: Sparsity  # the (feature, topic) pairs that get a weight, with the topics' centroids

    @classmethod
    def of(
        cls, rows: Shards[Rows], sets: Shards[TopicSets], weights: Shards[Doubles], dimensions: Dimensions
    ) -> "TrainingSet":
        """Work out the views from the documents that have weight."""
        n_words, n_features, n_topics = dimensions
        chosen = weights.map(np.greater, 0)
        n_chosen = chosen.total(np.sum)
        frequencies, squares = rows.total(column_totals, chosen, n_features).T.copy()
        occurs = frequencies > 0

        idf = inverse_document_frequencies(frequencies, n_chosen).clip(_LEAST_IDF) * occurs
        by_idf = View.of(rows, _balanced(idf, squares, n_words, _EMBEDDING_LENGTH[BY_IDF]))

        factors = by_idf.inverse_lengths.map(np.multiply, weights)
        totals, counts = topic_totals(rows, sets, factors, (n_features, n_topics))
        priors = sets.total(topic_uses, chosen, n_topics) / n_chosen
        divergences = _divergences(totals, counts, frequencies, priors)
        relevance = np.sqrt((idf + 1) * (divergences + _LEAST_DIVERGENCE)) * occurs
        by_relevance = View.of(rows, _balanced(relevance, squares, n_words, _EMBEDDING_LENGTH[BY_RELEVANCE]))

        totals.values[:] *= np.repeat(by_idf.scales, np.diff(totals.starts))
        sparsity = Sparsity.of(totals, n_topics, always_dense=n_features - n_words)
        examples = Examples(rows, sets, weights, frequencies)
        return cls(examples, dimensions, weights.total(len), (by_relevance, by_idf), sparsity)

    @property
    def has_coordinates(self) -> bool:
        return self.dimensions.words < self.dimensions.features


def _balanced(scales: Doubles, squares: Doubles, n_words: int, ratio: float) -> Floats:
    """Give the embedding's coordinates one scale, at which it is typically `ratio` times as long as the words."""
    words = (squares[:n_words] * scales[:n_words] ** 2).sum()
    embedding = max(squares[n_words:].sum(), 1e-6)
    scales[n_words:] = ratio * np.sqrt(words / embedding)
    return scales.astype(np.float32)


@kernel
def _divergences(totals: Rows, counts: Floats, frequencies: Doubles, priors: Doubles) -> Doubles:
    """How far each feature moves the topics' probabilities: Σ P(topic | feature) log(P(topic | feature) / P(topic))."""
    divergences = np.zeros(len(frequencies))
    for feature in range(len(frequencies)):
        for pair in range(totals.starts[feature], totals.starts[feature + 1]):
            prior = priors[totals.columns[pair]]
            posterior = (counts[pair] + 2 * prior) / (frequencies[feature] + 2)
            divergences[feature] += posterior * np.log(np.float32(posterior / prior))
        divergences[feature] = max(divergences[feature], 0.0)
    return divergences
