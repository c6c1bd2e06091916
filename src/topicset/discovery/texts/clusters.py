"""Clusters of documents, to stand in for topics that nobody has given."""

from operator import getitem

import numpy as np
from scipy.sparse import csr_array, vstack

from topicset.core.rows import Floats, Integers
from topicset.core.shards import Shards
from topicset.discovery.search.spread import Spread

_ITERATIONS = 8


def cluster(features: Spread[csr_array], count: int, random: np.random.Generator) -> tuple[Shards[Integers], Integers]:
    """Spherical k-means on unit rows: each row's cluster, and their sizes. They are numbered from 0 without gaps."""
    sums, rows = (
        features.at(getitem, random.choice(features.n_rows, count, replace=False), join=vstack),
        features.shards,
    )
    for steps_left in range(_ITERATIONS - 1, -1, -1):
        labels = rows.map(_nearest, rows.each([sums]))
        sizes = labels.total(np.bincount, None, count)
        if steps_left:
            sums = rows.total(sums_by_label, labels, count)[np.flatnonzero(sizes)]
    return labels.map(_renumbered, np.cumsum(sizes > 0) - 1), sizes[sizes > 0]


def centres_of(sums: csr_array) -> Floats:
    """Words x clusters, each of unit length."""
    centres = sums.T.toarray(order="C")
    centres /= np.maximum(np.linalg.norm(centres, axis=0), 1e-9)
    return centres


def sums_by_label(features: csr_array, labels: Integers, count: int) -> csr_array:
    """Clusters x words."""
    indicator = csr_array((np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)), (len(labels), count))
    return csr_array(indicator.T) @ features


def _nearest(features: csr_array, sums: csr_array) -> Integers:
    return (features @ centres_of(sums)).argmax(axis=1)


def _renumbered(labels: Integers, numbers: Integers) -> Integers:
    return numbers[labels]
