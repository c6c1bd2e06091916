"""A batch pooled with its reference, whose documents serve as controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array, hstack

from topicset.compiled import kernel
from topicset.minority.spread import Spread, map_randomly
from topicset.minority.words.bags import Bags, Explained, explain, rows_having, tfidf, unit_rows, word_shares
from topicset.minority.words.family import fit, log_ratios
from topicset.rows import Doubles, Flags, Floats, Indices, Integers, Rows, rows_from_matrix, select_runs, starts_of
from topicset.run import Run
from topicset.shards import Shards
from topicset.topic_sets import TopicSets

_SMOOTHING = 300.0  # corpus words added to a group that writes whole documents
_GROUP_WORDS = 12.0  # of a document, that a new topic is expected to write
_EMBEDDING_WEIGHT = 0.5  # in the likeness of two documents; their words and their known topics halve the rest
_EMBEDDING_FIT = 1.0
_SET_APART = 0.3  # of the controls

Runs = TypeVar("Runs", Bags, Rows)


@dataclass(frozen=True)
class Documents:
    """A shard's documents, or a few that a search has asked for."""

    rows: Integers  # their numbers among all shards'
    in_batch: Flags
    nearest: Integers  # each one's likeliest known topic
    vectors: Floats  # its embedding; no columns without an encoder
    bags: Bags
    features: Rows  # its TF-IDF, then its resemblance to each known topic
    n_words: int
    n_features: int

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Integers) -> "Documents":
        starts, entries = select_runs(self.bags.starts, chosen)
        bags = Bags(starts, self.bags.words[entries], self.bags.counts[entries], self.bags.rarities[entries])
        own = self.rows[chosen], self.in_batch[chosen], self.nearest[chosen], self.vectors[chosen]
        return Documents(*own, bags, self.features.take(chosen), self.n_words, self.n_features)

    @staticmethod
    def joined(parts: Sequence["Documents"]) -> "Documents":
        own = zip(*((part.rows, part.in_batch, part.nearest, part.vectors) for part in parts), strict=True)
        rows, in_batch, nearest, vectors = map(np.concatenate, own)
        bags, features = _stacked([part.bags for part in parts]), _stacked([part.features for part in parts])
        return Documents(rows, in_batch, nearest, vectors, bags, features, parts[0].n_words, parts[0].n_features)

    def likeness_to(self, right: Integers) -> Callable[["Documents", Integers], Doubles]:
        """For any documents, their squared cosines with these, which reward words that occur together."""
        slots, columns = _transposed(self.features, right, self.n_features)

        def likeness(others: Documents, left: Integers) -> Doubles:
            cosines = _cosines(others.features, left, slots, columns)
            if self.vectors.size:
                cosines += others.vectors[left] @ self.vectors[right].T
            return np.square(cosines, dtype=np.float64)

        return likeness


class Group(NamedTuple):
    """All that a shard needs to fit a group."""

    documents: Documents
    members: Integers  # positions among those
    weight: float = 0.0  # of nearness to their embeddings

    @property
    def rows(self) -> Integers:
        return self.documents.rows[self.members]


class Pool(NamedTuple):
    """One shard."""

    first: int  # the number of its first row
    documents: Documents
    present: csr_array  # documents x words
    free: Flags  # not in a group yet
    having: dict[int, Integers]  # the documents with each seed word
    prior: Doubles
    share: float  # of a member's words that come from its group

    @property
    def root_lengths(self) -> Doubles:
        return np.sqrt(np.diff(self.documents.bags.starts))

    def take(self, rows: Integers) -> Documents:
        return self.documents[rows]

    def without(self, rows: Integers) -> "Pool":
        free = self.free.copy()
        free[rows] = False
        return self._replace(free=free)

    def indexed(self, words: list[int]) -> "Pool":
        return self._replace(having=dict(zip(words, rows_having(self.present, words), strict=True)))

    def fits(self, group: Group) -> Doubles:
        """`ratios`, plus as much again for the nearness of each embedding to the other members'."""
        return self.ratios(group) + group.weight * self.nearness(group) if group.weight else self.ratios(group)

    def ratios(self, group: Group) -> Doubles:
        """Each document's log ratio for the group. A member is scored by a fit to the other members."""
        topic, left_out = fit(group.documents.bags, group.members, self.prior, self.share, 2)
        ratios, (here, own) = log_ratios(self.documents.bags, topic), self.own(group.rows)
        ratios[own] = left_out[here]
        return ratios

    def unaided(self) -> Doubles:
        """The ratios for a group with no members, which are high where the known topics explain little."""
        return self.ratios(Group(self.documents, np.empty(0, np.int64)))

    def nearness(self, group: Group) -> Floats:
        vectors, size, (_, own) = self.documents.vectors, len(group.members), self.own(group.rows)
        nearness = vectors @ group.documents.vectors[group.members].sum(axis=0)
        nearness[own] = (nearness[own] - (vectors[own] ** 2).sum(axis=1)) * (size / max(size - 1, 1))
        return nearness

    def own(self, rows: Integers) -> tuple[Flags, Integers]:
        """Which of these rows are on this shard, and where."""
        rows = rows - self.first
        return (here := (rows >= 0) & (rows < len(self.free))), rows[here]


