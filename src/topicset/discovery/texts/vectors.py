"""Dense vectors, which show that two documents are about the same thing when they share few words."""

from operator import matmul
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Doubles, Floats, Integers
from topicset.core.shards import Shards
from topicset.discovery.texts.clusters import centres_of, sums_by_label

_MOST_AXES = 48
_WHITENING = 0.4  # at 0.5, the slight differences between kindred topics would count as much as the broad ones
_LEAST_VARIANCE = 0.02
# Each pair is for the resemblances to known topics, and for the embeddings.
_WEIGHTS, _WEIGHTS_WITH_EMBEDDINGS = (0.4, 0.0), (0.2, 0.5)  # in the likeness of two documents; words have the rest
_PULLS = 5.0, 20.0  # nats for a cosine of 1 with a group's members


class VectorLayout(NamedTuple):
    n_resemblances: int
    pulls: Floats  # the nats that nearness brings in each column
    word_weight: float


def weighted_vectors(
    features: Shards[csr_array], nearest: Shards[Integers], n_topics: int, embeddings: Shards[Floats]
) -> tuple[Shards[Floats], VectorLayout]:
    """Each document's cosines with the known topics' centres, then its embedding if it has one."""
    widths = min(n_topics, _MOST_AXES), embeddings.gather(np.shape)[0][1]
    trust = np.array([widths[0] / _MOST_AXES, 1])  # a few topics say little about a document
    weights = trust * (_WEIGHTS_WITH_EMBEDDINGS if widths[1] else _WEIGHTS)
    projection = features.map(sums_by_label, nearest, n_topics).summed().map(_projection)
    columns = np.repeat(weights, widths).astype(np.float32)
    vectors = centred(features.map(matmul, projection)).map(_joined, embeddings, columns)
    return vectors, VectorLayout(
        widths[0], np.repeat(trust * _PULLS, widths).astype(np.float32) / columns, float(1 - weights.sum())
    )


def centred(vectors: Shards[Floats]) -> Shards[Floats]:
    """The directions from their mean."""
    return vectors.map(_directions, vectors.total(_sum) / max(vectors.total(len), 1))


def _projection(sums: csr_array) -> Floats:
    """From words to the axes in which the centres differ most."""
    centres = centres_of(sums)
    variances, axes = np.linalg.eigh(centres.T @ centres)
    return centres @ (axes / np.maximum(variances, _LEAST_VARIANCE) ** _WHITENING)[:, -_MOST_AXES:]


def _joined(left: Floats, right: Floats, weights: Floats) -> Floats:
    return np.hstack([left, right]) * np.sqrt(weights)


def _sum(vectors: Floats) -> Doubles:
    return vectors.sum(axis=0, dtype=np.float64)


def _directions(vectors: Floats, mean: Doubles) -> Floats:
    directions = vectors - mean.astype(np.float32)
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-9)
    return directions
