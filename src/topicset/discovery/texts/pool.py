"""A batch pooled with its reference, whose documents serve as controls."""

from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Doubles, Flags, Floats, Integers, rows_from_matrix
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.search.spread import Spread
from topicset.discovery.texts.bags import Bags, count_topics, explain, rows_having, tfidf, word_shares
from topicset.discovery.texts.documents import PooledDocuments
from topicset.discovery.texts.family import fit, log_ratios
from topicset.discovery.texts.vectors import VectorLayout, weighted_vectors

_SMOOTHING = 300.0  # corpus words added to a group that writes whole documents
_GROUP_WORDS = 12.0  # of a document, that a new topic is expected to write
_BLUR = 4.0  # times the usual smoothing, so that topics fitted to the batch too do not explain a new one


class PooledGroup(NamedTuple):
    """All that a shard needs to fit a group."""

    documents: PooledDocuments
    members: Integers  # positions among those

    @classmethod
    def of(cls, documents: PooledDocuments) -> "PooledGroup":
        return cls(documents, np.arange(len(documents)))

    @property
    def rows(self) -> Integers:
        return self.documents.rows[self.members]


class _Shared(NamedTuple):
    """The same on every shard."""

    n_topics: int
    prior: Doubles
    share: float  # of a member's words that come from its group
    pulls: Floats


class Pool(NamedTuple):
    """One shard."""

    first: int  # the number of its first row
    documents: PooledDocuments
    present: csr_array  # documents x words
    sharp: Floats  # the words' rarities under topics that were fitted to the reference alone
    free: Flags  # not in a group yet
    having: dict[int, Integers]  # the documents with each seed word
    shared: _Shared

    @property
    def root_lengths(self) -> Doubles:
        return np.sqrt(np.diff(self.documents.bags.starts))

    def take(self, rows: Integers) -> PooledDocuments:
        return self.documents[rows]

    def without(self, rows: Integers) -> "Pool":
        free = self.free.copy()
        free[rows] = False
        return self._replace(free=free)

    def indexed(self, words: list[int]) -> "Pool":
        return self._replace(having=dict(zip(words, rows_having(self.present, words), strict=True)))

    def sharpened(self) -> "Pool":
        """Better at telling a new topic's members, but no game on it is fair."""
        return self._replace(documents=replace(self.documents, bags=self.documents.bags._replace(rarities=self.sharp)))

    def fits(self, group: PooledGroup) -> Doubles:
        return self.ratios(group) + self.nearness(group)

    def gains(self, group: PooledGroup) -> Doubles:
        """What the members add to a fit, apart from resembling the known topics alike, as any two new topics may."""
        return self.ratios(group) - self.unaided() + self.nearness(group, self.documents.n_resemblances)

    def ratios(self, group: PooledGroup) -> Doubles:
        """Each document's log ratio for the group. A member is scored by a fit to the other members."""
        topic, left_out = fit(group.documents.bags, group.members, self.shared.prior, self.shared.share, 2)
        ratios, (here, own) = log_ratios(self.documents.bags, topic), self.own(group.rows)
        ratios[own] = left_out[here]
        return ratios

    def unaided(self) -> Doubles:
        """The ratios for a group with no members, which are high where the known topics explain little."""
        return self.ratios(PooledGroup(self.documents, np.empty(0, np.int64)))

    def nearness(self, group: PooledGroup, first_column: int = 0) -> Floats:
        """In nats, for the mean cosine of each document's vector with the other members'."""
        vectors, size, (_, own) = self.documents.vectors, len(group.members), self.own(group.rows)
        pulls = self.shared.pulls * (np.arange(vectors.shape[1]) >= first_column)
        total = pulls * group.documents.vectors[group.members].sum(axis=0)
        nearness = vectors @ (total / (size + 1))
        nearness[own] = (vectors[own] @ total - vectors[own] ** 2 @ pulls) / max(size, 1)
        return nearness

    def own(self, rows: Integers) -> tuple[Flags, Integers]:
        """Which of these rows are on this shard, and where."""
        rows = rows - self.first
        return (here := (rows >= 0) & (rows < len(self.free))), rows[here]


def pooled(
    present: Spread[csr_array], in_batch: Shards[Flags], sets: Shards[TopicSets], embeddings: Shards[Floats], run: Run
) -> Spread[Pool]:
    """The reference's topics only sort the documents, and are then fitted again to both sides alike.

    Under topics fitted to the controls alone, an unexplained word would show that its other documents are in the batch.
    """
    words, n_topics = present.shards, max(sets.gather(count_topics))
    n_controls, n_entries = present.n_rows - in_batch.total(np.count_nonzero), words.total(attrgetter("nnz"))
    share = min(0.95, _GROUP_WORDS * present.n_rows / n_entries, n_controls / sets.total(attrgetter("topics.size")))
    sharp, features, firsts = explain(words, sets, run), tfidf(words), Shards[int](present.firsts[:-1].tolist())
    nearest = sharp.map(attrgetter("nearest"))
    bags = explain(words, nearest.map(TopicSets.one_each), run, _BLUR).map(attrgetter("bags"))
    vectors, layout = weighted_vectors(features, nearest, n_topics, embeddings)
    documents = bags.map(_documents, features, layout, firsts, in_batch, nearest, vectors)
    shared = words.each([_Shared(n_topics, _SMOOTHING * share * word_shares(words), share, layout.pulls)])
    return present.map(_pool, firsts, documents, sharp.map(attrgetter("bags.rarities")), shared)


def fetch(pool: Spread[Pool], rows: Integers) -> PooledDocuments:
    return pool.at(Pool.take, rows, join=PooledDocuments.joined)


def _documents(
    bags: Bags, words: csr_array, layout: VectorLayout, first: int, in_batch: Flags, nearest: Integers, vectors: Floats
) -> PooledDocuments:
    own = first + np.arange(len(in_batch)), in_batch, nearest, vectors
    return PooledDocuments(
        *own, bags, rows_from_matrix(words * layout.word_weight**0.5), words.shape[1], layout.n_resemblances
    )


def _pool(present: csr_array, first: int, documents: PooledDocuments, sharp: Floats, shared: _Shared) -> Pool:
    return Pool(first, documents, present, sharp, np.ones(len(documents), np.bool_), {}, shared)
