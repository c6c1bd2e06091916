"""The similarities of documents and each one's nearest neighbours, by its words and any embedding."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.compiling import in_place
from topicset.core.rows import Floats, Integers, Rows, rows_from_matrix
from topicset.core.run import Run
from topicset.core.threads import thread_map

_DENSE_SHARE = 0.05  # columns that are fuller than this multiply faster as a dense matrix
_ROWS_AT_ONCE = 256


def nearest_neighbours(words: csr_array, vectors: Floats | None, n_neighbours: int, block: int, run: Run) -> csr_array:
    """Documents x documents, holding the positive similarities of each one's nearest others.

    A similarity is the product of two rows of `words`, plus that of their `vectors`. Documents are dealt at random into
    blocks of at most `block`, and find their neighbours there.
    """
    n_rows = words.shape[0]
    nearest = np.zeros((n_rows, n_neighbours), np.int64)
    similarities = np.zeros((n_rows, n_neighbours), np.float32)
    blocks = np.array_split(run.random.permutation(n_rows), -(-n_rows // block))
    for members in map(np.sort, blocks):
        found, similarities[members] = _in_block(
            words[members], None if vectors is None else vectors[members], n_neighbours, run.n_jobs
        )
        nearest[members] = members[found]
    links = csr_array((similarities.ravel(), nearest.ravel(), n_neighbours * np.arange(n_rows + 1)), (n_rows, n_rows))
    links.eliminate_zeros()
    return links


def all_similarities(words: csr_array, vectors: Floats | None = None) -> Floats:
    """The similarities of all pairs of documents, as a dense matrix."""
    return _Columns.of(words, vectors).similarities(0, words.shape[0])


def most_similar(similarities: Floats, n_neighbours: int) -> Integers:
    """From the similarities of all pairs, each document's nearest others, the nearest first."""
    nearest = np.zeros((len(similarities), n_neighbours), np.int64)
    _keep_nearest(0, similarities, nearest, np.full(nearest.shape, -np.inf, np.float32))
    return nearest


class _Columns(NamedTuple):
    """Documents' vectors, split into the columns that multiply faster as a dense matrix, and the rare words."""

    dense: Floats
    by_document: Rows
    by_word: Rows

    @classmethod
    def of(cls, words: csr_array, vectors: Floats | None) -> "_Columns":
        n_rows, n_words = words.shape
        is_common = np.bincount(words.indices, minlength=n_words) > _DENSE_SHARE * n_rows
        dense = words[:, np.flatnonzero(is_common)].toarray()
        if vectors is not None:
            dense = np.hstack([dense, vectors])
        rare = words[:, np.flatnonzero(~is_common)]
        return cls(dense.astype(np.float32, copy=False), rows_from_matrix(rare), rows_from_matrix(rare.T))

    def similarities(self, first: int, count: int) -> Floats:
        """Of `count` documents from `first` on, to all documents."""
        products: Floats = self.dense[first : first + count] @ self.dense.T
        _add_rare_words(first, products, self.by_document, self.by_word)
        return products


def _in_block(words: csr_array, vectors: Floats | None, n_neighbours: int, n_jobs: int) -> tuple[Integers, Floats]:
    n_rows = words.shape[0]
    columns = _Columns.of(words, vectors)
    nearest = np.zeros((n_rows, n_neighbours), np.int64)
    similarities = np.zeros((n_rows, n_neighbours), np.float32)

    def search(first: int) -> None:
        _keep_nearest(first, columns.similarities(first, _ROWS_AT_ONCE), nearest, similarities)

    list(thread_map(search, range(0, n_rows, _ROWS_AT_ONCE), n_jobs))
    return nearest, similarities


@in_place
def _add_rare_words(first: int, products: Floats, by_document: Rows, by_word: Rows) -> None:
    """`products` has a row for each document from `first` on."""
    for offset in range(len(products)):
        for entry in range(by_document.starts[first + offset], by_document.starts[first + offset + 1]):
            word = by_document.columns[entry]
            for other in range(np.uint64(by_word.starts[word]), np.uint64(by_word.starts[word + 1])):
                products[offset, by_word.columns[other]] += by_document.values[entry] * by_word.values[other]


@in_place
def _keep_nearest(first: int, products: Floats, nearest: Integers, similarities: Floats) -> None:
    """Keep each row's highest products, in order. `similarities` starts at the value that a neighbour must exceed."""
    last = nearest.shape[1] - 1
    for offset in range(len(products) if last >= 0 else 0):
        document = first + offset
        least = similarities[document, last]
        for other in range(products.shape[1]):
            if products[offset, other] > least and other != document:
                place = last
                while place and products[offset, other] > similarities[document, place - 1]:
                    nearest[document, place] = nearest[document, place - 1]
                    similarities[document, place] = similarities[document, place - 1]
                    place -= 1
                nearest[document, place] = other
                similarities[document, place] = products[offset, other]
                least = similarities[document, last]
