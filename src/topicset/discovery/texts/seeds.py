"""Where the betting starts, and how much is staked on each start."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Floats, Integers
from topicset.core.shards import Shards
from topicset.discovery.search.groups import best_first
from topicset.discovery.search.spread import Spread
from topicset.discovery.texts.pool import Pool

_ROW_SEEDS, _WORD_SEEDS = 64, 16
_FLAT = 0.03  # the least explained document has about 1 / this times the stake of the best explained
_LEVELS = np.linspace(0, 1, 513)  # the quantiles by which a shard tells the others how novel its documents are


class Seed(NamedTuple):
    """A batch document, or the documents that have a word."""

    is_word: bool
    number: int
    stake: float  # its share of the whole stake


class Stakes(NamedTuple):
    """The stake is split among all words and batch documents without looking at which side has what.

    It goes by how ill explained a document is, and by whether a word is about as common as a new topic's would be.
    """

    ranks: Spread[Doubles]  # the share of all documents that are better explained than each
    of_rows: float  # the sum of the batch documents' weights, which share half
    of_words: Doubles
    sharp_ranks: Spread[Doubles]  # under the reference alone; they may choose seeds, but not weigh them

    @classmethod
    def of(cls, pool: Spread[Pool]) -> "Stakes":
        ranks = _novelty_ranks(pool)
        frequencies, summed_ranks = pool.shards.total(_ranks_by_word, ranks.shards)
        words = np.minimum(frequencies / 15, 1) ** 3 * (summed_ranks / np.maximum(frequencies, 1)) ** 4 + 1e-9
        return cls(
            ranks,
            pool.shards.total(_batch_weight, ranks.shards),
            words / words.sum() / 2,
            _novelty_ranks(pool.map(Pool.sharpened)),
        )

    def on_rows(self, rows: Integers) -> list[Seed]:
        stakes = self.ranks.at(_weights, rows) / self.of_rows / 2
        return [Seed(False, row, stake) for row, stake in zip(rows.tolist(), stakes.tolist(), strict=True)]


def choose_seeds(pool: Spread[Pool], stakes: Stakes) -> list[Seed]:
    """The words most in excess among ill-explained batch documents, and the documents with the most such words.

    There are none once no batch document is free.
    """
    n_batch, n_free = pool.shards.total(_count_free).tolist()
    if not n_batch:
        return []
    excess, frequencies = pool.shards.total(_excess, stakes.sharp_ranks.shards, n_batch / n_free)
    promise = np.maximum(excess, 0) / np.sqrt(frequencies + 3)
    words = best_first(promise, _WORD_SEEDS)
    rows, _ = pool.best(_promise_of_rows, min(_ROW_SEEDS, n_batch), pool.shards.each([promise]))
    return [Seed(True, int(word), float(stakes.of_words[word])) for word in words] + stakes.on_rows(rows)


def _novelty_ranks(pool: Spread[Pool]) -> Spread[Doubles]:
    novelty = pool.map(_novelty)
    return novelty.map(_ranks, Shards(range(len(pool.shards))), pool.shards.each([novelty.ask(_outline)]))


def _novelty(pool: Pool) -> Doubles:
    return pool.unaided() / pool.root_lengths


def _outline(novelty: Doubles) -> tuple[int, Doubles]:
    return len(novelty), np.quantile(novelty, _LEVELS) if len(novelty) else _LEVELS


def _ranks(novelty: Doubles, shard: int, outlines: list[tuple[int, Doubles]]) -> Doubles:
    order, below = novelty.argsort(), np.arange(len(novelty)) + 0.5
    for size, quantiles in outlines[:shard] + outlines[shard + 1 :]:
        below += size * np.interp(novelty[order], quantiles, _LEVELS)
    return below[order.argsort()] / sum(size for size, _ in outlines)


def _weights(ranks: Doubles, rows: Integers) -> Doubles:
    return 1 / (1 + _FLAT - ranks[rows])


def _batch_weight(pool: Pool, ranks: Doubles) -> float:
    return float(_weights(ranks, np.flatnonzero(pool.documents.in_batch)).sum())


def _ranks_by_word(pool: Pool, ranks: Doubles) -> Floats:
    return np.array([pool.present.sum(axis=0), ranks.astype(np.float32) @ pool.present])


def _count_free(pool: Pool) -> Integers:
    return np.array([np.count_nonzero(pool.free & pool.documents.in_batch), np.count_nonzero(pool.free)])


def _excess(pool: Pool, ranks: Doubles, batch_share: float) -> Floats:
    """For each word, the batch's excess among the free documents that have it; and their number."""
    excess = (pool.documents.in_batch - batch_share) * np.sqrt(ranks) * pool.free
    return np.array([weights.astype(np.float32) @ pool.present for weights in (excess, pool.free)])


def _promise_of_rows(pool: Pool, promise: Floats) -> Doubles:
    return np.where(pool.free & pool.documents.in_batch, pool.present @ promise**2 / pool.root_lengths, -np.inf)
