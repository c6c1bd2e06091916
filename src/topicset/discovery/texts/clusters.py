"""Similarities, neighbours and clusters of documents, as plain functions on arrays."""

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.sparse.linalg import eigsh

from topicset.core.rows import Doubles, Floats, Integers, unit_rows

_K_MEANS_ROUNDS = 8


def centre_similarities(similarities: Floats) -> None:
    """Take out, in place, each document's mean similarity to the others, so that no typical one is near to all."""
    np.fill_diagonal(similarities, 0)
    means = similarities.mean(axis=1)
    similarities -= means
    similarities -= (means - means.mean())[:, None]
    np.fill_diagonal(similarities, 0)


def neighbour_graph(nearest: Integers, weights: Doubles | float = 1) -> csr_array:
    """Link each document to its `nearest`, with a weight for each rank. It is symmetric: mutual links add up."""
    n_rows, n_neighbours = nearest.shape
    values = np.full(nearest.shape, weights, np.float32)
    links = csr_array((values.ravel(), nearest.ravel(), n_neighbours * np.arange(n_rows + 1)), (n_rows, n_rows))
    return links + links.T


def principal_coordinates(similarities: Floats, n_axes: int, random: np.random.Generator) -> Floats:
    """Each document's direction along the leading axes of centred similarities, as in latent semantic analysis."""
    start = random.standard_normal(len(similarities), np.float32)
    variances, axes = eigsh(similarities, n_axes, which="LA", tol=1e-2, v0=start)
    return unit_rows(axes * np.sqrt(variances.clip(0)))


def k_means(features: csr_array | Floats, n_clusters: int, random: np.random.Generator) -> Integers:
    """Spherical k-means on unit rows: each row's cluster, numbered from 0 without gaps."""
    sums = features[random.choice(features.shape[0], n_clusters, replace=False)]
    for _ in range(_K_MEANS_ROUNDS):
        nearest = (features @ centroids(sums)).argmax(axis=1)
        labels = np.unique(nearest, return_inverse=True)[1]
        sums = sums_by_label(features, labels)
    return labels


def sums_by_label(features: csr_array | Floats, labels: Integers) -> csr_array | Floats:
    """The sum of the rows that have each label: labels x columns."""
    indicator = csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
    return indicator @ features


def centroids(sums: csr_array | Floats) -> Floats:
    """The directions of clusters, from their sums: columns x clusters."""
    columns: Floats = csr_array(sums).T.toarray(order="C") if issparse(sums) else sums.T.copy()
    columns /= np.maximum(np.linalg.norm(columns, axis=0), 1e-9)
    return columns