def pooled(
    present: Spread[csr_array], in_batch: Shards[Flags], sets: Shards[TopicSets], vectors: Shards[Floats], run: Run
) -> Spread[Pool]:
    words, n_batch = present.shards, in_batch.total(np.count_nonzero)
    n_controls, n_entries = present.n_rows - n_batch, words.total(attrgetter("nnz"))
    share = min(0.95, _GROUP_WORDS * present.n_rows / n_entries, n_controls / sets.total(attrgetter("topics.size")))
    firsts, prior = Shards[int](present.firsts[:-1].tolist()), words.each([_SMOOTHING * share * word_shares(words)])
    documents = explain(words, sets, run).map(_documents, tfidf(words), firsts, in_batch, vectors)
    return present.map(_pool, firsts, documents, prior, share)


def pooled_apart(
    present: Spread[csr_array], in_batch: Shards[Flags], sets: Shards[TopicSets], vectors: Shards[Floats], run: Run
) -> Spread[Pool]:
    """Only some controls fit the known topics, and those are not free. So no fit tells of another document's side."""
    apart = map_randomly(in_batch, _set_apart, run)
    return pooled(present, in_batch, sets.map(_kept, apart), vectors, run).map(Pool.without, apart.map(np.flatnonzero))


def fetch(pool: Spread[Pool], rows: Integers) -> Documents:
    return pool.at(Pool.take, rows, join=Documents.joined)


def group_of(pool: Spread[Pool], documents: Documents, members: Integers | None = None) -> Group:
    """By default all are members. Nearness is weighted so that it varies as much as the ratios do, over all shards."""
    group = Group(documents, np.arange(len(documents)) if members is None else members)
    if not documents.vectors.size or not len(group.members):
        return group
    means, squares = sum(pool.ask(_moments, group), np.zeros((2, 2))) / pool.n_rows
    of_ratios, of_nearness = np.sqrt(np.maximum(squares - means**2, 0))
    return group._replace(weight=_EMBEDDING_FIT * of_ratios / (of_nearness + 1e-9))


def _set_apart(in_batch: Flags, run: Run) -> Flags:
    return ~in_batch & (run.random.random(len(in_batch)) < _SET_APART)


def _kept(sets: TopicSets, rows: Flags) -> TopicSets:
    return TopicSets(starts_of(sets.sizes * rows), sets.topics[rows[sets.documents]])


def _documents(explained: Explained, words: csr_array, first: int, in_batch: Flags, vectors: Floats) -> Documents:
    weight = _EMBEDDING_WEIGHT if vectors.shape[1] else 0
    features = hstack([words, unit_rows(explained.profiles)], format="csr") * np.sqrt((1 - weight) / 2)
    own = first + np.arange(len(in_batch)), in_batch, explained.nearest, vectors * weight**0.5
    return Documents(*own, explained.bags, rows_from_matrix(features), words.shape[1], features.shape[1])


def _pool(present: csr_array, first: int, documents: Documents, prior: Doubles, share: float) -> Pool:
    return Pool(first, documents, present, np.ones(len(documents), np.bool_), {}, prior, share)


def _moments(pool: Pool, group: Group) -> Doubles:
    terms = np.array([pool.ratios(group), pool.nearness(group)])
    return np.array([terms.sum(axis=1), np.square(terms).sum(axis=1)])


def _stacked(parts: Sequence[Runs]) -> Runs:
    starts, *entries = zip(*parts, strict=True)
    lengths = np.concatenate([own[1:] - own[:-1] for own in starts])
    return type(parts[0])(starts_of(lengths), *map(np.concatenate, entries))


@kernel
def _transposed(rows: Rows, right: Integers, n_features: int) -> tuple[Indices, Floats]:
    """The slot of each feature, and slots x right rows. Slot 0 is for the features that no right row has."""
    slots, n_slots = np.zeros(n_features, np.uint32), 1
    for row in right:
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            if not slots[rows.columns[entry]]:
                slots[rows.columns[entry]], n_slots = n_slots, n_slots + 1
    columns = np.zeros((n_slots, len(right)), np.float32)
    for j in range(len(right)):
        for entry in range(rows.starts[right[j]], rows.starts[right[j] + 1]):
            columns[slots[rows.columns[entry]], j] = rows.values[entry]
    return slots, columns


@kernel
def _cosines(rows: Rows, left: Integers, slots: Indices, columns: Floats) -> Floats:
    cosines = np.zeros((len(left), columns.shape[1]), np.float32)
    for i in range(len(left)):
        for entry in range(rows.starts[left[i]], rows.starts[left[i] + 1]):
            slot, value = slots[rows.columns[entry]], rows.values[entry]
            for j in range(columns.shape[1] if slot else 0):
                cosines[i, j] += value * columns[slot, j]
    return cosines
