"""Deal a large corpus into shards like a pack of cards, so that each is a fair sample however the rows are sorted.

With K shards, every K consecutive documents are a *turn*, and each shard gets one of them. The shard that gets the
first changes from turn to turn, or rows whose topics alternate would be parted by topic. So a document's shard and its
position there follow from its position in the corpus, and the other way round.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from topicset.core.rows import Integers
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.features.documents import Frame, Matrix, count_of, stack_documents, take

Item = TypeVar("Item")

AMPLE = 600_000  # documents; from here on a model is fitted only once, so there are no folds to run side by side
_SHARDS_IN_PROCESS = 2  # for an ample corpus. It must not depend on the threads, since it changes the model
_SMALLEST_SHARD = 10_000  # documents; a worker with fewer would spend longer waiting than working
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def shard_count(n_documents: int, n_workers: int) -> int:
    """How many shards a corpus is trained in."""
    if n_workers == 1:
        return _SHARDS_IN_PROCESS if n_documents >= AMPLE else 1
    return max(1, min(n_workers, n_documents // _SMALLEST_SHARD))


def deal(documents: Shards[Any], sets: Shards[TopicSets], n_shards: int) -> tuple[Shards[Any], Shards[TopicSets]]:
    """The documents and their topic sets, in `n_shards` shards."""
    documents = documents.regrouped(stack_documents)
    sets = sets.regrouped(stack_sets)
    first_rows = documents.first_rows(count_of)
    firsts = Shards[int](first_rows[:-1])
    ends = Shards[int](first_rows[1:])
    return (
        documents.exchanged(n_shards, partial(_piece, _documents_at, n_shards), stack_documents, firsts, ends),
        sets.exchanged(n_shards, partial(_piece, TopicSets.take, n_shards), stack_sets, firsts, ends),
    )


def joined(parts: Shards[Item], join: Callable[[list[Item]], Item]) -> Shards[Item]:
    """The parts in one shard. A corpus that is too small to share among several workers comes to this process."""
    return (Shards[Item](parts.values()) if parts.n_workers > 1 else parts).regrouped(join)


def corpus_positions(positions: Integers, shard: int, n_shards: int) -> Integers:
    """Where in the corpus the documents at these positions of a shard were."""
    hashes = positions.astype(np.uint64) * _MIXER
    hashes = (hashes ^ hashes >> np.uint64(32)) * _MIXER
    offsets = (hashes >> np.uint64(32)).astype(np.int64)
    return positions * n_shards + (shard + offsets) % n_shards


def _documents_at(documents: Any, positions: Integers) -> Any:
    """The positions rise. Arrow filters a column ten times sooner than it takes from one, which joins its chunks."""
    if isinstance(documents, list | Matrix | Frame):
        return take(documents, positions)
    is_taken = np.zeros(len(documents), np.bool_)
    is_taken[positions] = True
    return documents.filter(is_taken)


def _piece(
    take_from: Callable[[Item, Integers], Item], n_shards: int, source: Item, shard: int, first: int, end: int
) -> Item:
    """What a shard is dealt from `source`, which holds the corpus from `first` to `end`."""
    turns = np.arange(first // n_shards, end // n_shards + 1)
    positions = corpus_positions(turns, shard, n_shards)
    return take_from(source, positions[(first <= positions) & (positions < end)] - first)
