"""Groups in a batch that a reference does not have."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from topicset.core.rows import Doubles, Flags, Integers
from topicset.core.run import Run
from topicset.discovery.search.groups import Found, best_cut, best_first, p_value_of
from topicset.discovery.search.spread import Spread
from topicset.discovery.search.subsets import MOST_ROWS
from topicset.discovery.texts.betting import RIDGE, SUPPORT, Census, Trail, play
from topicset.discovery.texts.documents import PooledDocuments
from topicset.discovery.texts.pool import Pool, PooledGroup, fetch
from topicset.discovery.texts.seeds import Seed, Stakes, choose_seeds
from topicset.discovery.texts.strangers import strangers

_LIKELY = 0.3  # the posterior from which a document helps to fit its group
_FIT_WEIGHT = 0.1
_REPLAYS = 40  # members of the leading trail that are played as seeds too, since their stakes add to the evidence
_KINDRED = 0.2  # a trail with more than this share of its members in the leader's is on the same group
_VOTE_NATS = 3.0  # of evidence, that give a trail e times the say in where the group starts
_LEAST_FIT = 0.15  # of a typical member's ratio; the ridge alone would let in runs of batch documents that are alike
_BIAS = 0.1  # added to every likeness, which gives the ridge an intercept
_ROUNDS = 3


class _Near(NamedTuple):
    """The documents that may be in a group, in the order of their rows."""

    rows: Integers
    posteriors: Doubles  # 0 for a control
    fits: Doubles


def new_topics(pool: Spread[Pool], run: Run) -> Iterator[Found]:
    """Disjoint candidates, each the best among the documents that earlier ones left free."""
    census, stakes, played = Census.of(pool), Stakes.of(pool), dict[Seed, Trail]()

    def leader_after(chosen: list[Seed]) -> Trail | None:
        seeds = [seed for seed in chosen if seed not in played]
        indexed = pool.map(Pool.indexed, [seed.number for seed in seeds if seed.is_word])
        for done, trail in enumerate(indexed.side_by_side(partial(play, census=census), seeds, run)):
            played[seeds[done]] = trail
            run.progress("Searching", (done + 1) / len(seeds))
        return max(_grown(played), key=attrgetter("evidence"), default=None)

    while (chosen := choose_seeds(pool, stakes)) and (leader := leader_after(chosen)):
        leader = leader_after(stakes.on_rows(leader.members[:_REPLAYS])) or leader
        trails = [trail for trail in _grown(played) if np.isin(trail.members, leader.members).mean() > _KINDRED]
        evidence = float(logsumexp([trail.evidence for trail in trails]))
        near = _settle(pool.map(Pool.sharpened), trails, census)
        members = near.rows[best_cut(near.posteriors, near.fits)] if near.posteriors.any() else leader.members
        yield Found(members, evidence, p_value_of(evidence))
        taken = np.union1d(members, near.rows[near.posteriors > _LIKELY])
        pool, census = pool.map(Pool.without, pool.split(taken)), census._replace(n_free=census.n_free - len(taken))
        played = {seed: trail for seed, trail in played.items() if not np.isin(trail.members, taken).any()}


def _grown(played: dict[Seed, Trail]) -> list[Trail]:
    return [trail for trail in played.values() if len(trail.members) > 1]


def _settle(pool: Spread[Pool], trails: list[Trail], census: Census) -> _Near:
    """Let documents join and leave.

    The fit is eq. 6's ratio, corrected by a leave-one-out kernel ridge against the controls that fit too. Each of
    those stands for some old documents in the batch, which is what places the cut.
    """
    rows, places = np.unique(np.concatenate([trail.members for trail in trails]), return_inverse=True)
    says = softmax([trail.evidence / _VOTE_NATS for trail in trails])
    votes = np.bincount(places, np.repeat(says, [len(trail.members) for trail in trails]))
    posteriors = np.minimum(2 * votes / votes.max(), 1)
    others = strangers(pool, rows[posteriors > _LIKELY])
    pool, n_free = pool.map(Pool.without, pool.split(others)), census.n_free - len(others)
    near = _Near(rows, posteriors * ~np.isin(rows, others), np.zeros(len(rows)))
    for _ in range(_ROUNDS):
        members = near.rows[near.posteriors > _LIKELY]
        group = PooledGroup.of(fetch(pool, members[:: 1 + len(members) // MOST_ROWS]))
        rows, ratios = pool.best(_free_ratios, min(max(SUPPORT, 5 * len(members)), n_free), group)
        fits = _FIT_WEIGHT * ratios / (ratios.std() + 1e-9) + _ridge(pool, rows, near)
        in_batch, ranked, order = pool.at(_in_batch, rows), best_first(fits, len(rows)), rows.argsort()
        surplus = np.cumsum(np.where(in_batch[ranked], 1, -2 * census.odds))  # it peaks where half are new
        posteriors = np.zeros(len(rows))
        posteriors[ranked] = np.cumsum(softmax(surplus / 2)[::-1])[::-1]
        posteriors[ratios < _LEAST_FIT * np.median(ratios[: len(members) + 1])] = 0
        near = _Near(rows[order], (posteriors * in_batch)[order], fits[order])
    return near


def _ridge(pool: Spread[Pool], rows: Integers, before: _Near) -> Doubles:
    chosen = np.linspace(0, len(rows) - 1, min(SUPPORT, len(rows))).astype(np.int64)
    support, everyone = fetch(pool, rows[chosen]), np.arange(len(chosen))
    places = before.rows.searchsorted(support.rows).clip(max=len(before.rows) - 1)
    targets = before.posteriors[places] * (before.rows[places] == support.rows)
    doubts = 2 * support.in_batch * (1 - targets)  # a batch document that is out may yet belong
    inverse = np.linalg.inv(support.likeness_to(everyone)(support, everyone) + _BIAS + np.diag(RIDGE + doubts))
    dual, predictions, others = inverse @ targets, np.empty(len(rows)), np.delete(np.arange(len(rows)), chosen)
    predictions[chosen] = targets - dual / inverse.diagonal()
    if len(others):
        predictions[others] = pool.at(_predict, rows[others], support, dual)
    return predictions


def _free_ratios(pool: Pool, group: PooledGroup) -> Doubles:
    return np.where(pool.free, pool.fits(group) / pool.root_lengths, -np.inf)


def _in_batch(pool: Pool, rows: Integers) -> Flags:
    return pool.documents.in_batch[rows]


def _predict(pool: Pool, rows: Integers, support: PooledDocuments, dual: Doubles) -> Doubles:
    return (support.likeness_to(np.arange(len(support)))(pool.documents, rows) + _BIAS) @ dual
