"""The topics that a reference already has."""

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Flags, Integers, starts_of
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.search.spread import Spread
from topicset.discovery.texts.bags import count_topics, tfidf
from topicset.discovery.texts.clusters import cluster

_MOST_TOPICS, _MOST_CLUSTERS = 300, 100


def known_topics(
    present: Shards[csr_array], in_batch: Shards[Flags], given: Shards[TopicSets], random: np.random.Generator
) -> Shards[TopicSets]:
    """The controls' topics, for every row of the pool. Those with none, or only very rare ones, are clustered."""
    uses = given.total(_uses, max(given.gather(count_topics)))
    common = np.argsort(-uses, kind="stable")[: min(_MOST_TOPICS, np.count_nonzero(uses))]
    sets = given.map(_only, common, len(uses))
    bare = sets.map(_bare, in_batch)
    if not (n_bare := bare.total(len)):
        return sets
    features = Spread.of(tfidf(present).map(csr_array.__getitem__, bare))
    labels, _ = cluster(features, min(int(n_bare**0.5), _MOST_CLUSTERS), random)
    return sets.map(_with_clusters, bare, labels, len(common))


def _uses(sets: TopicSets, n_topics: int) -> Integers:
    return np.bincount(sets.topics, minlength=n_topics)


def _only(sets: TopicSets, common: Integers, n_topics: int) -> TopicSets:
    matrix = csr_array((np.ones(len(sets.topics)), sets.topics, sets.starts), (len(sets.sizes), n_topics))
    return TopicSets.from_matrix(matrix[:, common])


def _bare(sets: TopicSets, in_batch: Flags) -> Integers:
    return np.flatnonzero((sets.sizes == 0) & ~in_batch)


def _with_clusters(sets: TopicSets, bare: Integers, labels: Integers, first: int) -> TopicSets:
    documents, topics = np.append(sets.documents, bare), np.append(sets.topics, first + labels)
    starts = starts_of(np.bincount(documents, minlength=len(sets.sizes)))
    return TopicSets(starts, topics[np.argsort(documents, kind="stable")].astype(np.uint32))
