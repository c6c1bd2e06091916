"""Test whether a group is new, by betting.

From a seed, the group grows by picking the documents that fit it best *before* seeing whether they are from the batch
or the reference, and betting on the batch. If nothing is new the game is fair, so large winnings are evidence that no
search can fake (Ville's inequality).

For that, no pick may depend on the side of a document that has not been seen, which `pooled` takes care of.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.discovery.search.groups import best_first
from topicset.discovery.search.spread import Spread, ranking
from topicset.discovery.texts.documents import PooledDocuments
from topicset.discovery.texts.pool import Pool, PooledGroup, fetch
from topicset.discovery.texts.seeds import Seed

RIDGE, SUPPORT = 0.3, 300  # of the kernel regressions that tell members from look-alike controls

_ENRICHMENTS = np.array([4.0, 8.0, 20.0, 80.0])  # of the batch in the group, each backed with an equal stake
_MAX_DRIFT = 3.0  # growth in a known topic's share that is not news
_STEADY = 40.0  # controls' worth of belief that a known topic's share has not changed
_PATIENCE, _CERTAINTY = 5.0, 60.0  # nats: the game stops this far below its peak, or at this height
_SHORTLIST = 100
_WORD_BONUS = 40.0  # nats, for having the seed word


class Census(NamedTuple):
    by_topic: Integers  # known topics x (controls, batch documents) that are free and nearest to each
    odds: float  # batch documents for each control
    n_free: int

    @classmethod
    def of(cls, pool: Spread[Pool]) -> "Census":
        by_topic = pool.shards.total(_by_topic)
        n_controls, n_batch = by_topic.sum(axis=0).tolist()
        return cls(by_topic, n_batch / n_controls, n_batch + n_controls)


class Trail(NamedTuple):
    members: Integers  # the batch documents found up to the peak of the winnings
    evidence: float  # the log of those winnings, from a stake split among all the seeds that could have been tried


def play(pool: Spread[Pool], seed: Seed, census: Census) -> Trail:
    seen = fetch(pool, np.array([] if seed.is_word else [seed.number], np.int64))
    wealth, peak, at_peak, unseen = np.zeros(len(_ENRICHMENTS)), 0.0, len(seen), census.by_topic.copy()
    while len(seen) < census.n_free and peak < _CERTAINTY:
        picked = fetch(pool, _pick(pool, seen, seed, census.n_free - len(seen)))
        history = wealth + np.cumsum(_winnings(picked, unseen, census.odds), axis=0)
        totals = np.logaddexp.reduce(history, axis=1) - np.log(len(_ENRICHMENTS))
        if totals.max() > peak:
            peak, at_peak = totals.max(), len(seen) + int(totals.argmax()) + 1
        seen, wealth = PooledDocuments.joined([seen, picked]), history[-1]
        if totals[-1] < peak - _PATIENCE:
            break
    return Trail(seen.rows[:at_peak][seen.in_batch[:at_peak]], float(peak + np.log(seed.stake)))


def _pick(pool: Spread[Pool], seen: PooledDocuments, seed: Seed, n_left: int) -> Integers:
    """The next few documents: among those that fit best, the ones more like the batch ones seen than the controls."""
    count, group = 3 + len(seen) // 5, PooledGroup(seen, np.flatnonzero(seen.in_batch))
    length = min(_SHORTLIST + count, n_left)
    rows, fits, promises = zip(*pool.ask(_shortlist, group, seed.number if seed.is_word else None, length), strict=True)
    shortlist = best_first(np.concatenate(fits), length)
    promise = np.concatenate(promises)[shortlist] - 0.1 * np.log(np.arange(length) + 5)
    return pool.numbered(rows)[shortlist[best_first(promise, count)]]


def _shortlist(pool: Pool, group: PooledGroup, word: int | None, length: int) -> tuple[Integers, Doubles, Doubles]:
    """A shard's best unseen documents, their fits, and how much they are like the batch ones seen."""
    fits, seen = pool.fits(group), group.documents
    if word is not None:
        fits[pool.having[word]] += _WORD_BONUS
    fits[~pool.free] = fits[pool.own(seen.rows)[1]] = -np.inf
    rows, fits = ranking(fits, length)
    likeness = seen.likeness_to(recent := np.arange(len(seen))[-SUPPORT:])
    dual = np.linalg.solve(likeness(seen, recent) + RIDGE * np.eye(len(recent)), seen.in_batch[recent] - 0.15)
    return rows, fits, likeness(pool.documents, rows) @ dual


def _winnings(picked: PooledDocuments, unseen: Integers, odds: float) -> Doubles:
    """In nats: picks x enrichments. The fair odds are those among the `unseen` documents of the same known topic."""
    fair = np.empty((len(picked), 1))
    for at, (topic, hit) in enumerate(zip(picked.nearest.tolist(), picked.in_batch.tolist(), strict=True)):
        controls, batch = unseen[topic].tolist()
        fair[at] = min((batch + _STEADY * odds) / (controls + _STEADY), _MAX_DRIFT * odds)
        unseen[topic, int(hit)] -= 1
    return np.log((_ENRICHMENTS * odds / fair) ** picked.in_batch[:, None] * (1 + fair) / (1 + _ENRICHMENTS * odds))


def _by_topic(pool: Pool) -> Integers:
    documents, n_topics = pool.documents, pool.shared.n_topics
    return np.bincount((2 * documents.nearest + documents.in_batch)[pool.free], minlength=2 * n_topics).reshape(-1, 2)
