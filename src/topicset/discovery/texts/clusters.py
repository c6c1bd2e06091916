"""Similarities, neighbours and clusters of documents, as plain functions on arrays."""

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.sparse.linalg import eigsh

from topicset.core.rows import Floats, Integers, unit_rows
from topicset.discovery.texts.words import frequencies

_K_MEANS_ROUNDS = 8
_DENSE_SHARE = 0.03  # columns that are fuller than this multiply faster as a dense matrix
_ROWS_AT_ONCE = 256


def cosines(features: csr_array) -> Floats:
    """The products of all pairs of sparse rows, as a dense matrix."""
    n_rows = features.shape[0]
    uses = frequencies(features)
    is_common = uses > _DENSE_SHARE * n_rows
    common = features[:, np.flatnonzero(is_common)].toarray()
    rare = features[:, np.flatnonzero(~is_common)]
    rare_columns = csr_array(rare.T)
    products: Floats = common @ common.T
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        block = slice(first, first + _ROWS_AT_ONCE)
        products[block] += (rare[block] @ rare_columns).toarray()
    return products


def centre_similarities(similarities: Floats) -> None:
    """Take out, in place, each document's mean similarity to the others, so that no typical one is near to all."""
    np.fill_diagonal(similarities, 0)
    means = similarities.mean(axis=1)
    similarities -= means
    similarities -= (means - means.mean())[:, None]
    np.fill_diagonal(similarities, 0)


def nearest_neighbours(similarities: Floats, n_neighbours: int) -> Integers:
    """Each document's most similar others, in no order: documents x neighbours."""
    n_rows = len(similarities)
    nearest = np.empty((n_rows, n_neighbours), np.int64)
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        distances = -similarities[first : first + _ROWS_AT_ONCE]
        np.fill_diagonal(distances[:, first:], np.inf)
        nearest[first : first + _ROWS_AT_ONCE] = distances.argpartition(n_neighbours, axis=1)[:, :n_neighbours]
    return nearest


def neighbour_graph(similarities: Floats, n_neighbours: int) -> csr_array:
    """Link each document to its most similar others. The graph is symmetric: a mutual link has the weight 2."""
    n_rows = len(similarities)
    nearest = nearest_neighbours(similarities, n_neighbours)
    starts = n_neighbours * np.arange(n_rows + 1)
    links = csr_array((np.ones(nearest.size, np.float32), nearest.ravel(), starts), (n_rows, n_rows))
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
