"""Divide documents into topics, and choose how many.

1. Each document's coordinates are averaged with its neighbours', which draws each topic together.
2. Ward's merges, with k-means between them, give a partition for every count from some hundreds down to two.
3. A partition scores well if its clusters are tight and if it keeps neighbours together. The first favours many
   clusters and the second few. Many counts score almost alike, so the middle of the good ones is taken, not the best.
4. Small topics hardly move those scores, so any that was joined to an unrelated one is set apart again.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from topicset.core.rows import Floats, Integers, unit_rows
from topicset.core.run import Run
from topicset.discovery.texts import clusters
from topicset.features.neighbours import most_similar

MOST_CHOSEN = 400  # topics, when no count is given
MIN_MEAN_SIZE = 4  # of the clusters in the finest partition
N_AXES = 128
N_NEIGHBOURS = 20
N_CLOSEST = 8  # neighbours, by whose links islands are found
N_SMOOTHINGS = 2
NEIGHBOURS_WEIGHT = 3  # of their mean, against the document itself
MERGED_SHARE = 0.08  # of the clusters, from one partition to the next
K_MEANS_ROUNDS = 3
SCORE_POWER = 10  # a partition with 93% of the best score has half the say in the count


class Scoring(NamedTuple):
    """How a partition is scored. The higher either setting is, the fewer topics are chosen."""

    cohesion_power: float
    topic_cost: float  # what each topic takes off the log of the score, times the number of documents

    def score(self, coordinates: Floats, graph: csr_array, labels: Integers) -> float:
        """Silhouette times a power of cohesion, lowered for each topic."""
        cost = self.topic_cost * (labels.max() + 1) / len(labels)
        return float(silhouette(coordinates, labels) * cohesion(graph, labels) ** self.cohesion_power * np.exp(-cost))


WITH_EMBEDDINGS = Scoring(cohesion_power=0.75, topic_cost=0)
ON_WORDS = Scoring(cohesion_power=3, topic_cost=3)  # any word that a few texts share makes a tight cluster of them


def find_topics(similarities: Floats, n_topics: int | None, scoring: Scoring, run: Run) -> Integers:
    """Each document's topic, numbered from 0 without gaps. The similarities of all pairs are centred in place."""
    n_rows = len(similarities)
    clusters.centre_similarities(similarities)
    if n_topics == 1 or np.ptp(similarities[~np.eye(n_rows, dtype=np.bool_)]) < 1e-4:
        return np.zeros(n_rows, np.int64)
    coordinates = clusters.principal_coordinates(similarities, min(N_AXES, n_rows // 2), run.random)
    nearest = most_similar(similarities, min(N_NEIGHBOURS, n_rows // 5))
    graph = _ranked_graph(nearest)
    points = _smoothed(coordinates, graph)
    run.progress("Finding topics", 0.5)

    finest = max(min(MOST_CHOSEN, n_rows // MIN_MEAN_SIZE), n_topics or 2)
    partitions = list(_coarser_partitions(points, finest, n_topics or 2))
    run.progress("Finding topics", 1)
    if n_topics is not None or len(partitions) == 1:
        return partitions[-1]
    scores = [scoring.score(coordinates, graph, labels) for labels in partitions]
    log_counts = np.log([labels.max() + 1 for labels in partitions])
    weights = np.maximum(scores, 1e-9) ** SCORE_POWER * -np.gradient(log_counts)
    chosen = np.abs(log_counts - np.average(log_counts, weights=weights)).argmin()
    return _with_islands_apart(partitions[chosen], _ranked_graph(nearest[:, :N_CLOSEST]))


def silhouette(points: Floats, labels: Integers) -> float:
    """The mean silhouette of unit rows under the cosine distance, from the clusters' sums and not from all pairs."""
    rows = np.arange(len(labels))
    sizes = np.bincount(labels)
    summed_cosines = points @ clusters.sums_by_label(points, labels).T
    to_fellows = summed_cosines[rows, labels] - np.square(points).sum(axis=1)
    inside = 1 - to_fellows / (sizes[labels] - 1).clip(1)
    summed_cosines[rows, labels] = -np.inf
    outside = 1 - (summed_cosines / sizes).max(axis=1)
    widths = (outside - inside) / np.maximum(inside, outside).clip(1e-6)
    return float(np.mean(widths * (sizes[labels] > 1)))


def cohesion(graph: csr_array, labels: Integers) -> float:
    """The share of the links' weight that lies inside clusters, rescaled so that chance gives 0."""
    links = graph.tocoo()
    inside = np.average(labels[links.row] == labels[links.col], weights=links.data)
    by_chance = np.square(np.bincount(labels) / len(labels)).sum()
    return float(max(inside - by_chance, 0) / (1 - by_chance))


def _ranked_graph(nearest: Integers) -> csr_array:
    """Link each document to its neighbours, with the weights 1/2, 1/3, 1/4 and so on."""
    return clusters.neighbour_graph(nearest, 1 / np.arange(2, 2 + nearest.shape[1]))


def _smoothed(points: Floats, graph: csr_array) -> Floats:
    degrees = graph.sum(axis=1)[:, None]
    for _ in range(N_SMOOTHINGS):
        points = unit_rows(points + NEIGHBOURS_WEIGHT * (graph @ points) / degrees)
    return points


def _coarser_partitions(points: Floats, finest: int, coarsest: int) -> Iterator[Integers]:
    """Partitions with ever fewer clusters."""
    labels = _renumbered(fcluster(ward(points), finest, "maxclust"))
    while True:
        labels = _settled(points, labels, coarsest)
        yield labels
        count = labels.max() + 1
        if count <= coarsest:
            return
        labels = _merged(points, labels, min(max(int(MERGED_SHARE * count), 1), count - coarsest))


def _settled(points: Floats, labels: Integers, fewest: int) -> Integers:
    """A few rounds of spherical k-means, stopping short of one that would leave too few clusters."""
    for _ in range(K_MEANS_ROUNDS):
        moved = _renumbered((points @ clusters.centroids(clusters.sums_by_label(points, labels))).argmax(axis=1))
        if moved.max() + 1 < fewest:
            break
        labels = moved
    return labels


def _merged(points: Floats, labels: Integers, n_merges: int) -> Integers:
    """Several times over, join the two clusters whose union adds least to the squared error."""
    for _ in range(n_merges):
        sizes = np.bincount(labels)
        means = clusters.sums_by_label(points, labels) / sizes[:, None]
        squared_lengths = np.square(means).sum(axis=1)
        squared_distances = squared_lengths + squared_lengths[:, None] - 2 * means @ means.T
        costs = squared_distances / (1 / sizes + 1 / sizes[:, None])
        np.fill_diagonal(costs, np.inf)
        kept, joined = np.unravel_index(costs.argmin(), costs.shape)
        labels = _renumbered(np.where(labels == joined, kept, labels))
    return labels


def _with_islands_apart(labels: Integers, graph: csr_array) -> Integers:
    """Give a cluster of its own to each sizeable part of a cluster that has no link to the rest of it."""
    links = graph.tocoo()
    links.data *= labels[links.row] == labels[links.col]
    links.eliminate_zeros()
    parts = connected_components(links)[1]
    largest_parts = np.array([np.bincount(parts[labels == label]).argmax() for label in range(labels.max() + 1)])
    is_island = np.bincount(parts)[parts] > N_CLOSEST
    return _renumbered(np.where(is_island, parts, largest_parts[labels]))


def _renumbered(labels: Integers) -> Integers:
    return np.unique(labels, return_inverse=True)[1]
