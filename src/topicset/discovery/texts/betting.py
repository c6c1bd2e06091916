"""Test whether a group is new, by betting.

From a seed, the group grows by picking the documents that fit it best *before* seeing whether they are from the batch
or the reference, and betting on the batch. If nothing is new the game is fair, so large winnings are evidence that no
search can fake (Ville's inequality).

For that, no pick may depend on the side of a document that has not been seen, which `Pool.of` takes care of.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Integers
from topicset.discovery.ranking import best_first
from topicset.discovery.texts import settings
from topicset.discovery.texts.pool import Pool
from topicset.discovery.texts.seeds import Seed


class Game(NamedTuple):
    """The outcome of betting from one seed."""

    members: Integers  # the batch documents found up to the peak of the winnings
    evidence: float  # the log of those winnings, from the seed's stake


def play(pool: Pool, is_free: Flags, seed: Seed) -> Game:
    """Bet on the free documents, a few at a time, until the winnings fall well below their peak or settle it."""
    seen = np.array([] if seed.is_word else [seed.number], np.int64)
    bonuses = np.where(is_free, 0, -np.inf)
    if seed.is_word:
        entries = np.flatnonzero(pool.present.indices == seed.number)
        bonuses[pool.present.indptr.searchsorted(entries, "right") - 1] += settings.WORD_BONUS
    n_free = int(np.count_nonzero(is_free))
    odds = pool.odds
    sides = 2 * pool.nearest + pool.in_batch
    unseen = np.bincount(sides[is_free], minlength=2 * pool.nearest.max() + 2).reshape(-1, 2)
    wealth = np.zeros(len(settings.ENRICHMENTS))
    peak = 0.0
    n_at_peak = len(seen)
    while len(seen) < n_free and peak < settings.CERTAINTY:
        picked = _pick(pool, seen, bonuses, n_free - len(seen))
        history = wealth + np.cumsum(_settle_bets(pool, picked, unseen, odds), axis=0)
        totals = np.logaddexp.reduce(history, axis=1) - np.log(len(settings.ENRICHMENTS))
        if totals.max() > peak:
            peak = totals.max()
            n_at_peak = len(seen) + int(totals.argmax()) + 1
        seen = np.append(seen, picked)
        wealth = history[-1]
        if totals[-1] < peak - settings.PATIENCE:
            break
    found = seen[:n_at_peak]
    return Game(found[pool.in_batch[found]], float(peak + np.log(seed.stake)))


def smallest_provable(n_batch: int, n_controls: int, alpha: float) -> int | None:
    """About the fewest members that reach `alpha`: those of a group whose games pick no control, at even stakes."""
    sizes = np.arange(2, n_batch + 1)
    odds = n_batch / n_controls
    win = np.log(settings.ENRICHMENTS[-1] * (1 + odds) / (1 + settings.ENRICHMENTS[-1] * odds))
    evidence = (sizes - 1) * win + np.log(sizes / (2 * n_batch) / len(settings.ENRICHMENTS))
    proved = sizes[evidence >= -np.log(alpha)]
    return int(proved[0]) if len(proved) else None


def _pick(pool: Pool, seen: Integers, bonuses: Doubles, n_left: int) -> Integers:
    """The next few documents: among those that fit best, the ones more like the batch ones seen than the controls."""
    count = 3 + len(seen) // 5
    fits = pool.fits(seen[pool.in_batch[seen]]) + bonuses
    fits[seen] = -np.inf
    shortlist = best_first(fits, min(settings.SHORTLIST + count, n_left))
    support = seen[-settings.SUPPORT :]
    among_seen, to_seen = np.split(pool.similarities(np.append(support, shortlist), support), [len(support)])
    dual = np.linalg.solve(
        among_seen + settings.RIDGE * np.eye(len(support)), pool.in_batch[support] + settings.CONTROL_TARGET
    )
    predictions = to_seen @ dual - settings.RANK_PENALTY * np.log(np.arange(len(shortlist)) + 5)
    return shortlist[best_first(predictions, count)]


def _settle_bets(pool: Pool, picked: Integers, unseen: Integers, odds: float) -> Doubles:
    """The winnings in nats, picks x enrichments. The picks are taken out of `unseen`, which is topics x sides.

    The fair odds are those among the unseen documents of the same known topic.
    """
    hits = pool.in_batch[picked]
    fair = np.empty((len(picked), 1))
    for at, (topic, hit) in enumerate(zip(pool.nearest[picked].tolist(), hits.tolist(), strict=True)):
        n_controls, n_batch = unseen[topic].tolist()
        fair[at] = min(
            (n_batch + settings.STEADINESS * odds) / (n_controls + settings.STEADINESS), settings.MAX_DRIFT * odds
        )
        unseen[topic, int(hit)] -= 1
    backed = np.array(settings.ENRICHMENTS) * odds
    return np.asarray(np.log((backed / fair) ** hits[:, None] * (1 + fair) / (1 + backed)))
