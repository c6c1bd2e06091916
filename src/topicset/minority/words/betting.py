"""Test whether a group is new, by betting.

From a seed, the group grows by picking the documents that fit it best *before* seeing whether they are from the batch
or the reference, and betting on the batch. If nothing is new the game is fair, so large winnings are evidence that no
search can fake (Ville's inequality).
"""

from typing import NamedTuple

import numpy as np

from topicset.minority.groups import best_first
from topicset.minority.words.pool import Pool
from topicset.rows import Doubles, Flags, Integers

RIDGE, SUPPORT = 0.3, 300  # of the kernel regressions that tell members from look-alike controls

_ROW_SEEDS, _WORD_SEEDS = 64, 16
_ENRICHMENTS = np.array([4.0, 8.0, 20.0, 80.0])  # of the batch in the group, each backed with an equal stake
_MAX_DRIFT = 3.0  # growth in a known topic's share that is not news
_STEADY = 40.0  # controls' worth of belief that a known topic's share has not changed
_PATIENCE, _CERTAINTY = 5.0, 60.0  # nats: the game stops this far below its peak, or at this height
_FLAT = 0.03  # the least explained document has about 1 / this times the stake of the best explained
_SHORTLIST = 100
_WORD_BONUS = 15.0  # nats, for having the seed word


class Seed(NamedTuple):
    """A batch document, or the documents that have a word."""

    is_word: bool
    number: int
    stake: float  # its share of the whole stake


class Trail(NamedTuple):
    members: Integers  # the batch documents found up to the peak of the winnings
    evidence: float  # the log of those winnings, from a stake split among all the seeds that could have been tried


def choose_seeds(pool: Pool, free: Flags) -> list[Seed]:
    """The words most in excess among ill-explained batch documents, and the documents with the most such words.

    The stake is split among all words and batch documents without looking at which side has what: by how ill explained
    a document is, and by whether a word is about as common as a new topic's would be.
    """
    novelty = pool.ratios(np.empty(0, np.int64)) / pool.root_lengths
    ranks = (novelty.argsort().argsort() + 0.5) / len(novelty)
    excess = ((pool.in_batch - pool.in_batch[free].mean()) * np.sqrt(ranks) * free).astype(np.float32)
    promise = np.maximum(excess @ pool.present, 0) / np.sqrt(free.astype(np.float32) @ pool.present + 3)
    rows = np.flatnonzero(free & pool.in_batch)
    rows = rows[best_first((pool.present @ promise**2 / pool.root_lengths)[rows], _ROW_SEEDS)]

    row_stakes = pool.in_batch / (1 + _FLAT - ranks)
    frequencies = pool.present.sum(axis=0)
    word_stakes = (
        np.minimum(frequencies / 15, 1) ** 3
        * (ranks.astype(np.float32) @ pool.present / np.maximum(frequencies, 1)) ** 4
        + 1e-9
    )
    row_stakes, word_stakes = row_stakes / row_stakes.sum() / 2, word_stakes / word_stakes.sum() / 2
    words = [Seed(True, int(word), float(word_stakes[word])) for word in best_first(promise, _WORD_SEEDS)]
    return words + [Seed(False, int(row), float(row_stakes[row])) for row in rows]


def play(pool: Pool, free: Flags, seed: Seed) -> Trail:
    bonuses = np.where(free, 0.0, -np.inf)
    unseen = np.bincount(2 * pool.nearest + pool.in_batch, minlength=2 * pool.nearest.max() + 2).reshape(-1, 2)
    if seed.is_word:
        seen = np.empty(0, np.int64)
        bonuses[pool.present[:, [seed.number]].nonzero()[0]] += _WORD_BONUS
    else:
        seen = np.array([seed.number])
    wealth, peak, at_peak, n_free = np.zeros(len(_ENRICHMENTS)), 0.0, len(seen), int(np.count_nonzero(free))
    while len(seen) < n_free and peak < _CERTAINTY:
        bonuses[seen] = -np.inf
        picked = _pick(pool, seen, bonuses, n_free - len(seen))
        history = wealth + np.cumsum(_winnings(pool, picked, unseen), axis=0)
        totals = np.logaddexp.reduce(history, axis=1) - np.log(len(_ENRICHMENTS))
        if totals.max() > peak:
            peak, at_peak = totals.max(), len(seen) + int(totals.argmax()) + 1
        seen, wealth = np.append(seen, picked), history[-1]
        if totals[-1] < peak - _PATIENCE:
            break
    return Trail(seen[:at_peak][pool.in_batch[seen[:at_peak]]], float(peak + np.log(seed.stake)))


def _pick(pool: Pool, seen: Integers, bonuses: Doubles, n_left: int) -> Integers:
    """The next few documents: among those that fit best, the ones more like the batch ones seen than the controls."""
    count, recent = 3 + len(seen) // 5, seen[-SUPPORT:]
    shortlist = best_first(pool.fits(seen[pool.in_batch[seen]]) + bonuses, min(_SHORTLIST + count, n_left))
    likeness = pool.likeness(np.append(recent, shortlist), recent)
    dual = np.linalg.solve(likeness[: len(recent)] + RIDGE * np.eye(len(recent)), pool.in_batch[recent] - 0.15)
    return shortlist[best_first(likeness[len(recent) :] @ dual - 0.1 * np.log(np.arange(len(shortlist)) + 5), count)]


def _winnings(pool: Pool, picked: Integers, unseen: Integers) -> Doubles:
    """In nats: picks x enrichments. The fair odds are those among the `unseen` documents of the same known topic."""
    winnings, odds = np.empty((len(picked), len(_ENRICHMENTS))), pool.odds
    for at, row in enumerate(picked):
        left, hit = unseen[pool.nearest[row]], int(pool.in_batch[row])
        fair = min((left[1] + _STEADY * odds) / (left[0] + _STEADY), _MAX_DRIFT * odds)
        winnings[at] = np.log((_ENRICHMENTS * odds / fair) ** hit * (1 + fair) / (1 + _ENRICHMENTS * odds))
        left[hit] -= 1
    return winnings
