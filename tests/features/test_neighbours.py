import numpy as np
import pytest
from scipy.sparse import random_array

from topicset.core.run import Run
from topicset.features.neighbours import most_similar, nearest_neighbours


@pytest.mark.parametrize("width", [0, 5])
def test_neighbours_are_those_of_brute_force(width):
    random = np.random.default_rng(0)
    words = random_array((300, 80), density=0.05, format="csr", dtype=np.float32, rng=random)
    vectors = random.normal(size=(300, width)).astype(np.float32)
    similarities = (words @ words.T).toarray() + vectors @ vectors.T
    np.fill_diagonal(similarities, 0)
    expected = np.where(similarities >= np.sort(similarities)[:, [-4]], similarities.clip(0), 0)

    found = nearest_neighbours(words, vectors if width else None, 4, 300, Run.of(0, 2))
    np.testing.assert_allclose(found.toarray(), expected, atol=1e-5)


def test_in_blocks_every_document_still_has_true_neighbours():
    vectors = np.repeat(np.eye(3, dtype=np.float32), 100, axis=0)
    words = random_array((300, 1), density=0, format="csr", dtype=np.float32)
    documents, neighbours = nearest_neighbours(words, vectors, 4, 70, Run.of(0, 1)).nonzero()
    assert np.bincount(documents).tolist() == [4] * 300
    assert (documents // 100 == neighbours // 100).all()
    assert (documents != neighbours).all()


@pytest.mark.parametrize("n_neighbours", [0, 1, 29])
def test_the_most_similar_come_in_order_even_below_zero(n_neighbours):
    similarities = np.random.default_rng(0).standard_normal((30, 30), np.float32)
    others = np.where(np.eye(30, dtype=bool), -np.inf, similarities)
    assert np.array_equal(most_similar(similarities, n_neighbours), np.argsort(-others)[:, :n_neighbours])
