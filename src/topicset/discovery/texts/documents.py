"""Pooled documents, with all that a search needs to compare them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Flags, Floats, Indices, Integers, Rows, select_runs, starts_of
from topicset.discovery.texts.bags import Bags

Runs = TypeVar("Runs", Bags, Rows)


@dataclass(frozen=True)
class PooledDocuments:
    """A shard's documents, or a few that a search has asked for."""

    rows: Integers  # their numbers among all shards'
    in_batch: Flags
    nearest: Integers  # each one's likeliest known topic
    vectors: Floats  # its resemblances to the known topics, then any embedding
    bags: Bags
    features: Rows  # its TF-IDF
    n_words: int
    n_resemblances: int

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Integers) -> "PooledDocuments":
        starts, entries = select_runs(self.bags.starts, chosen)
        bags = Bags(starts, self.bags.words[entries], self.bags.counts[entries], self.bags.rarities[entries])
        own = self.rows[chosen], self.in_batch[chosen], self.nearest[chosen], self.vectors[chosen]
        return PooledDocuments(*own, bags, self.features.take(chosen), self.n_words, self.n_resemblances)

    @staticmethod
    def joined(parts: Sequence["PooledDocuments"]) -> "PooledDocuments":
        own = zip(*((part.rows, part.in_batch, part.nearest, part.vectors) for part in parts), strict=True)
        rows, in_batch, nearest, vectors = map(np.concatenate, own)
        bags, features = _stacked([part.bags for part in parts]), _stacked([part.features for part in parts])
        return PooledDocuments(
            rows, in_batch, nearest, vectors, bags, features, parts[0].n_words, parts[0].n_resemblances
        )

    def likeness_to(self, right: Integers) -> Callable[["PooledDocuments", Integers], Doubles]:
        """For any documents, their squared cosines with these, which reward words that occur together."""
        slots, columns = _transposed(self.features, right, self.n_words)

        def likeness(others: PooledDocuments, left: Integers) -> Doubles:
            cosines = _cosines(others.features, left, slots, columns)
            cosines += others.vectors[left] @ self.vectors[right].T
            return np.square(cosines, dtype=np.float64)

        return likeness


def _stacked(parts: Sequence[Runs]) -> Runs:
    starts, *entries = zip(*parts, strict=True)
    lengths = np.concatenate([own[1:] - own[:-1] for own in starts])
    return type(parts[0])(starts_of(lengths), *map(np.concatenate, entries))


@kernel
def _transposed(rows: Rows, right: Integers, n_words: int) -> tuple[Indices, Floats]:
    """The slot of each feature, and slots x right rows. Slot 0 is for the features that no right row has."""
    slots, n_slots = np.zeros(n_words, np.uint32), 1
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
