"""Groups in a batch that a reference does not have."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from topicset.minority.groups import Found, best_cut, best_first, p_value_of
from topicset.minority.spread import Spread
from topicset.minority.subsets import MOST_ROWS
from topicset.minority.words.betting import RIDGE, SUPPORT, Census, Trail, is_chain, play
from topicset.minority.words.pool import Documents, Group, Pool, fetch, group_of
from topicset.minority.words.seeds import Seed, Stakes, choose_seeds
from topicset.rows import Doubles, Flags, Integers
from topicset.run import Run

_LIKELY = 0.3  # the posterior from which a document helps to fit its group
_FIT_WEIGHT = 0.1
_BIAS = 0.1  # added to every likeness, which gives the ridge an intercept
_ROUNDS = 5
_SMALLEST_SIDE = 8
_AMPLE = 100  # documents
_KINDRED = 0.15  # the share of its own gain that one side of a topic brings to the other, at least


class _Near(NamedTuple):
    """The documents that may be in a group, in the order of their rows."""

    rows: Integers
    posteriors: Doubles  # 0 for a control
    fits: Doubles


def new_topics(pool: Spread[Pool], run: Run, fair: Callable[[], Spread[Pool]] | None = None) -> Iterator[Found]:
    """Disjoint candidates, each the best among the documents that earlier ones left free.

    Once a chain wins, the rest of the search is on the `fair` pool, which has less power.
    """
    census, stakes, played = Census.of(pool), Stakes.of(pool), dict[Seed, Trail]()
    while chosen := choose_seeds(pool, stakes):
        seeds = [seed for seed in chosen if seed not in played]
        pool = pool.map(Pool.indexed, [seed.number for seed in seeds if seed.is_word])
        for done, trail in enumerate(pool.side_by_side(partial(play, census=census), seeds, run)):
            played[seeds[done]] = trail
            run.progress("Searching", (done + 1) / len(seeds))
        trails = [trail for trail in played.values() if len(trail.members) > 1]
        if not trails:
            return
        leader = max(trails, key=lambda trail: trail.evidence)
        trails = [trail for trail in trails if np.isin(trail.members, leader.members).mean() > 0.2]
        evidence = float(logsumexp([trail.evidence for trail in trails]))
        if fair and evidence > 0 and _is_ample(census) and is_chain(pool, leader):
            yield from new_topics(fair().map(Pool.without, pool.shards.map(_taken)), run)
            return
        near = _settle(pool, trails, census)
        members = near.rows[best_cut(near.posteriors, near.fits)] if near.posteriors.any() else leader.members
        yield Found(members, evidence, p_value_of(evidence))
        taken = np.union1d(members, near.rows[near.posteriors > _LIKELY])
        pool, census = pool.map(Pool.without, pool.split(taken)), census._replace(n_free=census.n_free - len(taken))
        played = {seed: trail for seed, trail in played.items() if not np.isin(trail.members, taken).any()}


def _settle(pool: Spread[Pool], trails: list[Trail], census: Census) -> _Near:
    """Let documents join and leave.

    The fit is eq. 6's ratio, corrected by a leave-one-out kernel ridge against the controls that fit too. Each of
    those stands for some old documents in the batch, which is what places the cut.
    """
    rows, votes = np.unique(np.concatenate([trail.members for trail in trails]), return_counts=True)
    posteriors = np.minimum(2 * votes / votes.max(), 1)
    strangers = _strangers(pool, rows[posteriors > _LIKELY])
    pool, n_free = pool.map(Pool.without, pool.split(strangers)), census.n_free - len(strangers)
    near = _Near(rows, posteriors * ~np.isin(rows, strangers), np.zeros(len(rows)))
    for _ in range(_ROUNDS):
        members = near.rows[near.posteriors > _LIKELY]
        group = group_of(pool, fetch(pool, members[:: 1 + len(members) // MOST_ROWS]))
        rows, ratios = pool.best(_free_ratios, min(max(SUPPORT, 5 * len(members)), n_free), group)
        fits = _FIT_WEIGHT * ratios / (ratios.std() + 1e-9) + _ridge(pool, rows, near)
        in_batch, ranked, order = pool.at(_in_batch, rows), best_first(fits, len(rows)), rows.argsort()
        surplus = np.cumsum(np.where(in_batch[ranked], 1, -2 * census.odds))  # it peaks where half are new
        posteriors = np.zeros(len(rows))
        posteriors[ranked] = np.cumsum(softmax(surplus / 2)[::-1])[::-1]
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


def _strangers(pool: Spread[Pool], members: Integers) -> Integers:
    """Members of a second new topic: the small side of a spectral cut, if neither side's words help the other."""
    if len(members) < 2 * _SMALLEST_SIDE:
        return members[:0]
    side = _spectral_cut(documents := fetch(pool, members))
    small, large = sorted((np.flatnonzero(side), np.flatnonzero(~side)), key=len)
    if len(small) < _SMALLEST_SIDE:
        return members[:0]
    for own, other in (small, large), (large, small):
        gains = pool.at(_gains, members, group_of(pool, documents, own))
        if not np.median(gains[other]) < _KINDRED * np.median(gains[own]):
            return members[:0]
    return np.append(members[small], _strangers(pool, members[large]))


def _spectral_cut(documents: Documents) -> Flags:
    words = documents.features.to_scipy(documents.n_features)[:, : documents.n_words]
    vectors, sample = documents.vectors, slice(None, None, 1 + len(documents) // SUPPORT)
    likeness = (words @ words[sample].T).toarray() + (vectors @ vectors[sample].T).clip(0) + 1e-3
    normalised = likeness / np.sqrt(np.outer(likeness.sum(axis=1), likeness.sum(axis=0)))
    return np.linalg.svd(normalised, full_matrices=False)[0][:, 1] > 0


def _is_ample(census: Census) -> bool:
    """Whether controls can be spared, and a known topic is large enough for a chain to be told from a new topic."""
    return bool(min(census.by_topic[:, 0].sum(), census.by_topic.sum(axis=1).max()) >= _AMPLE)


def _taken(pool: Pool) -> Integers:
    return np.flatnonzero(~pool.free)


def _free_ratios(pool: Pool, group: Group) -> Doubles:
    return np.where(pool.free, pool.fits(group) / pool.root_lengths, -np.inf)


def _in_batch(pool: Pool, rows: Integers) -> Flags:
    return pool.documents.in_batch[rows]


def _predict(pool: Pool, rows: Integers, support: Documents, dual: Doubles) -> Doubles:
    return (support.likeness_to(np.arange(len(support)))(pool.documents, rows) + _BIAS) @ dual


def _gains(pool: Pool, rows: Integers, group: Group) -> Doubles:
    return (pool.fits(group) - pool.unaided())[rows]
