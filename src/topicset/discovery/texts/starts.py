"""The sets of documents that a search without a reference starts from."""

from collections.abc import Sequence
from operator import getitem

import numpy as np
from scipy.sparse import csr_array, vstack

from topicset.core.rows import Doubles, Integers
from topicset.core.shards import Shards
from topicset.discovery.search.groups import best_first
from topicset.discovery.search.spread import Ranking, Spread, ranking
from topicset.discovery.search.subsets import Quota, Subset, quotas
from topicset.discovery.texts.bags import Bags, frequencies, rows_having, tfidf

_WORD_SEEDS, _ROW_SEEDS, _NEIGHBOURS = 24, 24, 16
_RARE = 0.02  # of the documents; a commoner word makes too mixed a start


def of_clusters(labels: Spread[Integers], count: int) -> list[Subset]:
    return _united(labels.ask(_labelled, count, quotas(labels)))


def sharing_a_word(present: Spread[csr_array], bags: Shards[Bags]) -> list[Subset]:
    """Documents that share a word and are surprising in their other words."""
    counts = present.shards.total(frequencies)
    usual = float(bags.total(_surprise) / counts.sum())
    promise = present.shards.total(_surprise_beside, bags, usual) / np.sqrt(counts + 10)
    promise[counts > max(_RARE * present.n_rows, 2 * _NEIGHBOURS)] = -np.inf
    return _united(present.ask(_having, best_first(promise, _WORD_SEEDS).tolist(), quotas(present)))


def neighbourhoods(present: Spread[csr_array], random: np.random.Generator) -> list[Subset]:
    """The nearest documents to a random few."""
    features, size = present.holding(tfidf(present.shards)), min(_NEIGHBOURS, present.n_rows // 8)
    seeds = features.at(getitem, random.choice(present.n_rows, _ROW_SEEDS), join=vstack)
    return [Subset(features.best_of(own, size)[0]) for own in zip(*features.ask(_nearest, seeds, size), strict=True)]


def _united(by_shard: Sequence[list[Subset]]) -> list[Subset]:
    return [Subset.united(parts) for parts in zip(*by_shard, strict=True)]


def _labelled(labels: Integers, count: int, quota: Quota) -> list[Subset]:
    return [Subset.of(np.flatnonzero(labels == label), quota) for label in range(count)]


def _having(present: csr_array, words: list[int], quota: Quota) -> list[Subset]:
    return [Subset.of(rows, quota) for rows in rows_having(present, words)]


def _surprise(bags: Bags) -> float:
    return float(np.log(bags.rarities).sum(dtype=np.float64))


def _surprise_beside(present: csr_array, bags: Bags, usual: float) -> Doubles:
    """For each word, how far the other words of its documents are more surprising than usual."""
    surprising = csr_array((np.log(bags.rarities) - usual, present.indices, present.indptr), present.shape)
    weights = 1 / np.sqrt(np.maximum(np.diff(present.indptr), 1))
    return (surprising.sum(axis=1) * weights) @ present - weights @ surprising


def _nearest(features: csr_array, seeds: csr_array, size: int) -> list[Ranking]:
    return [ranking(cosines, size) for cosines in (features @ seeds.T.toarray(order="C")).T]
