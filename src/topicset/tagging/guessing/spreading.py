"""Turn scores into shares of the topics that agree with each text's neighbours, and with the topics' sizes."""

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Flags, Floats
from topicset.tagging.guessing import settings

_TOPICS_AT_ONCE = 96  # so that their values stay in the cache
_BALANCING_STEPS = 10
_TINY = np.float32(1e-12)


def agreed_shares(scores: Floats, priors: Floats, graph: csr_array, is_seed: Flags, seed_shares: Floats) -> Floats:
    """Texts x topics, with rows that add up to 1. The seeds keep `seed_shares`."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares = balanced(odds, priors)
    shares[is_seed] = seed_shares
    shares = spread(shares, graph, is_seed)
    shares = balanced(shares**settings.SHARPNESS, priors)
    shares[is_seed] = seed_shares
    return shares


def likely_sizes(scores: Floats, priors: Floats, graph: csr_array) -> Floats:
    """The topics' shares of the texts: the priors, moved towards what the scores say as far as chance cannot explain.

    Two tags for each topic say nothing of its size, and balancing would then cut a large topic up among small ones.
    """
    counts = np.bincount(spread(scores, graph).argmax(axis=1), minlength=len(priors))
    apparent = 0.9 * counts / len(scores) + 0.1 * priors
    log_ratios = np.log(apparent / priors)
    skew = max(apparent @ log_ratios, settings.CHANCE_SKEW)
    sizes = priors * np.exp(log_ratios * (1 - settings.CHANCE_SKEW / skew))
    return np.asarray(sizes / sizes.sum(), np.float32)


def spread(values: Floats, graph: csr_array, is_fixed: Flags | None = None) -> Floats:
    """Label spreading (Zhou et al., 2004): again and again, mix a text's first values with its neighbours' latest."""
    from_neighbours = graph * np.float32(settings.FROM_NEIGHBOURS)
    result = np.empty_like(values)
    for first in range(0, values.shape[1], _TOPICS_AT_ONCE):
        topics = slice(first, first + _TOPICS_AT_ONCE)
        start = current = values[:, topics].copy()
        kept = np.float32(1 - settings.FROM_NEIGHBOURS) * start
        for _ in range(settings.STEPS):
            current = from_neighbours @ current
            current += kept
            if is_fixed is not None:
                current[is_fixed] = start[is_fixed]
        result[:, topics] = current
    return result


def balanced(odds: Floats, priors: Floats) -> Floats:
    """Scale the columns towards the topics' priors, and the rows to 1: Sinkhorn's method, with soft column sums.

    Without it, a topic with a vague name would draw in the texts of its neighbours.
    """
    factors = np.ones_like(priors)
    for _ in range(_BALANCING_STEPS):
        sizes = (1 / (odds @ factors + _TINY)) @ odds / len(odds)
        factors[:] = (priors / (sizes + _TINY)) ** settings.BALANCE
    shares: Floats = odds * factors
    shares /= shares.sum(axis=1, keepdims=True) + _TINY
    return shares


def standardised(scores: Floats, *, each_topic: bool = False) -> Floats:
    """Each topic's scores less their mean, over the standard deviation of all, or of `each_topic`."""
    centred: Floats = scores - scores.mean(axis=0)
    centred /= centred.std(axis=0 if each_topic else None) + np.float32(1e-6)
    return centred
