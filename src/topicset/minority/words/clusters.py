"""Clusters of documents, to stand in for topics that nobody has given."""

import numpy as np
from scipy.sparse import csr_array

from topicset.rows import Doubles, Integers

_ITERATIONS = 8


def cluster(features: csr_array, count: int, random: np.random.Generator) -> Integers:
    """Spherical k-means on unit rows. Clusters are numbered from 0 without gaps."""
    centres = features[random.choice(features.shape[0], count, replace=False)].T.toarray(order="C")
    for _ in range(_ITERATIONS):
        labels = np.unique((features @ centres).argmax(axis=1), return_inverse=True)[1]
        centres = _sums(features, labels)
        centres /= np.maximum(np.linalg.norm(centres, axis=0), 1e-9)
    return labels


def _sums(features: csr_array, labels: Integers) -> Doubles:
    """Words x clusters."""
    indicator = csr_array((np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)))
    return np.asarray((indicator.T @ features).T.toarray(order="C"))
