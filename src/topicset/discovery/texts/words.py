"""Documents as sets of words. A matrix named `present` is documents x words, with a 1 for each word that is there."""

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Doubles, Integers, rows_from_matrix
from topicset.features.weighting import Weighting


def presence(counts: csr_array) -> csr_array:
    """Count each word once in a document, since its repeats are no independent evidence."""
    return csr_array((np.ones(counts.nnz, np.float32), counts.indices, counts.indptr), counts.shape)


def frequencies(matrix: csr_array) -> Integers:
    """The number of documents that have each word."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def lengths(present: csr_array) -> Integers:
    """The number of different words in each document."""
    return np.diff(present.indptr).astype(np.int64)


def word_shares(present: csr_array) -> Doubles:
    """The word distribution of all documents together, slightly smoothed."""
    totals = frequencies(present) + 0.5
    return np.asarray(totals / totals.sum())


def shared_words(present: csr_array) -> csr_array:
    """Keep the words that at least two documents have. Any other links its document to nothing."""
    return present[:, np.flatnonzero(frequencies(present) > 1)]


def tfidf(present: csr_array) -> csr_array:
    """TF-IDF rows of unit length. One more document is counted, so that a word that all have keeps some weight."""
    weighting = Weighting.fit("tfidf", frequencies(present).astype(np.float64), present.shape[0] + 1)
    return weighting.apply(rows_from_matrix(present)).to_scipy(present.shape[1])
