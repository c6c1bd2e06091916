"""A batch pooled with its reference, whose documents serve as controls."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from topicset.compiled import kernel
from topicset.minority.words.bags import Bags, explain, tfidf, unit_rows, word_shares
from topicset.minority.words.family import fit_and_score
from topicset.rows import Doubles, Flags, Floats, Integers, Rows, rows_from_matrix
from topicset.topic_sets import TopicSets

_SMOOTHING = 300.0  # corpus words added to a group that writes whole documents
_GROUP_WORDS = 12.0  # of a document, that a new topic is expected to write
_EMBEDDING_WEIGHT = 0.5  # in the likeness of two documents; their words and their known topics halve the rest
_EMBEDDING_FIT = 1.0


class Pool(NamedTuple):
    present: csr_array  # documents x words
    in_batch: Flags
    bags: Bags
    nearest: Integers  # each document's likeliest known topic
    features: Rows  # its TF-IDF, then its resemblance to each known topic
    n_features: int
    vectors: Floats  # its embedding; no columns without an encoder
    prior: Doubles
    share: float  # of a member's words that come from its group

    @classmethod
    def of(cls, present: csr_array, in_batch: Flags, sets: TopicSets, vectors: Floats, n_jobs: int | None) -> "Pool":
        bags, profiles, nearest = explain(present, sets, n_jobs)
        weight = _EMBEDDING_WEIGHT if vectors.size else 0
        features = hstack([tfidf(present), unit_rows(profiles)], format="csr") * np.sqrt((1 - weight) / 2)
        share = min(0.95, _GROUP_WORDS * present.shape[0] / present.nnz, 1 / float(sets.sizes[~in_batch].mean()))
        prior = _SMOOTHING * share * word_shares(present)
        return cls(
            present,
            in_batch,
            bags,
            nearest,
            rows_from_matrix(features),
            features.shape[1],
            vectors * weight**0.5,
            prior,
            share,
        )

    @property
    def odds(self) -> float:
        """Batch documents for each control."""
        return float(np.count_nonzero(self.in_batch) / np.count_nonzero(~self.in_batch))

    @property
    def root_lengths(self) -> Doubles:
        return np.sqrt(np.diff(self.bags.starts))

    def ratios(self, members: Integers) -> Doubles:
        """Each document's log ratio for the group that these members make."""
        return fit_and_score(self.bags, members, self.prior, self.share, 2)[1]

    def fits(self, members: Integers) -> Doubles:
        """`ratios`, plus as much again for the nearness of each embedding to the other members'."""
        ratios = self.ratios(members)
        if not self.vectors.size or not len(members):
            return ratios
        nearness = self.vectors @ self.vectors[members].sum(axis=0)
        nearness[members] -= (self.vectors[members] ** 2).sum(axis=1)
        nearness[members] *= len(members) / max(len(members) - 1, 1)
        return np.asarray(ratios + _EMBEDDING_FIT * nearness * (ratios.std() / (nearness.std() + 1e-9)))

    def likeness(self, left: Integers, right: Integers) -> Doubles:
        """Squared cosines, which reward words that occur together."""
        cosines = _cosines(self.features, left, right, self.n_features) + self.vectors[left] @ self.vectors[right].T
        return np.square(cosines, dtype=np.float64)


@kernel
def _cosines(rows: Rows, left: Integers, right: Integers, n_features: int) -> Floats:
    slots, n_slots = np.zeros(n_features, np.uint32), 1  # slot 0 is for the features that no right row has
    for row in right:
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            if not slots[rows.columns[entry]]:
                slots[rows.columns[entry]], n_slots = n_slots, n_slots + 1
    columns, cosines = np.zeros((n_slots, len(right)), np.float32), np.zeros((len(left), len(right)), np.float32)
    for j in range(len(right)):
        for entry in range(rows.starts[right[j]], rows.starts[right[j] + 1]):
            columns[slots[rows.columns[entry]], j] = rows.values[entry]
    for i in range(len(left)):
        for entry in range(rows.starts[left[i]], rows.starts[left[i] + 1]):
            slot, value = slots[rows.columns[entry]], rows.values[entry]
            for j in range(len(right) if slot else 0):
                cosines[i, j] += value * columns[slot, j]
    return cosines
