"""Each document's nearest neighbours, by its words and any embedding."""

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


def _in_block(words: csr_array, vectors: Floats | None, n_neighbours: int, n_jobs: int) -> tuple[Integers, Floats]:
    n_rows, n_words = words.shape
    is_common = np.bincount(words.indices, minlength=n_words) > _DENSE_SHARE * n_rows
    dense = words[:, np.flatnonzero(is_common)].toarray()
    if vectors is not None:
        dense = np.hstack([dense, vectors])
    rare = words[:, np.flatnonzero(~is_common)]
    by_document = rows_from_matrix(rare)
    by_word = rows_from_matrix(rare.T)
    nearest = np.zeros((n_rows, n_neighbours), np.int64)
    similarities = np.zeros((n_rows, n_neighbours), np.float32)

    def search(first: int) -> None:
        products = dense[first : first + _ROWS_AT_ONCE] @ dense.T
        _keep_nearest(first, products, by_document, by_word, nearest, similarities)

    list(thread_map(search, range(0, n_rows, _ROWS_AT_ONCE), n_jobs))
    return nearest, similarities


@in_place
def _keep_nearest(
    first: int, products: Floats, by_document: Rows, by_word: Rows, nearest: Integers, similarities: Floats
) -> None:
    """Add the rare words' products to those of the documents from `first` on, and keep the highest, in order."""
    last = nearest.shape[1] - 1
    for offset in range(len(products)):
        document = first + offset
        for entry in range(by_document.starts[document], by_document.starts[document + 1]):
            word = by_document.columns[entry]
            for other in range(np.uint64(by_word.starts[word]), np.uint64(by_word.starts[word + 1])):
                products[offset, by_word.columns[other]] += by_document.values[entry] * by_word.values[other]
        products[offset, document] = 0

        least = np.float32(0)
        for other in range(products.shape[1]):
            if products[offset, other] > least:
                place = last
                while place and products[offset, other] > similarities[document, place - 1]:
                    nearest[document, place] = nearest[document, place - 1]
                    similarities[document, place] = similarities[document, place - 1]
                    place -= 1
                nearest[document, place] = other
                similarities[document, place] = products[offset, other]
                least = similarities[document, last]
