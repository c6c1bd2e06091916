"""From the games that found a new topic to its members. The evidence is in by now, so the sides may be seen."""

import numpy as np
from scipy.special import softmax

from topicset.core.rows import Doubles, Flags, Integers
from topicset.discovery.ranking import best_first
from topicset.discovery.texts import settings
from topicset.discovery.texts.betting import Game
from topicset.discovery.texts.pool import Pool


def settle(pool: Pool, is_free: Flags, games: list[Game]) -> tuple[Doubles, Doubles]:
    """Let documents join and leave. Returns each one's probability of being a member, and its fit.

    The fit is eq. 6's ratio, corrected by a leave-one-out kernel ridge regression against the controls that fit too.
    Each of those stands for some old documents in the batch, which is what places the cut.
    """
    votes = np.zeros(len(is_free))
    for game, weight in zip(games, softmax([game.evidence / settings.VOTE_NATS for game in games]), strict=True):
        votes[game.members] += weight
    posteriors = np.minimum(2 * votes / votes.max(), 1)
    others = other_topics(pool, np.flatnonzero(posteriors > settings.LIKELY))
    posteriors[others] = 0
    is_free = is_free.copy()
    is_free[others] = False
    fits = np.zeros(len(is_free))
    for _ in range(settings.SETTLING_ROUNDS):
        members = np.flatnonzero(posteriors > settings.LIKELY)
        ratios = np.where(is_free, pool.fits(members) / pool.root_lengths, -np.inf)
        near = best_first(ratios, min(max(settings.SUPPORT, 5 * len(members)), int(is_free.sum())))
        weighted_ratios = settings.FIT_WEIGHT * ratios[near] / (ratios[near].std() + 1e-9)
        fits[near] = weighted_ratios + _regression(pool, near, posteriors)
        ranked = near[np.argsort(-fits[near], kind="stable")]
        surplus = np.cumsum(np.where(pool.in_batch[ranked], 1, -2 * pool.odds))  # it peaks where half are new
        posteriors = np.zeros(len(is_free))
        posteriors[ranked] = np.cumsum(softmax(surplus / 2)[::-1])[::-1]
        posteriors *= pool.in_batch & (ratios >= settings.LEAST_FIT * np.median(ratios[near[: len(members) + 1]]))
    return posteriors, fits


def other_topics(pool: Pool, members: Integers) -> Integers:
    """The members that are of another new topic, and were found with this one only because both are novel.

    They are the small part of a spectral cut, if neither part helps the other more than it helps most documents.
    """
    if len(members) < 2 * settings.SMALLEST_PART:
        return members[:0]
    side = _spectral_cut(pool, members)
    small, large = sorted((members[side], members[~side]), key=len)
    if len(small) < settings.SMALLEST_PART:
        return members[:0]
    is_embedding = np.arange(len(pool.nats)) >= pool.n_profile_axes
    without_profiles = pool._replace(nats=pool.nats * is_embedding)  # any two new topics may have the same
    for fitted, other in (small, large), (large, small):
        gains = (without_profiles.fits(fitted) - pool.novelty()) / pool.root_lengths
        if np.mean(gains > np.median(gains[other])) < settings.KINDRED:
            return members[:0]
    return np.append(small, other_topics(pool, large))


def surge_topic(pool: Pool, members: Integers) -> int | None:
    """The reference's number of the topic that the group lies inside, if it does.

    Most members must be nearest to it, and enough of its controls must fit the group as well as most members.
    """
    counts = np.bincount(pool.nearest[members])
    topic = int(counts.argmax())
    if topic >= len(pool.given_topics) or 2 * counts[topic] <= len(members):
        return None
    fits = pool.fits(members) / pool.root_lengths
    fits_well = fits >= np.quantile(fits[members], 0.25)
    n_alike = np.count_nonzero(fits_well & ~pool.in_batch & (pool.nearest == topic))
    is_surge = n_alike > 1 and settings.SURGE_GROWTH * n_alike * pool.odds >= np.count_nonzero(fits_well[members])
    return int(pool.given_topics[topic]) if is_surge else None


def _regression(pool: Pool, rows: Integers, posteriors: Doubles) -> Doubles:
    """Predict each row's posterior from the other rows'."""
    chosen = np.linspace(0, len(rows) - 1, min(settings.SUPPORT, len(rows))).astype(np.int64)
    support = rows[chosen]
    similarities = pool.similarities(rows, support) + settings.INTERCEPT
    doubts = 2 * pool.in_batch[support] * (1 - posteriors[support])  # a batch document that is out may yet belong
    inverse = np.linalg.inv(similarities[chosen] + np.diag(settings.RIDGE + doubts))
    dual = inverse @ posteriors[support]
    predictions: Doubles = similarities @ dual
    predictions[chosen] = posteriors[support] - dual / inverse.diagonal()
    return predictions


def _spectral_cut(pool: Pool, members: Integers) -> Flags:
    words = pool.features.take(members).to_scipy(len(pool.prior))
    embeddings = pool.vectors[members, pool.n_profile_axes :]
    sample = slice(None, None, 1 + len(members) // settings.SUPPORT)
    links = (words @ words[sample].T).toarray() + (embeddings @ embeddings[sample].T).clip(0) + 1e-3
    normalised = links / np.sqrt(np.outer(links.sum(axis=1), links.sum(axis=0)))
    return np.asarray(np.linalg.svd(normalised, full_matrices=False)[0][:, 1] > 0)
