"""Part two new topics that were found as one, because the known topics explain neither."""

import numpy as np

from topicset.core.rows import Doubles, Flags, Integers
from topicset.discovery.search.spread import Spread
from topicset.discovery.texts.betting import SUPPORT
from topicset.discovery.texts.documents import PooledDocuments
from topicset.discovery.texts.pool import Pool, PooledGroup, fetch

_SMALLEST_SIDE = 8
_KINDRED = 0.3  # under a fit to one side of a topic, the other's typical member is in this top share of all documents


def strangers(pool: Spread[Pool], members: Integers) -> Integers:
    """The small side of a spectral cut, if neither side helps the other more than it helps most documents."""
    if len(members) < 2 * _SMALLEST_SIDE:
        return members[:0]
    side = _spectral_cut(documents := fetch(pool, members))
    small, large = sorted((np.flatnonzero(side), np.flatnonzero(~side)), key=len)
    if len(small) < _SMALLEST_SIDE:
        return members[:0]
    for own, other in (small, large), (large, small):
        gains = pool.map(_gains, PooledGroup(documents, own))
        typical = np.median(gains.at(np.take, members[other]))
        if gains.shards.total(_count_above, typical) < _KINDRED * pool.n_rows:
            return members[:0]
    return np.append(members[small], strangers(pool, members[large]))


def _spectral_cut(documents: PooledDocuments) -> Flags:
    words = documents.features.to_scipy(documents.n_words)
    vectors, sample = documents.vectors[:, documents.n_resemblances :], slice(None, None, 1 + len(documents) // SUPPORT)
    likeness = (words @ words[sample].T).toarray() + (vectors @ vectors[sample].T).clip(0) + 1e-3
    normalised = likeness / np.sqrt(np.outer(likeness.sum(axis=1), likeness.sum(axis=0)))
    return np.linalg.svd(normalised, full_matrices=False)[0][:, 1] > 0


def _gains(pool: Pool, group: PooledGroup) -> Doubles:
    return pool.gains(group) / pool.root_lengths


def _count_above(gains: Doubles, level: float) -> int:
    return int(np.count_nonzero(gains > level))
