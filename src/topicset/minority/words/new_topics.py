"""Groups in a batch that a reference does not have."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import logsumexp, softmax

from topicset.minority.groups import Found, best_cut, best_first, p_value_of
from topicset.minority.words.betting import RIDGE, SUPPORT, Seed, Trail, choose_seeds, play
from topicset.minority.words.pool import Pool
from topicset.rows import Doubles, Flags, Integers
from topicset.run import Run
from topicset.threads import thread_map

_LIKELY = 0.3  # the posterior from which a document helps to fit its group
_FIT_WEIGHT = 0.1
_ROUNDS = 5
_SMALLEST_SIDE = 8
_KINDRED = 0.15  # the share of its own gain that one side of a topic brings to the other, at least


def new_topics(pool: Pool, run: Run) -> Iterator[Found]:
    """Disjoint candidates, each the best among the documents that earlier ones left free."""
    free, played = np.ones(len(pool.in_batch), np.bool_), dict[Seed, Trail]()
    while (free & pool.in_batch).any():
        seeds = [seed for seed in choose_seeds(pool, free) if seed not in played]
        for done, trail in enumerate(thread_map(partial(play, pool, free), seeds, run.n_jobs)):
            played[seeds[done]] = trail
            run.progress("Searching", (done + 1) / len(seeds))
        trails = [trail for trail in played.values() if len(trail.members) > 1]
        if not trails:
            return
        leader = max(trails, key=lambda trail: trail.evidence)
        trails = [trail for trail in trails if np.isin(trail.members, leader.members).mean() > 0.2]
        evidence = float(logsumexp([trail.evidence for trail in trails]))
        posteriors, fits = _settle(pool, free, trails)
        members = best_cut(posteriors * pool.in_batch, fits) if (posteriors * pool.in_batch).any() else leader.members
        yield Found(members, evidence, p_value_of(evidence))
        free[members] = False
        free &= ~((posteriors > _LIKELY) & pool.in_batch)
        played = {seed: trail for seed, trail in played.items() if free[trail.members].all()}


def _settle(pool: Pool, free: Flags, trails: list[Trail]) -> tuple[Doubles, Doubles]:
    """Let documents join and leave. Returns each one's posterior and fit.

    The fit is eq. 6's ratio, corrected by a leave-one-out kernel ridge against the controls that fit too. Each of
    those stands for some old documents in the batch, which is what places the cut.
    """
    votes = np.bincount(np.concatenate([trail.members for trail in trails]), minlength=len(free))
    posteriors, free = np.minimum(2 * votes / votes.max(), 1), free.copy()
    free[_strangers(pool, np.flatnonzero(posteriors > _LIKELY))] = False
    for _ in range(_ROUNDS):
        members = np.flatnonzero((posteriors > _LIKELY) & pool.in_batch & free)
        ratios = pool.fits(members) / pool.root_lengths
        near = best_first(np.where(free, ratios, -np.inf), min(max(SUPPORT, 5 * len(members)), int(free.sum())))
        fits = np.full(len(free), -np.inf)
        fits[near] = _FIT_WEIGHT * ratios[near] / (ratios[near].std() + 1e-9) + _ridge(pool, near, posteriors)
        ranked = best_first(fits, len(near))
        surplus = np.cumsum(np.where(pool.in_batch[ranked], 1, -2 * pool.odds))  # it peaks where half are new
        posteriors = np.zeros(len(free))
        posteriors[ranked] = np.cumsum(softmax(surplus / 2)[::-1])[::-1]
    return posteriors, fits


def _ridge(pool: Pool, near: Integers, posteriors: Doubles) -> Doubles:
    chosen = np.linspace(0, len(near) - 1, min(SUPPORT, len(near))).astype(np.int64)
    support = near[chosen]
    targets = posteriors[support] * pool.in_batch[support]
    doubts = 2 * pool.in_batch[support] * (1 - targets)  # a batch document that is out may yet belong
    likeness = pool.likeness(near, support) + 0.1
    inverse = np.linalg.inv(likeness[chosen] + np.diag(RIDGE + doubts))
    dual = inverse @ targets
    predictions: Doubles = likeness @ dual
    predictions[chosen] = targets - dual / inverse.diagonal()
    return predictions


def _strangers(pool: Pool, members: Integers) -> Integers:
    """Members of a second new topic: the small side of a spectral cut, if neither side's words help the other."""
    if len(members) < 2 * _SMALLEST_SIDE:
        return members[:0]
    words = pool.features.take(members).to_scipy(pool.n_features)[:, : pool.present.shape[1]]
    vectors, sample = pool.vectors[members], slice(None, None, 1 + len(members) // SUPPORT)
    likeness = (words @ words[sample].T).toarray() + (vectors @ vectors[sample].T).clip(0) + 1e-3
    normalised = likeness / np.sqrt(np.outer(likeness.sum(axis=1), likeness.sum(axis=0)))
    side = np.linalg.svd(normalised, full_matrices=False)[0][:, 1] > 0
    small, large = sorted((members[side], members[~side]), key=len)
    if len(small) < _SMALLEST_SIDE:
        return members[:0]
    unaided = pool.ratios(members[:0])
    by_small, by_large = pool.fits(small) - unaided, pool.fits(large) - unaided
    helps = (
        (np.median(gains[other]), np.median(gains[own]))
        for gains, own, other in ((by_small, small, large), (by_large, large, small))
    )
    apart = all(across < _KINDRED * within for across, within in helps)
    return np.append(small, _strangers(pool, large)) if apart else members[:0]
